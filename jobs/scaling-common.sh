# shellcheck shell=bash
# The part that strong and weak scaling share.
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

# Sets folder, repeats, size, the array rank_counts, and the array words for the command.
parse_experiment() {
  repeats=1 size=1 rank_counts=()
  local counts
  while (($#)); do
    case $1 in
      -o) folder=${2:?-o needs a folder} && shift ;;
      --repeats) repeats=${2:-} && shift ;;
      --size) size=${2:-} && shift ;;
      -- | fovea | */fovea) ;;
      [1-9]*) IFS=', ' read -ra counts <<<"$1" && rank_counts+=("${counts[@]}") ;;
      *) break ;;
    esac
    shift
  done
  # shellcheck disable=SC2034 # The calling script reads it.
  words=("$@")
  ((${#rank_counts[@]} && $#)) || die "give rank counts, then a command; see --help"
  for counts in "$repeats" "$size" "${rank_counts[@]}"; do
    [[ $counts =~ ^[1-9][0-9]*$ ]] || die "expected a positive whole number, found '$counts'"
  done
  need_program
  mkdir -p "$folder"
  reports=()
}

# Runs a command on so many ranks, and adds to the array reports: measure RANKS COMMAND...
measure() {
  local repeat output=(-o "$folder/result-$1")
  [[ " ${*:2} " != *" -o "* && " ${*:2} " != *" --output"[\ =]* ]] || output=()
  for ((repeat = 1; repeat <= repeats; ++repeat)); do
    echo "ranks $1, run $repeat of $repeats" >&2
    reports+=("$folder/report-$1-$repeat.json")
    launch "$@" "${output[@]}" --report "${reports[-1]}"
  done
}
