# add_layer(NAME [USES layer...] [LIBRARIES library...]) makes a library of the folder src/NAME.
#
# Its headers are included as "NAME/header.hpp", through a folder that holds a link to that one alone.
# So it can include only the layers that it USES, and those that they use. Its third-party LIBRARIES
# stay private.
function(add_layer name)
  cmake_parse_arguments(layer "" "" "USES;LIBRARIES" ${ARGN})
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${name}/*.cpp)
  list(TRANSFORM layer_USES PREPEND skysharp_)
  add_library(skysharp_${name} STATIC ${sources})
  target_link_libraries(skysharp_${name} PUBLIC ${layer_USES} PRIVATE ${layer_LIBRARIES})
  set_target_properties(skysharp_${name} PROPERTIES POSITION_INDEPENDENT_CODE ON)
  offer_headers(${name} ${CMAKE_CURRENT_SOURCE_DIR}/${name} ${name})
endfunction()

# Lets a layer, and those that use it, include the headers of `folder` under `prefix`.
function(offer_headers name folder prefix)
  set(root ${PROJECT_BINARY_DIR}/layers/${name})
  cmake_path(GET prefix PARENT_PATH parent)
  file(MAKE_DIRECTORY ${root}/${parent})
  file(CREATE_LINK ${folder} ${root}/${prefix} SYMBOLIC)
  target_include_directories(skysharp_${name} PUBLIC $<BUILD_INTERFACE:${root}>)
endfunction()

# Makes it an error for these layers to include MPI, HDF5 or CFITSIO, wherever the system keeps them.
function(keep_from_files_and_mpi)
  set(root ${PROJECT_BINARY_DIR}/layers/forbidden)
  foreach(header mpi.h hdf5.h fitsio.h)
    file(CONFIGURE OUTPUT ${root}/${header} CONTENT
      "#error \"What processes a scene knows nothing of files or MPI: see docs/architecture.md\"\n")
  endforeach()
  foreach(name ${ARGN})
    target_include_directories(skysharp_${name} BEFORE PRIVATE ${root})
  endforeach()
endfunction()
