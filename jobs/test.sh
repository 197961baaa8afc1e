#!/usr/bin/env bash
# Usage: jobs/test.sh [CMAKE_OPTION...]
# Builds and runs all tests: unit tests on 1, 2 and 3 ranks, the program's, and the tutorials.
set -euo pipefail
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"
check_usage 0 "$@"

"$root/jobs/build.sh" -DFOVEA_TESTS=ON "$@"
have gnuplot python3 || install_packages gnuplot-nox python3
ctest --test-dir "$root/build" --output-on-failure -j "${JOBS:-$(nproc)}"
