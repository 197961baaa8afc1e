#include "matching/start/rivals.hpp"

#include <algorithm>
#include <cmath>

#include "attention/selection.hpp"
#include "fovea/core/comm.hpp"
#include "matching/symmetry/score_difference.hpp"

namespace fovea::matching {
namespace {

constexpr double units_per_edge = 8;  // Scores are whole, so sums do not depend on the ranks.

/// A whole matching, for the owned rows.
struct ScoredMatching {
  Rival pairs;
  std::vector<float> scores;
};

ScoredMatching scored(const PreparedPair& pair, Rival pairs) {
  constexpr float units_per_nat = 4;
  constexpr float most_bonus = 100;
  std::vector<Node> partners = pairs.partners;
  partners.resize(pair.matrix.local_size());
  pair.matrix.ghosts().all().refresh(std::span(partners));
  std::vector<float> scores(pairs.partners.size());
  for (Node row = 0; row < std::ssize(scores); ++row) {
    if (partners[row] == no_node) continue;
    const auto conserved = std::ranges::count_if(pair.matrix.columns_of(row), [&](Node other) {
      return std::ranges::binary_search(pair.b[partners[row]], partners[other]);
    });
    const float bonus = pair.bonus ? pair.bonus(row, partners[row]) : 0;
    scores[row] = static_cast<float>(units_per_edge * static_cast<double>(conserved)) +
                  std::round(units_per_nat * std::clamp(bonus, -most_bonus, most_bonus));
  }
  return {std::move(pairs), std::move(scores)};
}

class RivalFinder {
 public:
  RivalFinder(const PreparedPair& pair, const RivalSearch& search, Rival answer)
      : pair_(pair),
        search_(search),
        comm_(pair.machine.comm),
        growth_(pair, search.attention,
                [this](const Window& window, double sure) { return goes_on(window, sure); }) {
    known_.push_back(scored(pair, std::move(answer)));
  }

  /// The answer, or what has replaced it, and then its rivals.
  std::vector<ScoredMatching> run() {
    try_each(search_.extremities);
    for (const Hint& extremity :
         search_.extremities.first(std::min<std::size_t>(4, search_.extremities.size()))) {
      turn_about(extremity.row);
    }
    // Other starts would only add the same solutions again, shifted a little.
    if (known_.size() > 2) return std::move(known_);
    for (bool has_found = true; has_found && has_room();) {
      std::vector<Hint> hints(search_.guesses.begin(), search_.guesses.end());
      std::erase_if(hints, [this](const Hint& hint) { return is_known(hint); });
      begin_trial();
      may_be_local_ = search_.seeks_parts && known_.size() == 1;
      growth_.spread({.guess = [&] { return hints; }, .caution = pair_.due_caution()});
      has_found = admit_and_compose() || regrow_from_one_place();
    }
    may_be_local_ = false;
    wasted_ = 0;
    try_each(search_.single_guesses);
    return std::move(known_);
  }

 private:
  static constexpr std::int64_t first_check = 256;

  void try_each(std::span<const Hint> guesses, std::span<const Node> start = {}) {
    constexpr int most_failures = 24;
    int failures = 0;
    for (const Hint& guess : guesses) {
      if (!has_room() || failures == most_failures || wasted_ > patience()) break;
      if (is_known(guess)) continue;
      begin_trial();
      growth_.spread({.start = start, .caution = trial_caution(pair_, search_.extremities)});
      growth_.spread_from(guess);
      failures = admit_and_compose() ? 0 : failures + 1;
    }
  }

  /// Guesses may start several solutions at once, whose domains then fit badly where they meet.
  bool regrow_from_one_place() {
    if (growth_.was_stopped() || !has_room() || !take_census(growth_.network()).spans())
      return false;
    const Matching sure = growth_.sure_pairs();
    if (repeats(sure, 0)) return false;
    const Partition& rows = pair_.a.rows;
    std::uint64_t largest = 0;
    for (Node row = 0; row < rows.owned(); ++row) {
      if (sure[row] != no_node)
        largest = std::max(largest,
                           priority(static_cast<float>(pair_.a.degree(row)), rows.first() + row));
    }
    const Node hub = id_of(all_max(comm_, largest));
    Matching start(sure.size(), no_node);
    for (Node row = 0; row < rows.owned(); ++row) {
      if (rows.first() + row == hub || pair_.a.find(row, hub) >= 0) start[row] = sure[row];
    }
    begin_trial();
    growth_.spread({.start = start, .caution = pair_.due_caution()});
    return admit_and_compose();
  }

