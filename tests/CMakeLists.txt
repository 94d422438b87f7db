find_package(GTest REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "_fuzzer\\.cpp$|/preloaded/|/benchmarks/")
add_library(skysharp_faults MODULE preloaded/faults.cpp)

add_executable(skysharp_requests benchmarks/requests.cpp)
target_link_libraries(skysharp_requests PRIVATE skysharp_parallel fmt::fmt)

add_executable(skysharp_growth benchmarks/growth.cpp)
target_link_libraries(skysharp_growth PRIVATE skysharp_io skysharp_math fmt::fmt)

add_executable(skysharp_calibrate benchmarks/calibrate.cpp)
target_link_libraries(skysharp_calibrate PRIVATE skysharp_commands fmt::fmt OpenMP::OpenMP_CXX)

# All that processes a scene, as a Python module would hold it: it links only if it is
# position-independent and calls nothing of MPI, HDF5 or CFITSIO.
file(CONFIGURE OUTPUT science.cpp CONTENT "")
list(TRANSFORM SKYSHARP_SCIENCE PREPEND skysharp_ OUTPUT_VARIABLE science)
add_library(skysharp_science MODULE ${CMAKE_CURRENT_BINARY_DIR}/science.cpp)
target_link_libraries(skysharp_science PRIVATE ${science})
list(TRANSFORM science REPLACE ".+" "$<TARGET_FILE:\\0>" OUTPUT_VARIABLE archives)
target_link_options(skysharp_science PRIVATE
  LINKER:--no-undefined LINKER:--whole-archive ${archives} LINKER:--no-whole-archive)

add_executable(skysharp_tests ${sources})
target_include_directories(skysharp_tests PRIVATE .)
target_link_libraries(skysharp_tests PRIVATE
  skysharp_commands skysharp_library fmt::fmt hwy::hwy HDF5::HDF5 MPI::MPI_CXX PkgConfig::cfitsio PNG::PNG GTest::gmock GTest::gtest_main)
target_compile_options(skysharp_tests PRIVATE $<$<CONFIG:Release>:-O1>)
target_compile_definitions(skysharp_tests PRIVATE
  SKYSHARP_PROGRAM="$<TARGET_FILE:skysharp>"
  SKYSHARP_FAULTS="$<TARGET_FILE:skysharp_faults>"
  SKYSHARP_MPIEXEC="${MPIEXEC_EXECUTABLE}"
  SKYSHARP_SOURCE="${PROJECT_SOURCE_DIR}")
add_dependencies(skysharp_tests skysharp skysharp_faults)

# The networks' tests alone, for tools/test-arm: they start no other program, so an emulator can run them.
file(GLOB nn_sources CONFIGURE_DEPENDS nn/*.cpp)
add_executable(skysharp_nn_tests EXCLUDE_FROM_ALL ${nn_sources})
target_include_directories(skysharp_nn_tests PRIVATE .)
target_link_libraries(skysharp_nn_tests PRIVATE skysharp_nn hwy::hwy GTest::gtest_main)

include(GoogleTest)
gtest_discover_tests(skysharp_tests DISCOVERY_MODE PRE_TEST PROPERTIES TIMEOUT 300)
