#!/usr/bin/env bash
# Usage: jobs/bench-confidence.sh SHARED_FOLDER [--sections NAME ...] [--only PATTERN]
#            [--efforts fast normal high] [--draws N] [--high-draws N] [--skip N] [--work FOLDER]
# Compares the confidence of `fovea match` with how often it is right, and prints a Markdown table.
# SHARED_FOLDER holds data/. The pairs are kept in build/bench.
set -euo pipefail
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"
check_usage 1 "$@"
need_program
python3 -B "${root:?}/jobs/bench/confidence.py" --fovea "$FOVEA" --work "$root/build/bench" "$@"