  /// A symmetry may keep a node in its place and exchange its neighbours. For a lone rank.
  void turn_about(Node row) {
    const Node column = known_.front().pairs.partners[row];
    if (column == no_node || pair_.a.degree(row) == 0) return;
    Matching start(pair_.a.rows.owned(), no_node);
    start[row] = column;
    std::vector<Hint> guesses;
    for (const Node other : pair_.b[column]) guesses.push_back({pair_.a[row].front(), other});
    wasted_ = std::min(wasted_, patience() / 2);
    try_each(guesses, start);
  }

  [[nodiscard]] bool has_room() const { return in_time_ && std::ssize(known_) < most_solutions; }

  /// Row updates that may be spent without finding anything: a few growths.
  [[nodiscard]] std::int64_t patience() const {
    constexpr std::int64_t updates_per_row = 12;
    return updates_per_row * pair_.a.rows.total();
  }

  [[nodiscard]] bool is_known(const Hint& hint) const {
    return std::ranges::any_of(known_, [&](const ScoredMatching& one) {
      return one.pairs.partners[hint.row] == hint.column;
    });
  }

  void begin_trial() {
    growth_.reset();
    updates_ = 0;
    next_check_ = first_check;
  }

  /// Whenever its updates have doubled, a trial must be new and show more than chance.
  bool goes_on(const Window& window, double sure) {
    constexpr std::int64_t updates_to_ignite = 1 << 14;
    in_time_ = search_.watcher(window, sure);
    updates_ += window.size;
    wasted_ += window.size;
    if (!in_time_ || updates_ < next_check_) return in_time_;
    next_check_ = 2 * updates_;
    if (repeats(growth_.sure_pairs(), first_check / 8)) return false;
    if (updates_ < updates_to_ignite || pair_.is_clustered()) return true;
    const Census census = take_census(growth_.network());
    return census.beats_chance() || census.fits_closely();
  }

  /// Whether `partners`, if there are at least `fewest`, belong to a solution that is known.
  [[nodiscard]] bool repeats(std::span<const Node> partners, std::int64_t fewest) const {
    constexpr double fewest_moved = 16;
    constexpr double least_moved_share = 0.02;
    const float least_confidence = may_be_local_ ? 0.9F : 0.5F;
    return std::ranges::any_of(known_, [&](const ScoredMatching& one) {
      std::array<std::int64_t, 2> rows{};  // that both are sure of, and that differ
      for (std::size_t row = 0; row < partners.size(); ++row) {
        if (partners[row] == no_node || one.pairs.confidence[row] <= least_confidence) continue;
        ++rows[0];
        rows[1] += partners[row] != one.pairs.partners[row] ? 1 : 0;
      }
      all_reduce(comm_, std::span(rows), MPI_SUM);
      const auto sure = static_cast<double>(rows[0]);
      const double most_moved = may_be_local_ ? std::max(fewest_moved, least_moved_share * sure)
                                              : (1 - agreement_within_solution) * sure;
      return rows[0] >= fewest && static_cast<double>(rows[1]) <= most_moved;
    });
  }

  [[nodiscard]] bool contradicts_seeds(std::span<const Node> partners) const {
    bool differs = false;
    for (std::size_t row = 0; row < search_.seeds.size(); ++row) {
      differs = differs || (search_.seeds[row] != no_node && search_.seeds[row] != partners[row]);
    }
    return any_rank(comm_, differs);
  }

  [[nodiscard]] double lag_of(const ScoredMatching& rival) const {
    ScoreDifference difference;
    const ScoredMatching& best = known_.front();
    for (std::size_t row = 0; row < best.scores.size(); ++row) {
      if (best.pairs.partners[row] == rival.pairs.partners[row]) continue;
      difference.add(best.scores[row], rival.scores[row]);
    }
    auto sums = std::bit_cast<std::array<double, 4>>(difference);
    all_reduce(comm_, std::span(sums), MPI_SUM);
    // Growth leaves more errors than refinement does.
    return std::bit_cast<ScoreDifference>(sums).lag(2 * ScoreDifference::least_search_error);
  }

