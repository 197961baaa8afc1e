#include "matching/refine/pool.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "matching/refine/decision.hpp"
#include "matching/symmetry/score_difference.hpp"

namespace fovea::matching::refining {
namespace {

/// Replicas that mostly agree. The first of them fits best.
struct Solution {
  std::vector<std::size_t> members;
  std::vector<double> weights;  ///< For each replica of the pool; they sum to 1.
  double probability = 0;
};

void normalise(std::vector<double>& weights) {
  const double sum = std::reduce(weights.begin(), weights.end());
  for (double& weight : weights) weight /= sum;
}

double lag_of(const Pairing& best, const Pairing& other,
              double search_error = ScoreDifference::least_search_error) {
  const Model& model = best.model();
  ScoreDifference difference;
  double held = 0;
  for (const Node row : model.free_rows) {
    const auto score = static_cast<double>(best.holding(row).score);
    held += score;
    if (best.column_of(row) == other.column_of(row)) continue;
    difference.add(score, static_cast<double>(other.holding(row).score));
  }
  // A mirror image loses about as many edges, each of which shows at two rows.
  const auto ideal = [](const Side& side) {
    return static_cast<double>(std::reduce(side.ideal.begin(), side.ideal.end()));
  };
  const double lost = std::max(0.0, std::min(ideal(model.a), ideal(model.b)) - held);
  return difference.lag(search_error, 4 * model.edge * lost);
}

class Pool {
 public:
  Pool(const Model& model, const Symmetry& symmetry, std::span<const Replica> replicas)
      : model_(model), symmetry_(symmetry), replicas_(replicas) {
    for (const Replica& replica : replicas) {
      marginals_.emplace_back(symmetry, replica.counts);
      if (replicas.size() > 1) pairings_.emplace_back(model, replica.likeliest);
    }
    group();
    weigh();
  }

  [[nodiscard]] float relatedness() const {
    // Graphs that share only their model fit in their triangles and lose the edges between them.
    // So do copies with spurious edges, but those are found again, and not only in part.
    constexpr float few_shortcuts = 0.3F;
    constexpr int strictness = 5;
    const Replica::Summary& best = replicas_[solutions_.front().members.front()].summary;
    // Searches that all find the best turn of two rings agree on three rows in four.
    const auto at_all = [](double found) { return std::min(1.0, std::pow(3 * (1 - found), 3)); };
    // Searches also differ within one solution, wherever it is in doubt.
    const auto as_a_solution = [](double found) {
      return std::clamp(1.5 - found / agreement_within_solution, 0.0, 1.0);
    };
    const double by_count = best.relatedness * (best.of_shortcuts < few_shortcuts
                                                    ? std::pow(1 - unseen_share(at_all), strictness)
                                                    : 1 - unseen_share(as_a_solution));
    return static_cast<float>(std::max(by_count, relatedness_by_reproduction()));
  }

  [[nodiscard]] MatchResult answer(const RefineOptions& options) const {
    const Solution& first = solutions_.front();
    const std::size_t best = first.members.front();
    const auto trust = relatedness();
    const Marginals marginals(symmetry_, mixed(final_weights(best, trust)));
    const auto decided = [&](const Solution& solution) {
      Matching partners = decode(model_, symmetry_, Marginals(symmetry_, mixed(solution.weights)),
                                 replicas_[solution.members.front()].likeliest, options.seed);
      auto confidence = rate_partners(model_, marginals, partners, trust);
      discount_selection(solution, partners, confidence);
      if (solutions_.size() > 1) {
        discount_coincidence(agreement(best, solutions_[1].members.front()), solution.probability,
                             confidence);
      }
      return Rival{std::move(partners), std::move(confidence)};
    };

    auto [partners, confidence] = decided(first);
    MatchResult result{std::move(partners), std::move(confidence)};
    result.unrelated = is_unrelated(trust);
    result.alternatives = list_alternatives(symmetry_, marginals, result.partners, options.top - 1);
    if (solutions_.size() == 1) return result;
    for (const Solution& solution : solutions_) {
      result.solution_probabilities.push_back(trust * solution.probability);
      if (&solution != &first && std::ssize(result.rivals) + 1 < options.solutions) {
        result.rivals.push_back(decided(solution));
      }
    }
    if (!result.unrelated) result.deciding_node = deciding_row();
    return result;
  }

 private:
  [[nodiscard]] double agreement(std::size_t one, std::size_t other) const {
    return refining::agreement(model_, replicas_[one].likeliest, marginals_[one],
                               marginals_[other]);
  }

  /// An answer that is chosen from a few replicas suits them better than it would another, and the
  /// truth is like another. Leaving one out shows that to cost a third of the standard error.
  void discount_selection(const Solution& solution, const Matching& partners,
                          std::vector<float>& confidence) const {
    constexpr double optimism = 1.0 / 3;
    for (const Node row : model_.free_rows) {
      if (partners[row] == no_node) continue;
      double mean = 0;
      double variance = 0;
      for (const std::size_t k : solution.members)
        mean += solution.weights[k] * marginals_[k](row, partners[row]);
      for (const std::size_t k : solution.members)
        variance += std::pow(solution.weights[k] * (marginals_[k](row, partners[row]) - mean), 2);
      const double bias = solution.probability * optimism * std::sqrt(variance);
      confidence[row] = std::max(0.0F, confidence[row] - static_cast<float>(bias));
    }
  }

