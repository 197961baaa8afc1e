#pragma once

// Stage 1 of matching: beliefs spread from a few pairs until the network rests.

#include <functional>
#include <memory>
#include <span>

#include "matching/grow/census.hpp"
#include "matching/grow/rounding.hpp"

namespace fovea::matching {

/// Where growth starts. Each part may be empty, and covers this rank's rows.
struct StartPairs {
  std::span<const Node> seeds{};
  std::span<const Node> start{};
  std::vector<Hint> hints{};  ///< Sorted by row.
  /// More hints, for the rows that are still unsure when the rest has done what it can.
  std::function<std::vector<Hint>()> guess{};
  float caution = 0;  ///< Taken off every field, in nats, so that a wrong region dies out.
};

/// Takes a network through the stages of growth. All operations are collective.
class Growth {
 public:
  /// Called after each round with the share of the rows that are sure. Says whether to go on, the
  /// same on all ranks.
  using Watcher = std::function<bool(const Window&, double sure)>;

  /// `pair` must outlive it.
  Growth(const PreparedPair& pair, const AttentionOptions& attention, Watcher watcher);

  /// Spreads from the pairs as far as caution allows.
  /// @param resumed A checkpoint from `save`, of a growth from the same pairs, or null.
  void spread(const StartPairs& pairs, const CheckpointReader* resumed = nullptr);
  /// Spreads from one pair that is taken on trust. For a lone rank.
  void spread_from(Hint guess);

  /// Ends the growth if what has spread so far is what unrelated graphs would show.
  void give_up_if_hopeless();
  /// Spreads further with less caution, then settles the doubtful rows with the losses that it
  /// has measured.
  void settle(int passes = 2);
  [[nodiscard]] MatchResult round(int top = 1);
  /// Ready to spread again.
  void reset();

  /// May be called from the watcher.
  void save(CheckpointWriter& checkpoint) const;

  /// The column of each owned row that is sure of one.
  [[nodiscard]] Matching sure_pairs() const;
  [[nodiscard]] const GrowthNetwork& network() const { return network_; }
  /// Whether growth has come further than it would between unrelated graphs.
  [[nodiscard]] bool has_taken(const Census& census) const;
  [[nodiscard]] bool was_stopped() const { return stopped_; }

 private:
  enum class Stage : std::int32_t { from_start, from_guesses, bolder, settling, abandoned };

  /// All that a checkpoint needs besides the network.
  struct Place {
    std::int64_t updates = 0;
    Stage stage = Stage::from_start;
    std::int32_t pass = 0;
    std::int32_t idle_passes = 0;  ///< Since the pass began, with the window empty.
    Losses losses;
  };

  [[nodiscard]] bool is_over() const { return stopped_ || place_.stage == Stage::abandoned; }
  void enter(Stage stage);
  void relax();
  void spend_patience(std::int64_t updates);
  void wake_doubtful();
  void begin_with(const StartPairs& pairs);
  bool begin_guesses(const StartPairs& pairs);
  bool begin_bolder();
  bool begin_settling(int passes);
  void restore(const CheckpointReader& checkpoint);

  GrowthNetwork network_;
  std::unique_ptr<Attention> attention_;
  Watcher watcher_;
  Place place_;
  bool stopped_ = false;
};

}  // namespace fovea::matching
