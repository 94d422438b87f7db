#!/usr/bin/env bash
# Joins FOLDER/part-*.h5 into FOLDER/survey.h5, and checks every byte. It names a missing part.
# Usage: jobs/submit jobs/merge.sbatch FOLDER
#SBATCH --job-name=skysharp-merge
#SBATCH --time=04:00:00
source "${SKYSHARP_JOBS:-jobs}/common.sh"

[[ -e $1/survey.h5 ]] || launch 1 merge "$1"/part-*.h5 --output "$1/survey.h5"
launch "$ranks" verify "$1/survey.h5"
