#!/usr/bin/env bash
# Small matchings with known answers, each a kind of fault that users of other matchers have met.
# shellcheck source=common.bash
source "$(dirname "$0")/common.bash"

# lines FILE LINE...
lines() { printf '%s\n' "${@:2}" >"$1"; }

# The pairs of matches.csv, sorted and on one line: expect_pairs 'a,x b,y'
expect_pairs() {
  local found
  found=$(tail -n +2 matches.csv | cut -d, -f1,2 | sort | paste -sd' ')
  [[ $found == "$1" ]] || fail "expected $1, found $found"
}

# expect_score A B MATCHES CONDITION
expect_score() {
  fovea score "$1" "$2" "$3" >score.json
  expect_json score.json "$4"
}

match() { fovea match "$@" --quiet -o matches.csv; }

# Seeds count in any order.
lines a.edges 'a b' 'b c' 'c d' 'd e'
lines b.edges 'p q' 'q r' 'r s' 's t'
lines seeds.csv a,b e,p a,t
match a.edges b.edges --seeds seeds.csv
expect_pairs 'a,t b,s c,r d,q e,p'
expect_score a.edges b.edges matches.csv 'r["conserved_edges"] == 4'
mv matches.csv first.csv
lines seeds.csv a,b a,t e,p
match a.edges b.edges --seeds seeds.csv
cmp matches.csv first.csv

# Either graph may be the larger, and no padding shows.
lines a.edges 'a b 5' 'b c 3' 'a c 2' 'c d 1' 'd e 1'
lines b.edges 'x y 5' 'y z 3' 'x z 2'
for objective in --objective=product --seed=1; do
  match a.edges b.edges "$objective"
  expect_pairs 'a,x b,y c,z d, e,'
  expect_score a.edges b.edges matches.csv 'r["product"] == 38'
  match b.edges a.edges "$objective"
  expect_pairs 'x,a y,b z,c'
done

# A prior need not be square.
lines a.edges 'a b'
lines b.edges 'x y' 'y z'
lines prior.csv a,b,score a,x,0 a,y,0 a,z,1 b,x,0 b,y,0 b,z,0
match a.edges b.edges --prior prior.csv
expect_pairs 'a,z b,y'

# A seed repeats a run, and another seed searches elsewhere.
fovea generate pair --model er --nodes 30 --degree 5 --noise 0 --seed 1 --quiet -o one
fovea generate pair --model er --nodes 30 --degree 5 --noise 0 --seed 2 --quiet -o two
match one/a.edges two/a.edges --objective overlap --seed 1
mv matches.csv first.csv
match one/a.edges two/a.edges --objective overlap --seed 1
cmp matches.csv first.csv
match one/a.edges two/a.edges --objective overlap --seed 2
! cmp -s matches.csv first.csv || fail "two seeds gave one answer on unrelated graphs"
# A search from an earlier answer reports the best that it has seen.
fovea score one/a.edges two/a.edges first.csv >first.json
match one/a.edges two/a.edges --objective overlap --seed 3 --effort fast --start first.csv
expect_score one/a.edges two/a.edges matches.csv \
  'r["conserved_edges"] >= json.load(open("first.json"))["conserved_edges"]'

# A start is read by name.
lines a.edges 'a b' 'b c' 'c d' 'd e' 'e f' 'f a'
lines b.edges 'x y' 'u v' 'z u' 'w x' 'y z' 'v w'
lines start.csv a,b a,w b,x c,y d,z e,u f,v
expect_score a.edges b.edges start.csv 'r["conserved_edges"] == 6'
match a.edges b.edges --start start.csv
expect_score a.edges b.edges matches.csv 'r["conserved_edges"] == 6'

# A solution of a QAP is the permutation, not its inverse.
lines three.dat 3 '0 5 2' '5 0 1' '2 1 0' '0 3 6' '3 0 1' '6 1 0'
fovea qap three.dat --quiet -o three.sln
[[ $(xargs <three.sln) == '3 34 2 3 1' ]] || fail "three.sln holds $(<three.sln)"

# Scoring leaves a matching as it is; solving improves it.
lines a.edges 'a b 2' 'b c 3'
lines b.edges 'x y 3' 'y z 2'
lines given.csv a,b a,x b,y c,z
expect_score a.edges b.edges given.csv 'r["product"] == 12'
match a.edges b.edges --objective product --start given.csv
expect_pairs 'a,z b,y c,x'
expect_score a.edges b.edges matches.csv 'r["product"] == 13'

# A matrix that is not square is no graph.
lines wide.mtx '%%MatrixMarket matrix coordinate real general' '2 3 1' '1 3 1'
expect_refusal '2 x 3' fovea match wide.mtx b.edges
expect_text stderr.txt wide.mtx

# An undefined number is refused with its place, on any number of ranks.
for number in nan inf; do
  lines bad.edges 'a b 1' "b c $number"
  expect_refusal bad.edges:2 launch 2 match bad.edges b.edges
  lines prior.csv a,b,score "a,x,$number"
  expect_refusal prior.csv:2 fovea match a.edges b.edges --prior prior.csv
done

# A grid has eight equally good answers, also on draws where a search finds one of them by luck.
for seed in 123 125; do
  fovea generate pair --model grid --nodes 900 --noise 0.1 --seed $seed --quiet -o grid-$seed
  match grid-$seed/a.edges grid-$seed/b.edges --seed $seed
  awk -F, 'NR > 1 && $3 > 0.5 { exit 1 }' matches.csv || fail "too sure of grid $seed"
done
