# All that skysharp is built with, for machines without root: see docs/install.md.
name: skysharp
channels:
  - conda-forge
  - nodefaults
dependencies:
  - gcc >=16
  - gxx >=16
  - cmake >=4.4
  - make
  - pkg-config
  - openmpi
  - hdf5 * mpi_openmpi_*
  - fftw * mpi_openmpi_*
  - eigen
  - onednn * omp_*
  - libhwy
  - cfitsio
  - wcslib
  - xxhash
  - mimalloc
  - libpng
  - zlib
  - cereal
  - cli11
  - tomlplusplus
  - fmt
  - gtest
  - gmock
