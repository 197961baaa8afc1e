#include <cmath>

#include "matching/evidence/embedding.hpp"
#include "matching/evidence/random_code.hpp"
#include "matching/evidence/structure.hpp"
#include "matching/model/default_weights.hpp"

namespace fovea::matching::fitted {
namespace {

/// Each column has a random code, which the rows that believe in it share. The codes X then spread
/// through each graph's adjacency matrix A: unit(A unit(A X)), less its mean.
class TwoHops final : public Evidence {
 public:
  TwoHops(const LabelledPair& pair, int width)
      : a_(pair.a.links()),
        b_(pair.b.links()),
        adjacency_a_(a_.adjacency()),
        adjacency_b_(b_.adjacency()),
        codes_(pair.machine, a_.rows, b_.rows,
               affordable_width(std::min(entries_per_candidate * width, widest),
                                std::max(a_.rows.total(), b_.rows.total()))),
        far_(pair.machine, a_.rows, b_.rows, codes_.a.width()),
        weights_(pair.machine, b_.rows.total()) {
    std::vector<float> mine(b_.rows.owned());
    for (Node row = 0; row < b_.rows.owned(); ++row) {
      mine[row] = 1 / std::sqrt(1 + std::log(static_cast<float>(std::max(1, b_.degree(row)))));
    }
    weights_.assign(mine);
  }

  [[nodiscard]] std::string name() const override { return "surroundings"; }
  [[nodiscard]] std::span<const float> default_weights() const override { return two_hop_weights; }

  void listen(const Beliefs& beliefs) override {
    // New codes in each round, so that their noise averages out.
    const auto salt = static_cast<std::uint64_t>(beliefs.round) << 32;
    codes_.a.assign([&](Node row, std::span<float> sum) {
      for (const Node neighbour : a_[row]) {
        for (const auto& [column, chance] : beliefs[neighbour]) {
          if (column == no_node) break;
          add_random_code(salt + column, chance * weights_[column], sum);
        }
      }
    });
    codes_.b.assign([&](Node row, std::span<float> sum) {
      for (const Node column : b_[row]) {
        if (beliefs.load(column) > 0)
          add_random_code(salt + column, beliefs.load(column) * weights_[column], sum);
      }
    });
    far_.a.assign_neighbourhood_sums(adjacency_a_, codes_.a);
    far_.b.assign_neighbourhood_sums(adjacency_b_, codes_.b);
    far_.a.centre();
    far_.b.centre();
  }

  void describe(Node row, std::span<const Node> columns, Features out) override {
    far_.compare(row, columns, out.data());
    out.col(1) = closeness(out.col(0));
    cosines(codes_.a.vectors(), row, far_.b.vectors(), columns, &out(0, 2));
    cosines(far_.a.vectors(), row, codes_.b.vectors(), columns, &out(0, 3));
    codes_.compare(row, columns, &out(0, 4));
  }

 private:
  /// The codes need only be exact enough to tell a row's candidates apart.
  static constexpr int entries_per_candidate = 5;
  static constexpr int widest = 256;

  const Links& a_;
  const Links& b_;
  GraphMatrix adjacency_a_;
  GraphMatrix adjacency_b_;
  EmbeddedPair codes_;
  EmbeddedPair far_;
  SharedArray<float> weights_;  ///< A hub's code counts for less.
};

}  // namespace

std::unique_ptr<Evidence> make_two_hop_evidence(const LabelledPair& pair, int width) {
  return std::make_unique<TwoHops>(pair, width);
}

}  // namespace fovea::matching::fitted
