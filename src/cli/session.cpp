#include "cli/session.hpp"

#include <fmt/core.h>

#include <csignal>
#include <cstdlib>
#include <new>
#include <thread>

#include "fovea/core/comm.hpp"
#include "fovea/core/error.hpp"
#include "fovea/core/petsc.hpp"
#include "fovea/run/run.hpp"

namespace fovea::cli {
namespace {

using std::chrono_literals::operator""ms;

/// How long a failed rank waits for the others to fail in the same way.
constexpr double seconds_to_agree = 3;

/// Used for nothing else, so that a failure cannot be mistaken for a solver's collective.
MPI_Comm failure_comm = MPI_COMM_NULL;

/// The number in the first of these environment variables that is set.
long from_environment(std::initializer_list<const char*> names, long otherwise) {
  for (const char* name : names) {
    if (const char* value = std::getenv(name)) return std::strtol(value, nullptr, 0);
  }
  return otherwise;
}

long launched_rank() {
  const bool in_step = std::getenv("SLURM_STEP_NUM_TASKS") != nullptr;
  return from_environment({"OMPI_COMM_WORLD_RANK", "PMI_RANK", "PMIX_RANK"},
                          in_step ? from_environment({"SLURM_PROCID"}, 0) : 0);
}

long launched_size() {
  return from_environment({"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"}, 1);
}

/// Open MPI spends some tenths of a second on a daemon and on probing for networks, which a job
/// on one node does not need. The user's own settings win.
void skip_network_setup() {
  if (launched_size() != from_environment({"OMPI_COMM_WORLD_LOCAL_SIZE"}, 1)) return;
  if (from_environment({"OMPI_COMM_WORLD_SIZE", "PMIX_RANK", "PMI_RANK"}, -1) < 0) {
    setenv("OMPI_MCA_ess_singleton_isolated", "1", 0);
    // Without a daemon, all lone processes would share one folder and remove it under each other.
    setenv("OMPI_MCA_orte_create_session_dirs", "0", 0);
  }
  if (std::getenv("OMPI_MCA_mtl") == nullptr) setenv("OMPI_MCA_pml", "ob1", 0);
}

void check_launcher() {
  if (launched_size() == 1 || size_of(MPI_COMM_WORLD) > 1) return;
  std::string version(MPI_MAX_LIBRARY_VERSION_STRING, '\0');
  int length = 0;
  MPI_Get_library_version(version.data(), &length);
  throw InputError(fmt::format(
      "the launcher started {} processes, but MPI sees only one: use the mpirun of {}, which "
      "fovea was built with, or srun --mpi=pmix",
      launched_size(), version.substr(0, version.find_first_of(",\n"))));
}

PetscErrorCode last_petsc_error{};

/// Stands in for PETSc's traceback: `check` turns the error into an exception with its text.
PetscErrorCode keep_petsc_error(MPI_Comm /*comm*/, int /*line*/, const char* /*function*/,
                                const char* /*file*/, PetscErrorCode code, PetscErrorType /*type*/,
                                const char* /*text*/, void* /*context*/) {
  return last_petsc_error = code;
}

void start_petsc(const std::vector<PetscOption>& options) {
  // PETSc keeps pointers to these. Its signal handlers would answer Ctrl-C or a closed pipe with a
  // page of text from each rank.
  static std::vector<std::string> words{"fovea", "-no_signal_handler"};
  static std::vector<char*> pointers;
  for (const PetscOption& option : options) {
    words.push_back(option.name);
    if (!option.value.empty()) words.push_back(option.value);
  }
  pointers.reserve(words.size() + 1);
  for (std::string& word : words) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  auto count = static_cast<int>(words.size());
  char** first = pointers.data();
  check(PetscPushErrorHandler(keep_petsc_error, nullptr));
  try {
    check(PetscInitialize(&count, &first, nullptr, nullptr));
  } catch (const PetscFailure& failure) {
    throw InputError(failure.what());  // With MPI running, only an option can be at fault.
  }
}

void print_diagnostic(std::string_view text) {
  std::fputs(fmt::format("{}\n", text).c_str(), stderr);
}

bool all_ranks_fail() {
  MPI_Request arrival = MPI_REQUEST_NULL;
  MPI_Ibarrier(failure_comm, &arrival);
  // Later ranks wait longer, so that the first to give up speaks for all that failed.
  const double share = static_cast<double>(rank_of(failure_comm)) / size_of(failure_comm);
  const double deadline = MPI_Wtime() + seconds_to_agree * (1 + share);
  for (int arrived = 0; MPI_Wtime() < deadline; std::this_thread::sleep_for(1ms)) {
    MPI_Test(&arrival, &arrived, MPI_STATUS_IGNORE);
    if (arrived != 0) return true;
  }
  return false;
}

/// PETSc's codes for an option with an unknown name or an impossible value.
bool is_usage_error(PetscErrorCode code) {
  return code == PETSC_ERR_ARG_UNKNOWN_TYPE || code == PETSC_ERR_FILE_OPEN ||
         code == PETSC_ERR_ARG_OUTOFRANGE || code == PETSC_ERR_ARG_WRONG;
}

int status_of(const std::exception& error) {
  if (dynamic_cast<const Interrupted*>(&error) != nullptr) return status_stopped;
  if (dynamic_cast<const InputError*>(&error) != nullptr) return bad_input;
  const bool from_petsc = dynamic_cast<const PetscFailure*>(&error) != nullptr;
  return from_petsc && is_usage_error(last_petsc_error) ? bad_input : status_failed;
}

std::string message_of(const std::exception& error) {
  if (dynamic_cast<const std::bad_alloc*>(&error) == nullptr) {
    return fmt::format("fovea: {}", error.what());
  }
  return "fovea: out of memory: use more nodes, or ask for more memory (sbatch --mem, ulimit)";
}

}  // namespace

bool is_first_process() { return launched_rank() == 0; }

void start_session(const std::vector<PetscOption>& options) {
  skip_network_setup();
  std::signal(SIGXFSZ, SIG_IGN);  // A write past `ulimit -f` then fails as on a full disk.
  MPI_Init(nullptr, nullptr);
  MPI_Comm_dup(MPI_COMM_WORLD, &failure_comm);
  check_launcher();
  start_petsc(options);
}

int finish_session(const std::vector<PetscOption>& options) {
  std::vector<std::string> unread;
  for (const PetscOption& option : options) {
    PetscBool used = PETSC_FALSE;
    check(PetscOptionsUsed(nullptr, option.name.c_str() + 1, &used));
    // PETSc reads the options of its closing reports only as it ends.
    const bool read_last = option.name.starts_with("-log_") || option.name.ends_with("_view") ||
                           option.name.starts_with("-options_") || option.name == "-citations";
    if (any_rank(PETSC_COMM_WORLD, used == PETSC_TRUE) || read_last) continue;
    check(PetscOptionsClearValue(nullptr, option.name.c_str()));  // Or PETSc would warn again.
    if (rank_of(PETSC_COMM_WORLD) != 0) continue;
    print_diagnostic(fmt::format("warning: PETSc never read the option {}", option.name));
  }
  check(PetscFinalize());
  MPI_Finalize();
  return status_done;
}

int fail_session(const std::exception& error) {
  const int status = status_of(error);
  if (failure_comm != MPI_COMM_NULL && !all_ranks_fail()) {
    print_diagnostic(fmt::format("{} (on rank {})", message_of(error), rank_of(failure_comm)));
    MPI_Abort(MPI_COMM_WORLD, status);
  }
  const bool alone = failure_comm == MPI_COMM_NULL || size_of(failure_comm) == 1;
  if (alone ? is_first_process() : rank_of(failure_comm) == 0) {
    print_diagnostic(message_of(error));
  } else if (alone) {
    std::this_thread::sleep_for(1000ms);  // The launcher kills the speaker when this one exits.
  }
  if (failure_comm != MPI_COMM_NULL) MPI_Finalize();
  return status;
}

}  // namespace fovea::cli
