#!/usr/bin/env bash
# Usage: jobs/check-pip.sh PIP_ARGUMENT...
# Installs fovea into a new environment away from the checkout, and matches two graphs with it:
# alone, on two workers, and through the program.
#   jobs/check-pip.sh "git+file://$PWD"        jobs/check-pip.sh dist/*.whl
set -euo pipefail
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"
check_usage 1 "$@"

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
unset PYTHONPATH
"${PYTHON:-python3}" -c 'import ensurepip' 2>/dev/null || install_packages python3-venv
"${PYTHON:-python3}" -m venv "$work/venv"
"$work/venv/bin/pip" install --quiet "$@"

cd "$work"
venv/bin/fovea generate pair --nodes 500 --noise 0.02 -o pair
venv/bin/fovea match pair/a.edges pair/b.edges -o program.csv
venv/bin/python - <<'PYTHON'
import fovea

graphs = "pair/a.edges", "pair/b.edges"
for workers in (1, 2):
    result = fovea.match(*graphs, workers=workers)
    assert result.report["ranks"] == workers
    assert result.content == open("program.csv", "rb").read()
    assert fovea.score(*graphs, result, truth="pair/truth.csv")["accuracy"] > 0.9
print(result)
PYTHON
