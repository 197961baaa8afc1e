#!/usr/bin/env bash
# Usage: jobs/build.sh [CMAKE_OPTION...]
# Makes an optimised build/fovea. On Debian and Ubuntu it installs what is missing.
# JOBS limits the compilers that run at once.
set -euo pipefail
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"
check_usage 0 "$@"
cd "$root"

packages=("${build_packages[@]}" openmpi-bin libopenmpi-dev libpetsc-real-dev libopenblas-dev gnuplot-nox)
[[ " $* " != *" -DFOVEA_TESTS=ON "* ]] || packages+=(libgtest-dev libgmock-dev librapidcheck-dev)
[[ " $* " != *" -DFOVEA_PYTHON=ON "* ]] || packages+=(python3-dev)

# Joining source files makes a first build about twice as fast.
options=("$@")
[[ -f build/CMakeCache.txt ]] ||
  options=(-DFOVEA_TESTS=OFF -DCMAKE_UNITY_BUILD=ON -DCMAKE_UNITY_BUILD_BATCH_SIZE=16 "$@")
configure() { cmake -S . -B build --log-level=WARNING "${options[@]}"; }

# Whatever is already there, such as a cluster's modules, comes before the system's packages.
if ! configure >/dev/null 2>&1; then
  if ! (install_packages "${packages[@]}"); then
    configure || exit 2
  fi
  [[ -f build/Makefile || -f build/build.ninja ]] || rm -f build/CMakeCache.txt
  configure
fi
cmake --build build -j "${JOBS:-$(nproc)}"
