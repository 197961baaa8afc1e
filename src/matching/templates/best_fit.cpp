#include "matching/templates/best_fit.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/random.hpp"
#include "matching/events.hpp"
#include "matching/templates/beam.hpp"

namespace fovea::matching::templates {
namespace {

constexpr int searches_per_round = 8;
/// The others improve the best fit so far.
constexpr int fresh_searches = 6;
/// Beams widen until one takes this much, which is a few hundredths of a second.
constexpr std::int64_t most_beam_work = 1 << 23;
constexpr std::int64_t most_beam_cells = 1 << 22;
constexpr double narrowest_repair = 8;
constexpr std::int64_t widest_repair = 1024;

int misfit_between(const Problem& problem, const Fit& fit, Node node, Node other) {
  return problem.misfit(problem.small.find(node, other), problem.large.find(fit[node], fit[other]));
}

std::int64_t total_misfit(const Problem& problem, const Fit& fit, std::span<const Edge> pairs) {
  std::int64_t sum = 0;
  for (const auto& [node, other] : pairs) sum += misfit_between(problem, fit, node, other);
  return sum;
}

/// Takes the columns from a cluster around one end of a misfit pair, on one side of it or on both.
/// The cluster grows by the node that has most of its links in it, give or take.
Fit without_surroundings(const Problem& problem, Fit fit, Edge pair, Random& random) {
  if (random.below(2) == 0) std::swap(pair.from, pair.to);
  const Node barrier = random.below(2) == 0 ? pair.to : no_node;
  std::vector<double> pull(fit.size());
  pull[pair.from] = 1;
  for (auto count = static_cast<int>(std::pow(fit.size() + 1.0, random.uniform())); count > 0;
       --count) {
    const auto node = static_cast<Node>(std::ranges::max_element(pull) - pull.begin());
    if (pull[node] == 0) break;
    fit[node] = no_node;
    pull[node] = 0;
    for (const Node other : problem.small[node]) {
      if (other == barrier || fit[other] == no_node) continue;
      pull[other] += random.uniform() / problem.small.degree(other);
    }
  }
  return fit;
}

/// Accepts ties too, so that the fit drifts. Returns the work done.
std::int64_t repair(const Problem& problem, Beam& beam, Fit& fit, std::int64_t work,
                    std::int64_t widest, Random& random, const Run& run) {
  const std::int64_t nodes = problem.small.size();
  const std::int64_t work_of_review =
      16 * (problem.induced ? nodes * nodes / 2 : problem.small.offsets[nodes]);
  std::int64_t spent = 0;
  for (auto pairs = misfit_pairs(problem, fit);
       !pairs.empty() && spent < work && run.seconds_left() > 0;) {
    const std::int64_t before = beam.work();
    Fit trial = without_surroundings(problem, fit, pairs[random.below(pairs.size())], random);
    // Narrow beams are tried often and wide ones seldom, for equal shares of the work.
    const auto width = static_cast<int>(
        narrowest_repair / random.uniform(narrowest_repair / static_cast<double>(widest), 1));
    std::vector<Edge> open = pairs;
    std::erase_if(
        open, [&](Edge pair) { return trial[pair.from] != no_node && trial[pair.to] != no_node; });
    if (beam.complete(trial, width, total_misfit(problem, fit, open) + 1, random()) &&
        trial != fit) {
      fit = trial;
      pairs = misfit_pairs(problem, fit);
      spent += work_of_review;
    }
    spent += beam.work() - before;
  }
  return spent;
}

class BestFitSearch {
 public:
  BestFitSearch(const Problem& problem, Run& run) : problem_(problem), run_(run), beam_(problem) {}

  void round() {
    MPI_Comm comm = run_.comm();
    const Partition shares = Partition::even(comm, searches_per_round);
    std::vector<Result> results;
    std::vector<Node> fits;
    for (int search = shares.first(); search < shares.first() + shares.owned(); ++search) {
      if ((state_.round > 0 || search > 0) && run_.seconds_left() <= 0) break;
      Fit fit;
      results.push_back(run_search(search, fit));
      fits.insert(fits.end(), fit.begin(), fit.end());
      run_.count_updates(results.back().work);
    }
    results = all_gather(comm, results);
    fits = all_gather(comm, fits);
    std::int64_t widest = 0;
    auto next = fits.begin();
    for (const Result& result : results) {
      const Fit fit(next, next + problem_.small.size());
      next += problem_.small.size();
      state_.work += result.work;
      widest = std::max(widest, result.beam_work);
      state_.is_proved = state_.is_proved || result.is_exhaustive;
      if (result.beam_work > 0) independent_.insert(independent_.end(), fit.begin(), fit.end());
      if (result.misfit >= state_.misfit) continue;
      state_.misfit = result.misfit;
      state_.work_at_best = state_.work;
      best_ = fit;
    }
    const std::int64_t widest_next = 4 * state_.width;
    for (; widest < most_beam_work && state_.width * 2 * std::ssize(best_) <= most_beam_cells &&
           state_.width < widest_next;
         widest *= 2) {
      state_.width *= 2;
    }
    state_.round += 1;
    run_.count_round();
    run_.record({{"misfit", static_cast<double>(state_.misfit)}});
  }

