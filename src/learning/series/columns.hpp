#pragma once

// Which columns of a table make a series, and their cells as numbers.

#include <optional>
#include <string>
#include <vector>

#include "fovea/learning/series.hpp"
#include "learning/series/dates.hpp"

namespace fovea::learning {

struct Columns {
  std::optional<std::size_t> time;
  std::optional<std::size_t> trial;
  std::vector<std::size_t> inputs;
  std::vector<std::optional<std::size_t>> outputs;  ///< Empty where an optional one is absent.
  std::vector<std::string> input_names;
  std::vector<std::string> output_names;
};

/// Throws an InputError that lists the columns if one is missing or the choice is open.
[[nodiscard]] Columns choose_columns(const Table& table, const SeriesOptions& options);

/// Whether a row holds units, such as "s,V,V": text in all of the columns, and no numbers.
[[nodiscard]] bool is_units_row(const Table& table, const Columns& columns, std::size_t row);

/// A signal's cell; NaN if it is missing.
[[nodiscard]] double read_signal(const Table& table, std::size_t row, std::size_t column);

/// The time column from row `first` on: numbers, or else dates as seconds.
[[nodiscard]] std::vector<Moment> read_times(const Table& table, std::size_t column,
                                             std::size_t first, DateOrder order);

/// Whether `read_times` takes the column for dates, which count in seconds.
[[nodiscard]] bool holds_dates(const Table& table, std::size_t column, std::size_t first);

}  // namespace fovea::learning
