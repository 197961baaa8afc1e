#pragma once

#include <cstdint>
#include <memory>

#include "energy/spins/anneal.hpp"

namespace fovea::spins {

/// Whether going through a whole row of small integers is quicker than through its entries.
[[nodiscard]] bool is_dense(double variables, double products);

/// The couplings of a dense model as a square of 8-bit integers where those are exact, and else of
/// 16-bit ones. One state keeps its local fields, so only an accepted flip reads a row.
class DenseModel {
 public:
  /// @param model Whole on this rank; it must outlive this.
  explicit DenseModel(const IsingModel& model);

  /// Whether rounding has left nearly every coupling several digits.
  [[nodiscard]] bool is_faithful() const { return faithful_; }

  /// Metropolis sweeps, then a one-flip tabu search (Glover, Lu and Hao, 2010).
  /// @param from Empty for a random state.
  [[nodiscard]] std::unique_ptr<Anneal> anneal(const Spins& from, double depth,
                                               std::uint64_t key) const;

 private:
  class Search;

  /// fields += times * couplings of `row`
  void add_couplings(std::span<std::int32_t> fields, Node row, int times) const;

  const IsingModel& model_;
  std::size_t width_;
  LargeVector<std::int8_t> bytes_;
  LargeVector<std::int16_t> shorts_;
  std::int32_t factor_ = 1;  ///< From the couplings' unit to that of the fields.
  double quantum_ = 1;       ///< The fields' unit.
  LargeVector<std::int32_t> fields_when_up_;
  std::vector<float> noise_;
  bool faithful_ = true;
};

}  // namespace fovea::spins
