#include "matching/symmetry/exact_copy.hpp"

#include <hwy/contrib/sort/vqsort.h>

#include <algorithm>
#include <array>
#include <utility>

#include "matching/graph/components.hpp"
#include "matching/symmetry/colouring.hpp"
#include "matching/symmetry/surroundings.hpp"

namespace fovea::matching {
namespace {

// The cap on links visited: about a second, or a few times what matching the graphs would take.
constexpr std::int64_t copy_work_floor = 200'000'000;
constexpr std::int64_t copy_work_per_link = 200;

// Links that a signature of a node's surroundings may visit, at first and at most. A look with
// no budget comes before these, and sees only the size of the node's component.
constexpr std::int64_t first_look_budget = 32;
constexpr std::int64_t last_look_budget = 1 << 17;
constexpr Node nodes_between_checks = 1024;

struct Abandoned {};

void heed(const ExactCopyOptions& options) {
  if (options.must_stop && options.must_stop()) throw Abandoned();
}

/// What a node must share with its partner: links, loop, label and seed.
std::vector<std::uint64_t> first_signatures(const LocalProblem& problem, int side,
                                            std::span<const std::uint64_t> labels) {
  auto signatures = node_signatures(side == 0 ? problem.a : problem.b, labels);
  for (Node node = 0; node < std::ssize(problem.pinned); ++node) {
    if (problem.pinned[node] == no_node) continue;
    std::uint64_t& signature = signatures[side == 0 ? node : problem.pinned[node]];
    signature = keyed_bits(signature, node);
  }
  return signatures;
}

bool keeps_every_link(const Links& a, const Links& b, const Matching& partners) {
  for (Node node = 0; node < a.size(); ++node) {
    __builtin_prefetch(&b.offsets[upcoming(partners, node, 2)]);
    __builtin_prefetch(b[upcoming(partners, node)].data());
    const Node partner = partners[node];
    if (a.loop(node) != b.loop(partner)) return false;
    for (auto link = a.offsets[node]; link < a.offsets[node + 1]; ++link) {
      const std::int64_t image = b.find(partner, partners[a.neighbours[link]]);
      if (image < 0 || a.weight(link) != b.weight(image)) return false;
    }
  }
  return true;
}

/// Pairs the nodes of open cells one by one, refining after each guess.
///
/// Where cells are true symmetry classes, every guess is right. So a wrong one first sends the
/// search to look further round each node, and only when that is used up does it backtrack.
class CopySearch {
 public:
  CopySearch(const LocalProblem& problem, Colouring& colouring, const ExactCopyOptions& options)
      : problem_(problem),
        colouring_(colouring),
        options_(options),
        random_(options.seed),
        work_cap_(copy_work_floor +
                  copy_work_per_link * (problem.a.size() + problem.a.offsets.back())) {}

  /// Leaves the colouring at the finest one that took no guess.
  std::optional<Matching> run() {
    // Guesses in a few vast cells tend to go wrong late, which costs more than the first looks.
    constexpr Node vast_cell = 64;
    const bool looks_first = colouring_.cells() < problem_.a.size() / vast_cell;
    Node cells_guessed_in = 0;
    const auto guess_if_finer = [&] {
      const bool is_finer =
          std::exchange(cells_guessed_in, colouring_.cells()) < colouring_.cells();
      return is_finer ? guess(false) : std::nullopt;
    };
    if (auto found = looks_first ? std::nullopt : guess_if_finer()) return found;
    const std::array components{Components(problem_.a), Components(problem_.b)};
    std::array around{Surroundings(problem_.a), Surroundings(problem_.b)};
    bool can_look_further = true;
    for (std::int64_t budget = 0; can_look_further;
         budget = std::max(first_look_budget, 2 * budget)) {
      const std::int64_t open_nodes = look_around(around, components, budget);
      if (!colouring_.refine()) return std::nullopt;
      if (auto found = looks_first && budget == 0 ? std::nullopt : guess_if_finer()) return found;
      can_look_further = around[0].take_cut_short() && budget < last_look_budget &&
                         around[0].work() + open_nodes * budget < work_cap_ / 2;
    }
    work_cap_ += colouring_.work();
    return guess(true);
  }

 private:
  /// A node of A and the partners that have been tried for it.
  struct Guess {
    Colouring::Snapshot before;
    Node cell;
    Node node;
    Node tries = 0;
    std::vector<Node> untried{};
  };

  /// Tags the nodes of open cells with their surroundings, and returns how many A has.
  std::int64_t look_around(std::array<Surroundings, 2>& around,
                           const std::array<Components, 2>& components, std::int64_t budget) {
    std::vector<std::uint64_t> open;
    for (int side = 0; side < 2; ++side) {
      open.clear();
      for (Node cell = 0; cell < colouring_.cells(); ++cell) {
        const auto nodes = colouring_.members(side, cell);
        if (nodes.size() == 1) continue;
        for (const Node node : nodes) {
          open.push_back(static_cast<std::uint64_t>(components[side].root[node]) << 32 | node);
        }
      }
      // A small component is then fetched once, and a large one in the order of memory.
      hwy::Sorter()(open.data(), open.size(), hwy::SortAscending());
      for (const std::uint64_t key : open) {
        const auto node = static_cast<Node>(key);
        if (node % nodes_between_checks == 0) heed(options_);
        colouring_.tag(
            side, node,
            keyed_bits(around[side].signature(node, budget), components[side].size_at(node)));
      }
    }
    return std::ssize(open);
  }

