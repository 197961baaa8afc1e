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
[[ -f $here/common.sh ]] || here=$(cd "$SLURM_SUBMIT_DIR" && dirname "$(realpath -m -- \
  "$(scontrol show job "$SLURM_JOB_ID" | sed -n 's/\.sh .*//;s/^ *Command=//p;T;q')")")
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

# Results of another command, or of other inputs, must be neither taken for this one's nor
# overwritten.
identity=$*
for word in "${@#--*=}"; do [[ ! -f $word ]] || identity+=" [$(cksum <"$word")]"; done
mkdir -p "$folder"
(set -o noclobber && echo "$identity" >"$folder/command.txt") 2>/dev/null || sleep 1
[[ $(<"$folder/command.txt") == "$identity" ]] ||
  die "$folder holds the results of other options or inputs (see command.txt): name another folder"

for seed in ${SLURM_ARRAY_TASK_ID:-$(seq "${MEMBERS:-8}")}; do
  [[ ! -f $folder/report-$seed.json ]] || continue
  launch "$(allocated_ranks 1)" "$@" --seed "$seed" \
    -o "$folder/seed-$seed.${EXTENSION:-$extension}" --report "$folder/report-$seed.json" \
    --checkpoint "$folder/seed-$seed.checkpoint"
  rm -f "$folder/seed-$seed.checkpoint"
done
