#include "fovea/energy/quadratic.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "core/exact_sum.hpp"
#include "core/petsc_vector.hpp"
#include "fovea/core/comm.hpp"
#include "fovea/core/error.hpp"

namespace fovea {
namespace {

constexpr Node large_spin_block = 4096;        // replicas are merged within one block
constexpr double largest_coefficient = 1e100;  // sums of squares stay finite

void check_coefficients(MPI_Comm comm, const Polynomial& polynomial) {
  const auto too_large = [](double value) { return !(std::abs(value) <= largest_coefficient); };
  if (any_rank(comm,
               std::ranges::any_of(polynomial.products.weights, too_large) ||
                   std::ranges::any_of(polynomial.linear, too_large, &LinearTerm::coefficient))) {
    throw InputError(fmt::format("a coefficient is larger than {:g}; scale the problem down",
                                 largest_coefficient));
  }
}

/// Among spins a square is 1, and among binary variables it is the variable itself.
void resolve_squares(MPI_Comm comm, Polynomial& polynomial) {
  auto& edges = polynomial.products.edges;
  auto& weights = polynomial.products.weights;
  std::vector<double> constants;
  std::size_t kept = 0;
  for (std::size_t k = 0; k < edges.size(); ++k) {
    const bool square = edges[k].from == edges[k].to;
    if (!square || polynomial.domain == Domain::continuous) {
      edges[kept] = edges[k];
      weights[kept++] = square ? 2 * weights[k] : weights[k];
    } else if (polynomial.domain == Domain::binary) {
      polynomial.linear.push_back({edges[k].from, weights[k]});
    } else {
      constants.push_back(weights[k]);
    }
  }
  edges.resize(kept);
  weights.resize(kept);
  polynomial.constant += exact_sum(comm, constants);
}

Layout layout_of(MPI_Comm comm, const Polynomial& polynomial) {
  const Node variables = polynomial.variables;
  const bool large =
      polynomial.domain != Domain::continuous && variables > most_replicated_variables;
  Layout layout{large ? large_spin_block : block_for(variables)};
  if (const auto& sides = polynomial.grid) {
    const double cells = 1.0 * (*sides)[0] * (*sides)[1] * (*sides)[2];
    if (cells != variables) {
      throw InputError(
          fmt::format("`grid` has {:.0f} cells, but there are {} variables", cells, variables));
    }
  }
  const auto sides =
      polynomial.grid ? polynomial.grid : find_grid(comm, variables, polynomial.products.edges);
  if (sides) layout.grid.emplace(*sides, layout.block);
  return layout;
}

LargeVector<double> summed_by_neuron(const Quadratic& problem, std::vector<LinearTerm> terms) {
  const Partition& rows = problem.couplings.rows;
  Outbox<LinearTerm> outbox(rows.ranks());
  for (LinearTerm term : terms) {
    term.variable = problem.layout.neuron_of(term.variable);
    outbox[rows.owner(term.variable)].push_back(term);
  }
  release(terms);
  terms = exchange(problem.couplings.comm, outbox);
  // Two terms have one sum, but more must be added in an order that the ranks do not decide.
  std::vector<std::uint8_t> counts(rows.owned());
  const auto third = [&](const LinearTerm& term) {
    return ++counts[term.variable - rows.first()] > 2;
  };
  if (std::ranges::any_of(terms, third)) std::ranges::sort(terms, {}, &LinearTerm::coefficient);
  LargeVector<double> sums(rows.owned());
  for (const LinearTerm& term : terms) {
    sums[term.variable - rows.first()] += problem.sense * term.coefficient;
  }
  return sums;
}

}  // namespace

Quadratic assemble(MPI_Comm comm, Polynomial polynomial) {
  if (polynomial.variables < 1) throw InputError("the problem has no variables");
  polynomial.products.weights.resize(polynomial.products.edges.size(), 1.0);
  check_coefficients(comm, polynomial);
  resolve_squares(comm, polynomial);
  Quadratic problem{.domain = polynomial.domain,
                    .layout = layout_of(comm, polynomial),
                    .sense = polynomial.maximize ? -1.0 : 1.0};
  const Layout& layout = problem.layout;
  for (Edge& edge : polynomial.products.edges) {
    edge = {layout.neuron_of(edge.from), layout.neuron_of(edge.to)};
  }
  for (double& weight : polynomial.products.weights) weight *= problem.sense;
  problem.couplings = assemble_graph(comm, polynomial.variables, std::move(polynomial.products),
                                     {.block = layout.block});
  problem.linear = summed_by_neuron(problem, std::move(polynomial.linear));
  problem.constant = problem.sense * polynomial.constant;
  return problem;
}

double objective(const Quadratic& problem, std::span<const double> values) {
  MPI_Comm comm = problem.couplings.comm;
  const Vector state = make_vector(comm, values.size());
  const Vector product = make_vector(comm, values.size());
  std::ranges::copy(values, WriteView(state.get()).begin());
  check(MatMult(GraphMatrix(problem.couplings).as_petsc().get(), state.get(), product.get()));
  const WriteView shares(product.get());
  for (std::size_t k = 0; k < values.size(); ++k) {
    shares[k] = values[k] * (shares[k] / 2 + problem.linear[k]);
  }
  return problem.sense * (exact_sum(comm, shares) + problem.constant) + 0.0;  // never -0
}

void QuadraticEnergy::fields(std::span<const Node> rows, std::span<const double> v,
                             std::span<double> out) const {
  couplings().multiply_add(rows, v, linear_, -1, out);
}

double QuadraticEnergy::share(Node row, std::span<const double> v) const {
  const auto pair = [&](Node other, double w) { return w * v[row] * v[other]; };
  return couplings().sum_row(row, pair) / 2 + linear_[row] * v[row];
}

double QuadraticEnergy::stiffness(Node row) const {
  return couplings().sum_row(row, [](Node /*other*/, double w) { return std::abs(w); });
}

double QuadraticEnergy::curvatures(Node row, std::span<const double> /*v*/,
                                   std::span<double> by_entry) const {
  auto entry = couplings().offsets()[row];
  for (double& curvature : by_entry) curvature = couplings().weight(entry++);
  return 0;
}

}  // namespace fovea
