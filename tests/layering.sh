#!/usr/bin/env bash
# Rooms include only themselves and the rooms below them.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

declare -A level=([core]=0 [io]=1 [run]=1 [attention]=2 [dynamics]=2
  [matching]=3 [energy]=3 [learning]=3 [cli]=4 [python]=5)
faults=0
checked=0
fault() { echo "$1" && ((++faults)); }

while IFS=: read -r file line text; do
  [[ $file =~ ^(include/fovea|src)/([^/]+)/ ]] || { fault "$file is in no room" && continue; }
  room=${BASH_REMATCH[2]}
  [[ -v level[$room] ]] || { fault "$file: $room is not a known room" && continue; }
  if [[ $text == *boost/program_options* && $room != cli ]]; then
    fault "$file:$line: only cli may use Boost.Program_options"
  fi
  [[ $text != *../* ]] || fault "$file:$line: name the room instead of climbing to it"
  [[ $text =~ [\"\<](fovea/)?([a-z]+)/ && -v level[${BASH_REMATCH[2]}] ]] || continue
  used=${BASH_REMATCH[2]}
  ((++checked))
  if [[ $file == include/* && -z ${BASH_REMATCH[1]} ]]; then
    fault "$file:$line: a public header includes a private one"
  fi
  if [[ $used != "$room" ]] && ((level[$used] >= level[$room])); then
    fault "$file:$line: $room may not use $used"
  fi
done < <(grep -rn --include='*pp' '^ *# *include' include src)

echo "$checked includes checked, $faults faults"
((checked > 0 && faults == 0))
