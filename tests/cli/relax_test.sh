#!/usr/bin/env bash
source "$(dirname "$0")/common.bash"

# The reported cut is that of the state written.
fovea generate energy --model random --size 150 --degree 8 -o random.txt
fovea relax random.txt --as maxcut --effort fast --quiet -o one.csv --report run.json
cut=$(awk -F'[ ,]' 'NR == FNR { side[$1] = $2; next }
  FNR > 1 && side[$1] != side[$2] { cut += $3 } END { print cut }' one.csv random.txt)
expect_json run.json "r['cut'] == $cut > 0"
launch 3 relax random.txt --as maxcut --effort fast --quiet -o three.csv
cmp one.csv three.csv

# A dumped configuration repeats the run.
fovea relax random.txt --as maxcut --effort fast --dump-config >relax.conf
fovea relax random.txt --config relax.conf --quiet -o again.csv
cmp one.csv again.csv

# A lattice that is too large to be replicated.
fovea generate energy --size 520x520 -o torus.txt
fovea relax torus.txt --as maxcut --sweeps 4 --quiet -o one.csv
launch 2 relax torus.txt --as maxcut --sweeps 4 --quiet -o two.csv
cmp one.csv two.csv

fovea generate energy --as hopfield --size 12x10 --scale 0.2 -o grid.mtx --bias bias.csv
hopfield=(relax grid.mtx --as hopfield --bias bias.csv --quiet -o rest.csv)
fovea "${hopfield[@]}" --attention rolling --window 36 --trace trace.csv --frames frames \
  --report run.json
expect_json run.json "r['converged'] and r['energy'] == $(tail -n 1 trace.csv | cut -d, -f4)"
expect_text trace.csv round,time,updates,energy,window
[[ -s frames/frame-0003.png ]] || fail "no frames"

# PETSc's monitors see every step, and the state of the window.
fovea "${hopfield[@]}" --attention all -ts_max_steps 20 -ts_monitor -ts_view \
  -ts_view_solution ascii:inputs.txt >petsc.txt 2>log.txt
expect_text petsc.txt "20 TS dt"
expect_text petsc.txt "type: fused"
expect_text log.txt "see -ts_max_steps"
(($(grep -c '^-\?[0-9]' inputs.txt) == 120)) || fail "the stepper's vector is not the state"
expect_refusal "-ts_max_steps cannot act" launch 2 relax random.txt --as maxcut -ts_max_steps 9

# Options from PETSc's environment are reported, and belong to a checkpoint.
saving=("${hopfield[@]}" --checkpoint rest.saved --checkpoint-every 0)
PETSC_OPTIONS="-ts_type euler" fovea "${saving[@]}" --report run.json
expect_json run.json "r['options']['-ts_type'] == 'euler'"
expect_refusal PETSC_OPTIONS fovea "${saving[@]}"

# Several solutions, of which the first serves as a start that already meets the target.
launch 2 relax random.txt --as maxcut --effort fast --solutions 3 --quiet -o best.csv --report run.json
expect_json run.json "r['solutions'] == sorted(r['solutions'])[::-1] and r['cut'] == $cut"
[[ $(head -n 1 best.csv) == node,value,solution && $(grep -c ',3$' best.csv) == 150 ]] ||
  fail "not three solutions"
fovea relax random.txt --as maxcut --start best.csv --target "$cut" --quiet -o again.csv --report run.json
expect_json run.json "r['target_reached'] and r['rounds'] == 0"
printf 'node,value\n1,1\n2,0\n' >start.csv
expect_refusal "start.csv:3: expected -1 or 1" launch 2 relax random.txt --as maxcut --start start.csv
expect_refusal "apply only to maxcut" fovea "${hopfield[@]}" --solutions 2

printf 'P2 3 1 255 10 99 20\n' >image.pgm
printf 'P2 3 1 1 0 1 0\n' >mask.pgm
fovea relax image.pgm --mask mask.pgm --quiet -o whole.png
fovea relax whole.png --smoothing 1e-9 --quiet | cmp - <(printf 'P5\n3 1\n255\n\012\017\024')

fovea relax random.txt --as maxcut --dry-run -o dry.csv 2>log.txt
[[ ! -e dry.csv ]] || fail "a dry run wrote a file"
expect_refusal "give --as maxcut" launch 2 relax random.txt
expect_refusal "needs neurons on a grid" fovea relax random.txt --as maxcut --attention rolling
expect_refusal "--grid has 100 cells" fovea relax random.txt --as maxcut --grid 10x10
expect_refusal "--mask applies only to an image" fovea "${hopfield[@]}" --mask mask.pgm

# Checkpoints of format 1 give back their state with no time to improve it.
cp "$root"/tests/cli/data/relax-* .
fovea relax relax-spins.txt --as maxcut --checkpoint relax-spins-v1.ckpt --time-limit 0.001 \
  -o old.csv 2>log.txt
expect_text log.txt "cut 57"
fovea relax relax-spins.txt --as hopfield --bias relax-bias.csv --temperature 4 \
  --checkpoint relax-analog-v1.ckpt --time-limit 0.001 -o old.csv 2>log.txt
expect_text log.txt "energy -5.85844"
