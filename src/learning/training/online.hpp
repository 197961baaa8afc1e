#pragma once

// Learning from a stream that need never end, in constant memory.

#include <cstddef>
#include <cstdint>
#include <functional>
#include <iosfwd>
#include <optional>
#include <string>

#include "fovea/learning/training.hpp"

namespace fovea::learning {

/// Hands out a CSV stream in stretches, as soon as their rows have come. Only rank 0 reads.
class SeriesStream {
 public:
  SeriesStream(MPI_Comm comm, std::istream& input, std::string name, SeriesOptions options);

  /// Collective. Up to `rows` new rows, after the last row of the stretch before; nothing at the
  /// end of the stream. Throws InputError.
  [[nodiscard]] std::optional<SeriesFile> next(std::size_t rows);

 private:
  [[nodiscard]] bool read_line(std::string& line);
  [[nodiscard]] std::optional<SeriesFile> read(std::size_t rows);

  MPI_Comm comm_;
  std::istream& input_;
  std::string name_;
  SeriesOptions options_;
  std::string header_;  ///< All lines before the first row.
  std::int64_t header_lines_ = 0;
  std::string tail_;  ///< The lines from the last row on.
  std::int64_t tail_line_ = 1;
};

struct OnlineOptions {
  std::size_t opening = 1000;  ///< Rows that set the scales and train a first network.
  std::size_t horizon = 200;   ///< Rows between updates, and as far back as a gradient looks.
  double memory = 50;          ///< Horizons after which Levenberg-Marquardt has forgotten.
};

/// Collective. Returns the last model, or nothing after a dry run. After a restart, a stream that
/// opens as the last one did is taken up where that was left; any other is new in full.
/// @param publish Gets the model so far now and then, by each rank's own clock.
[[nodiscard]] std::optional<Model> learn_online(SeriesStream& stream,
                                                const TrainingOptions& options,
                                                const OnlineOptions& online, Run& run,
                                                const std::function<void(const Model&)>& publish);

}  // namespace fovea::learning
