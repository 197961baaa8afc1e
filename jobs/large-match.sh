#!/usr/bin/env bash
# Usage: [sbatch -N NODES --exclusive -t TIME] jobs/large-match.sh A B MATCHES.csv [MATCH_OPTION...]
# Matches two large graphs with a checkpoint. Shortly before its time is up the job saves and
# requeues itself, until it is done. Without Slurm it uses RANKS ranks (default 2); Ctrl-C saves,
# and the same command goes on.
#SBATCH --job-name=fovea-match
#SBATCH --signal=B:USR1@120
#SBATCH --requeue
#SBATCH --open-mode=append
set -euo pipefail
# sbatch runs a copy of this file, so ask Slurm where the original is.
here=$(dirname "${BASH_SOURCE[0]}")
[[ -f $here/common.sh ]] || here=$(cd "$SLURM_SUBMIT_DIR" && dirname "$(realpath -m -- \
  "$(scontrol show job "$SLURM_JOB_ID" | sed -n 's/\.sh .*//;s/^ *Command=//p;T;q')")")
# shellcheck source=common.sh
source "$here/common.sh"
check_usage 3 "$@"
need_program

stopped=75
checkpoint=$3.checkpoint
set_launcher "$(allocated_ranks 2)"
version() { stat -c '%i %y' -- "$checkpoint" 2>/dev/null || true; }
version_at_start=$(version)
# In a session of its own, the launcher hears of Ctrl-C only from the traps below.
setsid "${launcher[@]}" "$FOVEA" match "$1" "$2" -o "$3" --checkpoint "$checkpoint" \
  --report "$3.report.json" "${@:4}" </dev/null &
job=$!

# mpirun passes SIGUSR1 on and waits, whereas after SIGTERM it kills the ranks within a second.
out_of_time=false
trap 'out_of_time=true; kill -USR1 $job' USR1
trap 'kill -USR1 $job' INT TERM
while kill -0 $job 2>/dev/null; do wait $job || true; done
status=0
wait $job || status=$?

if ((status == stopped)) && $out_of_time && [[ -n ${SLURM_JOB_ID:-} ]]; then
  [[ $(version) != "$version_at_start" ]] ||
    die "the time was up before anything could be saved; ask for more (sbatch -t)"
  scontrol requeue "$SLURM_JOB_ID"
elif ((status == 0)) && ! grep -q '"timed_out": true' "$3.report.json"; then
  rm -f -- "$checkpoint"
fi
exit "$status"
