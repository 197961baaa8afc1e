#include "fovea/core/error.hpp"

#include <fmt/core.h>

#include <optional>

#include "fovea/core/comm.hpp"

namespace fovea {

InputError::InputError(std::string_view file, std::string_view cause)
    : InputError(fmt::format("{}: {}", file, cause)) {}

InputError::InputError(std::string_view file, std::int64_t line, std::string_view cause)
    : InputError(fmt::format("{}:{}: {}", file, line, cause)) {}

void agree(MPI_Comm comm, const std::function<void()>& local_work) {
  std::optional<std::string> failure;
  try {
    local_work();
  } catch (const InputError& error) {
    failure = error.what();
  }
  const int nobody = size_of(comm);
  const int first_failed = all_min(comm, failure ? rank_of(comm) : nobody);
  if (first_failed == nobody) return;
  std::string message = failure.value_or("");
  broadcast(comm, message, first_failed);
  throw InputError(message);
}

}  // namespace fovea
