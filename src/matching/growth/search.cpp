#include "matching/growth/search.hpp"

#include <algorithm>

#include "fovea/core/random.hpp"
#include "matching/growth/first_window.hpp"
#include "matching/growth/tune.hpp"

namespace fovea::matching {
namespace {

constexpr float spanning_reach = 0.85F;
constexpr float confirming_reach = 0.2F;
constexpr float guess_log_odds = 4;

/// Row updates that the search may spend, for each row.
std::int64_t allowance(Effort effort) {
  if (effort == Effort::fast) return 30;
  return effort == Effort::normal ? 120 : 1200;
}

class Search {
 public:
  Search(const LocalProblem& problem, const SearchOptions& options, const Growth::Watcher& watcher)
      : problem_(problem),
        options_(options),
        a_(problem.a, problem.directed),
        b_(problem.b, problem.directed),
        updates_left_(allowance(options.effort) * problem.a.size()),
        watcher_([this, &watcher](const Window& window) {
          updates_left_ -= window.size;
          return in_time_ = in_time_ && watcher(window);
        }) {
    for (Node row = 0; row < std::ssize(problem.favoured); ++row) {
      for (const Node column : problem.favoured[row]) favoured_.push_back({row, column});
    }
  }

  MatchResult run(const Matching& start) {
    {
      const Terrain near({}, a_, b_, problem_.bonus, Sight::near);
      Growth growth(near, options_.attention, watcher_);
      growth.spread({problem_.pinned, start, favoured_, [&] { return guess_hubs(near); }});
      consider(growth);
    }
    if (is_done()) return std::move(best_);
    const Terrain far({}, a_, b_, problem_.bonus, Sight::far);
    Growth growth(far, options_.attention, watcher_);
    const auto landmarks = guess_landmarks(far);
    growth.spread({problem_.pinned, {}, favoured_, [&] { return landmarks; }});
    consider(growth);
    for (const Hint& guess : in_order_of_trial(landmarks)) {
      if (is_done()) break;
      growth.reset();
      grow_from(guess, growth);
      consider(growth);
    }
    return std::move(best_);
  }

 private:
  [[nodiscard]] bool is_done() const { return confirmed_ || updates_left_ <= 0 || !in_time_; }

  [[nodiscard]] std::vector<Hint> in_order_of_trial(std::vector<Hint> guesses) const {
    Random random(options_.seed);
    for (Hint& guess : guesses) guess.log_odds += static_cast<float>(random.uniform());
    std::ranges::stable_sort(guesses, std::greater{}, &Hint::log_odds);
    return guesses;
  }

  /// One pair seldom settles its surroundings, as when a mesh could still turn about it, so the
  /// likeliest pairs next to it are taken on trust too.
  void grow_from(Hint guess, Growth& growth) {
    constexpr int most_trusted = 6;
    constexpr int has_taken = 30;
    updates_left_ -= problem_.a.size() / 8 + 1;  // for the scans below
    growth.spread({problem_.pinned});
    for (int trusted = 0; trusted < most_trusted && guess.column != no_node; ++trusted) {
      growth.insist({guess.row, guess.column, guess_log_odds});
      const auto beliefs = growth.network().beliefs();
      int sure = 0;
      int best_chance = 0;
      guess = {};
      for (Node row = 0; row < problem_.a.size(); ++row) {
        const Belief belief = beliefs[row];
        sure += belief.chance >= sure_belief ? 1 : 0;
        if (belief.chance <= best_chance || belief.chance >= sure_belief) continue;
        if (growth.network().row(row).hinted) continue;
        best_chance = belief.chance;
        guess = {row, belief.column};
      }
      if (sure >= has_taken) return;
    }
  }

  /// Whether most of what a growth is sure of is in the best answer.
  [[nodiscard]] bool agrees_with_best(const GrowthNetwork& network) const {
    std::int64_t balance = 0;
    for (Node row = 0; row < std::ssize(best_.partners); ++row) {
      const Belief belief = network.beliefs()[row];
      if (belief.chance >= sure_belief) balance += belief.column == best_.partners[row] ? 1 : -1;
    }
    return balance > 0;
  }

  void consider(Growth& growth) {
    const Census census = take_census(growth.network());
    const bool is_large = std::min(census.reach(), best_reach_) >= confirming_reach;
    confirmed_ =
        census.reach() >= spanning_reach || (is_large && agrees_with_best(growth.network()));
    const float merit = census.reach() * (census.kept_in_a + census.kept_in_b);
    if (tune("V", 0))
      printf("  attempt reach %.3f kept %.3f %.3f confirmed %d left %ld\n", census.reach(),
             census.kept_in_b, census.kept_in_a, confirmed_, updates_left_);
    if (merit <= best_merit_) return;
    best_merit_ = merit;
    best_reach_ = census.reach();
    growth.settle();
    best_ = growth.round();
  }

  const LocalProblem& problem_;
  const SearchOptions& options_;
  Links a_;
  Links b_;
  std::vector<Hint> favoured_;
  std::int64_t updates_left_;
  bool in_time_ = true;
  Growth::Watcher watcher_;

  MatchResult best_;
  float best_merit_ = -1;
  float best_reach_ = 0;
  bool confirmed_ = false;
};

}  // namespace

MatchResult search_growths(const LocalProblem& problem, const Matching& start,
                           const SearchOptions& options, const Growth::Watcher& watcher) {
  return Search(problem, options, watcher).run(start);
}

}  // namespace fovea::matching
