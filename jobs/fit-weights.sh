#!/usr/bin/env bash
# Usage: jobs/fit-weights.sh SHARED_FOLDER
# Fits the field's default weights to the seeds of pairs in SHARED_FOLDER/data/two-source, and
# rewrites src/matching/model/default_weights.hpp. Build again to use them.
set -euo pipefail
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"
check_usage 1 "$@"
have clang-format || install_packages clang-format
header=$root/src/matching/model/default_weights.hpp
weights=$("$root/jobs/bench-two-source.sh" "$1" --weights)
clang-format --assume-filename="$header" <<<"$weights" >"$header"
