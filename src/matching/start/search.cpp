#include "matching/start/search.hpp"

#include <algorithm>
#include <numeric>

#include "core/random.hpp"
#include "matching/start/guesses.hpp"
#include "matching/start/hub_graph.hpp"
#include "matching/start/rivals.hpp"

namespace fovea::matching {
namespace {

constexpr float promising_reach = 0.75F;

/// Row updates that the search may spend. Landmarks are of use where a graph is thin or lies in
/// space, and there it is enough for a few growths at any size.
std::int64_t allowance(Effort effort, const PreparedPair& pair) {
  constexpr float thin_degree = 4;
  const std::int64_t rows = pair.a.rows.total();
  const bool may_be_spatial = pair.is_clustered() || pair.degrees_a.mean() < thin_degree;
  const std::int64_t normal = may_be_spatial ? std::min(100 * rows, 3'000'000 + 12 * rows)
                                             : std::min(100 * rows, 1'000'000 - 4 * rows);
  if (effort == Effort::normal) return normal;
  return effort == Effort::fast ? normal / 4 : normal * 10;
}

Matching shared_pairs(Matching some, const Matching& others) {
  for (std::size_t row = 0; row < some.size(); ++row) {
    if (some[row] != others[row]) some[row] = no_node;
  }
  return some;
}

/// The links of A, and those that B has between their partners.
Links united(const LocalProblem& problem, const Matching& pairs) {
  const Matching rows = inverted(pairs, problem.b.size());
  LinkArrays parent;
  std::vector<Node> around;
  for (Node row = 0; row < problem.a.size(); ++row) {
    around.assign(problem.a[row].begin(), problem.a[row].end());
    if (pairs[row] != no_node) {
      for (const Node column : problem.b[pairs[row]]) around.push_back(rows[column]);
    }
    std::erase(around, no_node);
    std::ranges::sort(around);
    parent.neighbours.insert(parent.neighbours.end(), around.begin(),
                             std::unique(around.begin(), around.end()));
    parent.end_row();
  }
  return Links(std::move(parent));
}

class Search {
 public:
  Search(const LocalProblem& problem, const SearchOptions& options)
      : problem_(problem),
        options_(options),
        random_(options.seed),
        near_({}, problem_.a, problem_.b, problem.bonus,
              {.ignores_weights = options.ignores_weights}),
        updates_left_(allowance(options.effort, near_)),
        extremities_(guess_extremities(problem_.a, problem_.b)),
        watcher_([this](const Window& window, double sure) {
          updates_left_ -= window.size;
          options_.observe(window, sure);
          return in_time_ = !options_.must_stop();
        }),
        growth_(near_, options.attention, watcher_) {
    for (Node row = 0; row < std::ssize(problem.favoured); ++row) {
      for (const Node column : problem.favoured[row]) favoured_.push_back({row, column});
    }
  }

  FoundStart improve(const Matching& first, const Census& census) {
    consider(first, census);
    if (updates_left_ <= 0) return {best_};
    const PreparedPair far = prepare_far();
    const auto landmarks = guess_landmarks(far);
    const auto singles = in_order_of_trial(landmarks);
    if (!is_done()) try_landmarks(far, landmarks, singles);

    // Two growths also agree on the best chance patch of a lattice. Only a graph of few cycles has
    // a reason to stop short of most rows.
    constexpr float few_cycles = 3;  // links of a node
    const bool has_reached =
        best_census_.reach() >= promising_reach || near_.degrees_a.mean() < few_cycles;
    FoundStart found{best_, {}, trust(), confirmed_ && has_reached};
    if (!in_time_ || !best_census_.has_spread() ||
        !may_have_rivals(MPI_COMM_SELF, best_, landmarks, problem_.pinned)) {
      return found;
    }
    MatchResult answer = finished(best_, {});
    const Matching before = answer.partners;
    find_rivals(far,
                {landmarks, extremities_, singles, problem_.pinned, options_.attention, watcher_},
                answer);
    for (std::size_t row = 0; row < before.size() && answer.partners != before; ++row) {
      found.pairs[row] = answer.confidence[row] > promising_reach ? answer.partners[row] : no_node;
    }
    found.rivals = std::move(answer.rivals);
    return found;
  }

