#!/usr/bin/env bash
# Joins FOLDER/part-*.h5 into FOLDER/survey.h5, and checks every byte. It names a missing part, and
# fails if a part has a gap.
# Usage: jobs/submit jobs/merge.sbatch FOLDER [--accept-gaps]
#SBATCH --job-name=skysharp-merge
#SBATCH --time=04:00:00
source "${SKYSHARP_JOBS:-jobs}/common.sh"

launch "$ranks" merge "$1"/part-*.h5 --output "$1/survey.h5" --overwrite "${@:2}"
launch "$ranks" verify "$1/survey.h5" "${@:2}"
