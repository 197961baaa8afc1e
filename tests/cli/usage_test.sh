#!/usr/bin/env bash
# What all commands share: usage errors, outputs, PETSc's options, launchers and the manual.
source "$(dirname "$0")/common.bash"
printf 'a b\nb c\n' >g.edges
printf '3\n0 5 2 5 0 1 2 1 0\n0 3 6 3 0 1 6 1 0\n' >q.dat

expect_refusal "did you mean qap?" fovea qpa q.dat
expect_refusal "generate pair" fovea generate
expect_refusal "missing FILE" fovea qap
expect_refusal "unexpected argument 'more'" fovea qap q.dat more
expect_refusal "did you mean --seed?" fovea qap q.dat --sed 1
expect_refusal "did you mean --seed?" fovea qap q.dat -seed 1
expect_refusal "--seed: must be at least 0" fovea qap q.dat --seed -1
expect_refusal "--seed: expected a whole number" fovea qap q.dat --seed 1.5
expect_refusal "--seed: is given twice" fovea qap q.dat --seed 1 --seed 2
expect_refusal "--time-limit: expected a number" fovea qap q.dat --time-limit nan
expect_refusal "--output needs a value" fovea qap q.dat -o --quiet
expect_refusal "fast, normal, high" fovea qap q.dat --effort max
expect_refusal "at most 100%" fovea relax q.dat --window 101%
expect_refusal "not both" fovea info g.edges --directed --undirected

# One message and one status on any number of ranks, from before MPI starts and from after.
expect_refusal "unknown option --nope" launch 3 info g.edges --nope
expect_refusal "absent.edges" launch 3 info absent.edges
expect_refusal "MPI sees only one" env PMI_SIZE=2 PMI_RANK=0 "$FOVEA" info g.edges

expect_refusal "would overwrite the file given as GRAPH" fovea info g.edges -o ./g.edges
expect_refusal "would overwrite" fovea qap q.dat -o same --checkpoint same
expect_refusal "no/run.json" fovea qap q.dat -o never.sln --report no/run.json
[[ $(<g.edges) == $'a b\nb c' && ! -e never.sln ]] || fail "a refused command wrote something"

# No file is overwritten by way of a link, or of a name that the command chooses itself.
mkdir d
ln -s d dl
expect_refusal "would overwrite" fovea info g.edges -o d/x --report dl/x
cp g.edges d/b.edges
expect_refusal "would overwrite the file given as --from" launch 2 generate pair --from dl/b.edges -o d
[[ $(ls d) == b.edges && $(<d/b.edges) == "$(<g.edges)" ]] || fail "a refused pair left $(ls d)"
fovea qap q.dat -o q.sln
expect_refusal "would overwrite the file given as --start" fovea qap q.dat --start q.sln -o q.sln

# A name does not promise another format.
expect_refusal "another ending" fovea info g.edges -o info.json.gz
printf 'P2 2 2 9 1 2 3 4' >in.pgm
expect_refusal "out.jpg: an image is written as" fovea relax in.pgm -o out.jpg

# A write that fails is an error, and then no output appears.
ln -s /dev/full full.json
expect_refusal "No space left" fovea info g.edges -o full.json
expect_refusal "No space left" fovea info g.edges -o d/info.json --report full.json
ln -s /dev/full d/truth.csv
expect_refusal "No space left" fovea generate pair --nodes 50 -o d
[[ $(echo d/*) == "d/b.edges d/truth.csv" && $(<d/b.edges) == "$(<g.edges)" ]] || fail "left: $(ls d)"

printf 'a b\na b\n' >twice.edges
expect_status 0 "1 repeated edge" fovea info twice.edges --quiet

fovea info -log_view g.edges -nonsense 3 -o info.json >log.txt 2>errors.txt
expect_text log.txt "PETSc Performance Summary"
expect_text errors.txt "never read the option -nonsense"
! grep -q log_view errors.txt || fail "-log_view is reported as unread"

echo "-log_view" >petsc.txt
fovea info g.edges -options_file petsc.txt >log.txt
expect_text log.txt "PETSc Performance Summary"
expect_refusal "absent.txt" fovea info g.edges -options_file absent.txt

# Help needs no MPI: with this setting MPI could not start.
OMPI_MCA_pml=absent fovea qap --help >help.txt
expect_text help.txt "--checkpoint FILE"
fovea --manual markdown | diff - "$root/docs/commands.md" ||
  fail "update it: fovea --manual markdown > docs/commands.md"
fovea --manual man >fovea.1
expect_text fovea.1 ".SH fovea qap"

# shellcheck source=/dev/null
source <(fovea --manual bash)
completions() {
  COMP_WORDS=(fovea "$@") COMP_CWORD=$#
  _fovea
  echo "${COMPREPLY[*]}"
}
[[ $(completions sc) == "scaling score" ]] || fail "completion of commands"
[[ $(completions generate pa) == pair ]] || fail "completion of second words"
[[ $(completions qap q.dat --time) == --time-limit ]] || fail "completion of options"
[[ $(completions qap q.dat --effort "") == "fast normal high" ]] || fail "completion of choices"
