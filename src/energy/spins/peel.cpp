#include "energy/spins/peel.hpp"

#include <tsl/robin_map.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/random.hpp"

namespace fovea::spins {
namespace {

struct MixedHash {
  std::size_t operator()(std::uint64_t key) const { return mix(key); }
};

/// A graph that loses spins and gains couplings. A coupling's weight is kept with its lower end.
class Peeler {
 public:
  Peeler(const Graph& graph, std::span<const double> fields)
      : graph_(graph),
        anchor_(graph.nodes()),
        weights_(graph.neighbours.size(), 1.0),
        fields_(fields.begin(), fields.end()),
        first_link_(anchor_, no_node),
        terms_(anchor_ + 1),
        gone_(anchor_) {
    std::ranges::copy(graph.weights, weights_.begin());
    for (Node spin = 0; spin < anchor_; ++spin) {
      terms_[spin] = fields_[spin] != 0 ? 1 : 0;
      for (auto k = graph.offsets[spin]; k < graph.offsets[spin + 1]; ++k) {
        terms_[spin] += weights_[k] != 0 ? 1 : 0;
      }
      enqueue(spin);
    }
  }

  /// Those with fewer terms go first, since they add no couplings.
  Peeled finish() && {
    while (!easy_.empty() || !harder_.empty()) {
      std::vector<Node>& queue = easy_.empty() ? harder_ : easy_;
      const Node spin = queue.back();
      queue.pop_back();
      if (!gone_[spin] && terms_[spin] <= most_peeled_terms) eliminate(spin);
    }
    extract_core();
    return std::move(peeled_);
  }

 private:
  struct Link {
    Node other;
    Node next;
  };

  void enqueue(Node spin) {
    if (spin == anchor_ || terms_[spin] > most_peeled_terms) return;
    (terms_[spin] < most_peeled_terms ? easy_ : harder_).push_back(spin);
  }

  /// The weight between two spins, made with the value 0 if there is none.
  double& weight(Node a, Node b) {
    if (a > b) std::swap(a, b);
    if (b == anchor_) return fields_[a];
    const auto row = graph_.neighbours_of(a);
    const auto place = std::ranges::lower_bound(row, b);
    if (place != row.end() && *place == b)
      return weights_[graph_.offsets[a] + (place - row.begin())];
    const auto [entry, is_new] = added_.try_emplace(static_cast<std::uint64_t>(a) << 32 | b, 0.0);
    if (is_new) {
      for (const auto& [from, to] : {std::pair{a, b}, {b, a}}) {
        links_.push_back({to, first_link_[from]});
        first_link_[from] = static_cast<Node>(links_.size() - 1);
      }
    }
    return entry.value();
  }

  /// Visits the couplings of `spin` to the spins from `lowest` on.
  template <class Visit>
  void for_each_coupling(Node spin, Node lowest, Visit visit) {
    const auto offer = [&](Node other, double value) {
      if (value != 0) visit(other, value);
    };
    for (auto k = graph_.offsets[spin]; k < graph_.offsets[spin + 1]; ++k) {
      const Node other = graph_.neighbours[k];
      if (other < lowest || gone_[other]) continue;
      offer(other, spin < other ? weights_[k] : weight(spin, other));
    }
    for (Node link = first_link_[spin]; link != no_node; link = links_[link].next) {
      const Node other = links_[link].other;
      if (other >= lowest && !gone_[other]) offer(other, weight(spin, other));
    }
  }

  void couple(Node a, Node b, double more) {
    double& value = weight(a, b);
    const int change = (value + more != 0 ? 1 : 0) - (value != 0 ? 1 : 0);
    value += more;
    terms_[a] += change;
    terms_[b] += change;
  }

  void eliminate(Node spin) {
    Peeled::Step step{spin, {anchor_, anchor_, anchor_}};
    int count = 0;
    const auto take = [&](Node other, double value) {
      step.others[count] = other;
      step.weights[count++] = value;
      --terms_[other];
    };
    for_each_coupling(spin, 0, take);
    if (fields_[spin] != 0) take(anchor_, fields_[spin]);
    gone_[spin] = true;
    peeled_.steps.push_back(step);

    // -|a s0 + b s1 + c s2|, expanded in products of two spins
    const auto [a, b, c] = step.weights;
    const double alike = std::abs(a + b + c) / 4;
    const std::array odd_one{std::abs(b + c - a) / 4, std::abs(a + c - b) / 4,
                             std::abs(a + b - c) / 4};
    peeled_.constant -= alike + odd_one[0] + odd_one[1] + odd_one[2];
    for (int i = 0; i < count; ++i) {
      for (int j = i + 1; j < count; ++j) {
        const double more = (odd_one[i] + odd_one[j]) - (alike + odd_one[3 - i - j]);
        couple(step.others[i], step.others[j], more);
      }
    }
    for (int i = 0; i < count; ++i) enqueue(step.others[i]);
  }

  void extract_core() {
    std::vector<Node>& origins = peeled_.origins;
    for (Node spin = 0; spin < anchor_; ++spin) {
      if (!gone_[spin]) origins.push_back(spin);
    }
    std::ranges::stable_sort(origins, {}, [this](Node spin) { return terms_[spin]; });
    std::vector<Node> renamed(anchor_);
    for (Node k = 0; k < std::ssize(origins); ++k) renamed[origins[k]] = k;
    EdgeList list;
    for (const Node spin : origins) {
      peeled_.fields.push_back(fields_[spin]);
      for_each_coupling(spin, spin, [&](Node other, double value) {
        list.edges.push_back({renamed[spin], renamed[other]});
        list.weights.push_back(value);
      });
    }
    release(weights_);
    peeled_.core =
        assemble_graph(MPI_COMM_SELF, static_cast<Node>(origins.size()), std::move(list));
  }

  const Graph& graph_;
  Node anchor_;
  LargeVector<double> weights_;
  std::vector<double> fields_;
  tsl::robin_map<std::uint64_t, double, MixedHash> added_;
  std::vector<Link> links_;  ///< The added couplings, as a list for each spin.
  std::vector<Node> first_link_;
  std::vector<int> terms_;
  std::vector<bool> gone_;
  std::vector<Node> easy_;
  std::vector<Node> harder_;
  Peeled peeled_;
};

}  // namespace

Spins Peeled::expand(const Spins& core_spins) const {
  Spins spins(origins.size() + steps.size() + 1, 1);
  for (std::size_t k = 0; k < origins.size(); ++k) spins[origins[k]] = core_spins[k];
  std::for_each(steps.rbegin(), steps.rend(), [&](const Step& step) {
    double field = 0;
    for (int k = 0; k < most_peeled_terms; ++k) field += step.weights[k] * spins[step.others[k]];
    spins[step.spin] = field > 0 ? -1 : 1;
  });
  spins.pop_back();
  return spins;
}

Spins Peeled::core_of(const Spins& spins) const {
  Spins core_spins(origins.size());
  for (std::size_t k = 0; k < origins.size(); ++k) core_spins[k] = spins[origins[k]];
  return core_spins;
}

Peeled unpeeled(std::span<const double> fields) {
  Peeled same{.fields = {fields.begin(), fields.end()},
              .origins = std::vector<Node>(fields.size())};
  std::iota(same.origins.begin(), same.origins.end(), 0);
  return same;
}

Peeled peel(const Graph& couplings, std::span<const double> fields) {
  return Peeler(couplings, fields).finish();
}

}  // namespace fovea::spins
