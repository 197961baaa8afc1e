#!/usr/bin/env bash
# Usage: jobs/paper-learn.sh
# Measures the claims of Toomarian and Barhen (1990) and prints Markdown tables: each method's work
# and storage, the digits that the forward adjoint keeps, and the "distribution" variant.
set -euo pipefail
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"
check_usage 0 "$@"
need_program
python3 -B "$root/jobs/bench/paper_learn.py" --fovea "$FOVEA" --work "$root/build/bench/learn"
