# A layer is a folder here and one in include/skysharp. It sees only the layers that it USES, and
# keeps its third-party LIBRARIES to itself.
function(add_layer name)
  cmake_parse_arguments(layer "" "" "USES;LIBRARIES" ${ARGN})
  file(GLOB sources CONFIGURE_DEPENDS ${name}/*.cpp)
  list(TRANSFORM layer_USES PREPEND skysharp_)
  add_library(skysharp_${name} STATIC ${sources})
  target_link_libraries(skysharp_${name} PUBLIC ${layer_USES} PRIVATE ${layer_LIBRARIES})
  install(TARGETS skysharp_${name} EXPORT skysharp-targets DESTINATION lib)
endfunction()

add_layer(core LIBRARIES fmt::fmt tomlplusplus::tomlplusplus)
add_layer(math USES core LIBRARIES PkgConfig::fftw hwy::hwy hwy::hwy_contrib)
add_layer(nn USES core LIBRARIES ${DNNL_LIBRARY} fmt::fmt hwy::hwy OpenMP::OpenMP_CXX)
add_layer(methods USES math nn LIBRARIES OpenMP::OpenMP_CXX)
add_layer(measure USES math)
add_layer(sim USES math)
add_layer(io USES core LIBRARIES
  fmt::fmt HDF5::HDF5 MPI::MPI_CXX PkgConfig::cfitsio PkgConfig::wcslib PkgConfig::xxhash
  ZLIB::ZLIB)
add_layer(survey USES io math LIBRARIES fmt::fmt)
add_layer(parallel USES core LIBRARIES
  fmt::fmt ${FFTW_MPI_LIBRARY} PkgConfig::fftw MPI::MPI_CXX OpenMP::OpenMP_CXX)
add_layer(extended USES math parallel LIBRARIES fmt::fmt OpenMP::OpenMP_CXX)
add_layer(plot USES core LIBRARIES fmt::fmt OpenSSL::Crypto PNG::PNG)
add_layer(pipeline USES extended measure methods parallel plot sim survey
  LIBRARIES $<BUILD_INTERFACE:cereal::cereal> fmt::fmt OpenMP::OpenMP_CXX)

target_include_directories(skysharp_core PUBLIC
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:include>)
target_compile_features(skysharp_core INTERFACE cxx_std_20)
target_link_libraries(skysharp_core PUBLIC Eigen3::Eigen)
target_compile_definitions(skysharp_core PUBLIC
  EIGEN_DONT_PARALLELIZE SKYSHARP_VERSION="${PROJECT_VERSION}")
# A user's -mavx must not change how Eigen allocates the images that cross the library's border.
target_compile_definitions(skysharp_core INTERFACE
  "$<INSTALL_INTERFACE:EIGEN_MAX_ALIGN_BYTES=16;EIGEN_MALLOC_ALREADY_ALIGNED=1>")
set_target_properties(skysharp_pipeline PROPERTIES EXPORT_NAME skysharp)

# Highway includes this file repeatedly, so it cannot be joined with others.
set_source_files_properties(nn/kernels.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_include_directories(skysharp_nn PRIVATE .)
target_include_directories(skysharp_nn SYSTEM PRIVATE ${DNNL_INCLUDE_DIR})
# The kernels keep vectors in arrays, which those of a length set at run time cannot be.
target_compile_definitions(skysharp_nn PRIVATE
  "HWY_DISABLED_TARGETS=(HWY_SSSE3|HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128|HWY_RVV)")

# Lets loops over pixels that choose between two results be vectorised.
target_compile_options(skysharp_extended PRIVATE -fno-trapping-math)

if(SEP_LIBRARY AND SEP_INCLUDE_DIR)
  target_include_directories(skysharp_survey SYSTEM PRIVATE ${SEP_INCLUDE_DIR})
  target_link_libraries(skysharp_survey PRIVATE ${SEP_LIBRARY})
  target_compile_definitions(skysharp_survey PUBLIC SKYSHARP_HAS_SEP)
endif()

add_executable(skysharp cli/main.cpp cli/arguments.cpp cli/commands.cpp cli/reference.cpp)
target_link_libraries(skysharp PRIVATE skysharp_pipeline CLI11::CLI11 fmt::fmt)
if(MIMALLOC_LIBRARY)
  target_link_libraries(skysharp PRIVATE ${MIMALLOC_LIBRARY})
endif()

# The build tree is laid out as an installation is, so the program finds its models in one way.
set_target_properties(skysharp PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share/skysharp)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/models ${PROJECT_BINARY_DIR}/share/skysharp/models SYMBOLIC)
file(CREATE_LINK bin/skysharp ${PROJECT_BINARY_DIR}/skysharp SYMBOLIC)