  /// Draws at random until that has cost as much as listing the cell, and then lists it.
  Node next_candidate(Guess& guess) {
    const auto nodes = colouring_.members(1, guess.cell);
    const auto draws = static_cast<Node>(1 + nodes.size() / 16);
    if (guess.tries++ < draws) return nodes[random_.below(nodes.size())];
    if (guess.tries == draws + 1) {
      guess.untried.assign(nodes.begin(), nodes.end());
      random_.shuffle(guess.untried);
    }
    if (guess.untried.empty()) return no_node;
    const Node candidate = guess.untried.back();
    guess.untried.pop_back();
    return candidate;
  }

  /// Gives the latest guess its next partner that refinement accepts, dropping exhausted guesses.
  bool advance(std::vector<Guess>& guesses, bool may_backtrack) {
    while (!guesses.empty() && (!may_backtrack || colouring_.work() < work_cap_)) {
      Guess& latest = guesses.back();
      colouring_.undo(latest.before);
      const Node candidate = next_candidate(latest);
      if (candidate == no_node) {
        guesses.pop_back();
        continue;
      }
      colouring_.tag(0, latest.node, 1);
      colouring_.tag(1, candidate, 1);
      if (colouring_.refine()) return true;
      if (!may_backtrack) break;
    }
    return false;
  }

  /// The pairs of a colouring with no open cell, if they are an isomorphism.
  [[nodiscard]] std::optional<Matching> read_off() const {
    Matching partners(problem_.a.size());
    for (Node cell = 0; cell < colouring_.cells(); ++cell) {
      partners[colouring_.members(0, cell)[0]] = colouring_.members(1, cell)[0];
    }
    if (!keeps_every_link(problem_.a, problem_.b, partners)) return std::nullopt;
    return partners;
  }

  std::optional<Matching> guess(bool may_backtrack) {
    const Colouring::Snapshot root = colouring_.snapshot();
    std::vector<Guess> guesses;
    std::optional<Matching> found;
    do {
      if (!may_backtrack) guesses.clear();
      if (const Node cell = colouring_.open_cell(); cell != no_node) {
        guesses.push_back({colouring_.snapshot(), cell, colouring_.members(0, cell).back()});
      } else {
        found = read_off();
        work_cap_ -= may_backtrack ? problem_.a.size() : 0;
      }
    } while (!found && advance(guesses, may_backtrack));
    colouring_.undo(root);
    return found;
  }

  const LocalProblem& problem_;
  Colouring& colouring_;
  const ExactCopyOptions& options_;
  Random random_;
  std::int64_t work_cap_;
};

/// The first colouring, unless the graphs already differ in what their nodes have.
std::optional<Colouring> first_colouring(const LocalProblem& problem,
                                         const ExactCopyOptions& options) {
  if (problem.a.size() != problem.b.size() ||
      problem.a.offsets.back() != problem.b.offsets.back()) {
    return std::nullopt;
  }
  const std::array signatures{first_signatures(problem, 0, options.labels_a),
                              first_signatures(problem, 1, options.labels_b)};
  std::uint64_t difference = 0;
  for (Node node = 0; node < problem.a.size(); ++node) {
    difference += signatures[0][node] - signatures[1][node];
  }
  if (difference != 0) return std::nullopt;
  Colouring colouring({&problem.a, &problem.b}, [&options] { heed(options); });
  for (int side = 0; side < 2; ++side) colouring.tag_all(side, signatures[side]);
  return colouring;
}

}  // namespace

std::vector<Node> ExactCopy::alternatives(Node node, int count) const {
  std::vector<Node> others;
  for (Node other = next_in_class[partners[node]];
       other != partners[node] && std::ssize(others) < count; other = next_in_class[other]) {
    others.push_back(other);
  }
  return others;
}

std::optional<ExactCopy> find_exact_copy(const LocalProblem& problem,
                                         const ExactCopyOptions& options) {
  if (problem.a.size() == 0) return std::nullopt;
  auto colouring = first_colouring(problem, options);
  std::optional<Matching> partners;
  try {
    if (colouring && colouring->refine()) partners = CopySearch(problem, *colouring, options).run();
  } catch (const Abandoned&) {
    return std::nullopt;
  }
  if (!partners) return std::nullopt;

  const std::size_t size = partners->size();
  ExactCopy copy{std::move(*partners), std::vector<Node>(size), std::vector<Node>(size)};
  for (Node cell = 0; cell < colouring->cells(); ++cell) {
    const auto nodes = colouring->members(1, cell);
    Node previous = nodes.back();
    for (const Node node : nodes) {
      copy.class_size[node] = static_cast<Node>(nodes.size());
      copy.next_in_class[std::exchange(previous, node)] = node;
    }
  }
  return copy;
}

}  // namespace fovea::matching