  void group() {
    std::vector<std::size_t> order(replicas_.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, std::greater{}, [&](std::size_t k) {
      return pairings_.empty() ? 0 : pairings_[k].score();
    });
    for (const std::size_t k : order) {
      auto home = std::ranges::find_if(solutions_, [&](const Solution& solution) {
        return agreement(solution.members.front(), k) >= agreement_within_solution;
      });
      if (home == solutions_.end()) {
        home = solutions_.insert(home, {{}, std::vector<double>(replicas_.size())});
      }
      home->members.push_back(k);
      // Replicas of one solution differ by the luck of their search, and seldom by more.
      const std::size_t first = home->members.front();
      home->weights[k] =
          ScoreDifference::odds(k == first ? 0 : lag_of(pairings_[first], pairings_[k]) / 2);
    }
  }

  /// The share of the score by which the searches that found a solution miss its best. A rival
  /// that was searched once may have missed as much.
  [[nodiscard]] double mean_shortfall(const Solution& solution) const {
    if (solution.members.size() == 1) return 0;
    const auto best = static_cast<double>(pairings_[solution.members.front()].score());
    double sum = 0;
    for (const std::size_t k : solution.members)
      sum += best - static_cast<double>(pairings_[k].score());
    return sum / static_cast<double>(solution.members.size()) / std::max(best, model_.edge);
  }

  void weigh() {
    constexpr double least_probability = 0.01;
    const std::size_t best = solutions_.front().members.front();
    // Searches of a loose fit end further from its optimum.
    const double search_error =
        std::max(mean_shortfall(solutions_.front()),
                 (fits_loosely(model_, replicas_[best].summary.noise) ? 3 : 1) *
                     ScoreDifference::least_search_error);
    std::vector<double> odds;
    for (Solution& solution : solutions_) {
      normalise(solution.weights);
      const std::size_t own = solution.members.front();
      odds.push_back(own == best ? 1
                                 : odds_of_rival(pairings_[best], pairings_[own], search_error));
    }
    normalise(odds);
    for (double& share : odds) share = share < least_probability ? 0 : share;
    normalise(odds);
    for (std::size_t k = 0; k < odds.size(); ++k) solutions_[k].probability = odds[k];
    std::ranges::stable_sort(solutions_, std::greater{}, &Solution::probability);
    for (; solutions_.back().probability == 0; solutions_.pop_back())
      outclassed_.push_back(solutions_.back());
  }

  /// The most that any other replica finds of what one is sure of.
  [[nodiscard]] double best_agreement(std::size_t one) const {
    double most = 0;
    for (std::size_t k = 0; k < replicas_.size(); ++k)
      most = std::max(most, k == one ? 0 : agreement(one, k));
    return most;
  }

  /// The chance of the solutions that no search found: the share of the searches whose answer
  /// nothing else has (Good and Turing). One that fits worse than the best, yet better than chance,
  /// may only have been searched worse, so it counts as far as nothing reproduces the best.
  /// @param novelty How far a search counts as one, from the most that another finds of it.
  [[nodiscard]] double unseen_share(double (*novelty)(double)) const {
    if (4 * std::ssize(solutions_) > 3 * most_solutions) return 1;
    double searches = 0;
    double found_once = 0;
    const auto count = [&](const Solution& solution, double weight) {
      for (const std::size_t k : solution.members) {
        if (k > 0 && replicas_[k].summary.origin != Origin::scratch) continue;
        searches += weight;
        found_once += weight * novelty(best_agreement(k));
      }
    };
    for (const Solution& solution : solutions_) count(solution, 1);
    const double unconfirmed = 1 - best_agreement(solutions_.front().members.front());
    for (const Solution& solution : outclassed_)
      count(solution, unconfirmed * replicas_[solution.members.front()].summary.relatedness);
    return searches < 2 ? 0 : found_once / std::max(searches, 3.0);
  }

  /// The mean agreement of the other replicas with one.
  [[nodiscard]] double reproduced_share(std::size_t one) const {
    double sum = 0;
    for (std::size_t k = 0; k < replicas_.size(); ++k) sum += k == one ? 0 : agreement(one, k);
    return sum / static_cast<double>(std::max<std::size_t>(1, replicas_.size() - 1));
  }