  /// Finishes the trial, and keeps it if it is a new solution.
  bool admit() {
    if (growth_.was_stopped() || !take_census(growth_.network()).has_spread() ||
        repeats(growth_.sure_pairs(), 0)) {
      return false;
    }
    next_check_ = std::numeric_limits<std::int64_t>::max();
    growth_.settle(1);
    MatchResult grown = growth_.round();
    // A trial that began as chance may have settled into a known solution.
    if (!in_time_ || contradicts_seeds(grown.partners) || repeats(grown.partners, 0)) return false;
    ScoredMatching rival = scored(pair_, {std::move(grown.partners), std::move(grown.confidence)});
    const double lag = lag_of(rival);
    if (lag > search_.most_lag) return false;
    known_.push_back(std::move(rival));
    may_be_local_ = false;
    // A better one takes the lead, and the others must then keep up with it.
    if (lag < -1) {
      std::swap(known_.front(), known_.back());
      std::vector<ScoredMatching> others(std::make_move_iterator(known_.begin() + 1),
                                         std::make_move_iterator(known_.end()));
      known_.resize(1);
      for (ScoredMatching& one : others) {
        if (lag_of(one) <= 1) known_.push_back(std::move(one));
      }
    }
    wasted_ = 0;
    return true;
  }

  /// Symmetries form a group: if f, g and h are solutions, so is h f^-1 g.
  bool admit_and_compose() {
    if (!admit()) return false;
    int failures = 0;
    for (std::size_t last = known_.size() - 1; last < known_.size(); ++last) {
      for (std::size_t other = 1; other <= last && last < known_.size() && has_room(); ++other) {
        const Matching start = composed(known_[other].pairs, known_[last].pairs);
        if (repeats(start, 0)) continue;
        begin_trial();
        growth_.spread({.start = start, .caution = pair_.due_caution()});
        if (!admit() && ++failures == 2) return true;
      }
    }
    return true;
  }

  [[nodiscard]] Matching composed(const Rival& first, const Rival& second) const {
    const Matching answer = all_gather(comm_, known_.front().pairs.partners);
    const Matching after = all_gather(comm_, second.partners);
    Matching image(pair_.b.size(), no_node);
    for (std::size_t row = 0; row < answer.size(); ++row) {
      if (answer[row] != no_node) image[answer[row]] = after[row];
    }
    Matching pairs = first.partners;
    for (Node& column : pairs) column = column == no_node ? no_node : image[column];
    return pairs;
  }

  const PreparedPair& pair_;
  const RivalSearch& search_;
  MPI_Comm comm_;
  Growth growth_;
  std::vector<ScoredMatching> known_;
  std::int64_t updates_ = 0;  // of this trial
  std::int64_t next_check_ = first_check;
  std::int64_t wasted_ = 0;  // since the last solution
  bool in_time_ = true;
  /// Whether the trial is new even if it moves only a part, as one with a symmetry of its own.
  bool may_be_local_ = false;
};

}  // namespace

bool may_have_rivals(MPI_Comm comm, std::span<const Node> partners, std::span<const Hint> guesses,
                     std::span<const Node> seeds, double least_share) {
  // So many seldom all lie on an axis of symmetry.
  constexpr std::int64_t deciding_seeds = 16;
  constexpr float per_unit = 1024;
  std::array<std::int64_t, 3> sums{};  // the chances of guesses for and against, and the seeds
  for (auto first = guesses.begin(); first != guesses.end();) {
    const std::span of_row(
        first, std::ranges::upper_bound(first, guesses.end(), first->row, {}, &Hint::row));
    first += std::ssize(of_row);
    // Where the guesses miss the answer, they may as well miss its rival.
    const Node partner = partners[of_row.front().row];
    if (std::ranges::find(of_row, partner, &Hint::column) == of_row.end()) continue;
    std::array<float, 2> best{impossible, impossible};
    for (const Hint& hint : of_row) {
      float& log_odds = best[hint.column == partner ? 0 : 1];
      log_odds = std::max(log_odds, hint.log_odds);
    }
    for (const int side : {0, 1}) {
      sums[side] += std::lround(per_unit / (1 + std::exp(-std::max(best[side], -30.0F))));
    }
  }
  sums[2] = std::ssize(seeds) - std::ranges::count(seeds, no_node);
  all_reduce(comm, std::span(sums), MPI_SUM);
  return static_cast<double>(sums[1]) >= least_share * static_cast<double>(sums[0]) &&
         sums[2] < deciding_seeds;
}

void find_rivals(const PreparedPair& pair, const RivalSearch& search, MatchResult& answer) {
  // Many components vary independently, so a second fit is only the first with other mistakes.
  if (is_dust(pair.b, std::clamp(pair.b.size() / 10, 2, 1000))) return;
  auto found = RivalFinder(pair, search, {answer.partners, answer.confidence}).run();
  if (any_rank(pair.machine.comm, found.front().pairs.partners != answer.partners)) {
    answer = {std::move(found.front().pairs.partners), std::move(found.front().pairs.confidence)};
  }
  for (ScoredMatching& one : std::span(found).subspan(1)) {
    answer.rivals.push_back(std::move(one.pairs));
  }
}

}  // namespace fovea::matching
