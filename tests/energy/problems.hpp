#pragma once

#include <algorithm>
#include <limits>
#include <vector>

#include "core/random.hpp"
#include "fovea/core/comm.hpp"
#include "fovea/energy/relax.hpp"

namespace fovea {

/// A problem that every rank knows whole, so that tests can work out answers of their own.
struct KnownProblem {
  struct Product {
    Node i;
    Node j;
    double weight;
  };
  Domain domain = Domain::spin;
  std::vector<double> linear{};
  std::vector<Product> products{};
  bool maximize = false;

  [[nodiscard]] Node size() const { return static_cast<Node>(linear.size()); }

  [[nodiscard]] double value(const std::vector<double>& z) const {
    double sum = 0;
    for (Node i = 0; i < size(); ++i) sum += linear[i] * z[i];
    for (const Product& term : products) sum += term.weight * z[term.i] * z[term.j];
    return sum;
  }

  [[nodiscard]] double brute_force() const {
    const double sense = maximize ? -1 : 1;
    double best = std::numeric_limits<double>::infinity();
    std::vector<double> z(size());
    for (unsigned bits = 0; bits < 1U << size(); ++bits) {
      for (Node i = 0; i < size(); ++i) {
        z[i] = (bits >> i & 1) != 0 ? 1 : domain == Domain::spin ? -1 : 0;
      }
      best = std::min(best, sense * value(z));
    }
    return sense * best;
  }

  /// Deals the terms out to the ranks.
  [[nodiscard]] Quadratic on(MPI_Comm comm) const {
    Polynomial polynomial{.domain = domain, .variables = size(), .maximize = maximize};
    for (Node i = rank_of(comm); i < size(); i += size_of(comm)) {
      polynomial.linear.push_back({i, linear[i]});
    }
    for (std::size_t k = rank_of(comm); k < products.size(); k += size_of(comm)) {
      polynomial.add_product(products[k].i, products[k].j, products[k].weight);
    }
    return assemble(comm, std::move(polynomial));
  }
};

inline KnownProblem random_problem(Domain domain, Node size, double density, std::uint64_t seed) {
  Random random(seed);
  KnownProblem problem{domain};
  for (Node i = 0; i < size; ++i) {
    problem.linear.push_back(seed % 2 == 0 ? random.normal() : 0);
    for (Node j = 0; j < i; ++j) {
      if (random.uniform() < density) problem.products.push_back({i, j, random.normal()});
    }
  }
  return problem;
}

/// An open lattice with normal couplings of size `coupling`, and normal linear terms.
inline KnownProblem lattice_problem(Domain domain, Point sides, double coupling) {
  Random random(sides[0]);
  KnownProblem problem{domain};
  for (Node i = 0; i < sides[0] * sides[1] * sides[2]; ++i) {
    problem.linear.push_back(random.normal());
    Node stride = 1;
    for (const Node side : sides) {
      if (i / stride % side > 0)
        problem.products.push_back({i, i - stride, coupling * random.normal()});
      stride *= side;
    }
  }
  return problem;
}

struct Answer {
  std::vector<double> values;  ///< Of all variables.
  double energy = 0;
  bool converged = false;
  bool operator==(const Answer&) const = default;
};

inline Answer answer_to(const Quadratic& problem, const RelaxOptions& options,
                        const RunOptions& running = {}) {
  MPI_Comm comm = problem.couplings.comm;
  Run run(comm, running);
  const Relaxed relaxed = relax(problem, options, run);
  const auto mine = in_variable_order(comm, problem.layout, problem.couplings.rows, relaxed.values);
  return {all_gather(comm, mine), relaxed.energy, relaxed.converged};
}

}  // namespace fovea
