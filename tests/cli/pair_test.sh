#!/usr/bin/env bash
# fovea generate pair and fovea score.
source "$(dirname "${BASH_SOURCE[0]}")/common.bash"

pair=(generate pair --nodes 3000 --one-sided --known 2500 --quiet)
fovea "${pair[@]}" -o one
launch 3 "${pair[@]}" -o three
diff -r one three
cmp one/seeds.csv <(head -n 2501 one/truth.csv)

fovea score one/{a,b}.edges one/seeds.csv --truth one/truth.csv --quiet >score.json
expect_json score.json "r['matched'] == 2500 and r['induced_conserved'] == 1"
expect_json score.json "r['accuracy'] == 2500 / $(($(wc -l <one/truth.csv) - 1))"
launch 3 score one/{a,b}.edges one/seeds.csv --truth one/truth.csv --quiet -o three.json
cmp score.json three.json

# Direction, loops and weights pass through a copy and its files.
printf 'x y 2.5\ny z -1\nz z 4\n' >given.edges
fovea generate pair --from given.edges --directed --noise 0 --quiet -o given
fovea info given/b.edges >info.json
expect_json info.json "r['directed'] and r['edges'] == 3 and r['total_weight'] == 5.5"
fovea score given/{a.edges,b.edges,truth.csv} --quiet >score.json
expect_json score.json "r['product'] == 23.25 and 'accuracy' not in r"

printf 'a,b\nx,y\ny,w\n' >wrong.csv
expect_refusal "second graph has no node" launch 2 score given.edges given.edges wrong.csv
expect_refusal "cannot make the folder" fovea generate pair -o given.edges/inside
expect_refusal "leave out --model" fovea generate pair --from given.edges --nodes 5 -o both
expect_refusal "memory" fovea generate pair --model clique --nodes 100000000 -o huge
