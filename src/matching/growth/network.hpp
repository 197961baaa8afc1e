#pragma once

#include <limits>
#include <optional>

#include "fovea/attention/scheduler.hpp"
#include "fovea/dynamics/stepper.hpp"
#include "fovea/run/checkpoint.hpp"
#include "matching/growth/field.hpp"

namespace fovea::matching {

/// The matching network with a few stored neurons in each row. A unit of attention is a row, and
/// its real neurons follow Hopfield's motion, u' = field - u.
///
/// Rounds are synchronous and all sums across rows are of integers, so nothing depends on the rank
/// count. Rows count from this rank's first. Changes made from outside spread at the next `trade`.
class GrowthNetwork final : public Network, private Motion {
 public:
  /// Collective. `terrain` must outlive it.
  GrowthNetwork(const Terrain& terrain, BenefitKind benefit);

  Benefits& benefits() override { return benefits_; }
  void load(const Window& window) override;
  void advance() override;
  void commit(const Window& window) override;

  /// Rows bid for columns, hear the prices, and tell their neighbours what changed. Collective.
  void trade();
  /// Whether some row's bids are out of date. Collective.
  [[nodiscard]] bool has_claims_due() const;

  /// The share of all rows whose belief is sure. Collective.
  [[nodiscard]] double sure_share() const;

  void set_losses(const Losses& losses);
  /// @param hints Sorted by row. Each row that has one is woken.
  void add_hints(std::span<const Hint> hints);
  /// Hinted columns stay on offer, but, except at hubs, with only their evidence to recommend them.
  void doubt_hints();
  /// Leaves the row with one neuron, or with none if `column` is `no_node`.
  void plant(Node row, Node column, float log_odds);
  /// Plants a neuron that never moves.
  void pin(Node row, Node column);
  /// Asks for attention to a row, as if it had never had any.
  void wake(Node row);
  /// Stops the rows whose bids win, for good. Collective. @return Whether each did.
  std::vector<char> award(std::span<const Claim> bids);
  /// Back to the state after construction. Collective.
  void reset();

  [[nodiscard]] const Terrain& terrain() const { return terrain_; }
  [[nodiscard]] const Losses& losses() const { return losses_; }
  [[nodiscard]] const Row& row(Node row) const { return rows_[row]; }
  /// Of the owned rows, then of the ghosts.
  [[nodiscard]] std::span<const Belief> beliefs() const { return beliefs_; }
  [[nodiscard]] std::span<const std::uint8_t> held() const { return market_.held(); }
  /// The probability of each stored neuron, at today's prices.
  [[nodiscard]] PerNeuron<float> outputs(Node row) const;
  /// For a loop over `rows` that has come to `at`.
  void prefetch_prices(std::span<const Node> rows, std::size_t at) const;

  /// Collective. The losses are the caller's to keep.
  void save(CheckpointWriter& checkpoint) const;
  void restore(const CheckpointReader& checkpoint);

 private:
  static constexpr float faintest_claim = -4.5F;
  static constexpr float quarter_nats = 4;
  /// Unrest counts in these parts of one neighbour's becoming sure.
  static constexpr float unrest_unit = 64;
  static constexpr std::uint16_t fresh_bar = 3;
  static constexpr std::uint16_t never = std::numeric_limits<std::uint16_t>::max();

  /// How much has changed around a row since its last update, and how much it takes to matter.
  struct Unrest {
    std::uint16_t level = 0;
    std::uint16_t bar = 0;
  };
  struct Nudge {
    Node row;
    std::uint32_t amount;
  };

  std::span<float> state() override { return real_; }
  void rate(double time, std::span<float> out) override;
  void step(double time, double duration) override;

  void store(Node row, const Shortlist& list, std::size_t place);
  void freeze(Node row);
  void withdraw(Node row, int neuron);
  void mark_claims_due(Node row);
  [[nodiscard]] PerNeuron<float> net_inputs(Node row) const;
  void prefetch_links(std::span<const Node> rows, std::size_t at) const;
  void post_claims(Node row);
  void refresh_belief(Node row);
  void nudge_neighbours(Node row, const Belief& before, const Belief& after);
  void nudge(Node row, std::uint32_t amount);
  [[nodiscard]] static std::uint16_t bar_of(const Row& row, Node degree, float log_odds);
  [[nodiscard]] float benefit_of(std::uint16_t level, std::uint16_t bar) const;
  void rate_unrest(Node row);

  const Terrain& terrain_;
  const Partition& partition_;
  BenefitKind benefit_kind_;
  float mean_degree_;
  Losses losses_;
  std::vector<Hint> hints_;

  LargeVector<Row> rows_;
  LargeVector<Belief> beliefs_;
  LargeVector<Unrest> unrest_;
  Benefits benefits_;
  Market market_;
  std::optional<FieldKernel> kernel_;
  Stepper stepper_;

  // The real neurons: `stored_neurons` for each row of the window.
  std::vector<float> real_;
  std::vector<float> field_;
  std::vector<float> speed_;

  Node sure_rows_ = 0;
  std::vector<Node> claims_due_;
  std::vector<Node> believers_;  ///< Rows whose belief has changed in this trade.
  Outbox<Nudge> nudges_;
  std::vector<Nudge> nudges_heard_;
};

}  // namespace fovea::matching
