#!/usr/bin/env bash
# Signals, and checkpoints that must be refused, as the program meets them.
source "$(dirname "$0")/common.bash"
python3 -c "
import random
random.seed(1)
print(20, *(random.randrange(100) for _ in range(800)))" >q.dat

# Starts a search that would last ten minutes, signals it after its first save, and expects 75.
interrupt() {
  local signal=$1 status=0
  rm -f saved
  env --default-signal=INT "${@:2}" qap q.dat --time-limit 600 -o q.sln --checkpoint saved \
    --checkpoint-every 0.05 2>log.txt &
  while [[ ! -f saved ]] && kill -0 $!; do sleep 0.05; done
  kill -"$signal" $!
  wait $! || status=$?
  [[ $status == 75 && ! -e q.sln ]] || fail "status $status after SIG$signal: $(<log.txt)"
  expect_text log.txt "run the same command to go on from saved"
}
interrupt TERM "$FOVEA"
interrupt INT "$FOVEA"
set_launcher 2
interrupt USR1 "${launcher[@]}" "$FOVEA"

cp saved kept
refused() {
  expect_refusal "$1" fovea qap "${@:2}" --checkpoint saved
  cmp saved kept || fail "a refused checkpoint was changed"
}
refused "--seed was not given and is now 99" q.dat --seed 99
sed 's/$/ /' q.dat >other.dat
refused "FILE was a file of" other.dat
refused "is not a regular file" <(cat q.dat)

# The input is known by its content, and what does not shape the result may change.
mv q.dat moved.dat
launch 3 qap moved.dat --checkpoint saved --time-limit 0.5 --quiet -o q.sln --report run.json
expect_json run.json "r['resumed'] and r['rounds'] > 0"

head -c -1 kept >saved
cp saved kept
refused "truncated" moved.dat
echo "notes that are no checkpoint, and must survive" | tee saved >kept
refused "not a fovea checkpoint" moved.dat

# A trace and frames come out as those of an unbroken run, though a signal cuts it in two.
# traces_whole RELAX_WORD...
traces_whole() {
  rm -rf saved whole broken
  mkdir whole broken
  fovea relax "$@" --quiet -o whole/state.csv --trace whole/trace.csv --frames whole
  local broken=(relax "$@" --quiet -o broken/state.csv --trace broken/trace.csv --frames broken
    --checkpoint saved)
  "$FOVEA" "${broken[@]}" --checkpoint-every 0 2>log.txt &
  while [[ ! -f saved ]] && kill -0 $!; do sleep 0.01; done
  kill -USR1 $! 2>/dev/null || true # If it has finished, the last save serves as well.
  wait $! || (($? == 75))
  launch 2 "${broken[@]}"
  diff -r whole broken || fail "relax $*"
}
fovea generate energy --as hopfield --size 12x12 --scale 0.4 -o grid.mtx --bias bias.csv
traces_whole grid.mtx --as hopfield --bias bias.csv --dwell 4 --effort fast
fovea generate energy --size 30x30 -o torus.txt
traces_whole torus.txt --as maxcut --sweeps 2000
traces_whole torus.txt --as maxcut --sweeps 64 --dynamics hopfield

# An online learner is stopped while its stream is silent. Given the stream again, it ends as an
# unbroken one does; given another, it adds that.
fovea generate series --neurons 2 --step 0.3 --steps 400 --noise 0.01 -o all.csv
online=(learn --online --inputs u --outputs y --neurons 3 --starts 1 --iterations 3 --opening 50
  --horizon 20 --quiet)
fovea "${online[@]}" -o unbroken.json <all.csv
rm saved
mkfifo live
"$FOVEA" "${online[@]}" live -o live.json --checkpoint saved --checkpoint-every 0 2>log.txt &
exec 3>live
head -n 200 all.csv | head -c -3 >&3
until grep -qs online.model saved; do kill -0 $! && sleep 0.05; done
kill -USR1 $!
wait $! || (($? == 75))
exec 3>&-
fovea "${online[@]}" -o resumed.json --checkpoint saved <all.csv
cmp unbroken.json resumed.json
sed 2,301d all.csv >more.csv
launch 2 "${online[@]}" more.csv -o resumed.json --checkpoint saved --report run.json
expect_json run.json "r['rows'] == 401 + 101 and r['resumed']"
