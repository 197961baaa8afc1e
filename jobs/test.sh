#!/usr/bin/env bash
# Usage: jobs/test.sh [CMAKE_OPTION...]
# Builds and runs all tests: unit tests on 1, 2 and 3 ranks, the program's, the Python package's,
# and the tutorials.
set -euo pipefail
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"
check_usage 0 "$@"

need_python nanobind dimod igraph matplotlib mpi4py networkx numpy pandas pytest scipy tqdm
"$root/jobs/build.sh" -DFOVEA_TESTS=ON -DFOVEA_PYTHON=ON \
  -DPython_EXECUTABLE="$("$python" -c 'import sys; print(sys.executable)')" "$@"
have gnuplot || install_packages gnuplot-nox
ctest --test-dir "$root/build" --output-on-failure -j "${JOBS:-$(nproc)}"
