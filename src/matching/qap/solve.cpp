#include <algorithm>

#include "fovea/core/comm.hpp"
#include "fovea/core/error.hpp"
#include "fovea/core/partition.hpp"
#include "fovea/core/petsc_event.hpp"
#include "fovea/matching/qap.hpp"
#include "matching/qap/population.hpp"
#include "matching/qap/seeded.hpp"
#include "matching/qap/sparse_start.hpp"
#include "matching/qap/tabu.hpp"

namespace fovea::qap {
namespace {

constexpr int replicas_per_match = 8;

/// When a search without a time limit stops.
struct StoppingRule {
  std::int64_t confirmations;  ///< Eras that must agree on the best cost.
  double swaps;                ///< For each replica; shrinks above `full_effort_size` facilities.

  static StoppingRule of(Effort effort, int size) {
    constexpr double full_effort_size = 100;
    const double scale = std::min(size / full_effort_size, full_effort_size / size);
    if (effort == Effort::fast) return {1, 2e4 * scale};
    return effort == Effort::normal ? StoppingRule{3, 2e5 * scale} : StoppingRule{5, 2e6 * scale};
  }
};

struct QapEvents {
  LogEvent set_up{"QapSetUp"};
  LogEvent start{"QapSparseStart"};
  LogEvent tabu{"QapTabu"};
  LogEvent select{"QapSelect"};
};

const QapEvents& qap_events() {
  static const QapEvents events;
  return events;
}

/// A memetic search: in each generation every replica breeds a child, which a tabu search improves,
/// and which then competes for a place in the population.
class MemeticSearch {
 public:
  MemeticSearch(const QapInstance& instance, const matching::QapOptions& options, Run& run)
      : instance_(instance),
        options_(options),
        run_(run),
        rule_(StoppingRule::of(options.effort, instance.size)),
        couplings_(make_couplings(instance)),
        clusters_(find_clusters(instance)),
        table_(make_swap_table(couplings_)),
        population_(instance, options.replicas, options.start, Random(options.seed)),
        replicas_(Partition::even(run.comm(), options.replicas)) {
    if (const auto* saved = run.resumed()) population_.load(*saved);
    answer_ = population_.best();
  }

  [[nodiscard]] bool is_over() const {
    return instance_.size < 2 || (!run_.has_time_limit() && (confirmed() || progress() >= 1));
  }

  /// A generation that was cut short may improve the answer, but leaves the population as it was,
  /// so that a resumed run follows the path of an unbroken one.
  void run_generation() {
    const std::int64_t generation = population_.counters().generations;
    std::vector<int> matched;
    if (generation == 0) {
      const auto timer = qap_events().start.time();
      matched = sparse_start(instance_, options_.seed, run_);
    }
    std::vector<QapAssignment> children;
    if (!matched.empty() && rank_of(run_.comm()) == 0) {
      children.push_back({instance_.cost(matched), matched});
    }
    std::int64_t swaps = 0;
    for (Node replica = replicas_.first(); replicas_.owns(replica) && !must_pause(); ++replica) {
      const auto timer = qap_events().tabu.time();
      Random random(keyed_bits(options_.seed, replica, generation));
      const bool from_match = !matched.empty() && replica % replicas_per_match == 1;
      children.push_back(from_match ? QapAssignment{instance_.cost(matched), matched}
                                    : population_.breed(replica, random));
      const std::int64_t made =
          tabu_search(*table_, clusters_, children.back(), population_.swaps_per_child(), random,
                      [this] { return must_pause(); });
      swaps += made;
      // A swap updates half of the table, with four operations an entry.
      check(PetscLogFlops(2.0 * instance_.size * instance_.size * static_cast<double>(made)));
    }
    run_.count_updates(swaps);

    const auto timer = qap_events().select.time();
    was_cut_ = any_rank(run_.comm(), must_pause());
    children = unflatten(all_gather(run_.comm(), flatten(children)), instance_.size);
    for (const QapAssignment& child : children) {
      if (child.cost < answer_.cost) answer_ = child;
    }
    if (!was_cut_) population_.select(children, all_sum(run_.comm(), swaps));
  }

  [[nodiscard]] const QapAssignment& answer() const { return answer_; }
  [[nodiscard]] const Population& population() const { return population_; }
  [[nodiscard]] bool was_cut() const { return was_cut_; }
  [[nodiscard]] bool confirmed() const {
    return population_.counters().confirmations >= rule_.confirmations;
  }

  /// The share of the time limit, or else of the effort, that is spent.
  [[nodiscard]] double progress() const {
    if (run_.has_time_limit()) return run_.elapsed() / run_.options().time_limit;
    return static_cast<double>(population_.counters().swaps) / (rule_.swaps * options_.replicas);
  }

 private:
  [[nodiscard]] bool must_pause() const { return run_.is_stopping() || run_.seconds_left() <= 0; }

  const QapInstance& instance_;
  const matching::QapOptions& options_;
  Run& run_;
  StoppingRule rule_;
  Couplings couplings_;
  Clusters clusters_;
  std::unique_ptr<SwapTable> table_;
  Population population_;
  Partition replicas_;
  QapAssignment answer_;
  bool was_cut_ = false;
};

void check_qap_inputs(const QapInstance& instance, const matching::QapOptions& options) {
  const std::int64_t entries = std::int64_t{instance.size} * instance.size;
  if (instance.size < 1 || instance.size > max_facilities || std::ssize(instance.flow) != entries ||
      std::ssize(instance.distance) != entries || !instance.costs_fit() ||
      (!instance.linear.empty() && std::ssize(instance.linear) != entries)) {
    throw InputError("a QAP needs two square matrices of its size, with costs below 2^62");
  }
  if (options.replicas < 1) throw InputError("a QAP needs at least one replica");
  std::vector<int> locations = options.start;
  std::ranges::sort(locations);
  if (!locations.empty() && (std::ssize(locations) != instance.size || locations.front() != 0 ||
                             locations.back() != instance.size - 1 ||
                             std::ranges::adjacent_find(locations) != locations.end())) {
    throw InputError("the start must give each location, counted from 0, to one facility");
  }
}

}  // namespace
}  // namespace fovea::qap

namespace fovea::matching {

MemoryNeed qap_memory(const QapInstance& instance) {
  // Two matrices, four or six in the couplings, and the swap table's three in 32 or 64 bits.
  constexpr double bytes_per_entry = 72;
  return {.per_rank = bytes_per_entry * instance.size * instance.size};
}

QapAssignment solve_qap(const QapInstance& instance, const QapOptions& options, Run& run) {
  const auto timer = run.phase("search");
  qap::check_qap_inputs(instance, options);
  if (!options.seeds.empty()) return qap::solve_seeded(instance, options, run);
  auto setting_up = qap::qap_events().set_up.time();
  qap::MemeticSearch search(instance, options, run);
  setting_up.stop();
  const auto save = [&](CheckpointWriter& checkpoint) { search.population().save(checkpoint); };
  while (!search.is_over()) {
    search.run_generation();
    run.count_round();
    run.record({{"cost", static_cast<double>(search.answer().cost)}});
    run.progress(search.progress());
    // Past the last safe point, one more generation uses up the time that is left.
    if (!run.safe_point(save) && search.was_cut()) break;
  }
  run.set_converged(instance.size < 2 || search.confirmed());
  run.figure("size", std::int64_t{instance.size});
  run.figure("cost", search.answer().cost);
  run.figure("eras", search.population().counters().eras);
  return search.answer();
}

}  // namespace fovea::matching