  /// The count misses a fit that needs both a weak clue and a loose graph, but independent searches
  /// find it again. With a clue that is noise, they agree on up to a quarter of the rows, and on
  /// 5 sqrt(n) of a small pair's.
  [[nodiscard]] double relatedness_by_reproduction() const {
    constexpr double quarter = 0.25;
    if (!model_.problem->bonus || model_.is_region()) return 0;
    const std::size_t best = solutions_.front().members.front();
    double searches = 0;
    double reproduced = 0;
    for (std::size_t k = 0; k < replicas_.size(); ++k) {
      if (k == best || (k > 0 && replicas_[k].summary.origin != Origin::scratch)) continue;
      ++searches;
      for (const Node row : model_.free_rows) {
        const Node column = replicas_[best].likeliest[row];
        if (column != no_node)
          reproduced += std::min(marginals_[best](row, column), marginals_[k](row, column));
      }
    }
    const auto rows =
        static_cast<double>(std::min(model_.free_rows.size(), model_.free_columns.size()));
    if (searches < 2) return 0;
    const double by_chance = std::max(quarter * rows, 5 * std::sqrt(rows));
    return std::clamp((reproduced / searches - by_chance) / (quarter * rows), 0.0, 1.0);
  }

  /// If the fit is no more than chance, a pair is worth what the other replicas say of it, in so
  /// far as they agree at all.
  [[nodiscard]] std::vector<double> final_weights(std::size_t best, double trust) const {
    const double reproduced = reproduced_share(best);
    // Searches also agree on the best chance fit, and on a clue's best hits even if it is noise.
    const bool is_led = std::ssize(model_.free_rows) < model_.a.size();
    const double most_without_proof = is_led ? 0.9 : 0.1;
    const auto others = static_cast<double>(replicas_.size() - 1);
    std::vector<double> weights(replicas_.size());
    for (std::size_t k = 0; k < weights.size(); ++k) {
      for (const Solution& one : solutions_) weights[k] += trust * one.probability * one.weights[k];
      if (k != best) weights[k] += (1 - trust) * most_without_proof * reproduced / others;
    }
    return weights;
  }

  [[nodiscard]] SampleCounts mixed(std::span<const double> weights) const {
    constexpr std::int64_t whole = std::int64_t{1} << 40;
    SampleCounts sum{whole};
    for (std::size_t k = 0; k < weights.size(); ++k) {
      const SampleCounts& counts = replicas_[k].counts;
      const auto factor = std::llround(weights[k] * whole / static_cast<double>(counts.samples));
      if (factor > 0) sum.add(counts.votes, factor);
    }
    return sum;
  }

  /// The row that each solution is sure of, and whose partner in the others fits the first worst.
  [[nodiscard]] Node deciding_row() const {
    const std::size_t best = solutions_.front().members.front();
    Pairing pairing = pairings_[best];
    std::pair<double, Node> most{0, no_node};
    for (const Node row : model_.free_rows) {
      const Node own = pairing.column_of(row);
      double worth = 0;
      for (const Solution& other : std::span(solutions_).subspan(1)) {
        const std::size_t k = other.members.front();
        const Node column = replicas_[k].likeliest[row];
        if (own == no_node || column == no_node) continue;
        worth += other.probability * marginals_[best](row, own) * marginals_[k](row, column) *
                 static_cast<double>(pairing.support(row, own) - pairing.support(row, column));
      }
      if (worth > most.first) most = {worth, row};
    }
    return most.second;
  }

  const Model& model_;
  const Symmetry& symmetry_;
  std::span<const Replica> replicas_;
  std::vector<Marginals> marginals_;
  std::vector<Pairing> pairings_;  // empty for a lone replica
  std::vector<Solution> solutions_;
  std::vector<Solution> outclassed_;
};

}  // namespace

const Replica& best_of(std::span<const Replica> replicas) {
  return *std::ranges::max_element(replicas, {},
                                   [](const Replica& one) { return one.summary.score; });
}

double agreement(const Model& model, const Matching& pairs, const Marginals& own,
                 const Marginals& other) {
  double sure = 1e-9;
  double shared = 0;
  for (const Node row : model.free_rows) {
    if (pairs[row] == no_node) continue;
    sure += own(row, pairs[row]);
    shared += std::min(own(row, pairs[row]), other(row, pairs[row]));
  }
  return shared / sure;
}

double odds_of_rival(const Pairing& best, const Pairing& rival, double search_error) {
  constexpr double most_log_odds = 6;
  // A seed is pinned in every solution, but fits only the true one.
  const Model& model = best.model();
  FixedScore by_seeds = 0;
  for (Node row = 0; row < model.a.size(); ++row) {
    if (model.a.pinned[row] != 0) by_seeds += rival.holding(row).score - best.holding(row).score;
  }
  return ScoreDifference::odds(lag_of(best, rival, search_error)) *
         std::exp(std::min(static_cast<double>(by_seeds) / model.edge, most_log_odds));
}

float pooled_relatedness(const Model& model, const Symmetry& symmetry,
                         std::span<const Replica> replicas) {
  return Pool(model, symmetry, replicas).relatedness();
}

MatchResult pool(const Model& model, const Symmetry& symmetry, std::span<const Replica> replicas,
                 const RefineOptions& options) {
  return Pool(model, symmetry, replicas).answer(options);
}

}  // namespace fovea::matching::refining
