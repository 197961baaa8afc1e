#!/usr/bin/env bash
# Usage: jobs/demo.sh [A B [MATCH_OPTION...]]
# Builds fovea, matches a generated pair of graphs on two ranks, and prints the accuracy.
# Given two graphs, matches those instead. The results go to build/demo.
set -euo pipefail
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"
check_usage 0 "$@"
(($# != 1)) || die "give two graphs, or none"

[[ $FOVEA != "$root/build/fovea" ]] || "$root/jobs/build.sh" >&2
folder=$root/build/demo
mkdir -p "$folder"

if (($#)); then
  matches=$folder/matches.csv
  words=("$@")
  for k in "${!words[@]}"; do
    [[ ${words[k]} != -o && ${words[k]} != --output ]] || matches=${words[k + 1]:-}
  done
  [[ $matches != "$folder/matches.csv" ]] || words+=(-o "$matches")
  launch 2 match "${words[@]}"
else
  matches=$folder/generated.csv
  launch 2 generate pair --model power-law --nodes 100000 --noise 0.1 -o "$folder"
  launch 2 match "$folder/a.edges" "$folder/b.edges" -o "$matches"
  launch 2 score "$folder/a.edges" "$folder/b.edges" "$matches" --truth "$folder/truth.csv" --quiet \
    -o "$folder/score.json"
  sed -n 's/^  "accuracy": \([0-9.]*\).*/accuracy \1/p' "$folder/score.json"
fi
echo "The matching is in $matches" >&2
