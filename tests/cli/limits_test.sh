#!/usr/bin/env bash
# Inputs that take too long or are too large, and disks that are too small.
source "$(dirname "$0")/common.bash"
printf 'a b\nb c\n' >g.edges

# Nobody writes to these pipes, so reading never ends. The two runs wait side by side.
mkfifo silent.edges silent.csv
expect_status 1 "ran out while the inputs were being read" \
  launch 2 relax silent.edges --as maxcut --format edges --time-limit 0.5 -o never.csv &
late=$!
"$FOVEA" learn --online silent.csv --checkpoint never.saved -o never.json 2>stopped.txt &
exec 3>silent.csv # returns once the program has opened it
kill -USR1 $!
status=0
wait $! || status=$?
((status == 75)) || fail "status $status after a signal during reading"
expect_text stopped.txt "nothing new to save"
wait $late
[[ -z $(find . -name 'never*') ]] || fail "a run that never started wrote something"

# A limit that is shorter than any start still gets an answer.
fovea relax g.edges --as maxcut --time-limit 0.0001 2>log.txt >state.csv
expect_text log.txt "cut 2"

printf '%%%%MatrixMarket matrix coordinate real general\n3000000000 3000000000 1\n1 2 1\n' >wide.mtx
expect_refusal 2000000000 launch 2 match wide.mtx g.edges
expect_refusal 2000000000 fovea relax wide.mtx --as maxcut
truncate -s 8T sparse.edges
expect_refusal "ask for more" launch 2 match sparse.edges g.edges
expect_refusal "ask for more" fovea relax sparse.edges --as maxcut

# Whatever the limit on memory, the program answers, refuses or fails to load. It does not crash.
for kilobytes in 200000 250000 300000; do
  status=0
  (ulimit -v $kilobytes && unset OPENBLAS_NUM_THREADS && timeout 60 "$FOVEA" match g.edges g.edges) \
    &>log.txt || status=$?
  ((status <= 2 || status == 127)) || fail "status $status under ulimit -v $kilobytes: $(<log.txt)"
done

# The rest needs the right to mount, if only in a namespace of its own.
mounted() { # SIZE FOLDER COMMAND...
  # shellcheck disable=SC2016
  unshare --map-root-user --mount bash -c 'mount -t tmpfs -o "size=$0" none "$1" && "${@:2}"' "$@"
}
mkdir disk
mounted 1m disk true || exit 77

fill_the_disk() {
  local relax=(relax ring.txt --as maxcut --sweeps 600 -o disk/state.csv --checkpoint disk/saved
    --checkpoint-every 0)
  "$FOVEA" "${relax[@]}" --quiet && cp -r disk before || return
  cat /dev/zero >disk/filler 2>/dev/null
  mpirun -n 2 "$FOVEA" "${relax[@]}" 2>full.txt
  (($? == 2)) && rm disk/filler && diff -r disk before
}
export -f fill_the_disk
fovea generate energy --size 20x20 -o ring.txt
mounted 1m disk fill_the_disk || fail "a full disk did harm: $(<full.txt)"
expect_text full.txt "No space left"

# MPI's own buffers take half of this, which leaves too little for sharing the second graph.
fovea generate pair --nodes 2000 --noise 0.05 -o pair
match=(match pair/a.edges pair/b.edges --effort fast --quiet)
fovea "${match[@]}" -o roomy.csv
export OMPI_MCA_btl_sm_segment_size=4194304 # as in Open MPI 4
mounted 16m /dev/shm mpirun -n 2 "$FOVEA" "${match[@]}" -o cramped.csv
cmp roomy.csv cramped.csv
