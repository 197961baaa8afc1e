#!/usr/bin/env bash
# Usage: jobs/bench-match.sh SHARED_FOLDER [--sections main|hard|generated|large|copies ...]
#            [--only PATTERN] [--seeds 3] [--peers [reference] [faq]] [--faq-nodes 1200]
#            [--options='--effort high'] [--work FOLDER]
# Measures `fovea match` beside the reference's stage 1 and SciPy's FAQ, and prints Markdown tables.
# SHARED_FOLDER holds data/, reference/ and tools/. Pairs, and SciPy, are kept in build/bench.
set -euo pipefail
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"
check_usage 1 "$@"
need_program

python=$root/build/bench/python
if ! "$python/bin/python" -c 'import scipy' 2>/dev/null; then
  python3 -c 'import ensurepip' 2>/dev/null || install_packages python3-venv
  python3 -m venv --system-site-packages "$python"
  "$python/bin/pip" install --quiet scipy >&2
fi
"$python/bin/python" -B "$root/jobs/bench/match.py" --fovea "$FOVEA" --work "$root/build/bench" "$@"
