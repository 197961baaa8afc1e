#!/usr/bin/env bash
# Usage: jobs/bench-shapes.sh [SHARED_FOLDER]
# Times `fovea match` on awkward graphs at three sizes, as exact and as noisy copies, and prints a
# Markdown table. It generates its inputs and does not read the folder. These variables narrow it:
#   SHAPES="star hub clique path tree grid regular components needle"   needle: 100 nodes against many
#   SIZES="10000 100000 1000000"   nodes; for a clique, edges
#   NOISES="0 0.1"   OPTIONS="--effort fast"   RANKS=1   PATIENCE=300 (seconds for one run)
set -euo pipefail
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"
check_usage 0 "$@"
need_program
read -ra shapes <<<"${SHAPES:-star hub clique path tree grid regular components needle}"
read -ra sizes <<<"${SIZES:-10000 100000 1000000}"
read -ra noises <<<"${NOISES:-0 0.1}"
read -ra options <<<"${OPTIONS:-}"
launcher=()
((${RANKS:-1} == 1)) || set_launcher "$RANKS"
pair=$(mktemp -d)
trap 'rm -rf "$pair"' EXIT

# make_pair SHAPE SIZE NOISE
make_pair() {
  local model=${1/needle/power-law} nodes=$2 degree=4
  [[ $1 != clique ]] || nodes=$(awk "BEGIN { print int(sqrt(2 * $2)) }")
  [[ $1 != needle ]] || degree=10
  "$FOVEA" generate pair --model "$model" --nodes "$nodes" --degree "$degree" --noise "$3" \
    --quiet -o "$pair"
  [[ $1 != needle ]] ||
    "$FOVEA" generate pair --nodes 100 --noise "$3" --quiet -o "$pair/small"
  [[ $1 != needle ]] || mv "$pair/small/a.edges" "$pair/a.edges"
}

measure() {
  local started=$EPOCHREALTIME ended
  if ! timeout "${PATIENCE:-300}" "${launcher[@]}" "$FOVEA" match "$pair"/{a,b}.edges "${options[@]}" \
    --quiet -o "$pair/matches.csv" --report "$pair/report.json" </dev/null 2>"$pair/log"; then
    cat "$pair/log" >&2
    echo -n " failed or too slow |"
    return
  fi
  ended=$EPOCHREALTIME
  "$FOVEA" score "$pair"/{a,b}.edges "$pair/matches.csv" --quiet -o "$pair/score.json"
  python3 - "$pair"/{report,score}.json "${started/,/.}" "${ended/,/.}" <<'PYTHON'
import json, sys
report, score = (json.load(open(path)) for path in sys.argv[1:3])
seconds, megabytes = float(sys.argv[4]) - float(sys.argv[3]), report["peak_memory_bytes"] / 1e6
print(f" {seconds:.2f} s, {megabytes:.0f} MB, {score['edge_correctness']:.3f} |", end="")
PYTHON
}

echo "Each cell: time of the whole process, peak memory of a rank, share of the first graph's edges that are kept."
echo
echo "| shape | edges lost |$(printf ' %s |' "${sizes[@]}")"
echo "|---|--:|$(printf -- '--:|%.0s' "${sizes[@]}")"
for shape in "${shapes[@]}"; do
  for noise in "${noises[@]}"; do
    echo -n "| $shape | $noise |"
    for size in "${sizes[@]}"; do
      make_pair "$shape" "$size" "$noise"
      measure
    done
    echo
  done
done
