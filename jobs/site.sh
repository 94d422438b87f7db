# All that differs between clusters. Every job reads this file; the environment overrides it.

# Leave either empty for the cluster's default.
: "${SBATCH_ACCOUNT:=}" "${SBATCH_PARTITION:=}"

# Such as "gcc/12 openmpi/4.1 hdf5-parallel".
: "${SKYSHARP_MODULES:=}"

# The plug-in that suits the MPI library: see `srun --mpi=list`.
: "${SKYSHARP_MPI:=pmix}"

# The program; by default the one that was built or installed with these scripts.
: "${SKYSHARP:=}"
