#include "matching/start/search.hpp"

#include <algorithm>

#include "fovea/core/random.hpp"
#include "matching/start/guesses.hpp"

namespace fovea::matching {
namespace {

constexpr float spanning_reach = 0.92F;
constexpr float promising_reach = 0.75F;
constexpr float confirming_reach = 0.15F;
constexpr float trial_caution = 1;
constexpr float least_rich_degree = 6;
constexpr float guess_log_odds = 4;

/// Row updates that the search may spend: enough for a few growths at any size.
std::int64_t allowance(Effort effort, std::int64_t rows) {
  const std::int64_t normal = std::min(100 * rows, 3'000'000 + 12 * rows);
  if (effort == Effort::normal) return normal;
  return effort == Effort::fast ? normal / 4 : normal * 10;
}

bool has_hubs(const LinkGraph& graph) {
  constexpr double least_spread = 1.4;  // of the mean square of the degree, over its squared mean
  double squares = 0;
  for (Node node = 0; node < graph.size(); ++node)
    squares += 1.0 * graph.degree(node) * graph.degree(node);
  const auto ends = static_cast<double>(graph.neighbours.size());
  return squares * graph.size() >= least_spread * ends * ends;
}

bool proves_relation(const GrowthNetwork& network) {
  constexpr float most_density =
      0.06F;  // the census knows the chance of a link only if it is small
  const PreparedPair& pair = network.pair();
  const Census census = take_census(network);
  return !pair.is_clustered() && census.beats_chance() && census.reach() >= confirming_reach &&
         pair.b().degrees.mean() < most_density * static_cast<float>(pair.b().size());
}

Matching sure_pairs(const Growth& growth) {
  Matching pairs;
  for (const Belief belief : growth.network().beliefs()) {
    pairs.push_back(belief.is_sure() ? belief.column : no_node);
  }
  return pairs;
}

Matching shared_pairs(Matching some, const Matching& others) {
  for (std::size_t row = 0; row < some.size(); ++row) {
    if (some[row] != others[row]) some[row] = no_node;
  }
  return some;
}

class Search {
 public:
  Search(const LocalProblem& problem, const SearchOptions& options, const RoundObserver& observe)
      : problem_(problem),
        options_(options),
        random_(options.seed),
        a_(problem.a, problem.directed),
        b_(problem.b, problem.directed),
        updates_left_(allowance(options.effort, problem.a.size())),
        watcher_([this, &observe](const Window& window, double sure) {
          updates_left_ -= window.size;
          observe(window, sure);
          return in_time_ = !options_.must_stop();
        }) {
    for (Node row = 0; row < std::ssize(problem.favoured); ++row) {
      for (const Node column : problem.favoured[row]) favoured_.push_back({row, column});
    }
  }

  Grown run(const Matching& start) {
    const PreparedPair near({}, a_, b_, problem_.bonus);
    const auto hubs = guess_hubs(near);
    Growth growth(near, options_.attention, watcher_);
    growth.spread({problem_.pinned, start, favoured_, [&] { return std::vector(hubs); }});
    consider(growth);
    // Hubs and weights are landmarks enough, once growth from them has come some way.
    const bool has_landmarks =
        (a_.has_weights || has_hubs(problem_.a)) && near.a.degrees.mean() >= least_rich_degree;
    confirmed_ = confirmed_ || (has_landmarks && best_reach_ >= 2 * confirming_reach);
    // The balls of a small part do not look like those of the whole.
    if (!is_done() && near.part == Part::neither) {
      try_landmarks();
      if (near.is_clustered() && best_reach_ >= promising_reach) remove_slips(growth);
      growth.reset();
      growth.spread({problem_.pinned, best_, favoured_, [&] { return std::vector(hubs); },
                     near.due_caution()});
    }
    const bool is_proof = proves_relation(growth.network());
    // Repair follows, and sorts out dense clusters far sooner than growth would.
    if (!has_landmarks || !near.is_clustered() || best_reach_ < 3 * confirming_reach)
      growth.settle(/*passes=*/is_proof ? 2 : 1);
    const Census census = take_census(growth.network());
    return {growth.round(options_.top), census, trust(), is_proof};
  }

 private:
  [[nodiscard]] bool is_done() const { return confirmed_ || updates_left_ <= 0 || !in_time_; }

  /// A lattice fits itself in many ways, and none of them shows any doubt.
  [[nodiscard]] float trust() const {
    constexpr float comparable = 0.75F;
    const auto alike = std::ranges::count_if(
        close_fits_, [this](float reach) { return reach >= comparable * best_reach_; });
    return 1 / static_cast<float>(std::max<std::ptrdiff_t>(1, alike));
  }

  void try_landmarks() {
    const PreparedPair far({}, a_, b_, problem_.bonus,
                           {.with_ball_shapes = true, .must_stop = options_.must_stop});
    const auto landmarks = guess_landmarks(far);
    Growth growth(far, options_.attention, watcher_);
    growth.spread(
        {problem_.pinned, {}, favoured_, [&] { return std::vector(landmarks); }, trial_caution});
    consider(growth);
    for (const Hint& guess : in_order_of_trial(landmarks)) {
      if (is_done()) break;
      growth.reset();
      if (best_reach_ >= promising_reach) {
        growth.spread({problem_.pinned, patch_of_best(), {}, {}, trial_caution});
      } else {
        grow_from(guess, growth);
      }
      consider(growth);
    }
  }

