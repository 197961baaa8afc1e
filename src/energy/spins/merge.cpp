#include "energy/spins/merge.hpp"

#include <algorithm>

namespace fovea::spins {
namespace {

/// The regions in which a state differs from another.
class Regions {
 public:
  Regions(const Glass& glass, Spins& best)
      : glass_(glass),
        best_(best),
        agreed_(best.size()),
        unvisited_(best.size()),
        queue_(std::min(glass.chunk(), glass.rows().owned()) + 1) {}

  void flip_gaining(const Spins& other, int sign) {
    for (std::size_t k = 0; k < best_.size(); ++k) {
      unvisited_[k] = best_[k] != sign * other[k] ? 1 : 0;
      agreed_[k] = static_cast<std::int8_t>(best_[k] * (1 - unvisited_[k]));
    }
    glass_.for_each_chunk([this](Node first, Node end) {
      for (Node row = first; row < end; ++row) {
        if (unvisited_[row] != 0) visit_region(row, first, end - first);
      }
    });
    glass_.couplings().ghosts().all().refresh(std::span(best_));
  }

 private:
  // Whether a neighbour differs is a coin toss, so the search avoids branching on it.
  void visit_region(Node start, Node first, unsigned length) {
    const GraphMatrix& couplings = glass_.couplings();
    const std::int8_t* agreed = agreed_.data();
    std::uint8_t* unvisited = unvisited_.data();
    Node* queue = queue_.data();
    unsigned size = 0;
    unsigned leaves_chunk = 0;
    double gain = 0;
    queue[size++] = start;
    unvisited[start] = 0;
    for (unsigned next = 0; next < size; ++next) {
      const Node row = queue[next];
      const double outside = couplings.sum_row(row, [&](Node other, double weight) {
        if (static_cast<unsigned>(other - first) < length) {
          queue[size] = other;
          size += unvisited[other];
          unvisited[other] = 0;
        } else {
          leaves_chunk |= static_cast<unsigned>(agreed[other] == 0);
        }
        return weight * agreed[other];
      });
      gain += best_[row] * (outside + glass_.fields()[row]);
    }
    if (gain < 0 || leaves_chunk != 0) return;
    for (const Node row : std::span(queue, size))
      best_[row] = static_cast<std::int8_t>(-best_[row]);
  }

  const Glass& glass_;
  Spins& best_;
  Spins agreed_;  ///< 0 where the two differ.
  LargeVector<std::uint8_t> unvisited_;
  std::vector<Node> queue_;
};

}  // namespace

void merge(const Glass& glass, Spins& best, const Spins& other) {
  Regions regions(glass, best);
  regions.flip_gaining(other, 1);
  regions.flip_gaining(other, -1);
}

}  // namespace fovea::spins
