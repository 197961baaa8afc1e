#!/usr/bin/env bash
# Usage: jobs/bench-speed.sh [SHARED_FOLDER] [--only PATTERN] [--ways program|mpirun|library|python ...]
#            [--patience SECONDS]
# Times every command, and the options that change its work, at three sizes, and prints Markdown
# tables and a summary. It generates its inputs into build/bench/speed, and does not read the folder.
# The Python package must be built, as jobs/test.sh does.
#   --only    runs the rows whose "heading: row" matches, such as 'Hopfield.*rolling'
#   --ways    runs them in these ways, in place of each row's own
set -euo pipefail
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"
source "$(dirname "${BASH_SOURCE[0]}")/bench/python.sh"
check_usage 0 "$@"
need_package
need_python numpy scipy
cmake --build "$root/build" --target bench_library >&2
"$python" -B "$root/jobs/bench/speed.py" --fovea "$FOVEA" --library "$root/build/bench_library" \
  --work "$root/build/bench/speed" "$@"
