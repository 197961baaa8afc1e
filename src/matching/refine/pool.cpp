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

  [[nodiscard]] MatchResult answer(const RefineOptions& options) const {
    const Solution& first = solutions_.front();
    const std::size_t best = first.members.front();
    Verdict verdict = replicas_[best].summary.verdict;
    const double reproduced = reproduced_share(best);
    const double unseen = unseen_share();
    verdict.trust *= static_cast<float>(1 - unseen);
    verdict.unrelated =
        verdict.unrelated || unseen == 1 || (unseen >= 0.5 && solutions_.size() > 3);
    const Marginals marginals(symmetry_, mixed(final_weights(best, verdict.trust, reproduced)));
    const auto decided = [&](const Solution& solution) {
      Matching partners = decode(model_, symmetry_, Marginals(symmetry_, mixed(solution.weights)),
                                 replicas_[solution.members.front()].likeliest, options.seed);
      auto confidence = rate_partners(model_, marginals, partners, verdict.trust);
      return Rival{std::move(partners), std::move(confidence)};
    };

    auto [partners, confidence] = decided(first);
    MatchResult result{std::move(partners), std::move(confidence)};
    result.unrelated = verdict.unrelated;
    result.alternatives = list_alternatives(symmetry_, marginals, result.partners, options.top - 1);
    if (solutions_.size() == 1) return result;
    for (const Solution& solution : solutions_) {
      result.solution_probabilities.push_back(verdict.trust * solution.probability);
      if (&solution != &first && std::ssize(result.rivals) + 1 < options.solutions) {
        result.rivals.push_back(decided(solution));
      }
    }
    if (!verdict.unrelated) result.deciding_node = deciding_row();
    return result;
  }

 private:
  /// How much of what replica `one` is sure of `other` finds too.
  [[nodiscard]] double agreement(std::size_t one, std::size_t other) const {
    double own = 1e-9;
    double shared = 0;
    for (const Node row : model_.free_rows) {
      const Node column = replicas_[one].likeliest[row];
      if (column == no_node) continue;
      const float chance = marginals_[one](row, column);
      own += chance;
      shared += std::min(chance, marginals_[other](row, column));
    }
    return shared / own;
  }

  [[nodiscard]] double lag(std::size_t best, std::size_t other,
                           double search_error = ScoreDifference::least_search_error) const {
    ScoreDifference difference;
    double held = 0;
    for (const Node row : model_.free_rows) {
      const auto score = static_cast<double>(pairings_[best].holding(row).score);
      held += score;
      if (replicas_[best].likeliest[row] == replicas_[other].likeliest[row]) continue;
      difference.add(score, static_cast<double>(pairings_[other].holding(row).score));
    }
    // A mirror image loses about as many edges, each of which shows at two rows.
    const auto ideal = [](const Side& side) {
      return static_cast<double>(std::reduce(side.ideal.begin(), side.ideal.end()));
    };
    const double lost = std::max(0.0, std::min(ideal(model_.a), ideal(model_.b)) - held);
    return difference.lag(search_error, 4 * model_.edge * lost);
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
      home->weights[k] = ScoreDifference::odds(k == first ? 0 : lag(first, k) / 2);
    }
  }

  /// In typical edges. A seed is pinned in every solution, but fits only the true one.
  [[nodiscard]] double seeds_score(std::size_t replica) const {
    double sum = 0;
    for (Node row = 0; row < model_.a.size(); ++row) {
      if (model_.a.pinned[row] != 0)
        sum += static_cast<double>(pairings_[replica].holding(row).score);
    }
    return sum / model_.edge;
  }

  /// The mean share of the score by which searches that found the best solution fell short of it.
  [[nodiscard]] double search_error() const {
    const auto& members = solutions_.front().members;
    const double best = std::max(1.0, static_cast<double>(pairings_[members.front()].score()));
    double shortfall = 0;
    for (const std::size_t k : members)
      shortfall += std::max(0.0, 1 - static_cast<double>(pairings_[k].score()) / best);
    return std::max(ScoreDifference::least_search_error,
                    shortfall / static_cast<double>(members.size()));
  }

  void weigh() {
    constexpr double least_probability = 0.01;
    constexpr double most_log_odds = 6;
    const std::size_t best = solutions_.front().members.front();
    std::vector<double> odds;
    for (Solution& solution : solutions_) {
      normalise(solution.weights);
      const std::size_t own = solution.members.front();
      if (own == best) {
        odds.push_back(1);
        continue;
      }
      const double by_seeds = seeds_score(own) - seeds_score(best);
      odds.push_back(ScoreDifference::odds(lag(best, own, search_error())) *
                     std::exp(std::min(by_seeds, most_log_odds)));
    }
    normalise(odds);
    for (double& share : odds) share = share < least_probability ? 0 : share;
    normalise(odds);
    for (std::size_t k = 0; k < odds.size(); ++k) solutions_[k].probability = odds[k];
    std::erase_if(solutions_, [](const Solution& solution) { return solution.probability == 0; });
    std::ranges::stable_sort(solutions_, std::greater{}, &Solution::probability);
  }

  /// The chance of the solutions that no search found: the share of the searches whose solution
  /// nothing else has (Good and Turing).
  [[nodiscard]] double unseen_share() const {
    if (4 * std::ssize(solutions_) > 3 * most_solutions) return 1;
    const auto is_search = [&](std::size_t k) {
      const Origin origin = replicas_[k].summary.origin;
      return origin == Origin::given || origin == Origin::scratch || origin == Origin::dense;
    };
    double searches = 0;
    double found_once = 0;
    for (const Solution& solution : solutions_) {
      const auto own = std::ranges::count_if(solution.members, is_search);
      searches += static_cast<double>(own);
      found_once += own == 1 && solution.members.size() == 1 ? 1 : 0;
    }
    return searches < 2 ? 0 : found_once / std::max(searches, 3.0);
  }

  /// The mean agreement of the other replicas with one.
  [[nodiscard]] double reproduced_share(std::size_t one) const {
    double sum = 0;
    for (std::size_t k = 0; k < replicas_.size(); ++k) sum += k == one ? 0 : agreement(one, k);
    return sum / static_cast<double>(std::max<std::size_t>(1, replicas_.size() - 1));
  }

  /// If the fit is no more than chance, a pair is worth what the other replicas say of it, in so
  /// far as they agree at all.
  [[nodiscard]] std::vector<double> final_weights(std::size_t best, double trust,
                                                  double reproduced) const {
    // Searches also agree on the best chance fit of a small pair, unless seeds or clues lead them.
    const bool is_led = model_.problem->bonus || std::ssize(model_.free_rows) < model_.a.size();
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
};

}  // namespace

const Replica& best_of(std::span<const Replica> replicas) {
  return *std::ranges::max_element(replicas, {},
                                   [](const Replica& one) { return one.summary.score; });
}

MatchResult pool(const Model& model, const Symmetry& symmetry, std::span<const Replica> replicas,
                 const RefineOptions& options) {
  return Pool(model, symmetry, replicas).answer(options);
}

}  // namespace fovea::matching::refining
