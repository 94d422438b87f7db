# Cross-compiles for 64-bit Arm with conda-forge's compiler. CMAKE_SYSROOT must name a folder
# of Debian's arm64 libraries, such as the one that tools/test-arm makes.

set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)
set(CMAKE_C_COMPILER aarch64-conda-linux-gnu-gcc)
set(CMAKE_CXX_COMPILER aarch64-conda-linux-gnu-g++)
set(CMAKE_CROSSCOMPILING_EMULATOR qemu-aarch64 -L ${CMAKE_SYSROOT})
# The compiler does not know Debian's folders for each architecture.
set(CMAKE_LIBRARY_ARCHITECTURE aarch64-linux-gnu)
set(libraries ${CMAKE_SYSROOT}/usr/lib/aarch64-linux-gnu)
set(CMAKE_C_FLAGS_INIT "-B${libraries} -idirafter ${CMAKE_SYSROOT}/usr/include/aarch64-linux-gnu")
set(CMAKE_CXX_FLAGS_INIT "${CMAKE_C_FLAGS_INIT} -Wno-psabi")  # Notes on how GCC 9 passed arguments.
set(CMAKE_EXE_LINKER_FLAGS_INIT
  "-static-libstdc++ -Wl,-rpath-link,${libraries}:${CMAKE_SYSROOT}/lib/aarch64-linux-gnu")

set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
set(CMAKE_FIND_ROOT_PATH_MODE_LIBRARY ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_INCLUDE ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_PACKAGE ONLY)
set(ENV{PKG_CONFIG_SYSROOT_DIR} ${CMAKE_SYSROOT})
set(ENV{PKG_CONFIG_PATH} "")
set(ENV{PKG_CONFIG_LIBDIR}
  ${CMAKE_SYSROOT}/usr/lib/aarch64-linux-gnu/pkgconfig:${CMAKE_SYSROOT}/usr/share/pkgconfig)

# The host's mpicc and h5pcc would answer with the host's libraries, so Debian's folders are named.
set(MPI_SKIP_COMPILER_WRAPPER ON)
set(HDF5_C_COMPILER_EXECUTABLE OFF CACHE FILEPATH "HDF5's compiler wrapper")
list(APPEND CMAKE_LIBRARY_PATH /usr/lib/aarch64-linux-gnu/openmpi/lib /usr/lib/aarch64-linux-gnu/hdf5/openmpi)
list(APPEND CMAKE_INCLUDE_PATH /usr/include/hdf5/openmpi)
