#!/usr/bin/env bash
# --config and --dump-config.
source "$(dirname "$0")/common.bash"

fovea match --effort high --time-limit 0.5 --quiet -o 'é #1, "x".sln' --window 12.5% \
  -ts_type rk --dump-config >clean.cfg
expect_text clean.cfg "time-limit = 0.5"
expect_text clean.cfg "# seed = "

same_as_clean() {
  printf '%b' "$1" >saved.cfg
  fovea match --config saved.cfg --dump-config | diff - clean.cfg || fail "misread: $1"
}
name='"é #1, ""x"".sln"'
same_as_clean "$(<clean.cfg)"
same_as_clean "\xef\xbb\xbfEffort = HIGH\r\n\r\nTime_Limit=5e-1 # seconds\r\nquiet = yes\r\noutput = $name # quoted\r\nwindow = 12.5 %\r\n-ts_type rk # PETSc's"

fovea match --config clean.cfg --effort fast --dump-config >merged.cfg
expect_text merged.cfg "effort = fast"
expect_text merged.cfg "time-limit = 0.5"

refused() {
  printf '%b' "$2" >bad.cfg
  expect_refusal "$1" fovea qap --config bad.cfg --dump-config
}
refused "bad.cfg:2: unknown option --efort; did you mean --effort?" "seed = 1\nefort = high\n"
refused "bad.cfg:1: expected 'name = value', found 'effort: high'" "effort: high\n"
refused "bad.cfg:1: --time-limit: expected a number" "time-limit = 1,234\n"
refused "bad.cfg:3: --seed: expected a whole number" "\n# c\nseed = one\n"
refused "bad.cfg:2: --seed: is given twice" "seed = 1\nseed = 2\n"
refused "a quote is not closed" 'output = "x\n'
expect_refusal "absent.cfg" fovea qap --config absent.cfg

# Every command's defaults are values that it reads back.
fovea --manual markdown | sed -n 's/^## fovea //p' | while read -ra command; do
  fovea "${command[@]}" --dump-config | sed -En 's/^# ([a-z-]+ = [^A-Z]+)$/\1/p' >defaults.cfg
  fovea "${command[@]}" --config defaults.cfg --dump-config >/dev/null || fail "${command[*]}"
done

# A solver that is given its own dumped options reports the same options and writes the same result.
round_trip() {
  fovea "$@" --quiet -o first --report first.json
  fovea "$@" --quiet -o second --report second.json --dump-config >dumped.cfg
  fovea "$1" --config dumped.cfg
  cmp first second || fail "another result from the config of $*"
  expect_json second.json "r['options'] | dict(output='first', report='first.json', config=None) \
    == json.load(open('first.json'))['options'] | dict(config=None)"
}
fovea generate pair --nodes 60 --known 3 --quiet -o pair
printf 'node,x\n1,0.5\n2,0.7\n' >x.csv
round_trip match pair/{a,b}.edges --seeds pair/seeds.csv --attributes x.csv x.csv --top 2 \
  --directed --window 12.5% --effort fast
fovea generate energy --as hopfield --size 6x4 --scale 0.2 -o grid.mtx --bias bias.csv
round_trip relax grid.mtx --as hopfield --bias bias.csv --grid 6x4 --temperature 0.7 \
  --attention rolling --window 8 --tolerance 1e-4 -ts_type rk
fovea generate series --steps 40 --inputs 2 -o 'trial 1.csv'
round_trip learn 'trial 1.csv' 'trial 1.csv' --inputs u1,u2 --outputs y --learn weights,readout \
  --input-hold --shared-start no --starts 1 --iterations 2 --rate 0.03

printf '3\n0 5 2 5 0 1 2 1 0\n0 3 6 3 0 1 6 1 0\n' >q.dat
fovea qap q.dat --seed 7 -o q.sln --report run.json --dump-config >run.cfg
launch 2 qap --config run.cfg
expect_text q.sln "3 34"
expect_json run.json "r['options']['seed'] == 7 and r['ranks'] == 2 and r['command'] == 'qap'"
