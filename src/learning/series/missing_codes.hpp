#pragma once

// Loggers write numbers such as -9999 where they have no value.

#include <optional>
#include <span>
#include <string>
#include <vector>

namespace fovea::learning {

struct MissingCodes {
  std::vector<double> certain;     ///< Far from all other values of the column.
  std::optional<double> doubtful;  ///< Apart from them, but it could be a measurement.
};

/// The usual codes that stand out among a column's values, of which NaNs are ignored.
[[nodiscard]] MissingCodes find_missing_codes(std::span<const double> values);

/// The codes that a user has named. Throws InputError for a word that is no number, but "none".
[[nodiscard]] MissingCodes given_missing_codes(std::span<const std::string> words);

/// The place of a value that alone has more of the column's variance than all others together,
/// and lies far from both of its neighbours.
[[nodiscard]] std::optional<std::size_t> find_spike(std::span<const double> values);

}  // namespace fovea::learning
