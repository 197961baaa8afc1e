#!/usr/bin/env bash
# Usage: jobs/bench-read.sh [DATA_FOLDER [PART...]]
# Times the reading of generated graphs, for docs/figures/reading.md. The parts are sizes, ranks,
# shapes and formats; it needs no data. SIZES sets the node counts of the first part.
set -euo pipefail
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"
check_usage 0 "$@"
need_program
exec python3 "$root/jobs/bench/read.py" "$FOVEA" "${@:2}"
