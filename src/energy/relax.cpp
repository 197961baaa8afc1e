#include "fovea/energy/relax.hpp"

#include "energy/descent.hpp"
#include "energy/slope_check.hpp"
#include "energy/spins/search.hpp"
#include "energy/start.hpp"
#include "fovea/core/comm.hpp"
#include "fovea/core/error.hpp"

namespace fovea {

double tolerance_for(Effort effort, double normal) {
  constexpr double factor = 30;
  if (effort == Effort::normal) return normal;
  return effort == Effort::fast ? normal * factor : normal / factor;
}

Relaxed relax(const Energy& energy, const Layout& layout, std::span<const double> start,
              const RelaxOptions& options, Run& run) {
  const GraphMatrix& couplings = energy.couplings();
  const bool misfits = !start.empty() && std::ssize(start) != couplings.rows().owned();
  if (any_rank(couplings.comm(), misfits || !options.start.empty())) {
    throw InputError("an energy of your own starts from one output for each owned neuron");
  }
  check_slopes(energy, options.neuron, start);
  return descend(energy, layout, start, options, run);
}

Relaxed relax(const Quadratic& problem, const RelaxOptions& options, Run& run) {
  const Graph& graph = problem.couplings;
  if (problem.domain != Domain::continuous) {
    if (options.policy) throw InputError("`policy` applies only to a continuous energy");
    if (options.solutions < 1) throw InputError("`solutions` must be at least 1");
    reserve_time_to_write(run, graph.rows.owned(), graph.neighbours.size(), options.solutions);
    return spins::search(problem, options, run);
  }
  if (problem.sense < 0) throw InputError("a continuous energy can only be minimised");
  const QuadraticEnergy energy(graph, problem.linear);
  Relaxed relaxed =
      descend(energy, problem.layout, start_by_neuron(problem, options), options, run);
  relaxed.energy += problem.constant;
  return relaxed;
}

}  // namespace fovea
