#include <algorithm>
#include <numeric>

#include "core/random.hpp"
#include "fovea/core/comm.hpp"
#include "fovea/core/error.hpp"
#include "fovea/matching/groups.hpp"
#include "matching/many/consensus.hpp"
#include "matching/many/group_attributes.hpp"
#include "matching/task.hpp"

namespace fovea::matching {
namespace {

/// The groups of the seeds, which come first. Throws InputError if they do not fit the graphs.
Node count_seed_groups(std::span<const Graph* const> graphs, const Groups& seeds) {
  Node count = 0;
  bool is_sound = seeds.empty() || seeds.size() == graphs.size();
  for (std::size_t k = 0; k < seeds.size() && is_sound; ++k) {
    std::vector<Node> groups = seeds[k];
    is_sound = std::ssize(groups) == graphs[k]->nodes();
    std::erase(groups, no_node);
    std::ranges::sort(groups);
    if (groups.empty()) continue;
    is_sound =
        is_sound && groups.front() >= 0 && std::ranges::adjacent_find(groups) == groups.end();
    count = std::max(count, groups.back() + 1);
  }
  if (!is_sound) throw InputError("the seeds do not fit the graphs");
  return count;
}

Node most_nodes_of(std::span<const Graph* const> graphs) {
  return std::ranges::max(graphs, {}, &Graph::nodes)->nodes();
}

/// The first sweep adds the graphs one by one, the one of most edges first. Each later sweep takes
/// a graph out and matches it again, now against all of the others.
class Grouping {
 public:
  Grouping(std::span<const Graph* const> graphs, const GroupKnowledge& knowledge,
           const MatchOptions& options, Run& run)
      : graphs_(graphs),
        seeds_(knowledge.seeds),
        seed_groups_(count_seed_groups(graphs, seeds_)),
        options_(options),
        run_(run),
        attributes_(graphs, knowledge.attributes),
        consensus_(graphs, most_nodes_of(graphs)),
        sizes_(seed_groups_),
        groups_(graphs.size()),
        confidence_(graphs.size()),
        order_(graphs.size()),
        unrelated_(graphs.size()) {
    std::vector<std::int64_t> entries;
    for (const Graph* graph : graphs) entries.push_back(all_sum(run.comm(), graph->offsets.back()));
    std::iota(order_.begin(), order_.end(), 0);
    std::ranges::stable_sort(order_, std::greater{}, [&](std::size_t k) { return entries[k]; });
  }

  GroupResult solve() {
    const std::size_t count = graphs_.size();
    const std::size_t sweeps = options_.effort == Effort::high ? 4 : 2;
    const auto save = [this](CheckpointWriter& checkpoint) { this->save(checkpoint); };
    if (run_.resumed() != nullptr) restore(*run_.resumed());
    while (step_ < sweeps * count && run_.safe_point(save)) {
      try {
        match_again(order_[step_ % count]);
      } catch (const Interrupted&) {
        continue;  // The safe point saves the steps before this one, and throws.
      }
      run_.count_round();
      run_.progress(static_cast<double>(++step_) / static_cast<double>(sweeps * count));
    }
    for (std::size_t k = 0; k < count; ++k) {
      if (groups_[k].empty()) join(k, {}, {});
    }
    if (was_cut_) run_.set_timed_out();
    return result();
  }

 private:
  [[nodiscard]] Node seed_of(std::size_t k, Node node) const {
    return seeds_.empty() ? no_node : seeds_[k][node];
  }

  void count_members(std::size_t k, int sign) {
    for (const Node group : groups_[k]) {
      if (group >= std::ssize(sizes_)) sizes_.resize(group + 1);
      sizes_[group] += sign;
    }
    if (groups_[k].empty()) return;
    sign > 0 ? consensus_.add(k, groups_[k]) : consensus_.remove(k, groups_[k]);
  }

