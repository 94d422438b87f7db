#!/usr/bin/env bash
# Simulated work in proportion to the ranks. It writes FOLDER/weak.csv and FOLDER/weak.svg.
# Usage: jobs/submit --ntasks=1024 jobs/weak-scaling.sbatch FOLDER
#SBATCH --job-name=skysharp-weak
#SBATCH --time=01:00:00
source "${SKYSHARP_JOBS:-jobs}/common.sh"

scaling_study weak "${1:-}"
