#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace fovea {

/// The line on which each item of a file stands. Items on consecutive lines take no memory.
class LineIndex {
 public:
  /// Items come in rising order.
  void add(std::size_t item, std::int64_t line) {
    const std::int64_t lead = line - static_cast<std::int64_t>(item);
    if (runs_.empty() || runs_.back().lead != lead) runs_.push_back({item, lead});
  }

  void shift(std::int64_t lines) {
    for (Run& run : runs_) run.lead += lines;
  }

  [[nodiscard]] bool empty() const { return runs_.empty(); }

  [[nodiscard]] std::int64_t operator[](std::size_t item) const {
    const auto after = std::ranges::upper_bound(runs_, item, {}, &Run::first_item);
    return std::prev(after)->lead + static_cast<std::int64_t>(item);
  }

 private:
  struct Run {
    std::size_t first_item;
    std::int64_t lead;  ///< Line minus item.
  };
  std::vector<Run> runs_;
};

}  // namespace fovea
