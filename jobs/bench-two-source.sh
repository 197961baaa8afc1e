#!/usr/bin/env bash
# Usage: jobs/bench-two-source.sh SHARED_FOLDER [--only PATTERN]
# Measures `fovea match` on the pairs in SHARED_FOLDER/data/two-source, and prints a Markdown table.
set -euo pipefail
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"
check_usage 1 "$@"
need_program
python3 -B "$root/jobs/bench/two_source.py" --fovea "$FOVEA" --work "$root/build/bench" "$@"
