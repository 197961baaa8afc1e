#!/usr/bin/env bash
# Usage: jobs/two-hosts.sh [KILLS]
# Runs match, relax and learn on two hosts that talk by TCP and have a /dev/shm each. The results
# must equal one rank's, also after KILLS (default 3) kills and resumes. The hosts are private
# namespaces of this machine, with no link to any other network. Needs root and iproute2.
# RANKS (default 4) are dealt out to the hosts in turn.
set -euo pipefail
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"
script=$(realpath "${BASH_SOURCE[0]}")

# In place of ssh: HOST COMMAND...
if [[ ${1:-} == --agent ]]; then
  exec nsenter --target "$SECOND_HOST" --net --mount --uts --wd="$PWD" sh -c "${*:3}"
fi

check_usage 0 "$@"
if [[ ${1:-} != --first-host ]]; then
  ((EUID == 0)) || die "making namespaces needs root"
  have ip || install_packages iproute2
  need_program
  FOVEA=$(realpath "$(command -v "$FOVEA")") exec unshare --net --mount --uts "$script" --first-host "$@"
fi
kills=${2:-3}
ranks=${RANKS:-4}
work=$(mktemp -d)
mount -t tmpfs work "$work" # Both hosts see it, and hundreds of saves wait for no disk.
cd "$work"

# The second host lasts as long as this script keeps its input open.
coproc unshare --net --mount --uts sh -c 'echo $$ && exec cat'
read -r SECOND_HOST <&"${COPROC[0]}"
export SECOND_HOST
trap 'umount --lazy "$work" && rmdir "$work"' EXIT
on_second() { "$script" --agent second "$@"; }

set_up() {
  echo "hostname $1 && mount -t tmpfs $1 /dev/shm && ip link set lo up &&
    ip address add $2/24 dev $1 && ip link set $1 up"
}
ip link add first type veth peer name second netns "$SECOND_HOST"
sh -c "$(set_up first 192.0.2.1)"
on_second "$(set_up second 192.0.2.2)"

printf '#!/usr/bin/env bash\nexec %q --agent "$@"\n' "$script" >agent
chmod +x agent
export OMPI_MCA_plm_rsh_agent=$work/agent PRTE_MCA_plm_ssh_agent=$work/agent
export OMPI_MCA_mpi_yield_when_idle=$((ranks > $(nproc))) OMPI_MCA_pml=ob1
# An attached daemon is killed with the job.
export FOVEA_LAUNCHER="mpirun --leave-session-attached --bind-to none --map-by node \
  --host 192.0.2.1:$ranks,192.0.2.2:$ranks"

check() {
  "$FOVEA" "$@" --quiet -o alone.csv
  launch "$ranks" "$@" --quiet -o spread.csv --report report.json
  grep -q '"hosts": 2' report.json || die "$1 did not run on two hosts"
  cmp alone.csv spread.csv
  "$root/jobs/kill-and-resume.sh" "$kills" "$ranks 1 $ranks" "$@"
}

# refused TEXT COMMAND...
refused() {
  ! launch 2 "${@:2}" 2>errors.txt >/dev/null && grep "$1" errors.txt && return
  die "'${*:2}' was not refused with '$1'"
}

"$FOVEA" generate pair --nodes 10000 --noise 0.05 -o pair --quiet
"$FOVEA" generate energy --as maxcut --size 40x40 -o cut.txt --quiet
"$FOVEA" generate series --steps 200 --noise 0.02 -o series.csv --quiet
check match pair/a.edges pair/b.edges --effort fast
check relax cut.txt --as maxcut
check learn series.csv --inputs u --outputs y --starts 4 --iterations 20

refused "all nodes" relax cut.txt --as maxcut --checkpoint /dev/shm/saved
cp pair/a.edges /dev/shm/graph.edges
on_second "cp pair/a.edges /dev/shm/graph.edges"
launch 2 info /dev/shm/graph.edges --quiet | cmp - <("$FOVEA" info pair/a.edges --quiet)
on_second "tr 12 21 <pair/a.edges >/dev/shm/graph.edges"
refused "differs" info /dev/shm/graph.edges
