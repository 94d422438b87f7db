#!/usr/bin/env bash
# The same work on more and more ranks. It writes FOLDER/strong.csv and FOLDER/strong.svg.
# Usage: jobs/submit --ntasks=64 jobs/strong-scaling.sbatch FOLDER [survey.toml [OPTION...]]
#SBATCH --job-name=skysharp-strong
#SBATCH --time=04:00:00
source "${SKYSHARP_JOBS:-jobs}/common.sh"

scaling_study strong "$@"
