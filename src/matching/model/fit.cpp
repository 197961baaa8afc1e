#include "matching/model/fit.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <deque>

#include "matching/model/anchors.hpp"
#include "matching/model/field_network.hpp"
#include "matching/model/findings.hpp"
#include "matching/model/schedule.hpp"

namespace fovea::matching::fitted {
namespace {

constexpr const char* schedule_entry = "field.schedule";
constexpr double damped_step = 0.7;

using Phase = Schedule::Phase;

/// A network that does not know some of the seeds, and so can be tested on them.
struct Fold {
  Fold(Run& run, Field& field, Neurons start, std::span<const Edge> answers)
      : network(run, field, std::move(start)), held_out(answers) {}

  FieldNetwork network;
  std::span<const Edge> held_out;
  Examples examples;
};

void suggest_all(const MatchResult& result, FieldNetwork& network) {
  const auto suggest = [&](Node row, Node column, float chance) {
    if (column != no_node && !network.is_masked(row))
      network.neurons.suggest(row, {column, chance});
  };
  for (Node row = 0; row < std::ssize(result.partners); ++row) {
    suggest(row, result.partners[row], result.confidence[row]);
  }
  for (const auto& [row, column, probability] : result.alternatives) {
    suggest(row, column, probability);
  }
}

class FieldFit {
 public:
  FieldFit(const Task& task, const LabelledPair& pair, const ClueMatching& by_clues,
           bool clues_teach, const Grown* grown)
      : task_(task),
        grown_(grown),
        pair_(pair),
        anchors_(task, clues_teach ? &by_clues : nullptr,
                 grown == nullptr ? nullptr : &grown->result),
        schedule_(task.options.effort, task.a.rows.total() * anchors_.voters(),
                  anchors_.must_ignite ? Phase::igniting : Phase::fitting),
        field_(pair_, by_clues.clues, task.clues.classes(), schedule_.width(),
               anchors_.rest_on_clues) {
    const bool resumes = task.run.resumed() != nullptr && task.run.resumed()->has(schedule_entry);
    if (resumes) task.run.resumed()->read_slice(schedule_entry, 0, std::span(&schedule_, 1));
    make_folds();
    if (resumes) {
      restore(*task.run.resumed());
      return;
    }
    if (!clues_teach) return;
    for (Fold& fold : folds_) suggest_all(by_clues.result, fold.network);
  }

  MatchResult solve() {
    bool has_time = true;
    while (has_time && schedule_.phase() != Phase::done) {
      is_frozen() ? frozen_round() : fitting_round();
      has_time = task_.run.safe_point([this](CheckpointWriter& checkpoint) { save(checkpoint); });
    }
    if (!is_frozen()) freeze();
    Neurons& neurons = folds_.front().network.neurons;
    // As in Laplace's rule of succession, n right answers cannot vouch for more than 1 - 2 / n.
    constexpr float anchors_behind_defaults = 60;
    const auto tested = static_cast<float>(findings_.held_out + std::ssize(anchors_.masked));
    neurons.adopt_outputs(1 - 2 / std::max(tested, anchors_behind_defaults));
    MatchResult result = neurons.round(std::max(task_.options.top, Beliefs::per_row + 1));
    result.converged =
        schedule_.phase() == Phase::done && !any_rank(task_.a.comm, task_.run.seconds_left() <= 0);
    report(findings_, field_, pair_, task_.run);
    return result;
  }

 private:
  [[nodiscard]] bool is_frozen() const { return schedule_.phase() >= Phase::frozen; }

  [[nodiscard]] Neurons neurons_with(std::span<const Edge> pins) const {
    Neurons neurons(task_.a.comm, task_.a.rows, task_.b.rows.total(), schedule_.width() / 2, pins);
    // Every row has its look-alikes, partner or not. One without must not price out one with.
    if (!anchors_.masked.empty()) neurons.partnered = 0.97F;
    return neurons;
  }

  void make_folds() {
    folds_.clear();
    if (is_frozen()) {
      folds_.emplace_back(task_.run, field_, neurons_with(anchors_.seeds), std::span<Edge>{});
      return;
    }
    for (const auto& [pins, held_out] : anchors_.folds)
      folds_.emplace_back(task_.run, field_, neurons_with(pins), held_out);
    folds_.front().network.mask(anchors_.masked);
  }

  [[nodiscard]] Examples held_out_examples() const {
    Examples all;
    for (const Fold& fold : folds_) all.append(fold.examples);
    return all;
  }

  void refit(Fold& fold) {
    const int steps = schedule_.round_in_phase() == 0 ? 12 : 2;
    // Fewer anchors than weights would spoil the defaults.
    const auto fewest_masked = anchors_.rest_on_clues ? 1 : field_.structure_features();
    if (std::ssize(anchors_.masked) >= fewest_masked && &fold == &folds_.front()) {
      const Examples examples = fold.network.examples(anchors_.masked);
      field_.structure_weights =
          SoftmaxFit(examples, field_.structure_prior()).improve(field_.structure_weights, steps);
    }
    if (fold.held_out.empty()) return;
    fold.examples = fold.network.examples(fold.held_out);
    const Examples all = held_out_examples();
    if (anchors_.seeds_only_test || schedule_.phase() == Phase::igniting) return;
    // Where more of the clues' anchors teach the structure, seeds only say what it is worth in all.
    Eigen::VectorXf is_free = Eigen::VectorXf::Ones(field_.weights.size());
    if (anchors_.masked.size() > all.rows.size())
      is_free.head(field_.structure_features()).setZero();
    field_.weights = SoftmaxFit(all, field_.prior()).improve_some(field_.weights, is_free, steps);
  }

