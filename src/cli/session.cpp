#include "cli/session.hpp"

#include <fmt/core.h>

#include <csignal>
#include <new>
#include <optional>
#include <thread>

#include "fovea/core/comm.hpp"
#include "fovea/core/error.hpp"
#include "fovea/core/option_names.hpp"
#include "fovea/core/petsc.hpp"
#include "fovea/core/session.hpp"
#include "fovea/run/run.hpp"

namespace fovea::cli {
namespace {

std::optional<Session> program_session;
std::optional<FailureWatch> program_failures;

void print_failure(const std::exception& error, std::string_view place = "") {
  const std::string cause =
      dynamic_cast<const std::bad_alloc*>(&error) == nullptr
          ? spell_options(error.what(), OptionSpelling::flag)
          : "out of memory: use more nodes, or ask for more memory (sbatch --mem, ulimit)";
  std::fputs(fmt::format("fovea: {}{}\n", cause, place).c_str(), stderr);
}

}  // namespace

void start_session(const std::vector<PetscOption>& options) {
  std::signal(SIGXFSZ, SIG_IGN);  // A write past `ulimit -f` then fails as on a full disk.
  std::vector<std::string> words;
  for (const PetscOption& option : options) {
    words.push_back(option.name);
    if (!option.value.empty()) words.push_back(option.value);
  }
  program_session.emplace(words);
  program_failures.emplace(MPI_COMM_WORLD);
}

int finish_session() {
  program_failures.reset();
  program_session.reset();
  return status_done;
}

ExitStatus status_of(const std::exception& error) {
  if (dynamic_cast<const Interrupted*>(&error) != nullptr) return status_stopped;
  if (dynamic_cast<const InputError*>(&error) != nullptr) return bad_input;
  const auto* from_petsc = dynamic_cast<const PetscFailure*>(&error);
  return from_petsc != nullptr && from_petsc->is_bad_option() ? bad_input : status_failed;
}

int fail_session(const std::exception& error) {
  const int status = status_of(error);
  if (program_failures && !program_failures->all_ranks_fail()) {
    print_failure(error, fmt::format(" (on rank {})", rank_of(MPI_COMM_WORLD)));
    MPI_Abort(MPI_COMM_WORLD, status);
  }
  int has_mpi = 0;
  MPI_Initialized(&has_mpi);
  const bool alone = has_mpi == 0 || size_of(MPI_COMM_WORLD) == 1;
  if ((alone ? launched_rank() : rank_of(MPI_COMM_WORLD)) == 0) {
    print_failure(error);
  } else if (alone) {
    // The launcher kills the speaker when this one exits.
    std::this_thread::sleep_for(std::chrono::seconds(1));
  }
  if (has_mpi != 0) MPI_Finalize();  // Without PETSc's closing reports.
  return status;
}

}  // namespace fovea::cli
