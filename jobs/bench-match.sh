#!/usr/bin/env bash
# Usage: jobs/bench-match.sh SHARED_FOLDER [--sections main|hard|generated|large|copies ...]
#            [--only PATTERN] [--seeds 3] [--baseline PROGRAM] [--faq-nodes 1200]
#            [--options='--effort high'] [--work FOLDER]
# Measures `fovea match` beside SciPy's FAQ and another build, and prints Markdown tables.
# The pairs from two sources have their own table, from jobs/bench-two-source.sh.
# SHARED_FOLDER holds data/. Pairs, and SciPy, are kept in build/bench.
set -euo pipefail
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"
source "$(dirname "${BASH_SOURCE[0]}")/bench/python.sh"
check_usage 1 "$@"
need_program
run_python scipy scipy match.py "$@"