  void count_round(std::int64_t window) {
    double expected_right = 0;
    for (const Fold& fold : folds_)
      expected_right += fold.network.neurons.expected_right() / static_cast<double>(folds_.size());
    schedule_.count_round(expected_right, window);
    Run& run = task_.run;
    run.count_round();
    run.count_updates(rank_of(task_.a.comm) == 0 ? window : 0);
    run.record({{"sure", expected_right}, {"window", static_cast<double>(window)}});
    run.progress(schedule_.share_done());
  }

  void fitting_round() {
    constexpr std::size_t enough_to_count_misses = 50;
    std::int64_t window = 0;
    for (Fold& fold : folds_) {
      window += fold.network.run_round(schedule_.round(), damped_step, [&] { refit(fold); });
      if (fold.held_out.size() >= enough_to_count_misses && !anchors_.seeds_only_test)
        fold.network.neurons.fit_no_partner_odds(fold.held_out);
    }
    count_round(window);
    if (is_frozen()) freeze();
  }

  /// Freezes the weights, and gives all seeds to one network that starts from the folds' mean.
  /// It attends to every row again, since some became sure under earlier weights.
  void freeze() {
    schedule_.enter(Phase::frozen);
    findings_ = assess(field_, held_out_examples());
    if (task_.options.trust_clues) {
      field_.weights = with_trust_in_clues(field_, *task_.options.trust_clues);
    }
    std::vector<std::vector<Beliefs::OfRow>> beliefs;
    std::vector<float> no_partner_odds;
    for (const Fold& fold : folds_) {
      beliefs.push_back(fold.network.neurons.beliefs());
      no_partner_odds.push_back(fold.network.neurons.no_partner_odds);
    }
    make_folds();
    std::ranges::sort(no_partner_odds);
    folds_.front().network.neurons.no_partner_odds = no_partner_odds[no_partner_odds.size() / 2];
    for (const auto& of_fold : beliefs) {
      for (Node row = 0; row < task_.a.rows.owned(); ++row) {
        for (const auto& [column, chance] : of_fold[row]) {
          folds_.front().network.neurons.suggest(
              row, {column, chance / static_cast<float>(beliefs.size())});
        }
      }
    }
  }

  /// The steps shrink so that the outputs become the mean over these rounds, which is free of the
  /// random codes' noise and of rows that take turns. Voters count in it too, or the network would
  /// grow sure of rows on which they differ.
  void frozen_round() {
    const int heard =
        schedule_.round_in_phase() - 1 + (anchors_.voters() > 1 ? anchors_.voters() : 0);
    const double step = std::min(damped_step, 1.0 / std::max(1, heard));
    count_round(folds_.front().network.run_round(schedule_.round(), step));
  }

  static std::string entry_of(std::size_t fold) { return fmt::format("field.fold{}", fold); }

  void save(CheckpointWriter& checkpoint) const {
    if (grown_ != nullptr) save_grown(task_, *grown_, checkpoint);
    checkpoint.put(schedule_entry, schedule_);
    checkpoint.put("field.findings", findings_);
    checkpoint.put_array("field.structure_weights", as_span(field_.structure_weights));
    checkpoint.put_array("field.weights", as_span(field_.weights));
    for (std::size_t fold = 0; fold < folds_.size(); ++fold) {
      folds_[fold].network.neurons.save(checkpoint, entry_of(fold));
      folds_[fold].examples.save(checkpoint, entry_of(fold));
    }
  }

  void restore(const CheckpointReader& checkpoint) {
    findings_ = checkpoint.get<Findings>("field.findings");
    checkpoint.read_slice("field.structure_weights", 0, as_span(field_.structure_weights));
    checkpoint.read_slice("field.weights", 0, as_span(field_.weights));
    for (std::size_t fold = 0; fold < folds_.size(); ++fold) {
      folds_[fold].network.neurons.restore(checkpoint, entry_of(fold));
      folds_[fold].examples.restore(checkpoint, entry_of(fold));
    }
  }

  static auto as_span(auto& weights) -> decltype(std::span(weights.data(), 0)) {
    return std::span(weights.data(), weights.size());
  }

  const Task& task_;
  const Grown* grown_;
  const LabelledPair& pair_;
  Anchors anchors_;
  Schedule schedule_;
  Field field_;
  std::deque<Fold> folds_;
  Findings findings_;
};

}  // namespace

MemoryNeed memory_to_fit(const Graph& a, const Graph& b, Effort effort) {
  // Bytes, as measured on the arrays that are alive in a round.
  const double nodes_a = a.nodes();
  const double nodes = nodes_a + b.nodes();
  const auto entries_b = static_cast<double>(entries_of(b));
  const double entries = static_cast<double>(entries_of(a)) + entries_b;
  const double of_neurons = 12.0 * Schedule(effort, std::max(1, a.nodes())).width();
  return {.divided = (of_neurons + 100) * nodes_a + 50 * nodes + 70 * entries,
          .per_node = 300 * nodes + 30 * entries_b,
          .per_rank = 70.0 * b.nodes()};
}

MatchResult fit_field(const Task& task, bool heeds_types, const ClueMatching& by_clues,
                      bool clues_teach, const Grown* grown) {
  const auto timer = task.run.phase("fit");
  require_memory(task.a.comm, memory_to_fit(task.graph_a, task.graph_b, task.options.effort),
                 "the fitted field");
  if (heeds_types) return FieldFit(task, task.labelled(), by_clues, clues_teach, grown).solve();
  const LabelledPair untyped(task.machine, task.graph_a, task.a, task.graph_b, task.b, false);
  return FieldFit(task, untyped, by_clues, clues_teach, grown).solve();
}

}  // namespace fovea::matching::fitted
