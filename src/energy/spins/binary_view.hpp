#pragma once

#include <optional>
#include <vector>

#include "energy/constraints/searches.hpp"
#include "energy/spins/anneal.hpp"
#include "energy/spins/peel.hpp"

namespace fovea::spins {

/// A discrete problem that one rank holds whole, seen as a QUBO with the constraints that it shows.
class BinaryView {
 public:
  /// @param couplings They must outlive this. @param linear In the problem's own domain.
  BinaryView(const Graph& couplings, std::span<const double> linear, Domain domain);

  /// The anneals that its constraints allow, on the core that peeling has left.
  /// @param peeled It must outlive them, as must `core` and this.
  [[nodiscard]] std::vector<StructuredAnneal> specialists(const Peeled& peeled,
                                                          const IsingModel& core) const;
  [[nodiscard]] ConstraintSummary summary(const Spins& spins) const;
  /// At most `count` distinct low states, the first of `found` first.
  [[nodiscard]] std::vector<Spins> lowest_states(const std::vector<Spins>& found, int count);

  [[nodiscard]] constraints::Bits bits_of(const Spins& spins) const;
  [[nodiscard]] Spins spins_of(const constraints::Bits& x) const;

 private:
  constraints::Qubo qubo_;
  int one_ = -1;  ///< The spin that stands for x = 1.
  std::optional<constraints::SplitQubo> split_;
};

}  // namespace fovea::spins
