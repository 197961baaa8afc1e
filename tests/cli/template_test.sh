#!/usr/bin/env bash
# Templates, classes and many graphs, as the program meets them.
source "$(dirname "$0")/common.bash"
printf 'p q\nq r\nr s\ns p\n' >square.edges
printf 'p q\nq r\nr p\n' >triangle.edges
python3 -c "
import random
random.seed(1)
def write(name, edges):
    open(name, 'w').write(''.join(f'{x} {y}\n' for x, y in edges))
def grid(n):
    return [(k, k + 1) for k in range(n * n) if (k + 1) % n] + [(k, k + n) for k in range(n * n - n)]
write('grid.edges', grid(5))
write('field.edges', grid(30))
write('path.edges', [(k, k + 1) for k in range(40)])
write('crossed.edges', grid(5) + [(0, 6), (7, 13), (16, 22)])
parent = {(random.randrange(1, 20 + k // 6), random.randrange(20 + k // 6, 300)) for k in range(1500)}
with open('truth.csv', 'w') as truth:
    truth.write('group,graph,node\n')
    for g in (1, 2, 3):
        kept = [edge for edge in sorted(parent) if random.random() > 0.05]
        write(f'g{g}.edges', [(f'{g}_{x}', f'{g}_{y}') for x, y in kept])
        nodes = sorted({x for edge in kept for x in edge})
        truth.writelines(f'{x},{g},{g}_{x}\n' for x in nodes)
        open(f'g{g}.csv', 'w').write('node,kind\n' + ''.join(f'{g}_{x},{x % 3}\n' for x in nodes))
"

# The same bytes on one rank and on three, and after a checkpoint: repeats WORD...
repeats() {
  rm -f saved
  fovea match "$@" --quiet -o one.csv --report run.json --checkpoint saved --checkpoint-every 0 2>log.txt
  launch 3 match "$@" --quiet -o three.csv 2>/dev/null
  cmp one.csv three.csv || fail "ranks change match $*"
  launch 2 match "$@" --quiet -o resumed.csv --report resumed.json --checkpoint saved 2>/dev/null
  expect_json resumed.json "r['resumed']"
  cmp one.csv resumed.csv || fail "resuming changes match $*"
}

repeats square.edges grid.edges --solutions all
expect_json run.json "r['fits'] == 128 and r['search_complete'] and r['exact_fit']"
[[ $(head -n 1 one.csv) == a,b,confidence,solution && $(wc -l <one.csv) == 513 ]] || fail "128 fits"
repeats path.edges field.edges --solutions 3000 --induced
expect_json run.json "r['listed_fits'] == 3000 and not r['search_complete']"

repeats crossed.edges field.edges --effort fast --missing-edges missing.csv
expect_json run.json "r['missing_edges'] == 3 and not r['exact_fit']"
[[ $(wc -l <missing.csv) == 4 ]] || fail "missing edges: $(<missing.csv)"
expect_status 0 "lacks 1 edge. The search is complete" fovea match triangle.edges grid.edges
expect_status 0 "no exact fit, so none is listed" fovea match triangle.edges grid.edges --solutions all
[[ $(<stdout.txt) == a,b,confidence,solution ]] || fail "an empty list: $(<stdout.txt)"

fovea match path.edges field.edges --solutions all --time-limit 1 -o /dev/null --report run.json 2>log.txt
expect_text log.txt incomplete
expect_json run.json "r['timed_out'] and not r['search_complete']"

printf 'node,colour\np,red\nq,red\nr,blue\n' >triangle.csv
printf 'node,colour\n0,red\n1,blue\n' >grid.csv
expect_refusal "colour = red" fovea match triangle.edges grid.edges --attributes triangle.csv grid.csv --same colour
expect_refusal "no attribute" fovea match triangle.edges grid.edges --attributes triangle.csv grid.csv --same size
expect_refusal "--same needs --attributes" fovea match triangle.edges grid.edges --same colour
expect_refusal "as the first graph" fovea match grid.edges triangle.edges --induced

graphs=(g1.edges g2.edges g3.edges)
head -n 3 truth.csv >seeds.csv
repeats "${graphs[@]}" --attributes g1.csv g2.csv g3.csv --same kind --effort fast --seeds seeds.csv \
  --truth truth.csv --consensus consensus.csv
expect_json run.json "r['accuracy'] > 0.95"
[[ $(head -n 1 one.csv) == group,graph,node,confidence ]] || fail "the groups' header"
[[ $(wc -l <one.csv) == $(wc -l <truth.csv) ]] || fail "a row for every node"
fovea match consensus.csv g1.edges --weight none --quiet -o /dev/null --report run.json
expect_json run.json "r['edge_correctness'] > 0.9"

echo 1,1,1_2 >>seeds.csv
expect_refusal "seeds.csv:4" fovea match "${graphs[@]}" --seeds seeds.csv
expect_refusal "for two graphs only" fovea match "${graphs[@]}" --top 2
expect_refusal "one file for each graph" fovea match "${graphs[@]}" --attributes g1.csv g2.csv
expect_refusal "three or more" fovea match g1.edges g2.edges --consensus consensus.csv
