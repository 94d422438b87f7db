cmake_minimum_required(VERSION 4.4)
project(skysharp VERSION 0.2.0 LANGUAGES C CXX
  DESCRIPTION "Removes the telescope's blur from every galaxy in a survey")

# Cross compilers lag behind, and GCC 15 has all that the code uses.
if(CMAKE_CXX_COMPILER_VERSION VERSION_LESS 16 AND NOT CMAKE_CROSSCOMPILING)
  message(FATAL_ERROR "skysharp needs GCC 16, and found ${CMAKE_CXX_COMPILER_VERSION}: see docs/install.md")
endif()

option(SKYSHARP_TESTS "Build the tests" ON)

# Most of the compiler's time goes into the libraries' headers, so files are compiled in batches.
option(CMAKE_UNITY_BUILD "Compile several files as one" ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 16 CACHE STRING "How many; 0 is all of a layer")

set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -fno-math-errno -fopenmp-simd
  -fno-semantic-interposition)
# GCC does not see that Eigen has set an array's values.
add_compile_options($<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>)
# GCC 16 draws other random floats than earlier compilers do. A seed must give the same noise with each.
add_compile_definitions(_GLIBCXX_USE_OLD_GENERATE_CANONICAL)

include(cmake/dependencies.cmake)
find_package(CLI11 REQUIRED)
find_package(cereal REQUIRED)
find_package(PNG REQUIRED)
find_library(FFTW_MPI_LIBRARY fftw3f_mpi HINTS ${fftw_LIBRARY_DIRS} REQUIRED)
# oneDNN's own package file asks for OpenCL's headers on Debian, which the CPU engine never needs.
find_path(DNNL_INCLUDE_DIR oneapi/dnnl/dnnl.hpp REQUIRED)
find_library(DNNL_LIBRARY dnnl REQUIRED)
# Optional: a faster allocator.
find_library(MIMALLOC_LIBRARY mimalloc)
# Optional: without SEP, every image needs a catalogue.
find_path(SEP_INCLUDE_DIR sep.h)
find_library(SEP_LIBRARY sep)

add_subdirectory(src)
include(cmake/install.cmake)

if(SKYSHARP_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
