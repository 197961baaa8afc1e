#!/usr/bin/env bash
# An installation works away from the checkout: the program, the job scripts, and find_package.
source "$(dirname "$0")/common.bash"
cmake --install "$(dirname "$FOVEA")" --prefix "$PWD/prefix" >/dev/null
FOVEA=$PWD/prefix/bin/fovea
jobs=prefix/share/fovea/jobs
expect_text prefix/share/man/man1/fovea.1 ".SH fovea match"
expect_text prefix/share/bash-completion/completions/fovea "complete -o default"

fovea generate pair --nodes 300 --noise 0.02 -o pair
accurate() {
  fovea score pair/a.edges pair/b.edges "$1" --truth pair/truth.csv --quiet -o score.json
  expect_json score.json "r['accuracy'] > 0.9"
}

cp -r "$root/examples/consumer" .
cmake -S consumer -B consumer/build -DCMAKE_PREFIX_PATH="$PWD/prefix" >/dev/null
cmake --build consumer/build
mpirun -n 2 consumer/build/match_files pair/a.edges pair/b.edges >library.csv
accurate library.csv

$jobs/large-match.sh pair/a.edges pair/b.edges large.csv --effort fast
accurate large.csv
[[ ! -e large.csv.checkpoint ]] || fail "a finished job kept its checkpoint"

match=(match pair/a.edges pair/b.edges --effort fast --quiet)
MEMBERS=2 $jobs/ensemble.sh runs "${match[@]}"
accurate runs/seed-2.csv
expect_json runs/report-2.json "r['options']['seed'] == 2"
expect_refusal "name another folder" $jobs/ensemble.sh runs match pair/b.edges pair/a.edges
echo "0 1" >>pair/a.edges
expect_refusal "name another folder" $jobs/ensemble.sh runs "${match[@]}"

# Where the system allows a private network, the ports that mpirun opens are not on the host's.
if unshare --net --map-root-user ip link set lo up 2>/dev/null; then
  set_launcher 1
  [[ $("${launcher[@]}" readlink /proc/self/ns/net) != "$(readlink /proc/self/ns/net)" ]] ||
    fail "mpirun listens on the host's network"
fi

# sbatch -N 3 --exclusive gives no SLURM_NTASKS.
[[ $(SLURM_TASKS_PER_NODE='64(x2),32' allocated_ranks 2) == 160 ]] || fail "not all ranks are used"

$jobs/strong-scaling.sh -o strong 1 2 "${match[@]}"
cmp strong/result-1 strong/result-2
$jobs/weak-scaling.sh -o weak --size 100 1,2 generate pair --nodes @size -o p@ranks --then \
  info p@ranks/a.edges
expect_json weak/result-2 "150 < r['nodes'] <= 200"
fovea plot strong/report-2-1.json -o run.svg
python3 -c "
import sys, xml.dom.minidom
for path in sys.argv[1:]: xml.dom.minidom.parse(path)" run.svg {strong,weak}/{speedup,communication,phases}.svg
expect_text strong/speedup.svg "on pair/a.edges, pair/b.edges"
expect_text run.svg "fovea match on 2 ranks"
