#pragma once

#include <tsl/robin_map.h>

#include "fovea/matching/match.hpp"

namespace fovea::matching::templates {

/// The share of the fits in which a node of the template has a column.
class FitMarginals {
 public:
  explicit FitMarginals(Node nodes) : weights_(nodes) {}

  /// @param fits One after another.
  void add(std::span<const Node> fits, double weight) {
    for (std::size_t cell = 0; cell < fits.size(); ++cell) {
      weights_[cell % weights_.size()][fits[cell]] += weight;
    }
  }
  /// Like `add`, but leaves out the first occurrence of each pair.
  void add_repeated(std::span<const Node> fits, double weight) {
    std::vector<tsl::robin_map<Node, int>> seen(weights_.size());
    for (std::size_t cell = 0; cell < fits.size(); ++cell) {
      const std::size_t node = cell % weights_.size();
      if (seen[node][fits[cell]]++ > 0) weights_[node][fits[cell]] += weight;
    }
  }
  void scale(Node node, double factor) {
    for (auto pair = weights_[node].begin(); pair != weights_[node].end(); ++pair)
      pair.value() *= factor;
  }
  void set_total(double total) { total_ = total; }

  [[nodiscard]] float operator()(Node node, Node column) const {
    const auto found = weights_[node].find(column);
    return found == weights_[node].end() ? 0 : static_cast<float>(found->second / total_);
  }
  template <class Visit>
  void for_each_column(Node node, Visit visit) const {
    for (const auto& [column, weight] : weights_[node])
      visit(column, static_cast<float>(weight / total_));
  }

  std::optional<std::int64_t> count;  ///< Of the fits, if all were counted.

 private:
  std::vector<tsl::robin_map<Node, double>> weights_;
  double total_ = 1;
};

}  // namespace fovea::matching::templates
