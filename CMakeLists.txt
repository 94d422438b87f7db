cmake_minimum_required(VERSION 3.25)
project(skysharp VERSION 0.1.0 LANGUAGES C CXX)

option(SKYSHARP_TESTS "Build the tests" ON)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -fno-math-errno -fopenmp-simd)
# GCC 12 sees a use after free in Eigen's resize, where there is none.
add_compile_options($<$<CXX_COMPILER_ID:GNU>:-Wno-use-after-free>)

set(MPI_CXX_SKIP_MPICXX ON)
set(HDF5_PREFER_PARALLEL ON)
find_package(MPI REQUIRED COMPONENTS C CXX)
find_package(OpenMP REQUIRED COMPONENTS CXX)
find_package(HDF5 REQUIRED COMPONENTS C)
if(NOT HDF5_IS_PARALLEL)
  message(FATAL_ERROR "skysharp needs a parallel HDF5, and found a serial one: ${HDF5_INCLUDE_DIRS}")
endif()
find_package(Eigen3 REQUIRED NO_MODULE)
find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(hwy REQUIRED)
find_package(PNG REQUIRED)
find_package(tomlplusplus REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(cfitsio REQUIRED IMPORTED_TARGET cfitsio)
pkg_check_modules(fftw REQUIRED IMPORTED_TARGET fftw3f)
pkg_check_modules(wcslib REQUIRED IMPORTED_TARGET wcslib)
pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash)
# oneDNN's own package file asks for OpenCL's headers on Debian, which the CPU engine never needs.
find_path(DNNL_INCLUDE_DIR oneapi/dnnl/dnnl.hpp REQUIRED)
find_library(DNNL_LIBRARY dnnl REQUIRED)
# Optional: a faster allocator.
find_library(MIMALLOC_LIBRARY mimalloc)
# Optional: without SEP, every image needs a catalogue.
find_path(SEP_INCLUDE_DIR sep.h)
find_library(SEP_LIBRARY sep)

add_subdirectory(src)

install(DIRECTORY config jobs models DESTINATION share/skysharp USE_SOURCE_PERMISSIONS)

if(SKYSHARP_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
