# shellcheck shell=bash
# Shared by the scripts here. FOVEA names the program, and FOVEA_LAUNCHER a launcher other than
# mpirun, such as "srun --mpi=pmix".

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
if [[ -z ${FOVEA:-} ]]; then
  FOVEA=$root/build/fovea
  [[ -f $root/CMakeLists.txt ]] || FOVEA=fovea # an installed copy of these scripts
fi
export OPENBLAS_NUM_THREADS=1
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 # as in most containers

# What building needs beside MPI and PETSc.
# shellcheck disable=SC2034 # The calling scripts read it.
build_packages=(g++ make cmake pkg-config libboost-program-options-dev libhwy-dev libfmt-dev
  nlohmann-json3-dev libeigen3-dev libfast-float-dev robin-map-dev libcsv-dev zlib1g-dev
  libexpat1-dev libpng-dev libarchive-dev libhowardhinnant-date-dev)

die() {
  echo "$(basename "$0"): $*" >&2
  exit 2
}

# Prints the comment at the top of the running script.
usage() { sed -n '2,/^[^#]/{/^#SBATCH/d;s/^# \?//p}' "$0"; }

# Answers --help, or too few arguments: check_usage FEWEST "$@"
check_usage() {
  if [[ ${2:-} == --help || ${2:-} == -h ]]; then usage && exit 0; fi
  if (($# <= $1)); then usage >&2 && exit 2; fi
}

have() { hash "$@" 2>/dev/null; }

# Installs those of the Debian packages that are missing, or says what is needed.
install_packages() {
  local package missing=() as_root=()
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
      missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  ((EUID == 0)) || as_root=(sudo)
  echo "installing ${missing[*]}" >&2
  if ! { have apt-get "${as_root[@]}" && "${as_root[@]}" true; }; then
    die "cannot install packages here. Install these, or load modules that provide them" \
      "(see docs/install.md): ${missing[*]}"
  fi
  "${as_root[@]}" apt-get update -qq || true # one broken source need not stop the others
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}" >&2
}

# Prints the ranks of the whole Slurm allocation, or else RANKS: allocated_ranks DEFAULT
allocated_ranks() {
  # Without sbatch -n there is only a list such as 64(x2),32.
  local sum=${SLURM_NTASKS:-${SLURM_TASKS_PER_NODE:-${RANKS:-$1}}}
  sum=${sum//(x/*(}
  echo $((${sum//,/+}))
}

physical_cores() { lscpu --parse=socket,core | grep -v '^#' | sort -u | wc -l; }

# Sets the array `launcher` to the words that start a program on so many ranks.
set_launcher() {
  read -ra launcher <<<"${FOVEA_LAUNCHER:-mpirun}"
  if [[ -z ${FOVEA_LAUNCHER:-}${PBS_NODEFILE:-}${LSB_JOBID:-}${PE_HOSTFILE:-} ]] &&
    ((${SLURM_JOB_NUM_NODES:-1} == 1)); then
    launcher=("$root/jobs/one-host.sh" mpirun)
    # Only where it must be: Open MPI 5 binds no rank to a core once it may oversubscribe.
    if (($1 > $(nproc) || $1 > $(physical_cores))); then
      launcher+=(--oversubscribe --bind-to none --mca mpi_yield_when_idle 1)
    fi
  fi
  launcher+=(-n "$1")
}

# Runs a fovea command on so many ranks: launch RANKS COMMAND...
launch() {
  set_launcher "$1"
  "${launcher[@]}" "$FOVEA" "${@:2}" </dev/null
}

# Makes `python` one that has these packages, in an environment under build/ if it must.
# need_python PACKAGE...
need_python() {
  local environment=$root/build/venv
  python=${PYTHON:-python3}
  [[ ! -x $environment/bin/python ]] || python=$environment/bin/python
  "$python" -c 'import importlib.metadata as m, sys; [*map(m.version, sys.argv[1:])]' "$@" \
    2>/dev/null && return
  if [[ $python != "$environment/bin/python" ]]; then
    "$python" -c 'import ensurepip' 2>/dev/null || install_packages python3 python3-venv
    "$python" -m venv --system-site-packages "$environment"
    python=$environment/bin/python
  fi
  "$python" -m pip install --quiet "$@" >&2
}

# Builds the program if it is this checkout's and is not there yet.
need_program() {
  [[ $FOVEA != "$root/build/fovea" || -x $FOVEA ]] || "$root/jobs/build.sh" >&2
}
