#include "matching/refine/twins.hpp"

#include <tsl/robin_map.h>

#include <bit>
#include <cmath>
#include <numeric>

#include "core/random.hpp"

namespace fovea::matching::refining {
namespace {

/// Rows with the same neighbours in the union, or the same with themselves counted in.
struct TwinClass {
  std::vector<Node> rows;
  std::vector<std::uint64_t> neighbours;  ///< Their digests, which sum to the class's key.

  [[nodiscard]] double size() const { return static_cast<double>(rows.size()); }
  [[nodiscard]] int octave() const { return std::bit_width(neighbours.size()); }
};

using TwinClasses = tsl::robin_map<std::uint64_t, TwinClass>;

TwinClasses classes_in_union(const Model& model, const Matching& pairs) {
  const Matching rows = inverted(pairs, model.b.size());
  const auto digest = [](Node node, ArcKey way) { return mix(arc_key(node, way) + golden_step); };
  TwinClasses classes;
  std::vector<std::uint64_t> around;
  for (const Node row : model.free_rows) {
    if (pairs[row] == no_node) continue;
    around.clear();
    for (const Arc& arc : model.a[row]) around.push_back(digest(node_of(arc.key), way_of(arc.key)));
    for (const Arc& arc : model.b[pairs[row]]) {
      const Node column = node_of(arc.key);
      around.push_back(digest(rows[column] != no_node ? rows[column] : model.a.size() + column,
                              way_of(arc.key)));
    }
    std::ranges::sort(around);
    around.erase(std::unique(around.begin(), around.end()), around.end());
    if (around.empty()) continue;
    const std::uint64_t open = std::reduce(around.begin(), around.end());
    const std::uint64_t itself = digest(row, 0) + (model.problem->a.directed ? digest(row, 1) : 0);
    for (const std::uint64_t key : {open, open + itself}) {
      TwinClass& twins = classes[key];
      if (twins.rows.empty()) twins.neighbours = around;
      twins.rows.push_back(row);
    }
  }
  return classes;
}

}  // namespace

void doubt_near_twins(const Model& model, const Noise& noise, MatchResult& result) {
  constexpr double largest_class = 64;
  // The fit understates the losses, and twins that several have parted are not found.
  constexpr double unseen = 2;
  if (model.rule != Rule::presence || model.problem->bonus || noise.two_sidedness() == 0) return;
  const TwinClasses classes = classes_in_union(model, result.partners);
  std::vector<std::pair<const TwinClass*, const TwinClass*>> near;
  std::array<double, std::numeric_limits<Node>::digits + 2> exact_pairs{};
  auto near_pairs = exact_pairs;
  for (const auto& [key, twins] : classes) {
    exact_pairs[twins.octave()] += twins.size() * (twins.size() - 1) / 2;
    for (const std::uint64_t neighbour : twins.neighbours) {
      const auto lacking = classes.find(key - neighbour);
      if (lacking == classes.end()) continue;
      near.emplace_back(&lacking->second, &twins);
      near_pairs[twins.octave()] += twins.size() * lacking->second.size();
    }
  }
  for (const auto& [lacking, whole] : near) {
    // Either of a pair may lose any edge in A, and any of the class its like in B.
    const double double_losses = unseen * 2 * static_cast<double>(whole->neighbours.size()) *
                                 (whole->size() + 1) * noise.a.rate * noise.b.rate;
    const double expected = exact_pairs[whole->octave()] * std::expm1(double_losses);
    const double chance =
        std::pow(std::min(1.0, expected / (near_pairs[whole->octave()] + 1)), lacking->size());
    const double even = 1 / (lacking->size() + whole->size());
    for (const TwinClass* twins : {lacking, whole}) {
      // The rows of a large class have next to no confidence to lose, and may be many.
      if (twins->size() > largest_class) continue;
      for (const Node row : twins->rows) {
        float& confidence = result.confidence[row];
        confidence -= static_cast<float>(chance * std::max(0.0, confidence - even));
      }
    }
  }
}

}  // namespace fovea::matching::refining
