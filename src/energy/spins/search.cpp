#include "energy/spins/search.hpp"

#include <fmt/core.h>

#include "energy/exact_sum.hpp"
#include "energy/spins/peel.hpp"
#include "energy/spins/rounds.hpp"
#include "energy/surroundings.hpp"
#include "fovea/core/comm.hpp"
#include "fovea/core/error.hpp"

namespace fovea::spins {
namespace {

constexpr double most_replicated_products = 1 << 23;
// A larger problem is still replicated if it is so sparse that most of it will peel away.
constexpr double most_peeled_variables = 1 << 22;
constexpr int first_order_dwell = 8;

/// A problem as spins with the same couplings: its objective is offset + scale * E.
struct SpinForm {
  LargeVector<double> fields;
  Units units;
};

// With x = (1 - s) / 2, a variable at 0 exerts no push in the kernels.
SpinForm spin_form(const Quadratic& problem) {
  SpinForm form{problem.linear, {problem.sense * problem.constant, problem.sense}};
  if (problem.domain == Domain::spin) return form;
  const Graph& graph = problem.couplings;
  LargeVector<double> at_all_ones(form.fields.size());
  for (Node row = 0; row < graph.rows.owned(); ++row) {
    double sum = 0;
    for (auto k = graph.offsets[row]; k < graph.offsets[row + 1]; ++k) sum += graph.weight(k);
    form.fields[row] = -(2 * problem.linear[row] + sum);
    at_all_ones[row] = sum / 2 + form.fields[row];
  }
  form.units.scale /= 4;
  form.units.offset -= form.units.scale * exact_sum(graph.comm, at_all_ones);
  return form;
}

bool mostly_peels(const Graph& graph) {
  std::int64_t few = 0;
  for (Node row = 0; row < graph.rows.owned(); ++row) {
    few += graph.degree(row) <= most_peeled_terms ? 1 : 0;
  }
  return 2 * all_sum(graph.comm, few) > graph.nodes();
}

Spins search_replicated(const Quadratic& problem, const RelaxOptions& options, Run& run) {
  SpinForm form = spin_form(problem);
  Peeled peeled = [&] {
    const auto phase = run.phase("peel");
    if (size_of(run.comm()) == 1) return peel(problem.couplings, form.fields);
    return peel(replicate(problem.couplings), all_gather(run.comm(), form.fields));
  }();
  const Node core = peeled.core.nodes();
  if (!peeled.steps.empty()) {
    run.note(fmt::format("{} variables with at most three terms are solved exactly; {} remain",
                         peeled.steps.size(), core));
  }
  run.figure("annealed_variables", std::int64_t{core});
  form.units.offset += form.units.scale * peeled.constant;
  const auto phase = run.phase("anneal");
  const Glass glass(peeled.core, std::move(peeled.fields), std::max(core, 1));
  const Spins all = peeled.expand(anneal_in_rounds(glass, form.units, true, options, run));
  const Partition& rows = problem.couplings.rows;
  return {all.begin() + rows.first(), all.begin() + rows.first() + rows.owned()};
}

Spins search_partitioned(const Quadratic& problem, const RelaxOptions& options, Run& run) {
  const auto phase = run.phase("anneal");
  SpinForm form = spin_form(problem);
  const Glass glass(problem.couplings, std::move(form.fields), problem.layout.block);
  return anneal_in_rounds(glass, form.units, false, options, run);
}

}  // namespace

Annealing annealing_of(const RelaxOptions& options) {
  const bool analog = options.kinetic.has_value() || options.windowed;
  return options.annealing == Annealing::automatic && analog ? Annealing::first_order
                                                             : options.annealing;
}

bool is_replicated(double variables, double products, bool peels, const RelaxOptions& options) {
  if (options.windowed || annealing_of(options) == Annealing::first_order) return false;
  return products <= most_replicated_products &&
         variables <= (peels ? most_peeled_variables : most_replicated_variables);
}

Relaxed search(const Quadratic& problem, const RelaxOptions& options, Run& run) {
  const Graph& graph = problem.couplings;
  RelaxOptions fitted = options;
  fitted.annealing = annealing_of(options);
  fitted.dwell = first_order_dwell;
  fitted.attention = fitted_to(problem.layout, graph.nodes(), options.attention);
  if (!options.windowed) fitted.attention.kind = AttentionKind::all;
  if (options.windowed && fitted.annealing == Annealing::thermal) {
    throw InputError("--dynamics thermal has no window; use --attention all, or other dynamics");
  }

  const auto products = static_cast<double>(all_sum(graph.comm, std::ssize(graph.neighbours))) / 2;
  const Spins spins = is_replicated(graph.nodes(), products, mostly_peels(graph), fitted)
                          ? search_replicated(problem, fitted, run)
                          : search_partitioned(problem, fitted, run);
  Relaxed relaxed{LargeVector<double>(spins.begin(), spins.begin() + graph.rows.owned())};
  if (problem.domain == Domain::binary) {
    for (double& value : relaxed.values) value = (1 - value) / 2;
  }
  relaxed.energy = objective(problem, relaxed.values);
  relaxed.converged = true;  // no single flip gains
  return relaxed;
}

}  // namespace fovea::spins
