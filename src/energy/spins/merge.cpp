#include "energy/spins/merge.hpp"

#include <algorithm>

namespace fovea::spins {
namespace {

// Where two large states differ nearly everywhere, they differ in one region that is slow to search
// and all but mirrors the regions of the opposite sign.
constexpr double most_differing = 0.75;
constexpr std::size_t always_searched = 1 << 12;

/// The regions of one chunk in which a state differs from another.
class DifferingClusters {
 public:
  DifferingClusters(const IsingModel& model, Spins& best, Node first, Node end)
      : model_(model),
        first_(first),
        best_(std::span(best).subspan(first, end - first)),
        agreed_(best_.size()),
        unvisited_(best_.size()),
        queue_(best_.size() + 1) {}

  void flip_gaining(const Replicas& others, int lane, int sign) {
    const Lanes* other = others.data() + first_;
    std::size_t differing = 0;
    for (std::size_t k = 0; k < best_.size(); ++k) {
      const int differs = best_[k] != sign * spin_in(other[k], lane) ? 1 : 0;
      unvisited_[k] = differs;
      agreed_[k] = static_cast<std::int8_t>(best_[k] * (1 - differs));
      differing += differs;
    }
    if (static_cast<double>(differing) > most_differing * static_cast<double>(best_.size()) &&
        best_.size() > always_searched) {
      return;
    }
    const auto end = unvisited_.end();
    for (auto next = unvisited_.begin(); (next = std::find(next, end, 1)) != end;) {
      visit_region(static_cast<Node>(next - unvisited_.begin()));
    }
  }

 private:
  // Whether a neighbour differs is a coin toss, so the search avoids branching on it.
  void visit_region(Node start) {
    const std::span<const std::int64_t> offsets = model_.couplings().offsets().subspan(first_);
    const std::span<const Node> columns = model_.couplings().columns();
    const std::span<const double> weights = model_.couplings().weights();
    const std::span<const double> fields = model_.fields().subspan(first_);
    const std::span<const std::int8_t> agreed = agreed_;
    const std::span<std::uint16_t> unvisited = unvisited_;
    const std::span<Node> queue = queue_;
    const Node first = first_;
    std::size_t size = 0;
    bool at_border = false;
    double gain = 0;
    queue[size++] = start;
    unvisited[start] = 0;
    for (std::size_t next = 0; next < size; ++next) {
      const Node row = queue[next];
      double outside = fields[row];
      for (auto entry = offsets[row]; entry < offsets[row + 1]; ++entry) {
        const auto other = static_cast<unsigned>(columns[entry] - first);
        if (other >= agreed.size()) {
          at_border = true;
          continue;
        }
        outside += weights[entry] * agreed[other];
        queue[size] = static_cast<Node>(other);
        size += unvisited[other];
        unvisited[other] = 0;
      }
      gain += best_[row] * outside;
    }
    if (gain < 0 || at_border) return;
    for (const Node row : queue.first(size)) best_[row] = static_cast<std::int8_t>(-best_[row]);
  }

  const IsingModel& model_;
  Node first_;
  std::span<std::int8_t> best_;
  std::vector<std::int8_t> agreed_;       ///< 0 where the two differ.
  std::vector<std::uint16_t> unvisited_;  ///< Not bytes, whose stores might change anything.
  std::vector<Node> queue_;
};

}  // namespace

void merge(const IsingModel& model, Spins& best, const Replicas& others, std::span<const int> lanes,
           const std::function<bool()>& go_on) {
  model.for_each_chunk([&](Node first, Node end) {
    DifferingClusters regions(model, best, first, end);
    for (const int lane : lanes) {
      if (!go_on()) return;
      regions.flip_gaining(others, lane, 1);
      regions.flip_gaining(others, lane, -1);
    }
  });
  model.couplings().ghosts().all().refresh(std::span(best));
}

}  // namespace fovea::spins