  /// A region can slip by a link or so and still conserve most of its links. Another growth seldom
  /// slips in the same place, so the rows where the two differ are grown again, while that helps.
  void remove_slips(Growth& growth) {
    constexpr int most_failures = 3;
    constexpr int least_gain = 20;
    const auto grown_from = [&](const Matching& start) {
      growth.reset();
      growth.spread({problem_.pinned, start, {}, {}, trial_caution});
      return sure_pairs(growth);
    };
    best_ = grown_from(best_);
    for (int failures = 0; failures < most_failures && updates_left_ > 0 && in_time_;) {
      Matching other = grown_from(shared_pairs(best_, grown_from(patch_of_best())));
      const std::int64_t gain = conserved_ends(other) - conserved_ends(best_);
      if (gain > 0) best_ = std::move(other);
      if (gain < least_gain) ++failures;
    }
  }

  [[nodiscard]] std::int64_t conserved_ends(const Matching& pairs) const {
    std::int64_t ends = 0;
    for (Node row = 0; row < problem_.a.size(); ++row) {
      if (pairs[row] == no_node) continue;
      ends += std::ranges::count_if(problem_.a[row], [&](Node neighbour) {
        return std::ranges::binary_search(problem_.b[pairs[row]], pairs[neighbour]);
      });
    }
    return ends;
  }

  [[nodiscard]] std::vector<Hint> in_order_of_trial(std::vector<Hint> guesses) {
    for (Hint& guess : guesses) guess.log_odds += static_cast<float>(random_.uniform());
    std::ranges::stable_sort(guesses, std::greater{}, &Hint::log_odds);
    return guesses;
  }

  /// The best growth's pairs around a random row. Grown again from one place, it has no second
  /// domain that started elsewhere.
  [[nodiscard]] Matching patch_of_best() {
    constexpr std::size_t patch_size = 40;
    std::vector<Node> rows;
    for (Node tries = 0; tries < problem_.a.size() && rows.empty(); ++tries) {
      const Node row = random_.below(problem_.a.size());
      if (best_[row] != no_node) rows.push_back(row);
    }
    Matching patch(best_.size(), no_node);
    for (std::size_t next = 0; next < rows.size() && rows.size() < patch_size; ++next) {
      for (const Node row : problem_.a[rows[next]]) {
        if (best_[row] == no_node || patch[row] != no_node) continue;
        patch[row] = best_[row];
        rows.push_back(row);
      }
    }
    return patch;
  }

  /// One pair seldom settles its surroundings, as when a mesh could still turn about it, so the
  /// likeliest pairs next to it are taken on trust too.
  void grow_from(Hint guess, Growth& growth) {
    constexpr int most_trusted = 6;
    constexpr int has_taken = 30;
    growth.spread({.seeds = problem_.pinned, .caution = trial_caution});
    for (int trusted = 0; trusted < most_trusted && guess.column != no_node; ++trusted) {
      growth.insist({guess.row, guess.column, guess_log_odds});
      const auto beliefs = growth.network().beliefs();
      int sure = 0;
      int best_chance = 0;
      guess = {};
      for (Node row = 0; row < problem_.a.size(); ++row) {
        const Belief belief = beliefs[row];
        sure += belief.is_sure() ? 1 : 0;
        if (belief.chance <= best_chance || belief.is_sure()) continue;
        if (growth.network().row(row).hinted) continue;
        best_chance = belief.chance;
        guess = {row, belief.column};
      }
      if (sure >= has_taken) return;
    }
  }

  /// Keeps the sure pairs of the best growth so far. Once two growths from different pairs mostly
  /// agree, it keeps only the pairs that they share, since their mistakes seldom coincide.
  void consider(const Growth& growth) {
    const Census census = take_census(growth.network());
    updates_left_ -= problem_.a.size() / 8 + 1;  // for the scans of all rows
    Matching sure = sure_pairs(growth);
    int agreement = 0;
    for (std::size_t row = 0; row < best_.size(); ++row) {
      if (best_[row] != no_node && sure[row] != no_node)
        agreement += best_[row] == sure[row] ? 1 : -1;
    }
    const bool is_large = std::min(census.reach(), best_reach_) >= confirming_reach;
    const bool agrees = is_large && agreement > 0;
    // Only the first growth is trusted on its own: later ones have many more chances to go wrong.
    confirmed_ = agrees || (best_.empty() && census.reach() >= spanning_reach);
    if (agreement <= 0 && census.fits_closely()) close_fits_.push_back(census.reach());
    if (agrees) {
      best_ = shared_pairs(std::move(sure), best_);
    } else if (best_.empty() || census.reach() > best_reach_) {
      best_ = std::move(sure);
      best_reach_ = census.reach();
    }
  }

  const LocalProblem& problem_;
  const SearchOptions& options_;
  Random random_;
  Links a_;
  Links b_;
  std::vector<Hint> favoured_;
  std::int64_t updates_left_;
  bool in_time_ = true;
  Growth::Watcher watcher_;

  Matching best_;
  float best_reach_ = 0;
  std::vector<float> close_fits_;  ///< The reach of each that differed from the best before it.
  bool confirmed_ = false;
};

}  // namespace

Grown search_growths(const LocalProblem& problem, const Matching& start,
                     const SearchOptions& options, const RoundObserver& observe) {
  return Search(problem, options, observe).run(start);
}

}  // namespace fovea::matching