  /// Nodes without a group in `groups`, which may be empty, each get one that has no members.
  void join(std::size_t k, std::vector<Node> groups, std::vector<float> confidence) {
    groups.resize(graphs_[k]->nodes(), no_node);
    confidence.resize(groups.size());
    Node unused = seed_groups_;
    for (Node node = 0; node < std::ssize(groups); ++node) {
      if (seed_of(k, node) != no_node)
        std::tie(groups[node], confidence[node]) = std::pair(seed_of(k, node), 1);
      if (groups[node] != no_node) continue;
      while (unused < std::ssize(sizes_) && sizes_[unused] > 0) ++unused;
      groups[node] = unused++;
    }
    groups_[k] = std::move(groups);
    confidence_[k] = std::move(confidence);
    count_members(k, 1);
  }

  /// The groups that graph k may join, in an order that says nothing of its nodes.
  [[nodiscard]] std::vector<Node> open_groups(std::size_t k) const {
    std::vector<bool> is_seeded(seed_groups_);
    for (Node node = 0; node < graphs_[k]->nodes(); ++node) {
      if (seed_of(k, node) != no_node) is_seeded[seed_of(k, node)] = true;
    }
    std::vector<Node> open;
    for (Node group = 0; group < std::ssize(sizes_); ++group) {
      if (sizes_[group] > 0 || (group < seed_groups_ && is_seeded[group])) open.push_back(group);
    }
    Random(keyed_bits(options_.seed, step_)).shuffle(open);
    return open;
  }

  /// A run for one pair, which is silent and ends when this one is asked to stop.
  [[nodiscard]] RunOptions pair_run_options() const {
    RunOptions inner{.on_message = [](Severity, std::string_view) {}};
    if (run_.has_time_limit()) {
      // Every graph gets its turn in the first sweep. A later match is of use only if it ends.
      const std::size_t turns = step_ < graphs_.size() ? graphs_.size() - step_ : 1;
      inner.time_limit = all_min(run_.comm(), run_.seconds_left()) / static_cast<double>(turns);
    }
    if (!run_.options().checkpoint.empty() || run_.options().cancelled) {
      inner.cancelled = [this] { return run_.is_stopping(); };
    }
    return inner;
  }

  MatchResult match_to(std::size_t k, std::span<const Node> open) {
    const Graph& graph = *graphs_[k];
    std::vector<Node> ids(sizes_.size(), no_node);
    for (Node id = 0; id < std::ssize(open); ++id) ids[open[id]] = id;
    Graph others = consensus_.graph(ids, static_cast<Node>(open.size()), sizes_);
    if (graph.salt) others.salt = ~*graph.salt;  // Its ids are already shuffled.
    Knowledge knowledge;
    attributes_.describe(k, groups_, seeds_, ids, others.rows, knowledge);
    for (Node node = graph.rows.first(); node < graph.rows.first() + graph.rows.owned(); ++node) {
      if (!seeds_.empty())
        knowledge.seeds.push_back(seed_of(k, node) == no_node ? no_node : ids[seed_of(k, node)]);
      if (!groups_[k].empty())
        knowledge.start.push_back(confidence_[k][node] >= confident ? ids[groups_[k][node]]
                                                                    : no_node);
    }
    MatchOptions options = options_;
    options.seed = keyed_bits(options_.seed, step_);
    options.seeks_template = false;
    const auto timer = run_.phase("match");
    Run inner(run_.comm(), pair_run_options());
    return match(graph, others, knowledge, options, inner);
  }

  void match_again(std::size_t k) {
    if (step_ == 0) return join(k, {}, {});
    const auto timer = run_.phase("consensus");
    count_members(k, -1);
    const std::vector<Node> open = open_groups(k);
    const MatchResult matched = match_to(k, open);
    was_cut_ = was_cut_ || !matched.converged;
    if (!matched.converged && !groups_[k].empty()) return count_members(k, 1);
    unrelated_[k] = matched.unrelated ? 1 : 0;
    std::vector<Node> groups = all_gather(run_.comm(), matched.partners);
    std::vector<float> confidence = all_gather(run_.comm(), matched.confidence);
    for (Node& group : groups) group = group == no_node ? no_node : open[group];
    // Chance pairs would blur the consensus for all graphs that follow.
    if (matched.unrelated) return join(k, {}, {});
    join(k, std::move(groups), std::move(confidence));
  }

