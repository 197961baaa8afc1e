#!/usr/bin/env bash
# Usage: jobs/bench-qap.sh SHARED_FOLDER [OPTION...]
# Runs `fovea qap` on each instance of SHARED_FOLDER/data/qaplib, on one rank, and prints a Markdown
# table of the gaps to the best known costs. The options are --time-limit 10 unless others are given.
# ONLY, a pattern, picks instances, and SET names another folder in data, such as qap-structured.
set -euo pipefail
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"
check_usage 1 "$@"
folder=$1/data/${SET:-qaplib}
shift
(($#)) || set -- --time-limit 10
need_program

# Prints: name, size, best known cost, cost, start and end time.
solve_all() {
  local name size best start answer
  while IFS=, read -r name size best; do
    [[ $name =~ ${ONLY:-.} ]] || continue
    start=$EPOCHREALTIME
    answer=$("$FOVEA" qap "$folder/$name.dat" --quiet "$@" </dev/null | sed -n '1s/.* //p')
    echo "$name $size $best $answer $start $EPOCHREALTIME"
  done < <(tail -n +2 "$folder/best.csv" | sort -t, -k2,2n)
}

export LC_ALL=C
solve_all "$@" | awk '
  BEGIN { print "| instance | n | best known | fovea | gap % | seconds |\n|---|--:|--:|--:|--:|--:|" }
  {
    gap = 100 * ($4 - $3) / $3; sum += gap; if (gap > worst) worst = gap
    printf "| %s | %s | %s | %s | %.3f | %.1f |\n", $1, $2, $3, $4, gap, $6 - $5
    fflush()
  }
  END { if (NR) printf "\nMean gap %.3f%%, largest %.3f%%.\n", sum / NR, worst }'
