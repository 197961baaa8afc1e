#pragma once

#include <mpi.h>

#include <string>
#include <vector>

namespace fovea {

/// Starts MPI and PETSc, unless the caller has, and ends those that it started. fovea's objects
/// must be gone before it is. Neither can be started a second time in a process.
///
/// A job on one host stays off the network, and the caller's signal handlers stay in place.
class Session {
 public:
  /// Collective on `world`. Throws InputError if PETSc rejects an argument, or if the launcher
  /// belongs to another MPI.
  /// @param petsc_arguments As on a command line: {"-ts_type", "rk"}.
  /// @param world The ranks that PETSc starts on together. fovea works on any communicator.
  explicit Session(const std::vector<std::string>& petsc_arguments = {},
                   MPI_Comm world = MPI_COMM_WORLD);
  ~Session();
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;

 private:
  bool owns_mpi_ = false;
  bool owns_petsc_ = false;
};

/// This process's place among those that a launcher started; 0 if it is alone. Needs no MPI.
[[nodiscard]] int launched_rank();

/// Tells a failure of all ranks from one that would leave the others waiting for ever.
class FailureWatch {
 public:
  /// Collective.
  explicit FailureWatch(MPI_Comm comm);
  ~FailureWatch();
  FailureWatch(const FailureWatch&) = delete;
  FailureWatch& operator=(const FailureWatch&) = delete;

  /// For a rank that has failed: whether all others do within a few seconds. If not, only
  /// MPI_Abort ends the job.
  [[nodiscard]] bool all_ranks_fail() const;

 private:
  MPI_Comm comm_ = MPI_COMM_NULL;  ///< Its own, so that no solver's collective is mistaken for it.
};

}  // namespace fovea
