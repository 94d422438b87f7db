#!/usr/bin/env bash
# One task of the job array that jobs/submit-parts makes. It requeues itself until it is complete.
# Usage: jobs/submit --array=1-PARTS jobs/part.sbatch PARTS FOLDER survey.toml [OPTION...]
#SBATCH --job-name=skysharp-part
#SBATCH --time=12:00:00
#SBATCH --signal=USR1@120
#SBATCH --requeue
#SBATCH --open-mode=append
source "${SKYSHARP_JOBS:-jobs}/common.sh"

part=${SLURM_ARRAY_TASK_ID:?this must be a job array}
mkdir -p "$2"
until_complete run "${@:3}" --parts "$1" --part "$part" --output "$2/part-$part.h5"
