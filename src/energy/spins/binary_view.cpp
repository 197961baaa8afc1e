#include "energy/spins/binary_view.hpp"

#include <algorithm>
#include <numeric>

#include "energy/constraints/next_best.hpp"
#include "energy/constraints/summary.hpp"
#include "fovea/core/petsc_event.hpp"

namespace fovea::spins {
namespace {

class AnnealOfBits final : public Anneal {
 public:
  AnnealOfBits(const BinaryView& view, const Peeled& peeled, double work,
               std::unique_ptr<constraints::BitAnneal> anneal)
      : view_(view), peeled_(peeled), work_(work), anneal_(std::move(anneal)) {}

  [[nodiscard]] int lanes() const override { return 1; }

  StageWork cool(Replicas& /*replicas*/, double progress, std::uint64_t /*key*/) override {
    return {1, anneal_->advance(progress, work_), work_};
  }

  void finish(Replicas& replicas) override {
    replicas = copies_of(peeled_.core_of(view_.spins_of(anneal_->best())));
  }

 private:
  const BinaryView& view_;
  const Peeled& peeled_;
  double work_;
  std::unique_ptr<constraints::BitAnneal> anneal_;
};

}  // namespace

BinaryView::BinaryView(const Graph& couplings, std::span<const double> linear, Domain domain)
    : qubo_{couplings, {linear.begin(), linear.end()}} {
  static const LogEvent event("FindPenalties");
  const auto timer = event.time();
  // Among spins, the ones are taken to be the side that the fields make the rarer.
  if (domain == Domain::spin && std::reduce(linear.begin(), linear.end()) > 0) one_ = 1;
  qubo_.is_symmetric = true;
  for (Node row = 0; row < couplings.nodes(); ++row) {
    const auto weights = couplings.weights.begin();
    const double sum = std::accumulate(weights + couplings.offsets[row],
                                       weights + couplings.offsets[row + 1], 0.0);
    if (domain == Domain::spin) qubo_.linear[row] = (one_ * linear[row] - sum) / 2;
    qubo_.is_symmetric &= std::abs(2 * qubo_.linear[row] + sum) <= 1e-12 * std::abs(sum);
  }
  if (couplings.nodes() > most_replicated_variables) return;
  std::vector<constraints::Penalty> penalties = constraints::find_penalties(qubo_);
  if (!penalties.empty()) split_.emplace(qubo_, std::move(penalties));
}

std::vector<StructuredAnneal> BinaryView::specialists(const Peeled& peeled,
                                                      const IsingModel& core) const {
  std::vector<StructuredAnneal> all;
  if (!split_) return all;
  const auto add = [&](std::string_view name, const constraints::BitAnnealer& annealer) {
    if (!annealer) return;
    const auto begin = [this, &peeled, annealer, work = core.stage_work()](
                           const Spins& from, double depth, std::uint64_t key) {
      const auto x = from.empty() ? constraints::Bits{} : bits_of(peeled.expand(from));
      return std::make_unique<AnnealOfBits>(*this, peeled, work, annealer(x, depth, key));
    };
    all.push_back({name, begin});
  };
  add("exchanges", exchange_annealer(*split_));
  add("multipliers", lagrangian_annealer(*split_));
  add("conflicts", focused_annealer(*split_));
  add("tours", tour_annealer(*split_));
  return all;
}

ConstraintSummary BinaryView::summary(const Spins& spins) const {
  return split_ ? summarise(*split_, bits_of(spins)) : ConstraintSummary{};
}

std::vector<Spins> BinaryView::lowest_states(const std::vector<Spins>& found, int count) {
  if (!split_) split_.emplace(qubo_, std::vector<constraints::Penalty>{});
  std::vector<constraints::Bits> seeds;
  seeds.reserve(found.size());
  for (const Spins& spins : found) seeds.push_back(bits_of(spins));
  std::vector<Spins> lowest;
  for (const auto& x :
       constraints::lowest_states(*split_, std::move(seeds), count, qubo_.is_symmetric)) {
    lowest.push_back(spins_of(x));
  }
  return lowest;
}

constraints::Bits BinaryView::bits_of(const Spins& spins) const {
  constraints::Bits x(spins.size());
  std::ranges::transform(spins, x.begin(), [this](int spin) { return spin == one_ ? 1 : 0; });
  return x;
}

Spins BinaryView::spins_of(const constraints::Bits& x) const {
  Spins spins(x.size());
  std::ranges::transform(x, spins.begin(), [this](int bit) { return bit != 0 ? one_ : -one_; });
  return spins;
}

}  // namespace fovea::spins
