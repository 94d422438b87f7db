#!/usr/bin/env bash
# Training on many nodes, which requeues itself until it is complete.
# Usage: jobs/submit --nodes=2 --ntasks-per-node=8 jobs/train.sbatch recipe.toml --output model.h5
#SBATCH --job-name=skysharp-train
#SBATCH --time=12:00:00
#SBATCH --signal=USR1@120
#SBATCH --requeue
#SBATCH --open-mode=append
source "${SKYSHARP_JOBS:-jobs}/common.sh"

until_complete train "$@"
