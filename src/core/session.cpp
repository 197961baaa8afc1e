#include "fovea/core/session.hpp"

#include <fmt/core.h>
#include <sys/mman.h>
#include <unistd.h>

#include <chrono>
#include <cstdlib>
#include <exception>
#include <map>
#include <thread>

#include "fovea/core/comm.hpp"
#include "fovea/core/error.hpp"
#include "fovea/core/petsc.hpp"

namespace fovea {
namespace {

/// The number in the first of these environment variables that is set.
long from_environment(std::initializer_list<const char*> names, long otherwise) {
  for (const char* name : names) {
    if (const char* value = std::getenv(name)) return std::strtol(value, nullptr, 0);
  }
  return otherwise;
}

long launched_size() {
  return from_environment({"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"}, 1);
}

/// Puts the environment back as it was. What starting MPI adds to it would mislead an mpirun that
/// the caller starts later.
class KeptEnvironment {
 public:
  KeptEnvironment() = default;
  KeptEnvironment(const KeptEnvironment&) = delete;
  KeptEnvironment& operator=(const KeptEnvironment&) = delete;
  ~KeptEnvironment() {
    for (const auto& [name, value] : variables()) {
      if (!kept_.contains(name)) unsetenv(name.c_str());
    }
    for (const auto& [name, value] : kept_) setenv(name.c_str(), value.c_str(), 0);
  }

 private:
  static std::map<std::string, std::string> variables() {
    std::map<std::string, std::string> all;
    for (char** entry = environ; *entry != nullptr; ++entry) {
      const std::string_view text = *entry;
      const std::size_t equals = text.find('=');
      all.emplace(text.substr(0, equals), text.substr(equals + 1));
    }
    return all;
  }

  std::map<std::string, std::string> kept_ = variables();
};

/// Open MPI spends some tenths of a second on a daemon and on probing for networks, and listens on
/// all of them. A job on one host needs none of that. The user's own settings win.
void stay_off_the_network() {
  if (launched_size() != from_environment({"OMPI_COMM_WORLD_LOCAL_SIZE"}, 1)) return;
  const bool alone = from_environment({"OMPI_COMM_WORLD_SIZE", "PMIX_RANK", "PMI_RANK"}, -1) < 0;
  if (alone) {
    setenv("OMPI_MCA_ess_singleton_isolated", "1", 0);
    // Without a daemon, all lone processes would share one folder and remove it under each other.
    setenv("OMPI_MCA_orte_create_session_dirs", "0", 0);
    unsetenv("SLURM_STEP_ID");  // Open MPI 4 would take a shell under srun for its launcher.
  }
  if (std::getenv("OMPI_MCA_mtl") != nullptr) return;
  setenv("OMPI_MCA_pml", "ob1", 0);
  setenv("OMPI_MCA_btl", alone ? "self" : "self,vader", 0);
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

/// Open MPI crashes if it cannot map its plug-ins.
void require_room_to_start() {
  constexpr std::size_t room = std::size_t{40} << 20;
  void* probe = mmap(nullptr, room, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (probe == MAP_FAILED) throw InputError("too little memory to start MPI: raise ulimit");
  munmap(probe, room);
}

void start_mpi() {
  require_room_to_start();
  const KeptEnvironment kept;
  stay_off_the_network();
  int provided = 0;
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_SERIALIZED, &provided);
}

void start_petsc(const std::vector<std::string>& arguments, MPI_Comm world) {
  // PETSc keeps pointers to these. Its signal handlers would answer Ctrl-C or a closed pipe with a
  // page of text from each rank.
  static std::vector<std::string> words{"fovea", "-no_signal_handler"};
  static std::vector<char*> pointers;
  words.insert(words.end(), arguments.begin(), arguments.end());
  pointers.reserve(words.size() + 1);
  for (std::string& word : words) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  auto count = static_cast<int>(words.size());
  char** first = pointers.data();
  PETSC_COMM_WORLD = world;
  // In place of PETSc's traceback, `check` turns an error into an exception with its text.
  check(PetscPushErrorHandler(PetscReturnErrorHandler, nullptr));
  try {
    check(PetscInitialize(&count, &first, nullptr, nullptr));
  } catch (const PetscFailure& failure) {
    throw InputError(failure.what());  // With MPI running, only an option can be at fault.
  }
}

bool mpi_has_ended() {
  int ended = 0;
  MPI_Finalized(&ended);
  return ended != 0;
}

}  // namespace

int launched_rank() {
  const bool in_step = std::getenv("SLURM_STEP_NUM_TASKS") != nullptr;
  return static_cast<int>(from_environment({"OMPI_COMM_WORLD_RANK", "PMI_RANK", "PMIX_RANK"},
                                           in_step ? from_environment({"SLURM_PROCID"}, 0) : 0));
}

Session::Session(const std::vector<std::string>& petsc_arguments, MPI_Comm world) {
  if (mpi_has_ended()) throw InputError("MPI has been finalised, and cannot start again");
  int has_mpi = 0;
  MPI_Initialized(&has_mpi);
  owns_mpi_ = has_mpi == 0;
  if (owns_mpi_) start_mpi();
  if (owns_mpi_ && world == MPI_COMM_WORLD) check_launcher();
  PetscBool has_petsc = PETSC_FALSE;
  check(PetscInitialized(&has_petsc));
  owns_petsc_ = has_petsc == PETSC_FALSE;
  if (owns_petsc_) start_petsc(petsc_arguments, world);
}

Session::~Session() {
  // Ending is collective, and the other ranks may not be failing with this one. The launcher ends
  // them once this process is gone.
  if (mpi_has_ended() || (std::uncaught_exceptions() > 0 && size_of(MPI_COMM_WORLD) > 1)) return;
  if (owns_petsc_) static_cast<void>(PetscFinalize());
  if (owns_mpi_) MPI_Finalize();
}

FailureWatch::FailureWatch(MPI_Comm comm) { MPI_Comm_dup(comm, &comm_); }

FailureWatch::~FailureWatch() {
  if (!mpi_has_ended()) MPI_Comm_free(&comm_);
}

bool FailureWatch::all_ranks_fail() const {
  constexpr double seconds_to_agree = 3;
  constexpr std::chrono::milliseconds pause{1};
  MPI_Request arrival = MPI_REQUEST_NULL;
  MPI_Ibarrier(comm_, &arrival);
  // Later ranks wait longer, so that the first to give up speaks for all that failed.
  const double share = static_cast<double>(rank_of(comm_)) / size_of(comm_);
  const double deadline = MPI_Wtime() + seconds_to_agree * (1 + share);
  for (int arrived = 0; MPI_Wtime() < deadline; std::this_thread::sleep_for(pause)) {
    MPI_Test(&arrival, &arrived, MPI_STATUS_IGNORE);
    if (arrived != 0) return true;
  }
  return false;
}

}  // namespace fovea