  [[nodiscard]] GroupResult result() const {
    GroupResult result{groups_, confidence_};
    std::vector<Node> numbers(sizes_.size(), no_node);
    for (std::size_t k = 0; k < groups_.size(); ++k) {
      for (std::size_t node = 0; node < groups_[k].size(); ++node) {
        const Node group = groups_[k][node];
        if (numbers[group] == no_node) numbers[group] = result.count++;
        result.groups[k][node] = numbers[group];
        if (sizes_[group] == 1) result.confidence[k][node] = 0;
      }
      if (unrelated_[k] != 0) result.unrelated.push_back(static_cast<int>(k));
    }
    result.converged = !run_.timed_out();
    return result;
  }

  void save(CheckpointWriter& checkpoint) const {
    checkpoint.put("groups.step", step_);
    checkpoint.put_array("groups.unrelated", unrelated_);
    for (std::size_t k = 0; k < groups_.size(); ++k) {
      checkpoint.put_array("groups." + std::to_string(k), groups_[k]);
      checkpoint.put_array("groups.confidence." + std::to_string(k), confidence_[k]);
    }
  }

  void restore(const CheckpointReader& checkpoint) {
    if (!checkpoint.has("groups.step")) return;
    step_ = checkpoint.get<std::size_t>("groups.step");
    unrelated_ = checkpoint.get_array<char>("groups.unrelated");
    for (std::size_t k = 0; k < groups_.size(); ++k) {
      groups_[k] = checkpoint.get_array<Node>("groups." + std::to_string(k));
      confidence_[k] = checkpoint.get_array<float>("groups.confidence." + std::to_string(k));
      count_members(k, 1);
    }
  }

  std::span<const Graph* const> graphs_;
  const Groups& seeds_;
  Node seed_groups_;
  const MatchOptions& options_;
  Run& run_;
  GroupAttributes attributes_;
  Consensus consensus_;
  std::vector<Node> sizes_;  ///< Of the groups, over the graphs that are in `consensus_`.
  Groups groups_;            ///< Empty for a graph that has not had its turn.
  std::vector<std::vector<float>> confidence_;
  std::vector<std::size_t> order_;
  std::vector<char> unrelated_;
  std::size_t step_ = 0;
  bool was_cut_ = false;
};

}  // namespace

GroupResult match_many(std::span<const Graph* const> graphs, const GroupKnowledge& knowledge,
                       const MatchOptions& options, Run& run) {
  if (graphs.size() < 2) throw InputError("matching needs at least two graphs");
  if (options.induced || options.solutions != 1 || options.top != 1) {
    throw InputError("`induced`, `solutions` and `top` are for two graphs only");
  }
  const auto timer = run.phase("prepare");
  return Grouping(graphs, knowledge, options, run).solve();
}

MemoryNeed memory_to_match_many(std::span<const Graph* const> graphs, const MatchOptions& options) {
  const Graph& largest = *std::ranges::max(graphs, {}, &Graph::nodes);
  MemoryNeed need = memory_to_match(largest, largest, options);
  const auto entries = [](const Graph& graph) {
    return static_cast<double>(all_sum(graph.comm, graph.offsets.back()));
  };
  need.divided += 3 * sizeof(Consensus::Link) * entries(largest);
  for (const Graph* graph : graphs) {
    need.divided += 40.0 * graph->nodes() + (graph->weighted ? 12 : 4) * entries(*graph);
    need.per_rank += 20.0 * graph->nodes();
  }
  return need;
}

double group_accuracy(const Groups& groups, const Groups& truth) {
  std::vector<std::pair<Node, Node>> members;
  for (std::size_t k = 0; k < truth.size(); ++k) {
    for (std::size_t node = 0; node < truth[k].size(); ++node) {
      if (truth[k][node] != no_node) members.emplace_back(truth[k][node], groups[k][node]);
    }
  }
  std::ranges::sort(members);
  std::int64_t pairs = 0;
  std::int64_t right = 0;
  std::int64_t first_true = 0;
  std::int64_t first_found = 0;
  for (std::int64_t k = 0; k < std::ssize(members); ++k) {
    if (members[k].first != members[first_true].first) first_true = k;
    if (members[k] != members[first_found]) first_found = k;
    pairs += k - first_true;
    right += k - first_found;
  }
  return static_cast<double>(right) / static_cast<double>(std::max<std::int64_t>(pairs, 1));
}

}  // namespace fovea::matching
