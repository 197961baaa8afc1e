#!/usr/bin/env bash
# Usage: jobs/paper.sh [matching|windows|eigenvalues|learning]...
# Reruns the claims of the papers that fovea is built on, all of them or the named ones, and prints
# the Markdown tables of docs/paper.md. It generates its own inputs.
set -euo pipefail
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"
source "$root/jobs/bench/python.sh"
check_usage 0 "$@"
need_program
(($#)) || set -- matching windows eigenvalues learning
for claim in "$@"; do
  printf '\n## %s\n\n' "$claim"
  if [[ $claim == learning ]]; then
    "$root/jobs/paper-learn.sh"
  else
    run_python numpy numpy paper.py "$claim"
  fi
done
