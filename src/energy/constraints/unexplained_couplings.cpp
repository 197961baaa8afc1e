#include "energy/constraints/unexplained_couplings.hpp"

#include <algorithm>

namespace fovea::constraints {

UnexplainedCouplings::UnexplainedCouplings(const Qubo& qubo)
    : graph_(qubo.couplings), values_(graph_.weights), peaks_(size()), weight_of_(size()) {
  for (Node row = 0; row < size(); ++row) {
    // Any edge or triangle of a cut has the form of a penalty. Only a balance of all nodes is one.
    const bool spans_all = degree(row) >= 7 && degree(row) > size() / 4 * 3;
    if (degree(row) == 0 || (qubo.is_symmetric && !spans_all)) continue;
    double peak = 0;
    for (const double value : values(row)) peak = std::max(peak, std::abs(value));
    peaks_[row] = peak;
    seeds_.push_back(row);
  }
  std::ranges::stable_sort(seeds_, std::greater{}, [this](Node row) { return peaks_[row]; });
}

double UnexplainedCouplings::at(Node row, Node column) const {
  const auto ids = columns(row);
  const auto place = std::ranges::lower_bound(ids, column);
  return place != ids.end() && *place == column ? values(row)[place - ids.begin()] : 0;
}

void UnexplainedCouplings::subtract(const Penalty& penalty) {
  constexpr double rounding = 1e-6;  // files often have six decimals
  if (changed_.empty()) {
    changed_.assign(values_.begin(), values_.end());
    values_ = changed_;
  }
  for (const auto& [row, weight] : penalty.members) weight_of_[row] = weight;
  for (const auto& [row, weight] : penalty.members) {
    for (auto k = graph_.offsets[row]; k < graph_.offsets[row + 1]; ++k) {
      const double part = 2 * penalty.strength * weight * weight_of_[graph_.neighbours[k]];
      const double left = changed_[k] - part;
      changed_[k] = std::abs(left) <= rounding * std::abs(part) ? 0 : left;
    }
  }
  for (const auto& member : penalty.members) weight_of_[member.variable] = 0;
}

std::vector<Node> spread_sample(const std::vector<Node>& nodes, std::size_t most) {
  std::vector<Node> some(std::min(most, nodes.size()));
  for (std::size_t k = 0; k < some.size(); ++k) some[k] = nodes[k * nodes.size() / some.size()];
  return some;
}

double median_of(std::vector<double> values) {
  const auto middle = values.begin() + std::ssize(values) / 2;
  std::ranges::nth_element(values, middle);
  return *middle;
}

}  // namespace fovea::constraints
