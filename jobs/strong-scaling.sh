#!/usr/bin/env bash
# Usage: [sbatch -n MOST_RANKS] jobs/strong-scaling.sh [-o FOLDER] [--repeats N] RANKS... COMMAND...
# Runs one fovea command on each rank count, and writes the reports, a table and plots to FOLDER
# (default strong-scaling). Of repeated runs the fastest counts.
#   jobs/strong-scaling.sh 1 2 4 8 match a.edges b.edges
#SBATCH --job-name=fovea-strong
set -euo pipefail
# sbatch runs a copy of this file, so ask Slurm where the original is.
here=$(dirname "${BASH_SOURCE[0]}")
[[ -f $here/common.sh ]] || here=$(cd "$SLURM_SUBMIT_DIR" && dirname "$(realpath -m -- \
  "$(scontrol show job "$SLURM_JOB_ID" | sed -n 's/\.sh .*//;s/^ *Command=//p;T;q')")")
# shellcheck source=scaling-common.sh
source "$here/scaling-common.sh"
check_usage 2 "$@"
folder=strong-scaling
parse_experiment "$@"

for ranks in "${rank_counts[@]}"; do measure "$ranks" "${words[@]}"; done
launch 1 scaling "${reports[@]}" -o "$folder"
