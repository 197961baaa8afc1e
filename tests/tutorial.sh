#!/usr/bin/env bash
# Usage: tests/tutorial.sh PROGRAM PAGE.md
# Runs the page's ```sh blocks, in order, in an empty folder with fovea on the PATH.
set -euo pipefail
PATH=$(dirname "$(realpath "$1")"):$PATH
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
mkdir "$scratch/folder"

awk -v scratch="$scratch" '
  /^```/ { block = !block && $0 == "```sh" ? sprintf("%s/line-%05d.sh", scratch, NR) : ""; next }
  block { print > block }' "$2"

cd "$scratch/folder"
for block in ../line-*.sh; do
  bash -euxo pipefail "$block" || { echo "$2: the block at ${block:3:-3} failed" && exit 1; }
done
