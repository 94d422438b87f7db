find_package(GTest REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "_fuzzer\\.cpp$|/preloaded/|/benchmarks/")
add_library(skysharp_faults MODULE preloaded/faults.cpp)

add_executable(skysharp_requests benchmarks/requests.cpp)
target_link_libraries(skysharp_requests PRIVATE skysharp_parallel fmt::fmt)

add_executable(skysharp_growth benchmarks/growth.cpp)
target_link_libraries(skysharp_growth PRIVATE skysharp_io skysharp_math fmt::fmt)

add_executable(skysharp_tests ${sources})
target_include_directories(skysharp_tests PRIVATE . ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(skysharp_tests PRIVATE
  skysharp_pipeline fmt::fmt hwy::hwy HDF5::HDF5 MPI::MPI_CXX PkgConfig::cfitsio PNG::PNG GTest::gmock GTest::gtest_main)
target_compile_options(skysharp_tests PRIVATE $<$<CONFIG:Release>:-O1>)
target_compile_definitions(skysharp_tests PRIVATE
  SKYSHARP_PROGRAM="$<TARGET_FILE:skysharp>"
  SKYSHARP_FAULTS="$<TARGET_FILE:skysharp_faults>"
  SKYSHARP_MPIEXEC="${MPIEXEC_EXECUTABLE}"
  SKYSHARP_SOURCE="${PROJECT_SOURCE_DIR}")
add_dependencies(skysharp_tests skysharp skysharp_faults)

include(GoogleTest)
gtest_discover_tests(skysharp_tests DISCOVERY_MODE PRE_TEST PROPERTIES TIMEOUT 300)
