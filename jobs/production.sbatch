#!/usr/bin/env bash
# A run that requeues itself until it is complete.
# Usage: jobs/submit --nodes=8 --ntasks-per-node=32 jobs/production.sbatch survey.toml [OPTION...]
#SBATCH --job-name=skysharp
#SBATCH --time=12:00:00
#SBATCH --signal=USR1@120
#SBATCH --requeue
#SBATCH --open-mode=append
source "${SKYSHARP_JOBS:-jobs}/common.sh"

until_complete run "$@"
