#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

namespace fovea {

/// Evenly spaced rows of each phase, with its first and last, however many are added.
class History {
 public:
  static constexpr std::size_t most_rows_per_phase = 128;

  struct Row {
    std::string phase;
    double seconds = 0;
    std::int64_t round = 0;
    std::vector<std::pair<std::string, double>> samples{};
  };

  void add(Row row);
  /// In order of time.
  [[nodiscard]] std::vector<Row> rows() const;
  /// The last row of `phase`, or null.
  [[nodiscard]] const Row* latest(const std::string& phase) const;

 private:
  struct Track {
    Row last;
    std::vector<Row> kept{};  ///< Every `stride`-th of the rows before the last.
    std::int64_t earlier = 0;
    std::int64_t stride = 1;
  };
  std::vector<Track> tracks_;
};

}  // namespace fovea
