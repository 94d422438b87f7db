cmake_minimum_required(VERSION 4.4)
project(restore_stamp LANGUAGES CXX)

find_package(skysharp 0.1 REQUIRED)
add_executable(restore_stamp restore_stamp.cpp)
target_link_libraries(restore_stamp PRIVATE skysharp::skysharp)
target_compile_definitions(restore_stamp PRIVATE MODELS="${skysharp_MODELS}")
