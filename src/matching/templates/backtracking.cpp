#include "matching/templates/backtracking.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "core/random.hpp"
#include "matching/graph/disjoint_sets.hpp"

namespace fovea::matching::templates {
namespace {

/// Calls `visit(i, j)` wherever few[i] == many[j], for ascending lists, by galloping in `many`.
template <class Visit>
void for_each_shared(std::span<const Node> few, std::span<const Node> many, Visit visit) {
  std::size_t at = 0;
  for (std::size_t i = 0; i < few.size() && at < many.size(); ++i) {
    std::size_t step = 1;
    while (at + step < many.size() && many[at + step] < few[i]) step *= 2;
    const auto end = many.begin() + std::min(at + step + 1, many.size());
    at = std::lower_bound(many.begin() + at + step / 2, end, few[i]) - many.begin();
    if (at < many.size() && many[at] == few[i]) visit(i, at);
  }
}

/// The work of that.
std::int64_t galloping_work(std::size_t one, std::size_t other) {
  const auto [few, many] = std::minmax(one, other);
  return 8 + 2 * few * std::bit_width(many / (few + 1) + 1);
}

}  // namespace

Backtracking::Backtracking(const Problem& problem, const Candidates& candidates)
    : problem_(problem),
      candidates_(candidates),
      images_(problem.small.size(), no_node),
      domains_(images_.size()),
      causes_(images_.size(), problem.small.size()),
      conflicts_(causes_),
      placed_(1, problem.small.size()),
      frontier_(placed_),
      scratch_(placed_),
      held_(images_),
      holders_(problem.large.size(), no_node),
      first_neighbour_(problem.induced ? problem.large.size() : 0, no_node),
      links_(images_.size()),
      gathered_(images_.size()) {
  const Node nodes = problem.small.size();
  DisjointSets connected(nodes);
  for (Node node = 0; node < nodes; ++node) {
    Node& degree = unplaced_neighbours_.emplace_back();
    for_each_member(candidates.neighbours[node], [&](Node other) {
      connected.unite(node, other);
      ++degree;
    });
  }
  std::map<Node, Node> rarest;
  for (Node node = 0; node < nodes; ++node) {
    Node& best = rarest.try_emplace(connected.root(node), node).first->second;
    if (candidates.counts[node] < candidates.counts[best]) best = node;
  }
  for (Node node = 0; node < nodes; ++node) components_.push_back(rarest[connected.root(node)]);
  if (rarest.size() == 1) return;
  // Nodes without edges are many and alike, so equal lists are stored once.
  std::map<std::vector<Node>, Domain> stored;
  for (const auto& [component, node] : rarest) {
    const auto [at, is_new] = stored.try_emplace(candidates.columns_of(node));
    if (is_new) {
      at->second = {std::ssize(pool_), std::ssize(at->first)};
      pool_.insert(pool_.end(), at->first.begin(), at->first.end());
    }
    component_roots_.emplace_back(node, at->second);
  }
  base_pool_size_ = pool_.size();
}

void Backtracking::unwind() {
  while (!levels_.empty()) close_level();
  undo_holds(0);
  for_each_member(frontier_[0], [&](Node node) { domains_[node] = {}; });
  std::ranges::fill(frontier_[0], 0);
  pool_.resize(base_pool_size_);
}

void Backtracking::start(Node root, Node place, const ValueOrder& order,
                         std::span<const std::int64_t> failures) {
  unwind();
  root_ = root;
  order_ = order;
  failures_.assign(failures.begin(), failures.end());
  work_ = std::ssize(images_) / 4;
  dead_ends_ = 0;
  holdless_.clear();
  const auto enter = [&](Node node, Domain columns) {
    domains_[node] = columns;
    put(frontier_[0], node);
    holdless_.push_back(node);
  };
  enter(root, {std::ssize(pool_), 1});
  pool_.push_back(place);
  for (const auto& [node, columns] : component_roots_) {
    if (node != components_[root]) enter(node, columns);
  }
  open_level(root);
  is_hopeless_ = !find_holds();
  levels_.back().hold_changes = hold_changes_.size();
  goes_deeper_ = false;
}

void Backtracking::replay(const SearchPath& path) {
  for (const auto& [node, column] : path.choices) {
    if (node != root_) open_level(node);
    while (take_untried() != column) continue;
    unite(conflict(), placed_[0]);  // The causes of earlier failures are not known.
    place(column);
  }
  goes_deeper_ = path.goes_deeper;
}

SearchPath Backtracking::path() const {
  SearchPath path{.goes_deeper = goes_deeper_};
  for (const Level& level : levels_) path.choices.push_back({level.node, level.column});
  return path;
}

Outcome Backtracking::next(const SearchLimits& limits) {
  if (is_hopeless_) return Outcome::exhausted;
  for (;;) {
    if (std::exchange(goes_deeper_, false)) {
      if (levels_.size() == images_.size()) {
        unite(conflict(), placed_[0]);
        return Outcome::fit;
      }
      open_level(choose_node());
    }
    retract();
    if (untried_.size() == levels_.back().first_untried) {
      if (!jump_back()) return Outcome::exhausted;
      continue;
    }
    goes_deeper_ = place(take_untried());
    if (work_ > limits.work || dead_ends_ > limits.dead_ends) return Outcome::paused;
  }
}

Node Backtracking::choose_node() {
  // A node whose neighbours are all placed needs only a free column, and it already holds one.
  constexpr double last = 1e12;
  constexpr int weight_of_cycles = 4;
  Node best = no_node;
  double least = INFINITY;
  for_each_member(frontier_[0], [&](Node node) {
    const auto weight = static_cast<double>(1 + unplaced_neighbours_[node] + failures_[node] +
                                            weight_of_cycles * problem_.core_degrees[node]);
    double score = (static_cast<double>(domains_[node].size) - 0.99) / weight;
    if (unplaced_neighbours_[node] == 0 && !problem_.induced) score += last;
    if (score < least) std::tie(best, least) = std::pair(node, score);
    work_ += 2;
  });
  return best;
}

void Backtracking::open_level(Node node) {
  levels_.push_back(
      {node, no_node, untried_.size(), pool_.size(), domain_changes_.size(), hold_changes_.size()});
  std::ranges::fill(conflict(), 0);
  const std::uint64_t key = keyed_bits(order_.key, node);
  const Node first = order_.guide.empty() ? no_node : order_.guide[node];
  for (const Node column : domain(node)) {
    auto priority = static_cast<float>(1 + unit_interval(mix(key + column)));
    if (order_.prefers_hubs) priority *= static_cast<float>(problem_.large.degree(column) + 1);
    if (column == first) priority = INFINITY;
    untried_.push_back(std::uint64_t{std::bit_cast<std::uint32_t>(priority)} << 32 | column);
  }
  std::make_heap(untried_.begin() + levels_.back().first_untried, untried_.end());
  work_ += 8 + 4 * domains_[node].size;
}

Node Backtracking::take_untried() {
  std::pop_heap(untried_.begin() + levels_.back().first_untried, untried_.end());
  levels_.back().column = static_cast<Node>(untried_.back() & UINT32_MAX);
  untried_.pop_back();
  work_ += 16;
  return levels_.back().column;
}

void Backtracking::close_level() {
  retract();
  untried_.resize(levels_.back().first_untried);
  levels_.pop_back();
}

bool Backtracking::jump_back() {
  const NodeSet causes = conflict();
  unite(causes, causes_[levels_.back().node]);
  intersect(causes, placed_[0]);
  do close_level();
  while (!levels_.empty() && !has(causes, levels_.back().node));
  is_hopeless_ = levels_.empty();
  if (!is_hopeless_) unite(conflict(), causes);
  return !is_hopeless_;
}

bool Backtracking::place(Node column) {
  const Node node = levels_.back().node;
  const Node rival = holders_[column];
  if (rival != no_node && images_[rival] != no_node) {
    put(conflict(), rival);
    return false;
  }
  images_[node] = column;
  put(placed_[0], node);
  drop(frontier_[0], node);
  for_each_member(candidates_.neighbours[node], [&](Node other) { --unplaced_neighbours_[other]; });
  holdless_.clear();
  if (rival != no_node && rival != node) {
    hold(rival, no_node);
    holdless_.push_back(rival);
  }
  hold(node, column);
  bool holds = true;
  std::int64_t link = problem_.small.offsets[node];
  for (const Node other : problem_.small[node]) {
    links_[other] = link++;
    if (holds && has(frontier_[0], other)) holds = narrow(other, links_[other], column);
  }
  work_ += 16 + 2 * problem_.small.degree(node);
  if (holds && (!problem_.induced || keep_away(column)) && create_domains(column) && find_holds()) {
    return true;
  }
  ++failures_[node];
  ++dead_ends_;
  return false;
}

void Backtracking::retract() {
  const Level& level = levels_.back();
  const Node column = std::exchange(images_[level.node], no_node);
  if (column == no_node) return;
  for (; domain_changes_.size() > level.domain_changes; domain_changes_.pop_back()) {
    const auto& [other, before] = domain_changes_.back();
    domains_[other] = before;
    drop(causes_[other], level.node);
    if (before.first >= 0) continue;
    drop(frontier_[0], other);
    std::ranges::fill(causes_[other], 0);
  }
  pool_.resize(level.pool_size);
  undo_holds(level.hold_changes);
  drop(placed_[0], level.node);
  put(frontier_[0], level.node);
  for_each_member(candidates_.neighbours[level.node],
                  [&](Node other) { ++unplaced_neighbours_[other]; });
  if (!problem_.induced) return;
  for (const Node other : problem_.large[column]) {
    if (first_neighbour_[other] == level.node) first_neighbour_[other] = no_node;
  }
  work_ += problem_.large.degree(column);
}

bool Backtracking::set_domain(Node node, std::size_t first) {
  const Domain narrowed{static_cast<std::int64_t>(first),
                        static_cast<std::int64_t>(pool_.size() - first)};
  if (domains_[node].first >= 0 && narrowed.size == domains_[node].size) {
    pool_.resize(first);
    return true;
  }
  domain_changes_.emplace_back(node, std::exchange(domains_[node], narrowed));
  put(causes_[node], levels_.back().node);
  put(frontier_[0], node);
  if (narrowed.size == 0) {
    unite(conflict(), causes_[node]);
    ++failures_[node];
    return false;
  }
  if (!std::ranges::binary_search(domain(node), held_[node])) {
    hold(node, no_node);
    holdless_.push_back(node);
  }
  return true;
}

bool Backtracking::narrow(Node node, std::int64_t link, Node column) {
  const std::size_t first = pool_.size();
  pool_.resize(first + std::min<std::int64_t>(domains_[node].size, problem_.large.degree(column)));
  const auto before = domain(node);
  const auto around = problem_.large[column];
  std::size_t end = first;
  const auto keep = [&](std::size_t k) {
    if (problem_.agree(link, problem_.large.offsets[column] + k)) pool_[end++] = around[k];
  };
  if (before.size() < around.size()) {
    for_each_shared(before, around, [&](std::size_t, std::size_t k) { keep(k); });
  } else {
    for_each_shared(around, before, [&](std::size_t k, std::size_t) { keep(k); });
  }
  work_ += galloping_work(before.size(), around.size());
  pool_.resize(end);
  return set_domain(node, first);
}

bool Backtracking::keep_away(Node column) {
  const ConstNodeSet adjacent = candidates_.neighbours[levels_.back().node];
  const auto around = problem_.large[column];
  bool holds = true;
  for_each_member(frontier_[0], [&](Node node) {
    if (!holds || has(adjacent, node)) return;
    const auto [few, many] =
        std::minmax({domain(node), around}, [](auto x, auto y) { return x.size() < y.size(); });
    std::vector<Node>& touched = gathered_[node];
    touched.clear();
    for_each_shared(few, many,
                    [&, few = few](std::size_t k, std::size_t) { touched.push_back(few[k]); });
    work_ += galloping_work(few.size(), many.size());
    if (touched.empty()) return;
    const std::size_t first = pool_.size();
    pool_.resize(first + domains_[node].size - touched.size());
    std::ranges::set_difference(domain(node), touched, pool_.begin() + first);
    work_ += domains_[node].size;
    holds = set_domain(node, first);
  });
  return holds;
}

bool Backtracking::create_domains(Node column) {
  const Node node = levels_.back().node;
  const NodeSet fresh = scratch_[0];
  std::uint64_t any = 0;
  for (std::size_t word = 0; word < fresh.size(); ++word) {
    any |= fresh[word] =
        candidates_.neighbours[node][word] & ~frontier_[0][word] & ~placed_[0][word];
  }
  if (any == 0 && !problem_.induced) return true;
  for_each_member(fresh, [&](Node other) { gathered_[other].clear(); });
  std::int64_t image = problem_.large.offsets[column];
  for (const Node next : problem_.large[column]) {
    const Node earlier = problem_.induced ? first_neighbour_[next] : no_node;
    if (problem_.induced && earlier == no_node) first_neighbour_[next] = node;
    for_each_common(fresh, candidates_[next], [&](Node other) {
      if (!problem_.agree(links_[other], image)) return;
      if (earlier == no_node) {
        gathered_[other].push_back(next);
      } else {
        put(causes_[other], earlier);
      }
    });
    ++image;
  }
  work_ += 2 * problem_.large.degree(column);
  bool holds = true;
  for_each_member(fresh, [&](Node other) {
    work_ += 8 + std::ssize(gathered_[other]);
    if (!holds) {
      std::ranges::fill(causes_[other], 0);
      return;
    }
    const std::size_t first = pool_.size();
    pool_.insert(pool_.end(), gathered_[other].begin(), gathered_[other].end());
    holds = set_domain(other, first);
  });
  return holds;
}

void Backtracking::hold(Node node, Node column) {
  if (held_[node] == column) return;
  hold_changes_.push_back({node, held_[node]});
  if (held_[node] != no_node) holders_[held_[node]] = no_node;
  held_[node] = column;
  if (column != no_node) holders_[column] = node;
}

void Backtracking::undo_holds(std::size_t kept) {
  while (hold_changes_.size() > kept) {
    const auto [node, column] = hold_changes_.back();
    hold(node, column);
    hold_changes_.resize(hold_changes_.size() - 2);
  }
}

bool Backtracking::find_holds() {
  const NodeSet visited = scratch_[0];
  for (const Node node : holdless_) {
    if (held_[node] != no_node) continue;
    std::ranges::fill(visited, 0);
    if (augment(node)) continue;
    // The nodes that were visited have fewer columns between them than they need.
    for_each_member(visited, [&](Node other) {
      if (images_[other] != no_node) return put(conflict(), other);
      unite(conflict(), causes_[other]);
      ++failures_[other];
    });
    return false;
  }
  return true;
}

bool Backtracking::augment(Node node) {
  const NodeSet visited = scratch_[0];
  put(visited, node);
  if (images_[node] != no_node) return false;
  const auto columns = domain(node);
  auto free = std::ranges::find(columns, no_node, [&](Node column) { return holders_[column]; });
  work_ += 4 + 2 * (free - columns.begin());
  if (free == columns.end()) {
    free = std::ranges::find_if(columns, [&](Node column) {
      return !has(visited, holders_[column]) && augment(holders_[column]);
    });
  }
  if (free == columns.end()) return false;
  hold(node, *free);
  return true;
}

}  // namespace fovea::matching::templates
