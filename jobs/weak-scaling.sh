#!/usr/bin/env bash
# Usage: [sbatch -n MOST_RANKS] jobs/weak-scaling.sh [-o FOLDER] [--repeats N] [--size N] RANKS...
#            [PREPARING_COMMAND... --then] COMMAND...
# Runs a fovea command on a problem that grows with the rank count, and writes the reports, a table
# and plots to FOLDER (default weak-scaling). In the commands, @ranks stands for the rank count and
# @size for that times --size. Only the last command is measured.
#   jobs/weak-scaling.sh --size 100000 1 2 4 generate pair --nodes @size -o pair-@ranks \
#       --then match pair-@ranks/a.edges pair-@ranks/b.edges
#SBATCH --job-name=fovea-weak
set -euo pipefail
# sbatch runs a copy of this file, so ask Slurm where the original is.
here=$(dirname "${BASH_SOURCE[0]}")
[[ -f $here/common.sh ]] || here=$(cd "$SLURM_SUBMIT_DIR" && dirname "$(realpath -m -- \
  "$(scontrol show job "$SLURM_JOB_ID" | sed -n 's/\.sh .*//;s/^ *Command=//p;T;q')")")
# shellcheck source=scaling-common.sh
source "$here/scaling-common.sh"
check_usage 2 "$@"
folder=weak-scaling
parse_experiment "$@"
[[ ${words[*]} =~ @(ranks|size) ]] || die "the problem must grow: use @ranks or @size in the command"

for ranks in "${rank_counts[@]}"; do
  step=()
  for word in "${words[@]//@ranks/$ranks}"; do
    if [[ $word == --then ]]; then
      launch "$ranks" "${step[@]}"
      step=()
    else
      step+=("${word//@size/$((size * ranks))}")
    fi
  done
  measure "$ranks" "${step[@]}"
done
launch 1 scaling "${reports[@]}" --weak -o "$folder"
