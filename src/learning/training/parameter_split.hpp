#pragma once

#include <span>
#include <vector>

#include "core/petsc_vector.hpp"
#include "fovea/learning/evaluator.hpp"

namespace fovea::learning {

/// Collective. This rank's part of a layout, in whole blocks of neurons if there is a window.
[[nodiscard]] Layout own_part(MPI_Comm comm, Layout layout, const WindowOptions& window);
/// `network` without the synapses that lie outside the part, if `layout` is one.
[[nodiscard]] Network cut_to(const Layout& layout, Network network);
/// Collective. The whole vector, from values that are laid out as the parameters of `layout` are.
[[nodiscard]] std::vector<double> gather_parts(MPI_Comm comm, const Layout& layout,
                                               std::vector<double> values);

/// How PETSc's solvers hold a vector of parameters: each rank has the synapses of its neurons, and
/// the last has the rest as well. Their decisions then come from sums over all ranks, and so are
/// the same on all, whatever the processors.
class ParameterSplit {
 public:
  /// Collective, as are `make_vector` and `join`.
  ParameterSplit(MPI_Comm comm, const Layout& layout);

  [[nodiscard]] std::size_t total() const { return total_; }
  [[nodiscard]] std::size_t first() const { return first_; }
  [[nodiscard]] std::size_t count() const { return count_; }
  [[nodiscard]] std::span<const double> part_of(std::span<const double> held) const {
    return held.subspan(is_part_ ? 0 : first_, count_);
  }
  [[nodiscard]] Vector make_vector() const { return fovea::make_vector(comm_, count_); }
  /// Collective. How many vectors the ranks have parts of, given those of this rank.
  [[nodiscard]] std::size_t vectors_in(std::span<const double> parts) const;
  void assign(Vec vector, std::span<const double> held) const;
  void join(Vec vector, std::span<double> held) const;

 private:
  MPI_Comm comm_;
  bool is_part_;
  std::size_t total_;
  std::size_t rest_;  ///< Parameters after the synapses.
  std::size_t first_;
  std::size_t count_;
  std::vector<std::int64_t> counts_;  ///< Of all ranks.
};

/// OpenBLAS splits a long sum among its threads, whose number would then change the model. While
/// this lives, it has one.
class OneBlasThread {
 public:
  OneBlasThread();
  ~OneBlasThread();
  OneBlasThread(const OneBlasThread&) = delete;
  OneBlasThread& operator=(const OneBlasThread&) = delete;

 private:
  int threads_ = 1;
};

}  // namespace fovea::learning
