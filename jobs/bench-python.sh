#!/usr/bin/env bash
# Usage: jobs/bench-python.sh SHARED_FOLDER [--sections calls|million|peers ...] [--nodes N...]
#            [--limit SECONDS]
# The measurements of docs/figures/python.md, on generated inputs; the folder is not used.
# The package must be built, as jobs/test.sh does. The peers are kept in build/bench.
set -euo pipefail
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"
source "$(dirname "${BASH_SOURCE[0]}")/bench/python.sh"
check_usage 1 "$@"
need_package
export OMP_NUM_THREADS=1
run_python graspologic,pygmtools "graspologic pygmtools" package.py "${@:2}"
