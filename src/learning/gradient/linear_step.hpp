#pragma once

// The derivatives of one step, M = du'/du and Q = du'/dp, for the methods that run forward in time.
//
// Derivatives with respect to p are rows of blocks, each over all neurons: one block for each
// signal (a column of [T W b]), then the decays, then the initial state. Q has N^3 entries but is
// never formed: each row is a sum of a few outer products, whose factors are the `sources`.

#include <span>
#include <vector>

#include "learning/engine/simulation.hpp"

namespace fovea::learning {

class LinearStep final : private Reversible {
 public:
  /// @param simulation On one rank.
  explicit LinearStep(Simulation& simulation);

  /// Differentiates the step that the simulation has just taken with a batch of one.
  void differentiate(std::size_t step);

  [[nodiscard]] ConstRows propagator() { return kernel_.costate(); }  ///< M
  [[nodiscard]] const Matrix& sources() const { return sources_; }
  /// Adds rows of Q, or of Y Q when given the rows of Y times the sources.
  void add_rows(std::size_t count, ConstRows sources, Rows out) const;
  /// Takes S = du/dp over the step: S becomes M S + Q. `spare` is of the same size.
  void propagate(Matrix& sensitivities, Matrix& spare);

  [[nodiscard]] std::size_t columns() const { return (blocks_ + 1) * width_; }
  /// The first column of the initial state's block.
  [[nodiscard]] std::size_t initial_column() const { return blocks_ * width_; }
  /// Sets S to what it is at the start of a record.
  void reset(Matrix& sensitivities) const;

  struct Link {
    std::size_t column;
    std::size_t place;
  };
  /// Which parameter each column stands for, but for the initial state's.
  [[nodiscard]] const std::vector<Link>& links() const { return links_; }
  /// Adds a row of derivatives to a gradient.
  void deliver(const double* row, std::size_t initial_place, std::span<double> gradient) const;

 private:
  [[nodiscard]] Extent extent() const override { return {neurons_, width_}; }
  void pull(StageId id, ConstRows adjoint, Rows out, Pull kind) override;

  Simulation& simulation_;
  std::size_t neurons_;
  std::size_t width_;
  std::size_t stages_;
  std::size_t blocks_;  ///< Those that Q touches: all but the last.
  RungeKutta kernel_;
  std::vector<double> lengths_;
  Matrix sources_;  ///< For each row of Q: every stage's drive adjoint, then the decays' part.
  Matrix signals_;  ///< What multiplies each source, for each block.
  std::vector<Link> links_;
  Matrix trial_;  ///< Takes what a trial pull must not keep.
};

}  // namespace fovea::learning
