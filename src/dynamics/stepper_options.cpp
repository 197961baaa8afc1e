#include "dynamics/stepper_options.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <petsc/private/tsimpl.h>

#include <algorithm>
#include <array>
#include <limits>
#include <set>
#include <sstream>
#include <string>

#include "core/scoped_option.hpp"
#include "fovea/core/error.hpp"
#include "fovea/core/petsc.hpp"

namespace fovea {
namespace {

using OptionNames = std::set<std::string, std::less<>>;

/// The types that integrate du/dt = f(u) over a given time, with no more than f and its Jacobian.
constexpr std::array<std::string_view, 11> first_order_types{
    fused_type, TSEULER, TSRK, TSSSP, TSBEULER, TSCN, TSTHETA, TSALPHA, TSBDF, TSROSW, TSARKIMEX};

OptionNames given_ts_options() {
  char* all = nullptr;
  check(PetscOptionsGetAll(nullptr, &all));
  std::istringstream words(all);
  check(PetscFree(all));
  OptionNames names;
  for (std::string word; words >> word;) {
    if (word.starts_with("-ts_")) names.insert(word);
  }
  return names;
}

std::string_view type_of(void* object) {
  const char* type = nullptr;
  check(PetscObjectGetType(static_cast<PetscObject>(object), &type));
  return type;
}

void refuse_idle_adaptivity(TS ts, const OptionNames& given) {
  const bool adapts = type_of(ts->adapt) != TSADAPTNONE;
  const bool estimates_error = ts->ops->evaluatestep != nullptr || ts->ops->evaluatewlte != nullptr;
  for (const std::string& name : given) {
    if (!name.starts_with("-ts_adapt_") && name != "-ts_rtol" && name != "-ts_atol") continue;
    if (name == "-ts_adapt_type" && !adapts) continue;
    if (!estimates_error) {
      throw InputError(fmt::format(
          "{} cannot act: -ts_type {} has no estimate of its error; use rk", name, type_of(ts)));
    }
    if (!adapts) {
      throw InputError(fmt::format("{} cannot act on fixed steps; add -ts_adapt_type basic", name));
    }
  }
}

void refuse_fixed_times(const OptionNames& given, StepLimits limits) {
  for (const std::string_view name : {"-ts_init_time", "-ts_exact_final_time", "-ts_time_span"}) {
    if (!given.contains(name)) continue;
    throw InputError(fmt::format("{} cannot act: each window sets its own span of time", name));
  }
  for (const std::string_view name : {"-ts_max_steps", "-ts_max_time", "-ts_final_time"}) {
    if (limits == StepLimits::obeyed || !given.contains(name)) continue;
    throw InputError(fmt::format(
        "{} cannot act: this method needs all of its steps; use `effort` or `time_limit`", name));
  }
}

}  // namespace

StepperOptions apply_ts_options(TS ts, StepLimits limits) {
  const OptionNames given = given_ts_options();
  refuse_fixed_times(given, limits);
  StepperOptions options{.any_given = !given.empty(),
                         .limits_step = !given.contains("-ts_adapt_dt_max")};
  check(TSSetMaxSteps(ts, options.max_steps));
  check(TSSetMaxTime(ts, options.max_time));
  check(TSSetMaxSNESFailures(ts, std::numeric_limits<std::int16_t>::max()));
  try {
    // PETSc 3.25 would rename it for good, and say so amid the results. It is read below.
    const ScopedOption hidden("-ts_dt", nullptr);
    check(TSSetFromOptions(ts));
  } catch (const PetscFailure& failure) {
    throw InputError(std::string("PETSc refuses a -ts option: ") + failure.what());
  }
  if (std::ranges::count(first_order_types, type_of(ts)) == 0) {
    throw InputError(fmt::format("-ts_type {} does not suit a first-order network; use one of {}",
                                 type_of(ts), fmt::join(first_order_types, ", ")));
  }
  refuse_idle_adaptivity(ts, given);
  options.fused = type_of(ts) == fused_type;
  check(TSSetExactFinalTime(
      ts, options.fused ? TS_EXACTFINALTIME_STEPOVER : TS_EXACTFINALTIME_MATCHSTEP));
  options.max_steps = ts->max_steps;
  options.max_time = ts->max_time;
  for (const char* name : {"-ts_dt", "-ts_time_step"}) {
    if (!given.contains(name)) continue;
    check(PetscOptionsGetReal(nullptr, nullptr, name, &options.step.emplace(), nullptr));
    if (!(*options.step > 0)) throw InputError(fmt::format("{} must be positive", name));
  }
  return options;
}

}  // namespace fovea
