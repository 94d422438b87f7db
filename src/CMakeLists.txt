include(${PROJECT_SOURCE_DIR}/cmake/layers.cmake)

# What processes a scene, or simulates one.
add_layer(core LIBRARIES fmt::fmt PkgConfig::xxhash tomlplusplus::tomlplusplus)
add_layer(math USES core LIBRARIES PkgConfig::fftw hwy::hwy hwy::hwy_contrib)
add_layer(nn USES core LIBRARIES ${DNNL_LIBRARY} fmt::fmt hwy::hwy OpenMP::OpenMP_CXX)
add_layer(sky USES math)
add_layer(prepare USES sky)
add_layer(methods USES sky nn LIBRARIES fmt::fmt OpenMP::OpenMP_CXX)
add_layer(measure USES methods)
add_layer(psf USES measure)
add_layer(shear USES measure LIBRARIES fmt::fmt)
add_layer(process USES prepare psf shear LIBRARIES fmt::fmt)
add_layer(extended USES math LIBRARIES fmt::fmt OpenMP::OpenMP_CXX)
add_layer(sim USES prepare psf)
set(science core math nn sky prepare methods measure psf shear process extended sim)
keep_from_files_and_mpi(${science})
set(SKYSHARP_SCIENCE ${science} PARENT_SCOPE)

# Files and MPI.
add_layer(io USES sky LIBRARIES
  fmt::fmt HDF5::HDF5 MPI::MPI_CXX PkgConfig::cfitsio PkgConfig::wcslib PkgConfig::xxhash ZLIB::ZLIB)
add_layer(parallel USES core LIBRARIES
  fmt::fmt ${FFTW_MPI_LIBRARY} PkgConfig::fftw MPI::MPI_CXX OpenMP::OpenMP_CXX)
add_layer(plot USES core LIBRARIES cereal::cereal fmt::fmt PNG::PNG)
add_layer(models USES io methods LIBRARIES fmt::fmt)
add_layer(survey USES io prepare psf LIBRARIES fmt::fmt)
add_layer(results USES survey LIBRARIES fmt::fmt)
add_layer(views USES plot results)
add_layer(library USES models process LIBRARIES fmt::fmt)
add_layer(commands USES extended models parallel process sim views
  LIBRARIES fmt::fmt OpenMP::OpenMP_CXX)
add_layer(cli USES commands LIBRARIES CLI11::CLI11 fmt::fmt)
add_executable(skysharp main.cpp)
target_link_libraries(skysharp PRIVATE skysharp_cli)
if(MIMALLOC_LIBRARY)
  target_link_libraries(skysharp PRIVATE ${MIMALLOC_LIBRARY})
endif()

offer_headers(core ${PROJECT_SOURCE_DIR}/include/skysharp/core skysharp/core)
offer_headers(library ${PROJECT_SOURCE_DIR}/include/skysharp/pipeline skysharp/pipeline)
target_include_directories(skysharp_core INTERFACE $<INSTALL_INTERFACE:include>)
target_compile_features(skysharp_core INTERFACE cxx_std_23)
target_link_libraries(skysharp_core PUBLIC Eigen3::Eigen)
target_compile_definitions(skysharp_core PUBLIC
  EIGEN_DONT_PARALLELIZE SKYSHARP_VERSION="${PROJECT_VERSION}")
# A user's -mavx must not change how Eigen allocates the images that cross the library's border.
target_compile_definitions(skysharp_core INTERFACE
  "$<INSTALL_INTERFACE:EIGEN_MAX_ALIGN_BYTES=16;EIGEN_MALLOC_ALREADY_ALIGNED=1>")
set_target_properties(skysharp_library PROPERTIES EXPORT_NAME skysharp)

# Highway includes this file repeatedly, so it cannot be joined with others.
set_source_files_properties(nn/kernels/kernels.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_include_directories(skysharp_nn SYSTEM PRIVATE ${DNNL_INCLUDE_DIR})
# The kernels keep vectors in arrays, which those of a length set at run time cannot be.
target_compile_definitions(skysharp_nn PRIVATE
  "HWY_DISABLED_TARGETS=(HWY_SSSE3|HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128|HWY_RVV)")

if(SEP_LIBRARY AND SEP_INCLUDE_DIR)
  target_include_directories(skysharp_prepare SYSTEM PRIVATE ${SEP_INCLUDE_DIR})
  target_link_libraries(skysharp_prepare PRIVATE ${SEP_LIBRARY})
  target_compile_definitions(skysharp_prepare PUBLIC SKYSHARP_HAS_SEP)
endif()

# Lets loops over pixels that choose between two results be vectorised.
target_compile_options(skysharp_extended PRIVATE -fno-trapping-math)

target_link_libraries(skysharp_parallel PUBLIC cereal::cereal)

file(GLOB models CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/models/*.h5)
list(FILTER models INCLUDE REGEX "/[a-z_]+\\.h5$")  # Those that are named as a method is.
list(TRANSFORM models REPLACE "^.*/([^/]+)\\.h5$" "SKYSHARP_MODEL(\\1, \"\\0\")" OUTPUT_VARIABLE lines)
list(JOIN lines "\n" lines)
file(CONFIGURE OUTPUT generated/shipped_models.inc CONTENT "${lines}\n")
target_include_directories(skysharp_models PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)
set_source_files_properties(models/shipped.cpp PROPERTIES
  OBJECT_DEPENDS "${models}" SKIP_UNITY_BUILD_INCLUSION ON)

set_target_properties(skysharp PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
file(CREATE_LINK bin/skysharp ${PROJECT_BINARY_DIR}/skysharp SYMBOLIC)
