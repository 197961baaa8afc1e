#pragma once

#include <bit>
#include <cstdint>
#include <vector>

#include "matching/graph/links.hpp"

namespace fovea::matching {

/// A graph's degree distribution, in bins that are exact for small degrees and 3% wide above.
class DegreeTable {
 public:
  /// Collective.
  explicit DegreeTable(const Links& links);

  [[nodiscard]] static int bin_of(Node degree) {
    if (degree < 2 * bins_per_octave) return degree;
    const int shift = std::bit_width(static_cast<std::uint32_t>(degree)) - 1 - octave_bits;
    return shift * bins_per_octave + (degree >> shift);
  }
  [[nodiscard]] static Node least_degree_in(int bin);

  [[nodiscard]] std::int64_t nodes() const { return nodes_; }
  /// Twice the number of links.
  [[nodiscard]] std::int64_t ends() const { return ends_; }
  [[nodiscard]] float mean() const;
  /// Nodes in each bin, up to the last that has any.
  [[nodiscard]] std::span<const std::int64_t> counts() const { return counts_; }

  /// The share of link ends that lie at nodes of lower degree, counting half of the ties.
  [[nodiscard]] float quantile(int bin) const { return quantiles_[bin]; }
  /// Minus the log of the smoothed share of nodes that have this degree.
  [[nodiscard]] float rarity(Node degree) const { return rarities_[bin_of(degree)]; }

 private:
  static constexpr int octave_bits = 5;
  static constexpr int bins_per_octave = 1 << octave_bits;

  std::vector<std::int64_t> counts_;
  std::vector<float> quantiles_;
  std::vector<float> rarities_;
  std::int64_t nodes_ = 0;
  std::int64_t ends_ = 0;
};

}  // namespace fovea::matching
