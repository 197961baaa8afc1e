#!/usr/bin/env bash
# Usage: jobs/one-host.sh mpirun -n RANKS fovea COMMAND...
# Runs an mpirun whose ranks are all on this host. Open MPI's launcher listens on every interface,
# whatever its options, so it gets a network namespace that has only loopback. That needs `ip`, and
# root or user namespaces; without them, as in most containers, it runs as it is.
set -euo pipefail
[[ ${1:--h} != @(-h|--help) ]] || exec sed -n '2,5s/^# //p' "$0"

# Within a batch job, mpirun would take its hosts from there, and reach even this one by network.
unset "${!SLURM_@}"
isolated=(unshare --net)
((EUID == 0)) || isolated+=(--map-current-user --keep-caps)
# shellcheck disable=SC2016 # The inner shell expands these.
isolated+=(sh -c 'PATH=$PATH:/usr/sbin:/sbin ip link set lo up && exec "$@"' sh)
"${isolated[@]}" true 2>/dev/null || isolated=()
exec "${isolated[@]}" "$@"
