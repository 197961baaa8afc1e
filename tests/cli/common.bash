# Sourced by the end-to-end tests, which get the program's path. They run in a fresh folder.
set -euo pipefail
FOVEA=$(realpath "$1")
export FOVEA
# shellcheck source=../../jobs/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/../../jobs/common.sh"
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

fovea() { "$FOVEA" "$@"; }

fail() {
  echo "FAILED at line ${BASH_LINENO[-2]}: $*" >&2
  exit 1
}

# expect_text FILE TEXT
expect_text() { grep -qF -- "$2" "$1" || fail "$1 lacks '$2': $(head -c 2000 "$1")"; }

# The command exits with STATUS and says TEXT, once: expect_status STATUS TEXT COMMAND...
expect_status() {
  local status=0
  "${@:3}" >stdout.txt 2>stderr.txt || status=$?
  ((status == $1)) || fail "status $status from ${*:3}: $(<stderr.txt)"
  [[ $(grep -cF -- "$2" stderr.txt) == 1 ]] || fail "expected '$2' once: $(<stderr.txt)"
}

expect_refusal() { expect_status 2 "$@"; }

# A Python condition on the JSON file, which it knows as r: expect_json FILE CONDITION
expect_json() {
  python3 -c "import json, sys; r = json.load(open(sys.argv[1])); sys.exit(not ($2))" "$1" ||
    fail "not so in $1: $2"
}
