#!/usr/bin/env bash
# Usage: jobs/bench-relax.sh SHARED_FOLDER [--only PATTERN] [--seconds 2] [--peer-seconds 10]
#            [--sections peer|others|constrained|dense|best|attention|large ...]
# Measures `fovea relax`, beside the simulated annealing of dwave-samplers, and prints Markdown
# tables. SHARED_FOLDER holds data/gset, data/qubo and data/images. The peer and the generated
# inputs are kept in build/bench.
set -euo pipefail
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"
source "$root/jobs/bench/python.sh"
check_usage 1 "$@"
need_program
run_python dwave.samplers dwave-samplers relax.py "$@"
