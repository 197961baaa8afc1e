#pragma once

#include <optional>
#include <string_view>

namespace fovea::learning {

/// A moment as whole seconds since 1970 and the rest, which together are finer than one double.
struct Moment {
  double seconds = 0;
  double fraction = 0;

  friend bool operator==(const Moment&, const Moment&) = default;
};

/// What a date or a clock time means. The two differ only for the likes of 03/04/2020, and are
/// empty where that reading gives no date.
struct Readings {
  std::optional<Moment> day_first;
  std::optional<Moment> month_first;
};

/// Reads ISO 8601, basic or extended, with offsets; 20200403, 2020/04/03, 3.4.2020, 3 Apr 2020,
/// April 3, 2020 and 2020-04; each with or without a clock time (AM and PM too); and a clock time
/// alone.
[[nodiscard]] Readings read_moment(std::string_view text);

}  // namespace fovea::learning
