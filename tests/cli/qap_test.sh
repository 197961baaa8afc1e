#!/usr/bin/env bash
source "$(dirname "${BASH_SOURCE[0]}")/common.bash"

printf '3\n0 5 2\n5 0 1\n2 1 0\n0 3 6\n3 0 1\n6 1 0\n' >three.dat
[[ $(fovea qap three.dat --quiet) == $'3 34\n2 3 1' ]] || fail "not the optimum of three.dat"

awk 'BEGIN { srand(1); print 40; for (k = 0; k < 3200; k++) print int(100 * rand()) }' >forty.dat
fovea qap forty.dat --effort fast --quiet -o one.sln --report run.json
expect_json run.json "r['cost'] == $(sed -n '1s/.* //p' one.sln) and r['updates'] > 0"
launch 3 qap forty.dat --effort fast --quiet -o three.sln
cmp one.sln three.sln

# Reading the answer back checks its cost, and a start is never made worse.
fovea qap forty.dat --start one.sln --time-limit 0.01 -o again.sln 2>log.txt
expect_text log.txt "as written"
(($(sed -n '1s/.* //p' again.sln) <= $(sed -n '1s/.* //p' one.sln))) || fail "worse than its start"

fovea qap forty.dat --dry-run -o dry.sln 2>log.txt
[[ ! -e dry.sln ]] || fail "a dry run wrote a file"

head -n 1000 forty.dat >cut.dat
expect_refusal "take 3200 numbers, but 999" launch 2 qap cut.dat -o one.sln
cmp one.sln three.sln
expect_refusal "for 40 facilities" fovea qap three.dat --start one.sln

# A checkpoint of format 1 gives back its best answer with no time to search.
cp "$root"/tests/cli/data/{twelve.dat,qap-v1.ckpt} .
fovea qap twelve.dat --replicas 4 --checkpoint qap-v1.ckpt --time-limit 0.001 -o old.sln 2>log.txt
expect_text log.txt "resuming"
expect_text old.sln "12 2532"
