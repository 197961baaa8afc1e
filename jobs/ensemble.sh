#!/usr/bin/env bash
# Usage: [sbatch --array=1-N -n RANKS] jobs/ensemble.sh FOLDER COMMAND [ARGUMENT...]
# Runs one solver command with many seeds: each task of the array takes its number as the seed,
# and writes FOLDER/seed-N.csv (.sln for qap, .json for learn) and FOLDER/report-N.json.
# Seeds that are done are skipped. Without Slurm it runs the seeds 1 to MEMBERS (default 8) in
# turn, on RANKS ranks (default 1). EXTENSION sets another ending, such as png.
#SBATCH --job-name=fovea-ensemble
#SBATCH --array=1-8
set -euo pipefail
# sbatch runs a copy of this file, so ask Slurm where the original is.
here=$(dirname "${BASH_SOURCE[0]}")
[[ -f $here/common.sh ]] ||
  here=$(dirname "$(scontrol show job "$SLURM_JOB_ID" | sed -n 's/^ *Command=\([^ ]*\).*/\1/p;T;q')")
# shellcheck source=common.sh
source "$here/common.sh"
check_usage 3 "$@"
need_program
folder=$1
shift

case $1 in
  qap) extension=sln ;;
  learn) extension=json ;;
  *) extension=csv ;;
esac

# Results of another command must be neither taken for this one's nor overwritten.
mkdir -p "$folder"
(set -o noclobber && echo "$*" >"$folder/command.txt") 2>/dev/null || sleep 1
[[ $(<"$folder/command.txt") == "$*" ]] ||
  die "$folder holds the results of '$(<"$folder/command.txt")': name another folder"

for seed in ${SLURM_ARRAY_TASK_ID:-$(seq "${MEMBERS:-8}")}; do
  [[ ! -f $folder/report-$seed.json ]] || continue
  launch "${SLURM_NTASKS:-${RANKS:-1}}" "$@" --seed "$seed" \
    -o "$folder/seed-$seed.${EXTENSION:-$extension}" --report "$folder/report-$seed.json" \
    --checkpoint "$folder/seed-$seed.checkpoint"
  rm -f "$folder/seed-$seed.checkpoint"
done
