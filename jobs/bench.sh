#!/usr/bin/env bash
# Usage: jobs/bench.sh SHARED_FOLDER [NAME...]
# Reruns the measurements of docs/figures: every jobs/bench-NAME.sh, or the named ones.
# SHARED_FOLDER holds, under data/, the public data sets that those pages list.
set -euo pipefail
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"
check_usage 1 "$@"
data=$1
shift

scripts=("$root"/jobs/bench-*.sh)
if (($#)); then
  scripts=("${@/#/$root/jobs/bench-}")
  scripts=("${scripts[@]/%/.sh}")
fi
need_program
status=0
for script in "${scripts[@]}"; do
  printf '\n## %s\n\n' "$(basename "$script")"
  "$script" "$data" || status=1
done
exit "$status"
