#pragma once

#include <limits>
#include <optional>

#include "fovea/attention/scheduler.hpp"
#include "fovea/dynamics/stepper.hpp"
#include "fovea/run/checkpoint.hpp"
#include "matching/grow/field.hpp"

namespace fovea::matching {

/// The matching network with a few stored neurons in each row. A unit of attention is a row, and
/// its real neurons follow Hopfield's motion, u' = field - u.
///
/// Rounds are synchronous and all sums across rows are of integers, so nothing depends on the rank
/// count. Rows count from this rank's first. Changes made from outside spread at the next
/// `pass_messages`.
class GrowthNetwork final : public Network, private Motion {
 public:
  /// Collective. `pair` must outlive it.
  GrowthNetwork(const PreparedPair& pair, BenefitKind benefit);

  Benefits& benefits() override { return benefits_; }
  void load(const Window& window) override;
  void advance() override;
  void commit(const Window& window) override;

  /// Rows bid for columns, hear the prices, and tell their neighbours what changed. Collective.
  void pass_messages();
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

  [[nodiscard]] const PreparedPair& pair() const { return pair_; }
  [[nodiscard]] const Losses& losses() const { return losses_; }
  [[nodiscard]] const Row& row(Node row) const { return rows_[row]; }
  /// Of the owned rows, then of the ghosts.
  [[nodiscard]] std::span<const Belief> beliefs() const { return beliefs_; }
  [[nodiscard]] std::span<const std::uint8_t> held() const { return prices_.held(); }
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
  /// Residual counts in these parts of one neighbour's becoming sure.
  static constexpr float residual_unit = 64;
  static constexpr std::uint16_t fresh_bar = 3;
  static constexpr std::uint16_t never = std::numeric_limits<std::uint16_t>::max();

  /// How much has changed around a row since its last update, and how much it takes to matter.
  struct Residual {
    std::uint16_t level = 0;
    std::uint16_t bar = 0;
  };
  struct ResidualChange {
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
  void raise_neighbours_residuals(Node row, const Belief& before, const Belief& after);
  void raise_residual(Node row, std::uint32_t amount);
  [[nodiscard]] static std::uint16_t bar_of(const Row& row, Node degree, float log_odds);
  [[nodiscard]] float benefit_of(std::uint16_t level, std::uint16_t bar) const;
  void rate_residual(Node row);

  const PreparedPair& pair_;
  const Partition& partition_;
  BenefitKind benefit_kind_;
  float mean_degree_;
  Losses losses_;
  std::vector<Hint> hints_;

  LargeVector<Row> rows_;
  LargeVector<Belief> beliefs_;
  LargeVector<Residual> residuals_;
  Benefits benefits_;
  ColumnPrices prices_;
  std::optional<FieldKernel> kernel_;
  Stepper stepper_;

  // The real neurons: `stored_neurons` for each row of the window.
  std::vector<float> real_;
  std::vector<float> field_;
  std::vector<float> speed_;

  Node sure_rows_ = 0;
  std::vector<Node> claims_due_;
  std::vector<Node> believers_;  ///< Rows whose belief has changed in this pass_messages.
  Outbox<ResidualChange> changes_sent_;
  std::vector<ResidualChange> changes_heard_;
};

}  // namespace fovea::matching
