#!/usr/bin/env bash
# Usage: jobs/bench-speed.sh [SHARED_FOLDER] [--only PATTERN] [--ways program|mpirun|library|python ...]
#            [--patience SECONDS]
# Times every command, and the options that change its work, at three sizes, and prints Markdown
# tables and a summary. It generates its inputs into build/bench/speed, and does not read the folder.
#   --only    runs the rows whose "heading: row" matches, such as 'Hopfield.*rolling'
#   --ways    runs them in these ways, in place of each row's own
set -euo pipefail
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"
check_usage 0 "$@"
need_program
cmake --build "$root/build" --target bench_library >&2
PYTHONPATH=$root/build/python python3 -B "$root/jobs/bench/speed.py" --fovea "$FOVEA" --library "$root/build/bench_library" \
  --work "$root/build/bench/speed" "$@"
