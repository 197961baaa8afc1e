#pragma once

#include <cstdint>

#include "fovea/learning/series.hpp"

namespace fovea::learning {

/// Where a table stands in a longer stream.
struct StreamPlace {
  std::int64_t line_shift = 0;  ///< What to add to a line that a message mentions in passing.
  bool is_under_way = false;    ///< A doubtful value then counts, as nobody is there to be asked.
};

/// Adds a table's trials to `file`, and returns the line of its first row of data.
std::int64_t add_table(const Table& table, const SeriesOptions& options, SeriesFile& file,
                       StreamPlace place = {});

/// Collective. Gives every rank the series of rank 0.
void broadcast_series(MPI_Comm comm, Series& series);

}  // namespace fovea::learning
