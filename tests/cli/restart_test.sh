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
