#include "energy/start.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "fovea/core/comm.hpp"
#include "fovea/core/error.hpp"

namespace fovea {

std::optional<std::string> fault_of_value(double value, Domain domain, const Neuron& neuron) {
  const bool from_zero = domain == Domain::binary ||
                         (domain == Domain::continuous && neuron.kind() == NeuronKind::logistic);
  const int lowest = from_zero ? 0 : -1;
  if (domain != Domain::continuous) {
    if (value == lowest || value == 1) return {};
    return fmt::format("expected {} or 1, found {}", lowest, value);
  }
  if (neuron.kind() == NeuronKind::linear ? std::isfinite(value) : value >= lowest && value <= 1)
    return {};
  return fmt::format("{} is not among the outputs of these neurons", value);
}

LargeVector<double> start_by_neuron(const Quadratic& problem, const RelaxOptions& options) {
  MPI_Comm comm = problem.couplings.comm;
  const Partition& rows = problem.couplings.rows;
  const std::int64_t given = all_sum(comm, std::ssize(options.start));
  if (given == 0) return {};
  Outbox<VariableValue> outbox(rows.ranks());
  agree(comm, [&] {
    for (const auto& [variable, value] : options.start) {
      if (variable < 0 || variable >= rows.total()) {
        throw InputError(fmt::format("`start`: there is no variable {}", variable));
      }
      if (const auto fault = fault_of_value(value, problem.domain, options.neuron)) {
        throw InputError(fmt::format("`start`, variable {}: {}", variable, *fault));
      }
      const Node neuron = problem.layout.neuron_of(variable);
      outbox[rows.owner(neuron)].push_back({neuron, value});
    }
  });
  LargeVector<double> values(rows.owned(), options.neuron.output(0));
  std::vector<bool> set(rows.owned());
  for (const auto& [neuron, value] : exchange(comm, outbox)) {
    values[neuron - rows.first()] = value;
    set[neuron - rows.first()] = true;
  }
  const std::int64_t distinct = all_sum(comm, std::count(set.begin(), set.end(), true));
  if (distinct < given) throw InputError("`start` has two values for one variable");
  if (problem.domain != Domain::continuous && distinct < rows.total()) {
    throw InputError(
        fmt::format("`start` has values for only {} of the {} variables", distinct, rows.total()));
  }
  return values;
}

}  // namespace fovea
