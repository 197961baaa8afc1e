#include <algorithm>

#include "energy/spins/search.hpp"
#include "fovea/energy/relax.hpp"

namespace fovea {
namespace {

/// The peak of a phase, as measured.
struct Bytes {
  double per_variable = 0;
  double per_product = 0;
};

constexpr Bytes assembling{8, 52};
constexpr Bytes analog{84, 28};
constexpr Bytes thermal{46, 28};
constexpr Bytes inertial{196, 28};
constexpr Bytes peeling{120, 45};

}  // namespace

MemoryNeed relax_memory(Domain domain, double variables, double products,
                        const RelaxOptions& options) {
  const auto size = [&](Bytes bytes) {
    return bytes.per_variable * variables + bytes.per_product * products;
  };
  if (domain == Domain::continuous) return {.divided = std::max(size(assembling), size(analog))};
  // The degrees are not known yet, but a mean below three makes most of them small.
  if (spins::is_replicated(variables, products, 2 * products < 3 * variables, options)) {
    return {.divided = size(assembling) / 2, .per_rank = size(peeling)};
  }
  const Annealing annealing = spins::annealing_of(options);
  double solving = size(annealing == Annealing::inertial ? inertial : thermal);
  if (annealing == Annealing::first_order) solving += analog.per_variable * variables / 2;
  return {.divided = std::max(size(assembling), solving)};
}

}  // namespace fovea
