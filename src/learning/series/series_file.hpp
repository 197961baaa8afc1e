#pragma once

#include <cstdint>

#include "fovea/learning/series.hpp"

namespace fovea::learning {

/// Adds a table's trials to `file`, and returns the line of its first row of data.
/// @param line_shift What to add to a line that a message mentions in passing.
std::int64_t add_table(const Table& table, const SeriesOptions& options, SeriesFile& file,
                       std::int64_t line_shift = 0);

/// Collective. Gives every rank the series of rank 0.
void broadcast_series(MPI_Comm comm, Series& series);

}  // namespace fovea::learning
