#!/usr/bin/env bash
# Usage: jobs/kill-and-resume.sh KILLS "RANKS..." COMMAND [ARGUMENT...]
# Checks restarts on your own problem and file system. Runs a solver once unbroken, then kills it
# with SIGKILL at random moments, resumes it each time on the next of the rank counts, and compares
# the results. It saves at every safe point, so that many kills fall within a save.
#   jobs/kill-and-resume.sh 20 "1 2 3" match a.edges b.edges
set -euo pipefail
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"
check_usage 4 "$@"
need_program
wanted=$1
read -ra rank_counts <<<"$2"
shift 2

work=$(realpath "$(mktemp -d kill-and-resume.XXXXXX)")
job=
trap '[[ -z $job ]] || pkill -KILL -s "$job"; rm -rf "$work"' EXIT
# Killed ranks cannot remove their shared memory, so it goes where the trap finds it.
export OMPI_MCA_btl_vader_backing_directory=$work OMPI_MCA_osc_sm_backing_directory=$work
result=$work/result.${EXTENSION:-csv}
command=("$@" --quiet -o "$result" --checkpoint "$work/saved" --checkpoint-every 0)

milliseconds() { echo $((${EPOCHREALTIME/[.,]/} / 1000)); }
alive() { kill -0 "$job" 2>/dev/null; }
last_save() { stat -c %y "$work/saved" 2>/dev/null || true; }

began=$(milliseconds)
launch "${rank_counts[0]}" "${command[@]}"
longest_stretch=$((2 * ($(milliseconds) - began) / wanted + 1))
mv "$result" "$work/unbroken"
[[ -f $work/saved ]] || die "the run wrote no checkpoint"
rm "$work/saved"

kills=0 within_save=0 finished=0 broken=0
for ((turn = 1; kills < wanted || broken; ++turn)); do
  set_launcher "${rank_counts[turn % ${#rank_counts[@]}]}"
  before=$(last_save)
  setsid "${launcher[@]}" "$FOVEA" "${command[@]}" </dev/null &
  job=$!
  if ((kills < wanted)); then
    while alive && [[ $(last_save) == "$before" ]]; do sleep 0.01; done
    sleep "$(((RANDOM * 32768 + RANDOM) % longest_stretch))e-3"
  fi
  status=0
  {
    ((kills == wanted)) || pkill -KILL -s "$job" || true
    wait "$job" || status=$?
  } 2>/dev/null # without the shell's own notice of the kill
  job=
  broken=$((status == 128 + 9))
  if ((broken)); then
    ((++kills))
    ! compgen -G "$work/saved.*.part" >/dev/null || ((++within_save))
    continue
  fi
  ((status == 0)) || die "a resumed run ended with status $status"
  cmp "$result" "$work/unbroken" || die "the result differs after $kills kills"
  rm -f "$result" "$work/saved"
  ((++finished))
  longest_stretch=$((longest_stretch / 2 + 1)) # The kill came too late.
done
echo "$1: $kills kills, $within_save within a save; $finished finished run(s) equal the unbroken one"
