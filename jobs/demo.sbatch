#!/usr/bin/env bash
# Simulates a small survey, restores it on two ranks, and makes its report. It needs no Slurm.
# Usage: [jobs/submit] jobs/demo.sbatch FOLDER
#SBATCH --job-name=skysharp-demo
#SBATCH --time=10
#SBATCH --ntasks=2
source "${SKYSHARP_JOBS:-$(dirname "$0")}/common.sh"

folder=${1:?a folder for the results is needed}
for field in 1 2 3; do
  launch 1 simulate --output "$folder/field$field" --seed "$field" --overwrite >/dev/null
done
cp "$jobs/../config/survey.toml" "$folder/"
launch 2 run "$folder/survey.toml" --overwrite
launch 1 report "$folder/restored.h5" --overwrite >/dev/null
echo "Open $(realpath "$folder/restored.html") in a browser."
