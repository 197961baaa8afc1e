#include "cli/petsc_options.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <sstream>

#include "cli/spelling.hpp"
#include "fovea/core/comm.hpp"
#include "fovea/core/petsc.hpp"

namespace fovea::cli {

std::vector<PetscOption> inherited_petsc_options(const std::vector<PetscOption>& given) {
  char* all = nullptr;
  check(PetscOptionsGetAll(nullptr, &all));
  std::istringstream words(all);
  check(PetscFree(all));
  std::vector<PetscOption> options;
  for (std::string word; words >> word;) {
    PetscBool is_name = PETSC_FALSE;
    check(PetscOptionsValidKey(word.c_str(), &is_name));
    if (is_name == PETSC_TRUE || options.empty()) {
      options.push_back({word, ""});
    } else {
      options.back().value += options.back().value.empty() ? word : " " + word;
    }
  }
  std::erase_if(options, [&](const PetscOption& option) {
    return option.name == "-no_signal_handler" ||
           std::ranges::any_of(given, [&](const PetscOption& other) {
             return canonical(other.name) == canonical(option.name);
           });
  });
  return options;
}

bool only_observes(const PetscOption& option) {
  return std::ranges::any_of(
      std::initializer_list<const char*>{"log", "view", "monitor", "info", "malloc",
                                         "options_left"},
      [&](const char* part) { return option.name.find(part) != std::string::npos; });
}

void warn_of_unread(const std::vector<PetscOption>& options, Run& run) {
  for (const PetscOption& option : options) {
    PetscBool used = PETSC_FALSE;
    check(PetscOptionsUsed(nullptr, option.name.c_str() + 1, &used));
    // PETSc reads the options of its closing reports only as it ends.
    const bool read_last = option.name.starts_with("-log_") || option.name.ends_with("_view") ||
                           option.name.starts_with("-options_") || option.name == "-citations";
    if (any_rank(run.comm(), used == PETSC_TRUE) || read_last) continue;
    check(PetscOptionsClearValue(nullptr, option.name.c_str()));  // Or PETSc would warn again.
    run.warn(fmt::format("PETSc never read the option {}", option.name));
  }
}

}  // namespace fovea::cli
