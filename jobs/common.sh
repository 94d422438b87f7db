# What every job does first, and how it starts the program.

set -euo pipefail
jobs=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
source "$jobs/site.sh"

if [[ -z $SKYSHARP ]]; then
  SKYSHARP=$jobs/../build/skysharp
  [[ -x $SKYSHARP ]] || SKYSHARP=$jobs/../../../bin/skysharp
fi
if [[ -n $SKYSHARP_MODULES && -n ${SLURM_JOB_ID:-} ]]; then
  set +u
  module load $SKYSHARP_MODULES
  set -u
fi

# launch RANKS ARGUMENT...: each rank gets cores of its own, and each thread one of those.
launch() {
  local threads=${SLURM_CPUS_PER_TASK:-1}
  if [[ -z ${SLURM_JOB_ID:-} ]]; then
    mpirun --allow-run-as-root --oversubscribe --bind-to none -n "$1" -x OMP_NUM_THREADS=1 \
      "$SKYSHARP" "${@:2}"
    return
  fi
  # As few nodes as hold the ranks. Slurm 22.05 to 23.02 do not pass --cpus-per-task on to srun.
  local nodes=$((($1 * SLURM_JOB_NUM_NODES + ranks - 1) / ranks))
  OMP_NUM_THREADS=$threads OMP_PLACES=threads OMP_PROC_BIND=close \
    srun --mpi="$SKYSHARP_MPI" --kill-on-bad-exit --nodes="$nodes" --ntasks="$1" \
    --cpus-per-task="$threads" --cpu-bind=cores "$SKYSHARP" "${@:2}"
}
# Slurm 23.02.3 and .4 do not set SLURM_NTASKS from --ntasks-per-node.
ranks=${SLURM_NTASKS:-$((${SLURM_JOB_NUM_NODES:-$(nproc)} * ${SLURM_NTASKS_PER_NODE:-1}))}

# until_complete ARGUMENT...: requeues the job after an orderly stop, and after a few crashes.
until_complete() {
  local status=0 crashes=${SLURM_SUBMIT_DIR:?}/.skysharp-crashes-$SLURM_JOB_ID
  # Slurm also sends SIGTERM to this shell, which must outlive the checkpoint.
  trap : USR1 TERM
  launch "$ranks" "$@" || status=$?
  if ((status > 128)); then
    echo "$status" >>"$crashes"
    (($(wc -l <"$crashes") > 6)) || status=75
  fi
  # A job that was cancelled must stay so.
  if ((status == 75)) && [[ $(squeue --noheader --job "$(job_name)" --format %T) == RUNNING ]]; then
    scontrol requeue "$(job_name)"
  else
    rm -f "$crashes"
  fi
  return "$status"
}

# An array's own number would mean all of its tasks.
job_name() { echo "${SLURM_ARRAY_JOB_ID:-$SLURM_JOB_ID}${SLURM_ARRAY_TASK_ID:+_$SLURM_ARRAY_TASK_ID}"; }

# scaling_study strong|weak FOLDER [ARGUMENT of run...]: on 1, 2, 4, ... ranks, up to all of them.
# With no arguments it repeats a simulated field: for weak scaling, 20 times for each rank.
scaling_study() {
  local kind=$1 folder=${2:?a folder for the results is needed} count outputs=() inputs=("${@:3}")
  mkdir -p "$folder"
  (($# > 2)) || launch 1 simulate --output "$folder/field" --count 4000 --height 4096 --overwrite
  for ((count = 1; count < 2 * ranks; count *= 2)); do
    ((count < ranks)) || count=$ranks
    if (($# == 2)); then
      local copies=$((20 * count))
      [[ $kind == weak ]] || copies=$((20 * ranks))
      { echo image; for ((; copies > 0; copies--)); do echo field/image.fits; done; } >"$folder/fields.csv"
      inputs=("$folder/field/run.toml" --field-table "$folder/fields.csv" --stamp-size 32)
    fi
    outputs+=("$folder/$kind-$count.h5")
    rm -rf "${outputs[-1]}.partial"
    launch "$count" run "${inputs[@]}" --output "${outputs[-1]}" --overwrite | tail -n 1
  done
  launch 1 scaling "${outputs[@]}" --output "$folder/$kind" --overwrite
}
