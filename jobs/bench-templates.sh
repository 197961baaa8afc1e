#!/usr/bin/env bash
# Usage: jobs/bench-templates.sh SHARED_FOLDER [--sections exact|peers|inexact|worms|copies ...]
#            [--graphs NAME ...] [--draws 3] [--seed 0] [--peer-seconds 10] [--work FOLDER]
# Measures the search for templates beside igraph's LAD and rustworkx's VF2, and the matching of
# many graphs beside that of pairs. Prints Markdown tables. SHARED_FOLDER holds data/.
set -euo pipefail
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"
source "$(dirname "${BASH_SOURCE[0]}")/bench/python.sh"
check_usage 1 "$@"
need_program
run_python "igraph, rustworkx" "igraph rustworkx" templates.py "$@"
