#!/usr/bin/env bash
# learn, predict, gradient and generate series, as a user runs them.
# shellcheck source=common.bash
source "$(dirname "$0")/common.bash"

fovea generate series --neurons 2 --seed 3 --step 0.3 --steps 300 --noise 0.01 \
  --teacher teacher.json -o train.csv
quick=(--inputs u --outputs y --neurons 3 --starts 2 --effort fast --quiet)
fovea learn train.csv "${quick[@]}" --check-gradient -o model.json --report learn.json
expect_json learn.json "r['rmse'] < 0.02 and r['gradient_error'] < 1e-6 and r['converged']"
launch 2 learn train.csv "${quick[@]}" -o two.json
cmp model.json two.json || fail "two ranks learned another model"

fovea predict model.json train.csv --warm-up 20 --quiet -o predicted.csv --report predict.json
expect_json predict.json "r['rmse'] < 0.02"
[[ $(head -1 predicted.csv) == t,y && $(wc -l <predicted.csv) == 302 ]] || fail "wrong shape"
cut -d, -f1,2 train.csv >inputs.csv
expect_refusal "--warm-up needs measured outputs" fovea predict model.json inputs.csv --warm-up 5
head -n 5 model.json >cut.json
expect_refusal "cut.json:6: damaged" launch 2 predict cut.json inputs.csv

fovea gradient teacher.json train.csv --gradient forward-adjoint -ts_type rk --quiet -o slope.json
expect_json slope.json "0.01 < r['loss'] < 0.02 and len(r['weights']) == 4"
fovea gradient teacher.json train.csv -ts_type beuler -snes_monitor --quiet -o stiff.json >log.txt
expect_json stiff.json "0.02 < r['loss'] < 5"  # First order only.
expect_text log.txt "SNES Function norm"
fovea gradient teacher.json train.csv -log_view --quiet -o slope.json -ts_trajectory_monitor >log.txt
for text in TSAdjointStep TSTrajectoryGet LearnGradient "stepnum 300"; do expect_text log.txt "$text"; done
launch 2 learn train.csv "${quick[@]:0:4}" --optimizer lbfgs --starts 1 --iterations 3 -tao_view -o tao.json >log.txt
expect_text log.txt "Tao Object: 2 MPI processes"
expect_refusal "lose their digits" fovea gradient teacher.json train.csv --gradient one-pass

fovea learn train.csv "${quick[@]}" --rate 1e6 --iterations 5 -o wild.json 2>log.txt
expect_text log.txt "diverged at rate 1e+06"
fovea learn --online --opening 100 --horizon 20 "${quick[@]}" -o online.json --report online-run.json <train.csv
expect_json online-run.json "r['rows'] == 301"
fovea learn train.csv "${quick[@]}" --dry-run -o none.json
[[ ! -e none.json ]] || fail "a dry run wrote a model"
