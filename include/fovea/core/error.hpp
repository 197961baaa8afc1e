#pragma once

#include <mpi.h>

#include <cstdint>
#include <functional>
#include <stdexcept>
#include <string>
#include <string_view>

namespace fovea {

/// Bad usage or input, which the user can put right. It must be thrown on every rank of a
/// communicator or on none: work that may fail on only some ranks goes inside `agree`.
class InputError : public std::runtime_error {
 public:
  explicit InputError(const std::string& message) : std::runtime_error(message) {}
  /// "file: cause"
  InputError(std::string_view file, std::string_view cause);
  /// "file:line: cause"
  InputError(std::string_view file, std::int64_t line, std::string_view cause);
};

/// Runs `local_work`, which must not communicate. If it throws an InputError on any rank, all
/// ranks throw that of the lowest such rank. Collective.
void agree(MPI_Comm comm, const std::function<void()>& local_work);

}  // namespace fovea
