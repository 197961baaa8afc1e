#!/usr/bin/env bash
# Usage: jobs/bench-cluster.sh SHARED_FOLDER [SECTION...]
# The measurements of docs/figures/scaling.md, on generated inputs; the folder is not used.
# Sections: start-up, ranks, two-ranks, ten-million, checkpoints, kills.
# The best of REPEATS (3) counts.
set -euo pipefail
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"
check_usage 1 "$@"
shift
(($#)) || set -- start-up ranks two-ranks ten-million checkpoints kills
need_program
FOVEA=$(realpath "$(command -v "$FOVEA")")
export FOVEA
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

generate() { "$FOVEA" generate "$@" --quiet; }
pair() { [[ -d pair-$1 ]] || generate pair --model power-law --nodes "$1" --noise 0.1 -o "pair-$1"; }
strong() { "$root/jobs/strong-scaling.sh" --repeats "${REPEATS:-3}" "$@" --quiet 2>/dev/null; }
weak() { "$root/jobs/weak-scaling.sh" --repeats "${REPEATS:-3}" "$@" --quiet 2>/dev/null; }

# Prints the shortest of five runs.
shortest() {
  local TIMEFORMAT=%R
  for _ in 1 2 3 4 5; do time "$@" &>/dev/null; done 2>&1 | sort -n | sed -n "1s|.*|& s: ${*##*/}|p"
}

section_start-up() {
  pair 100
  shortest "$FOVEA" --help
  shortest "$FOVEA" match pair-100/{a,b}.edges
  shortest launch 2 match pair-100/{a,b}.edges
}

section_ranks() {
  pair 1000000
  strong -o ranks 1 2 4 8 16 32 match pair-1000000/{a,b}.edges --ranks-per-node 4
  strong -o one-node 16 32 match pair-1000000/{a,b}.edges
  for result in {ranks,one-node}/result-*; do cmp ranks/result-1 "$result"; done
  python3 - ranks/report-{1,2,4,8,16,32} one-node/report-{16,32} <<'PYTHON'
import glob, json, sys
for stem in sys.argv[1:]:
    runs = [json.load(open(path))["per_rank"] for path in glob.glob(stem + "-*")]
    each = min(runs, key=lambda run: max(run["compute_seconds"]))
    print(stem, "the largest of each:", {k: max(v) for k, v in each.items()})
PYTHON
}

section_two-ranks() {
  pair 1000000
  echo "match, strong and weak"
  strong 1 2 match pair-1000000/{a,b}.edges
  weak --size 500000 1 2 generate pair --nodes @size --noise 0.1 -o p@ranks --then \
    match p@ranks/{a,b}.edges
  echo "relax, strong and weak"
  generate energy --size 1400x1400 -o torus.txt
  strong 1 2 relax torus.txt --as maxcut
  weak --size 1000 1 2 generate energy --size 1400x@size -o t@ranks --then \
    relax t@ranks --as maxcut --sweeps 256
  echo "learn, strong and weak"
  generate series --steps 1000 --noise 0.02 -o long.csv
  strong 1 2 learn long.csv --inputs u --outputs y --starts 16 --iterations 100
  weak --size 8 1 2 learn long.csv --inputs u --outputs y --starts @size --iterations 100
}

section_ten-million() {
  pair 10000000
  local words=(match pair-10000000/{a,b}.edges --effort fast -o matches.csv)
  launch 2 "${words[@]}" --dry-run
  time launch 2 "${words[@]}" --report run.json --quiet
  launch 2 score pair-10000000/{a,b}.edges matches.csv --truth pair-10000000/truth.csv --quiet
  python3 - <<'PYTHON'
import json
each = json.load(open("run.json"))["per_rank"]
shared = max(each["peak_memory_bytes"]) - max(each["private_memory_bytes"])
print(f"{(sum(each['private_memory_bytes']) + shared) / 1e9:.2f} GB in all")
PYTHON
}

section_checkpoints() {
  pair 1000000
  # With the default window it would end before its first save is due.
  launch 2 match pair-1000000/{a,b}.edges --attention all --time-limit 45 -o matches.csv \
    --checkpoint saved --report run.json --quiet
  python3 - <<'PYTHON'
import json, os
run = json.load(open("run.json"))
saving, total = run["seconds"]["phases"]["checkpoint"]["max"], run["seconds"]["total"]
print(f"{run['checkpoints']} saves, the last of {os.path.getsize('saved') / 1e6:.0f} MB:",
      f"{saving:.2f} of {total:.1f} s, {saving / total:.1%}")
PYTHON
}

section_kills() {
  trial() { "$root/jobs/kill-and-resume.sh" 20 "$@"; }
  pair 10000
  generate energy --as maxcut --size 60x60 -o cut.txt
  generate energy --as hopfield --size 200x200 --scale 0.3 --bias bias.csv -o hopfield.mtx
  generate series --steps 400 --noise 0.02 -o series.csv
  trial "1 2 3" match pair-10000/{a,b}.edges
  trial "1 2 3" relax cut.txt --as maxcut
  trial "1 2 3" relax hopfield.mtx --as hopfield --bias bias.csv
  trial "1 2 3" learn series.csv --inputs u --outputs y --effort fast
}

for section in "$@"; do
  declare -F "section_$section" >/dev/null || die "no section '$section'"
  printf '\n### %s\n\n' "$section"
  "section_$section"
done