  Matching replica(const Matching& planted) {
    random_.shuffle(extremities_);
    const auto hubs = half_of(guess_hubs(near_));
    if (!planted.empty() || near_.part != Part::neither) return finished(planted, hubs).partners;
    growth_.spread({problem_.pinned, {}, favoured_, [&] { return std::vector(hubs); }});
    consider(growth_.sure_pairs(), take_census(growth_.network()));
    if (!is_done()) {
      const PreparedPair far = prepare_far();
      const auto landmarks = half_of(guess_landmarks(far));
      try_landmarks(far, landmarks, in_order_of_trial(landmarks));
    }
    return finished(best_, hubs).partners;
  }

 private:
  [[nodiscard]] bool is_done() const { return confirmed_ || updates_left_ <= 0 || !in_time_; }

  [[nodiscard]] PreparedPair prepare_far() const {
    return {{},
            problem_.a,
            problem_.b,
            problem_.bonus,
            {true, options_.ignores_weights, options_.must_stop}};
  }

  [[nodiscard]] std::vector<Hint> half_of(std::vector<Hint> guesses) const {
    std::erase_if(
        guesses, [this](const Hint& hint) { return keyed_bits(options_.seed, hint.row) % 2 == 0; });
    return guesses;
  }

  MatchResult finished(const Matching& start, const std::vector<Hint>& guesses) {
    growth_.reset();
    growth_.spread(
        {problem_.pinned, start, favoured_, [&] { return guesses; }, near_.due_caution()});
    growth_.settle(1);
    return growth_.round();
  }

  /// A lattice fits itself in many ways, and none of them shows any doubt.
  [[nodiscard]] float trust() const {
    // Where no two growths agree, the one that came furthest may only have been lucky.
    const float comparable = confirmed_ ? 0.75F : 0.1F;
    const auto alike = std::ranges::count_if(
        close_fits_, [&](float reach) { return reach >= comparable * best_census_.reach(); });
    return 1 / static_cast<float>(std::max<std::ptrdiff_t>(1, alike));
  }

  void try_landmarks(const PreparedPair& far, const std::vector<Hint>& landmarks,
                     std::span<const Hint> singles) {
    Growth growth(far, options_.attention, watcher_);
    growth.spread({problem_.pinned,
                   {},
                   favoured_,
                   [&] { return landmarks; },
                   trial_caution(near_, extremities_)});
    consider(growth.sure_pairs(), take_census(growth.network()));
    for (const Hint& guess : extremities_) {
      if (is_done()) break;
      growth.reset();
      growth.spread({.seeds = problem_.pinned, .caution = trial_caution(near_, extremities_)});
      growth.spread_from(guess);
      const Census census = take_census(growth.network());
      consider(growth.sure_pairs(), census);
      if (census.reach() >= promising_reach) break;
    }
    for (const Hint& guess : singles) {
      if (is_done()) break;
      growth.reset();
      const bool is_promising = best_census_.reach() >= promising_reach;
      growth.spread({problem_.pinned,
                     is_promising ? patch_of_best() : Matching{},
                     {},
                     {},
                     trial_caution(near_, extremities_)});
      if (!is_promising) growth.spread_from(guess);
      consider(growth.sure_pairs(), take_census(growth.network()));
    }
    if (near_.is_clustered() && best_census_.reach() >= promising_reach) remove_slips();
  }

