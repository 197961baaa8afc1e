#!/usr/bin/env bash
# Usage: jobs/fuzz.sh [SECONDS [READER...]]
# Fuzzes each reader, or the named ones, for SECONDS (default 600) with libFuzzer under
# AddressSanitizer and UndefinedBehaviorSanitizer. Needs Clang. The corpus, the logs and any input
# that shows a fault are kept in build-fuzz. The reader "auto" covers detection and the edge lists,
# and "graphml" the other XML formats too.
set -euo pipefail
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"
check_usage 0 "$@"
seconds=${1:-600}
readers=("${@:2}")
((${#readers[@]})) ||
  readers=(auto matrix triples packed gset mtx metis dimacs leda sif adjlist lgl pajek graphml gml petsc table
    qaplib image terms series config model checkpoint)

folder=$root/build-fuzz
CC=clang CXX=clang++ cmake -S "$root/tests/fuzz" -B "$folder" --log-level=WARNING \
  -DCMAKE_UNITY_BUILD=ON -DCMAKE_UNITY_BUILD_BATCH_SIZE=12
cmake --build "$folder" -j "${JOBS:-$(nproc)}"

# Open MPI never frees what its plug-ins allocate, which would drown any leak of ours.
export ASAN_OPTIONS=detect_leaks=0 UBSAN_OPTIONS=print_stacktrace=1
status=0
for reader in "${readers[@]}"; do
  mkdir -p "$folder/corpus/$reader"
  log=$folder/$reader.log
  if FOVEA_FUZZ_READER=$reader "$folder/readers_fuzz" -max_total_time="$seconds" -max_len=1024 \
    -timeout=20 -malloc_limit_mb=256 -artifact_prefix="$folder/$reader-" \
    "$folder/corpus/$reader" "$root/tests/fuzz/seeds" 2>"$log"; then
    echo "$reader: $(tail -n 1 "$log")"
  else
    echo "$reader: FAULT, see $log"
    status=1
  fi
done
exit "$status"
