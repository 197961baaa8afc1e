#!/usr/bin/env bash
# fovea match as users run it: the answer, its independence of ranks and names, and bad input.
source "$(dirname "${BASH_SOURCE[0]}")/common.bash"

fovea generate pair --nodes 3000 --known 5 --quiet -o pair
fovea match pair/{a,b}.edges --truth pair/truth.csv --report run.json --quiet -o matches.csv
fovea score pair/{a,b}.edges matches.csv --truth pair/truth.csv --quiet >score.json
expect_json score.json "r['accuracy'] > 0.95"
expect_json run.json "r['accuracy'] == json.load(open('score.json'))['accuracy']"
[[ $(head -n 1 matches.csv) == a,b,confidence ]] || fail "header: $(head -n 1 matches.csv)"
cmp <(tail -n +2 matches.csv | cut -d, -f1 | sort) <(tr ' ' '\n' <pair/a.edges | sort -u)

for ranks in 2 3 8; do
  launch "$ranks" match pair/{a,b}.edges --quiet -o "on-$ranks.csv"
  cmp matches.csv "on-$ranks.csv"
done

fovea match pair/{a,b}.edges --top 3 --effort fast --quiet -o top.csv
fovea score pair/{a,b}.edges top.csv --truth pair/truth.csv --quiet >score.json
expect_json score.json "r['accuracy'] > 0.95"

# Each of 40 hubs on a ring has 20 leaves or more, which only names or order could tell apart.
awk 'BEGIN { for (hub = 0; hub < 40; hub++) {
  print "h" hub, "h" (hub + 1) % 40
  for (leaf = 0; leaf < 20 + hub; leaf++) print "h" hub, "l" hub "_" leaf } }' >leaves.edges
awk 'NR % 50 != 0' leaves.edges >fewer.edges
for copy in leaves.edges fewer.edges; do
  fovea match leaves.edges "$copy" --quiet -o same.csv
  right=$(awk -F, '$1 ~ /^l/ && $1 == $2' same.csv | wc -l)
  ((right < 80)) || fail "$right leaves found their own names in $copy, where chance gives 40"
done

# More ranks than nodes.
printf 'x y\n' >two.edges
launch 3 match two.edges two.edges --quiet -o two.csv
fovea score two.edges two.edges two.csv --quiet >score.json
expect_json score.json "r['conserved_edges'] == 1"

# Bad input gives one message on any rank count, and leaves the output as it was.
: >empty.edges
gzip <pair/a.edges >whole.edges.gz
head -c 9000 whole.edges.gz >cut.edges.gz
printf 'a b 1\nb c nan\n' >nan.edges
printf 'a,b\nnobody,1\n' >seeds.csv
refused() {
  expect_refusal "$1" fovea match "${@:2}"
  expect_refusal "$1" launch 3 match "${@:2}"
  cmp matches.csv on-2.csv
}
refused missing.edges pair/a.edges missing.edges -o matches.csv
refused empty.edges empty.edges pair/b.edges -o matches.csv
refused cut.edges.gz cut.edges.gz pair/b.edges -o matches.csv
refused nan.edges:2 pair/a.edges nan.edges -o matches.csv
refused seeds.csv:2 pair/{a,b}.edges --seeds seeds.csv -o matches.csv
refused seeds.csv:2 pair/{a,b}.edges --truth seeds.csv -o matches.csv
refused no/such/folder pair/{a,b}.edges -o no/such/folder/matches.csv
refused --colour pair/{a,b}.edges --colour red -o matches.csv
