#pragma once

#include <petscsf.h>

#include <cstddef>
#include <span>
#include <vector>

#include "fovea/core/partition.hpp"
#include "fovea/core/petsc.hpp"
#include "fovea/learning/network.hpp"
#include "fovea/learning/record.hpp"
#include "learning/engine/rows.hpp"

namespace fovea::learning {

/// Collective. Which neurons each rank owns: whole blocks, with about as many synapses for all,
/// unless the layout is a part already.
[[nodiscard]] Partition split_neurons(MPI_Comm comm, const Layout& layout,
                                      std::size_t block = lane_count);

/// One rank's neurons, and what they listen to. A row of signals holds, in order: the rank's own
/// neurons, padded to `width`; other ranks' neurons (ghosts); the inputs; a constant 1.
class Slice {
 public:
  /// Collective. Ranks own whole blocks of `block` neurons, a multiple of `lane_count`.
  Slice(MPI_Comm comm, const Layout& layout, std::size_t block = lane_count);

  [[nodiscard]] MPI_Comm comm() const { return comm_; }
  [[nodiscard]] const Layout& layout() const { return layout_; }
  [[nodiscard]] bool is_shared() const { return partition_.ranks() > 1; }
  [[nodiscard]] std::size_t first() const { return partition_.first(); }
  [[nodiscard]] std::size_t owned() const { return partition_.owned(); }
  [[nodiscard]] std::size_t width() const { return width_; }
  [[nodiscard]] std::size_t input_column() const { return width_ + ghosts_.size(); }
  [[nodiscard]] std::size_t columns() const { return input_column() + layout_.inputs + 1; }
  [[nodiscard]] std::size_t stride() const { return staggered(columns()); }

  /// Calls `visit(place, column)` for each synapse [T W b] of an owned neuron, counted from
  /// `first()`, with its place among the parameters and its column among the signals.
  template <class Visit>
  void for_each_synapse(std::size_t row, Visit visit) const {
    const std::size_t neuron = first() + row;
    const std::size_t fan_in = layout_.fan_in(neuron);
    std::size_t place = layout_.synapses(neuron);
    for (std::size_t e = 0; e < fan_in; ++e) visit(place++, column_of(layout_.source(neuron, e)));
    for (std::size_t column = input_column(); column < columns(); ++column) visit(place++, column);
  }

  /// Sets the owned part of the state from which a record starts.
  void start(const Network& network, const Record& record, double* own) const;

  /// Copies the owned part of a vector over all neurons, or adds to it.
  void take(const double* all, double* own) const;
  void give(const double* own, double* all) const;

  /// Collective. Makes every rank's gradient the sum of all. Each synapse has but one owner, so
  /// that large part is copied rather than added, or in a part left where it is.
  void join(std::span<double> gradient) const;

  /// Collective. Fills the ghosts in `count` rows of signals, `stride()` apart.
  void spread(double* signals, std::size_t count);
  /// Collective. Adds what the ghosts hold to their owners, and zeroes the ghosts.
  void collect(double* signals, std::size_t count);

 private:
  [[nodiscard]] std::size_t column_of(std::size_t neuron) const {
    const auto id = static_cast<Node>(neuron);
    return partition_.owns(id) ? neuron - first() : ghost_column(id);
  }
  [[nodiscard]] std::size_t ghost_column(Node neuron) const;
  PetscSF forest(std::size_t count);

  MPI_Comm comm_;
  Layout layout_;
  Partition partition_;
  std::size_t width_;
  std::vector<Node> ghosts_;
  Handle<PetscSF, PetscSFDestroy> forest_;
  std::size_t forest_rows_ = 0;
};

}  // namespace fovea::learning
