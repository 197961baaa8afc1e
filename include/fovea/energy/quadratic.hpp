#pragma once

#include <mpi.h>

#include <optional>
#include <span>
#include <vector>

#include "fovea/core/graph_assembly.hpp"
#include "fovea/energy/energy.hpp"
#include "fovea/energy/layout.hpp"

namespace fovea {

enum class Domain {
  spin,        ///< -1 or 1
  binary,      ///< 0 or 1
  continuous,  ///< A neuron's output.
};

struct LinearTerm {
  Node variable = 0;
  double coefficient = 0;
};

struct VariableValue {
  Node variable = 0;
  double value = 0;
};

/// An objective as a sum of terms, of which each rank holds any share. Repeated terms add up.
struct Polynomial {
  Domain domain = Domain::spin;
  Node variables = 0;
  EdgeList products{};  ///< weight * z_from * z_to, which may be a square.
  std::vector<LinearTerm> linear{};
  double constant = 0;  ///< The same on all ranks, like the rest.
  bool maximize = false;
  std::optional<Point> grid{};  ///< If unset, a grid is recognised by the products.

  void add_product(Node i, Node j, double weight) {
    products.edges.push_back({i, j});
    products.weights.push_back(weight);
  }
};

/// The energy 1/2 z'Az + a'z + constant, to be minimised, with its rows partitioned.
struct Quadratic {
  Domain domain = Domain::spin;
  Layout layout{};
  Graph couplings{};             ///< A, by neuron. Only a continuous problem has a diagonal.
  LargeVector<double> linear{};  ///< a, for the owned neurons.
  double constant = 0;
  double sense = 1;  ///< The objective is `sense` times the energy.
};

/// Discrete problems past this size are never held whole by one rank.
inline constexpr Node most_replicated_variables = 1 << 18;

/// Collective. Throws InputError if the grid does not fit or the coefficients could overflow.
[[nodiscard]] Quadratic assemble(MPI_Comm comm, Polynomial polynomial);

/// The objective at the owned neurons' `values`, whatever the rank count. Collective.
[[nodiscard]] double objective(const Quadratic& problem, std::span<const double> values);

/// U = 1/2 v'Av + a'v, whose fields are a product with the matrix A.
class QuadraticEnergy final : public Energy {
 public:
  /// Collective. Both must outlive this. @param linear For the owned rows.
  QuadraticEnergy(const Graph& couplings, std::span<const double> linear)
      : Energy(couplings), linear_(linear) {}

  void fields(std::span<const Node> rows, std::span<const double> v,
              std::span<double> out) const override;
  [[nodiscard]] double share(Node row, std::span<const double> v) const override;
  [[nodiscard]] double stiffness(Node row) const override;
  double curvatures(Node row, std::span<const double> v, std::span<double> by_entry) const override;

 private:
  std::span<const double> linear_;
};

}  // namespace fovea
