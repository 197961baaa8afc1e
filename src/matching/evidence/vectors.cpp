#include <algorithm>
#include <cmath>

#include "matching/evidence/embedded_clue.hpp"
#include "matching/evidence/nearest_vectors.hpp"
#include "matching/evidence/random_code.hpp"

namespace fovea::matching::fitted {
namespace {

/// Wider vectors are projected at random.
constexpr int widest_exact_vector = 768;

class VectorClue final : public EmbeddedClue {
 public:
  VectorClue(const ClueContext& pair, const Attributes& a, const Attributes& b,
             std::span<const int> columns)
      : EmbeddedClue(pair, std::min(widest_exact_vector, static_cast<int>(columns.size()))) {
    // Counts, as in bags of words and descriptors, are ruled by their largest unless roots are
    // taken.
    const auto is_negative = [](double value) { return value < 0; };
    const bool are_counts =
        !any_rank(pair.machine.comm, std::ranges::any_of(a.values, is_negative) ||
                                         std::ranges::any_of(b.values, is_negative));
    embed(a, columns, are_counts, nodes.a);
    embed(b, columns, are_counts, nodes.b);
    if (!are_counts) {
      nodes.a.centre();
      nodes.b.centre();
    }
    set_hits(pair.machine, nearest_vectors(pair, nodes), pair.b.rows.total());
  }

  [[nodiscard]] std::string name() const override { return "vectors"; }

 private:
  static void embed(const Attributes& table, std::span<const int> columns, bool are_counts,
                    Embedding& embedding) {
    embedding.assign([&](Node row, std::span<float> entries) {
      const double* cells = &table.values[row * table.is_category.size()];
      double peak = 0;  // Keeps the values within single precision.
      for (const int column : columns) peak = std::max(peak, std::abs(cells[column]));
      for (std::size_t k = 0; k < columns.size(); ++k) {
        const double cell = cells[columns[k]];
        if (cell == 0 || std::isnan(cell)) continue;
        const auto value = static_cast<float>(are_counts ? std::sqrt(cell / peak) : cell / peak);
        if (columns.size() <= entries.size()) {
          entries[k] = value;
        } else {
          add_random_code(k, value, entries);
        }
      }
    });
  }
};

}  // namespace

std::unique_ptr<Clue> make_vector_clue(const ClueContext& pair, const Attributes& a,
                                       const Attributes& b, std::span<const int> columns) {
  return std::make_unique<VectorClue>(pair, a, b, columns);
}

}  // namespace fovea::matching::fitted
