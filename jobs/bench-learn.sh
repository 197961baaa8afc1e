#!/usr/bin/env bash
# Usage: jobs/bench-learn.sh SHARED_FOLDER
#            [--sections speed|peers|ranks|window|series|sizes|trajectories ...]
#            [--only PATTERN] [--work FOLDER]
# Measures learn's gradients beside a jitted JAX scan and diffrax, and its fits to real series, and
# prints Markdown tables. SHARED_FOLDER holds data/series. Inputs and the peers stay in build/bench.
set -euo pipefail
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"
check_usage 1 "$@"
need_program

python=$root/build/bench/python-jax
if [[ $* != *--sections* || $* == *peers* ]] &&
  ! "$python/bin/python" -c 'import diffrax' 2>/dev/null; then
  python3 -c 'import ensurepip' 2>/dev/null || install_packages python3-venv
  python3 -m venv "$python"
  "$python/bin/pip" install --quiet jax diffrax >&2
fi
python3 -B "$root/jobs/bench/learn.py" --fovea "$FOVEA" --work "$root/build/bench/learn" \
  --peer-python "$python/bin/python" "$@"
