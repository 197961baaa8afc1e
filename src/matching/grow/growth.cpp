#include "matching/grow/growth.hpp"

#include <algorithm>

#include "fovea/core/graph_assembly.hpp"

namespace fovea::matching {
namespace {

constexpr int most_idle_passes = 6;
constexpr float start_log_odds = 4;
constexpr float least_stray = 0.003F;
constexpr float full_reach = 0.9F;

/// While only the largest hubs are known, a row has their long lists to search. So a window that is
/// a share of the rows starts small, and widens with the updates made.
class WideningAttention final : public Attention {
 public:
  WideningAttention(MPI_Comm comm, AttentionOptions options, const std::int64_t& updates)
      : comm_(comm), options_(options), updates_(updates) {
    options_.block = row_block;
  }

  Window choose(Benefits& benefits) override {
    constexpr std::int64_t first_window = 1024;
    AttentionOptions now = options_;
    if (now.count == 0) {
      now.count = std::min(window_size(options_, benefits.units().total()),
                           std::max(first_window, updates_ / 4));
    }
    return make_attention(comm_, now)->choose(benefits);
  }

 private:
  MPI_Comm comm_;
  AttentionOptions options_;
  const std::int64_t& updates_;
};

Losses measured_losses(const Census& census, const PreparedPair& pair) {
  constexpr float least_kept = 0.1F;
  // Rows are sure because they conserve links, so the census flatters, and most in clusters.
  const float most_kept = 0.97F - 0.6F * pair.closure;
  // In clusters, most unsure rows have a partner and only cannot tell it from its twins.
  const float strays = pair.is_clustered() ? 0 : (1 - census.sure_in_a) / 10;
  return {.kept_in_b = std::clamp(census.kept_in_b, least_kept, most_kept),
          .kept_in_a = std::clamp(census.kept_in_a, least_kept, most_kept),
          .stray_row = std::max(least_stray, strays),
          .stray_column = std::max(least_stray, 1 - census.sure_in_b)};
}

}  // namespace

Growth::Growth(const PreparedPair& pair, const AttentionOptions& attention, Watcher watcher)
    : network_(pair, attention.benefit),
      attention_(std::make_unique<WideningAttention>(pair.machine.comm, attention, place_.updates)),
      watcher_(std::move(watcher)) {}

void Growth::reset() {
  network_.reset();
  place_ = {};
  stopped_ = false;
}

void Growth::relax() {
  const auto go_on = [this](const Attendance&, const Window& window) {
    spend_patience(window.size);
    stopped_ = !watcher_(window, network_.sure_share());
    return !is_over();
  };
  while (!is_over()) {
    attend(network_, *attention_, go_on);
    if (is_over() || place_.idle_passes == most_idle_passes || !network_.has_claims_due()) break;
    ++place_.idle_passes;
    network_.pass_messages();
  }
  place_.idle_passes = 0;
}

// Between unrelated graphs, chance matches confirm each other and creep on for a long time.
void Growth::spend_patience(std::int64_t updates) {
  constexpr std::int64_t least_patience = 300'000;
  const std::int64_t rows = network_.pair().a.rows.total();
  place_.updates += updates;
  const auto has_just_passed = [&](std::int64_t mark) {
    return place_.updates - updates < mark && place_.updates >= mark;
  };
  if (has_just_passed(least_patience + rows / 2)) give_up_if_hopeless();
  if (has_just_passed(least_patience + 5 * rows) && place_.stage < Stage::bolder &&
      !has_taken(take_census(network_))) {
    place_.stage = Stage::abandoned;
  }
}

void Growth::enter(Stage stage) {
  if (place_.stage >= stage) return;
  place_.stage = stage;
  place_.pass = 0;
}

void Growth::spread(const StartPairs& pairs, const CheckpointReader* resumed) {
  if (resumed != nullptr) {
    restore(*resumed);
  } else {
    begin_with(pairs);
  }
  relax();
  while (place_.stage <= Stage::from_guesses && begin_guesses(pairs)) relax();
}

void Growth::settle(int passes) {
  while (place_.stage <= Stage::bolder && begin_bolder()) relax();
  while (begin_settling(passes)) relax();
}

void Growth::begin_with(const StartPairs& pairs) {
  Losses losses = network_.losses();
  losses.boldness = -pairs.caution;
  network_.set_losses(losses);
  for (Node row = 0; row < std::ssize(pairs.seeds); ++row) {
    if (pairs.seeds[row] != no_node) network_.pin(row, pairs.seeds[row]);
  }
  for (Node row = 0; row < std::ssize(pairs.start); ++row) {
    if (pairs.start[row] != no_node) network_.plant(row, pairs.start[row], start_log_odds);
  }
  network_.add_hints(pairs.hints);
  network_.pass_messages();
}

// Guesses that do not take are made again with more faith. Unlike bolder fields, that cannot make
// a wrong matching spread.
bool Growth::begin_guesses(const StartPairs& pairs) {
  constexpr int most_passes = 3;
  constexpr float faith_per_pass = 2.5F;
  constexpr float most_log_odds = 3;
  enter(Stage::from_guesses);
  if (is_over() || !pairs.guess || place_.pass == most_passes) return false;
  const Census census = take_census(network_);
  const bool has_done_enough = place_.pass == 0 ? census.reach() > full_reach : has_taken(census);
  if (has_done_enough || (place_.pass > 0 && network_.pair().is_clustered())) return false;
  auto hints = pairs.guess();
  std::erase_if(hints, [this](const Hint& hint) {
    return network_.beliefs()[hint.row].is_sure() || network_.held()[hint.column] >= sure_belief;
  });
  for (Hint& hint : hints) {
    hint.log_odds =
        std::min(hint.log_odds + faith_per_pass * static_cast<float>(place_.pass), most_log_odds);
  }
  ++place_.pass;
  network_.add_hints(hints);
  return true;
}

bool Growth::has_taken(const Census& census) const {
  const bool is_surprising = census.beats_chance() && !network_.pair().is_clustered();
  // A thin graph has too few links to be surprising, and a clustered one is so by chance.
  const bool fits = census.beats_chance() || census.fits_closely();
  return census.reach() >= (is_surprising ? 0.03F : fits ? 0.2F : 0.5F);
}

// With enough links, true pairs beat chance from the start.
void Growth::give_up_if_hopeless() {
  constexpr float least_telling_degree = 6;
  const PreparedPair& pair = network_.pair();
  const float degree = std::min(pair.degrees_a.mean(), pair.degrees_b.mean());
  if (place_.stage >= Stage::bolder || pair.bonus || degree < least_telling_degree) return;
  const Census census = take_census(network_);
  if (!has_taken(census) && !census.beats_chance() && !census.fits_closely()) {
    place_.stage = Stage::abandoned;
  }
}

// Caution keeps errors from spreading, but it also stops growth short where evidence is thin.
bool Growth::begin_bolder() {
  constexpr int most_passes = 2;
  constexpr float leniency = 0.8F;
  enter(Stage::bolder);
  if (is_over() || place_.pass == most_passes) return false;
  const Census census = take_census(network_);
  if (!has_taken(census) || census.reach() > full_reach) return false;
  ++place_.pass;
  Losses losses = network_.losses();
  losses.boldness += 1;
  losses.kept_in_a *= leniency;
  losses.kept_in_b *= leniency;
  losses.stray_row = least_stray;
  network_.set_losses(losses);
  wake_doubtful();
  return true;
}

bool Growth::begin_settling(int passes) {
  enter(Stage::settling);
  if (is_over() || place_.pass >= passes) return false;
  ++place_.pass;
  const Census census = take_census(network_);
  const PreparedPair& pair = network_.pair();
  network_.set_losses(has_taken(census) ? measured_losses(census, pair) : pair.expected_losses);
  network_.doubt_hints();
  wake_doubtful();
  return true;
}

void Growth::wake_doubtful() {
  constexpr std::uint8_t beyond_doubt = 250;
  const auto beliefs = network_.beliefs();
  const GraphMatrix& matrix = network_.pair().matrix;
  const auto has_belief = [&](Node row) { return beliefs[row].column != no_node; };
  for (Node row = 0; row < matrix.rows().owned(); ++row) {
    const Belief belief = beliefs[row];
    if (belief.chance >= beyond_doubt &&
        network_.held()[belief.column] == ColumnPrices::firmly_held)
      continue;
    const bool has_news = has_belief(row) || network_.row(row).hinted ||
                          std::ranges::any_of(matrix.columns_of(row), has_belief);
    if (has_news) network_.wake(row);
  }
}

// One pair seldom settles its surroundings, as when a mesh could still turn about it, so the
// likeliest pairs next to it are taken on trust too.
void Growth::spread_from(Hint guess) {
  constexpr int most_trusted = 6;
  constexpr int enough_sure_rows = 30;
  for (int trusted = 0; trusted < most_trusted && guess.column != no_node && !is_over();
       ++trusted) {
    guess.log_odds = start_log_odds;
    network_.add_hints(std::span(&guess, 1));
    relax();
    const auto beliefs = network_.beliefs();
    int sure = 0;
    int best_chance = 0;
    guess = {};
    for (Node row = 0; row < std::ssize(beliefs); ++row) {
      const Belief belief = beliefs[row];
      sure += belief.is_sure() ? 1 : 0;
      if (belief.chance <= best_chance || belief.is_sure() || network_.row(row).hinted) continue;
      best_chance = belief.chance;
      guess = {row, belief.column};
    }
    if (sure >= enough_sure_rows) return;
  }
}

Matching Growth::sure_pairs() const {
  Matching pairs(network_.pair().a.rows.owned());
  std::ranges::transform(network_.beliefs().first(pairs.size()), pairs.begin(),
                         [](Belief belief) { return belief.is_sure() ? belief.column : no_node; });
  return pairs;
}

MatchResult Growth::round(int top) {
  return round_off(network_, top, [this] { relax(); });
}

void Growth::save(CheckpointWriter& checkpoint) const {
  Place place = place_;
  place.losses = network_.losses();
  checkpoint.put("growth.place", place);
  network_.save(checkpoint);
}

void Growth::restore(const CheckpointReader& checkpoint) {
  place_ = checkpoint.get<Place>("growth.place");
  network_.restore(checkpoint);
  network_.set_losses(place_.losses);
}

}  // namespace fovea::matching
