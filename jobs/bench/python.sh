# shellcheck shell=bash
# Sourced after common.sh.

# Puts this checkout's Python package on the path.
need_package() {
  [[ -d ${root:?}/build/python ]] || die "build the Python package first: jobs/test.sh"
  export PYTHONPATH=$root/build/python
}

# Runs a script of jobs/bench in a Python environment under build/, which gets the packages that it
# needs on first use: run_python MODULES "PACKAGE..." SCRIPT ARGUMENT...
run_python() {
  local environment=${root:?}/build/bench/python packages
  read -ra packages <<<"$2"
  if ! "$environment/bin/python" -c "import $1" 2>/dev/null; then
    python3 -c 'import ensurepip' 2>/dev/null || install_packages python3-venv
    python3 -m venv --system-site-packages "$environment"
    "$environment/bin/pip" install --quiet "${packages[@]}" >&2
  fi
  "$environment/bin/python" -B "$root/jobs/bench/$3" --fovea "$FOVEA" --work "$root/build/bench" "${@:4}"
}