  /// It stops when the best fit has stood for three times as long as it took to find.
  [[nodiscard]] bool is_done(std::int64_t least_misfit, std::int64_t work) const {
    return is_proved(least_misfit) ||
           state_.work >= std::clamp(4 * state_.work_at_best, work / 2, work);
  }

  [[nodiscard]] BestFit answer(std::int64_t least_misfit) const {
    BestFit found{best_, FitMarginals(problem_.small.size()), is_proved(least_misfit)};
    found.marginals.add_repeated(independent_, 1);
    found.marginals.set_total(
        (static_cast<double>(independent_.size()) / problem_.small.size() + 1) / trust());
    return found;
  }

  void save(CheckpointWriter& checkpoint) const {
    checkpoint.put("best_fit.state", state_);
    checkpoint.put_array("best_fit.best", best_);
    checkpoint.put_array("best_fit.independent", independent_);
  }

  void restore(const CheckpointReader& checkpoint) {
    state_ = checkpoint.get<State>("best_fit.state");
    best_ = checkpoint.get_array<Node>("best_fit.best");
    independent_ = checkpoint.get_array<Node>("best_fit.independent");
  }

 private:
  static constexpr std::int64_t first_width = 16;

  struct State {
    std::int64_t round = 0;
    std::int64_t width = first_width;
    std::int64_t work = 0;
    std::int64_t work_at_best = 0;
    std::int64_t misfit = INT64_MAX;
    std::int64_t is_proved = 0;
  };
  struct Result {
    std::int64_t misfit = 0;
    std::int64_t work = 0;
    std::int64_t beam_work = 0;  ///< 0 if it went on from the best fit.
    bool is_exhaustive = false;
  };

  [[nodiscard]] bool is_proved(std::int64_t least_misfit) const {
    return state_.is_proved != 0 || state_.misfit <= least_misfit;
  }

  /// Searches also agree on a place that is the best by mere chance. Misfits at chance places vary
  /// like a count, by their root, so the best must lead the best fit elsewhere by more than that.
  [[nodiscard]] double trust() const {
    std::int64_t elsewhere = INT32_MAX;
    for (auto next = independent_.begin(); next != independent_.end(); next += std::ssize(best_)) {
      const Fit fit(next, next + std::ssize(best_));
      const auto shared = std::inner_product(fit.begin(), fit.end(), best_.begin(), 0, std::plus{},
                                             std::equal_to{});
      if (2 * shared >= std::ssize(best_)) continue;
      elsewhere = std::min(elsewhere, total_misfit(problem_, fit, misfit_pairs(problem_, fit)));
    }
    const double lead = static_cast<double>(elsewhere - state_.misfit) + 0.5;
    return -std::expm1(-lead * lead / (2 * static_cast<double>(elsewhere + 1)));
  }

  Result run_search(int search, Fit& fit) {
    Random random(keyed_bits(problem_.seed, state_.round, search));
    const auto width = static_cast<int>(state_.width);
    const std::int64_t before = beam_.work();
    Result result;
    fit.assign(problem_.small.size(), no_node);
    if (search < fresh_searches || best_.empty()) {
      beam_.complete(fit, width, INT64_MAX, random());
      result.beam_work = beam_.work() - before;
    } else if (search > fresh_searches || !beam_.complete(fit, width, state_.misfit, random())) {
      fit = best_;
    }
    // A beam that drops states only for being no better than the best proves that best.
    result.is_exhaustive = search <= fresh_searches && beam_.was_exhaustive();
    result.work = beam_.work() - before;
    const std::int64_t allowance =
        std::min(most_beam_work, state_.width * problem_.small.size() * 256);
    result.work += repair(problem_, beam_, fit, (result.beam_work > 0 ? 1 : 3) * allowance,
                          std::min(widest_repair, 4 * state_.width), random, run_);
    result.misfit = total_misfit(problem_, fit, misfit_pairs(problem_, fit));
    return result;
  }

  const Problem& problem_;
  Run& run_;
  Beam beam_;
  State state_;
  Fit best_;
  std::vector<Node> independent_;  ///< The answers of the fresh searches, one after another.
};

}  // namespace

std::vector<Edge> misfit_pairs(const Problem& problem, const Fit& fit) {
  std::vector<Node> all(problem.induced ? fit.size() : 0);
  std::iota(all.begin(), all.end(), 0);
  std::vector<Edge> pairs;
  for (Node node = 0; node < problem.small.size(); ++node) {
    for (const Node other : problem.induced ? all : problem.small[node]) {
      if (other >= node && misfit_between(problem, fit, node, other) > 0)
        pairs.push_back({node, other});
    }
  }
  return pairs;
}

BestFit find_best_fit(const Problem& problem, std::int64_t least_misfit, std::int64_t work,
                      Run& run, const CheckpointReader* resumed, const Run::Save& save_more) {
  const auto timer = run.phase("best fit");
  const auto event = events().search.time();
  BestFitSearch search(problem, run);
  Run::Save save;
  if (save_more) {
    save = [&](CheckpointWriter& checkpoint) {
      search.save(checkpoint);
      save_more(checkpoint);
    };
  }
  if (resumed != nullptr) {
    search.restore(*resumed);
  } else {
    search.round();
  }
  while (!search.is_done(least_misfit, work) && run.safe_point(save)) search.round();
  return search.answer(least_misfit);
}

}  // namespace fovea::matching::templates
