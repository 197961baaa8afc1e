#include <algorithm>

#include "fovea/attention/scheduler.hpp"
#include "fovea/core/comm.hpp"
#include "fovea/core/error.hpp"
#include "fovea/matching/qap.hpp"
#include "matching/qap/population.hpp"
#include "matching/qap/seeded.hpp"
#include "matching/qap/tabu.hpp"

namespace fovea::qap {
namespace {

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

/// Replicas of the assignment network. A round is one generation: each replica in the window is
/// loaded with a child, moves by the tabu kernel, and competes for a place in the population.
class ReplicaNetwork final : public Network {
 public:
  ReplicaNetwork(const QapInstance& instance, const matching::QapOptions& options, Run& run)
      : options_(options),
        run_(run),
        rule_(StoppingRule::of(options.effort, instance.size)),
        couplings_(make_couplings(instance)),
        table_(make_swap_table(couplings_)),
        population_(instance, options.replicas, options.start, Random(options.seed)),
        benefits_(Partition::even(run.comm(), options.replicas)) {
    if (const auto* saved = run.resumed()) population_.load(*saved);
    answer_ = population_.best();
    update_benefits();
  }

  Benefits& benefits() override { return benefits_; }

  void load(const Window& window) override {
    const auto timer = run_.phase("breed");
    children_.clear();
    streams_.clear();
    for (const Node unit : window.units) {
      if (must_pause()) break;
      const Node replica = benefits_.units().first() + unit;
      streams_.emplace_back(keyed_bits(options_.seed, replica, population_.counters().generations));
      children_.push_back(population_.breed(replica, streams_.back()));
    }
  }

  void advance() override {
    const auto timer = run_.phase("tabu");
    swaps_ = 0;
    for (std::size_t k = 0; k < children_.size(); ++k) {
      swaps_ += tabu_search(*table_, children_[k], population_.swaps_per_child(), streams_[k],
                            [this] { return must_pause(); });
    }
    run_.count_updates(swaps_);
  }

  /// A generation that was cut short may improve the answer, but leaves the population as it was,
  /// so that a resumed run follows the path of an unbroken one.
  void commit(const Window& /*window*/) override {
    const auto timer = run_.phase("select");
    was_cut_ = any_rank(run_.comm(), must_pause());
    const auto children = unflatten(all_gather(run_.comm(), flatten(children_)), couplings_.size);
    for (const QapAssignment& child : children) {
      if (child.cost < answer_.cost) answer_ = child;
    }
    if (was_cut_) return;
    population_.select(children, all_sum(run_.comm(), swaps_));
    update_benefits();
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

  void update_benefits() {
    const bool at_rest =
        couplings_.size < 2 || (!run_.has_time_limit() && (confirmed() || progress() >= 1));
    const Partition& replicas = benefits_.units();
    for (Node unit = 0; unit < replicas.owned(); ++unit) {
      benefits_.set(unit, at_rest ? 0 : 1 / static_cast<float>(1 + replicas.first() + unit));
    }
  }

  const matching::QapOptions& options_;
  Run& run_;
  StoppingRule rule_;
  Couplings couplings_;
  std::unique_ptr<SwapTable> table_;
  Population population_;
  Benefits benefits_;
  QapAssignment answer_;
  std::vector<QapAssignment> children_;
  std::vector<Random> streams_;
  std::int64_t swaps_ = 0;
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
  const auto attention = make_attention(run.comm(), options.attention);
  qap::ReplicaNetwork network(instance, options, run);
  const auto save = [&](CheckpointWriter& checkpoint) { network.population().save(checkpoint); };
  attend(network, *attention, [&](const Attendance& /*so_far*/, const Window& window) {
    run.count_round();
    run.record({{"cost", static_cast<double>(network.answer().cost)},
                {"window", static_cast<double>(window.size)}});
    run.progress(network.progress());
    // Past the last safe point, one more generation uses up the time that is left.
    return run.safe_point(save) || !network.was_cut();
  });
  run.set_converged(instance.size < 2 || network.confirmed());
  run.figure("size", std::int64_t{instance.size});
  run.figure("cost", network.answer().cost);
  run.figure("eras", network.population().counters().eras);
  return network.answer();
}

}  // namespace fovea::matching