  /// A region can slip by a link or so and still conserve most of its links. Another growth seldom
  /// slips in the same place, so the rows where the two differ are grown again, while that helps.
  void remove_slips() {
    constexpr int most_failures = 3;
    constexpr int least_gain = 20;
    const auto grown_from = [&](const Matching& start) {
      growth_.reset();
      growth_.spread({problem_.pinned, start, {}, {}, trial_caution(near_, extremities_)});
      return growth_.sure_pairs();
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

  /// Keeps the sure pairs of the best growth so far. Once two growths from different pairs mostly
  /// agree, it keeps only the pairs that they share, since their mistakes seldom coincide.
  void consider(Matching sure, const Census& census) {
    updates_left_ -= problem_.a.size() / 8 + 1;  // for the scans of all rows
    int agreement = 0;
    for (std::size_t row = 0; row < best_.size(); ++row) {
      if (best_[row] != no_node && sure[row] != no_node)
        agreement += best_[row] == sure[row] ? 1 : -1;
    }
    const bool is_large = census.has_spread() && best_census_.has_spread();
    const bool agrees = is_large && agreement > 0;
    // Only the first growth is trusted on its own: later ones have many more chances to go wrong.
    confirmed_ = agrees || (best_.empty() && census.spans());
    if (agreement <= 0 && census.fits_closely()) close_fits_.push_back(census.reach());
    if (agrees) {
      best_ = shared_pairs(std::move(sure), best_);
    } else if (best_.empty() || census.reach() > best_census_.reach()) {
      best_ = std::move(sure);
      best_census_ = census;
    }
  }

  const LocalProblem& problem_;
  const SearchOptions& options_;
  Random random_;
  PreparedPair near_;
  std::vector<Hint> favoured_;
  std::int64_t updates_left_;
  bool in_time_ = true;
  std::vector<Hint> extremities_;
  Growth::Watcher watcher_;
  Growth growth_;  // on `near_`

  Matching best_;
  Census best_census_;
  std::vector<float> close_fits_;  ///< The reach of each that differed from the best before it.
  bool confirmed_ = false;
};

}  // namespace

FoundStart search_starts(const LocalProblem& problem, const Matching& first, const Census& census,
                         const SearchOptions& options) {
  if (Matching hubs = pair_by_shared_neighbours(problem, options); !hubs.empty())
    return {.pairs = std::move(hubs), .is_confirmed = true};
  return Search(problem, options).improve(first, census);
}

std::vector<Matching> images_under_symmetry(const LocalProblem& problem, const Matching& pairs,
                                            const SearchOptions& options) {
  // The identity loses no edge, so it is no measure of the others. Few rows cannot lag by much.
  const double most_lag = std::min(12.0, std::sqrt(problem.a.size()) / 2);
  const Links links = united(problem, pairs);
  PreparedPair pair({}, links, links, {}, {true, true, options.must_stop});
  MatchResult identity{Matching(pairs.size()), std::vector<float>(pairs.size(), 1)};
  std::iota(identity.partners.begin(), identity.partners.end(), 0);
  Matching seeds = problem.pinned;
  for (Node row = 0; row < std::ssize(seeds); ++row)
    seeds[row] = seeds[row] == no_node ? no_node : row;
  const auto landmarks = guess_landmarks(pair);
  pair.part = Part::first;  // Profiles would draw every growth to the identity.
  auto singles = landmarks;
  std::ranges::stable_sort(singles, std::greater{}, &Hint::log_odds);
  const auto goes_on = [&](const Window&, double) { return !options.must_stop(); };
  find_rivals(pair,
              {landmarks, guess_extremities(links, links), singles, seeds, options.attention,
               goes_on, most_lag},
              identity);
  std::vector<Matching> images;
  for (Rival& symmetry : identity.rivals) {
    for (Node& row : symmetry.partners) row = row == no_node ? no_node : pairs[row];
    images.push_back(std::move(symmetry.partners));
  }
  return images;
}

Matching grow_replica(const LocalProblem& problem, const Matching& planted,
                      const SearchOptions& options) {
  return Search(problem, options).replica(planted);
}

}  // namespace fovea::matching
