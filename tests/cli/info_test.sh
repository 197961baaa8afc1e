#!/usr/bin/env bash
# shellcheck source=common.bash
source "$(dirname "$0")/common.bash"

printf 'Source;Target;Weight\r\nAnn;Bob;0,5\r\nBob;Cy;2\r\nBob;Cy;1\r\n' >friends.csv
fovea info friends.csv >info.json 2>log.txt
expect_json info.json "(r['format'], r['directed'], r['nodes'], r['edges']) == ('csv', False, 3, 2)"
expect_json info.json "r['total_weight'] == 3.5"
expect_text log.txt "friends.csv:4: 1 repeated edge"

# A pipe can be read only once, and written only in place.
gzip -c friends.csv | fovea info /dev/stdin --directed --repeats max -o /dev/stdout | cat >piped.json
expect_json piped.json "r['directed'] and r['total_weight'] == 2.5"

# Large enough to be read in slices.
seq 100000 | awk '{ print $1, $1 + 1 }' >path.edges
launch 3 info path.edges -o path.json
expect_json path.json "r['nodes'] == 100001 and r['edges'] == 100000"
echo "1 2 3" >>path.edges
expect_refusal "path.edges:100001: expected 2 columns" launch 3 info path.edges -o path.json
expect_json path.json "r['edges'] == 100000"
expect_refusal "absent.edges: cannot read" fovea info absent.edges
