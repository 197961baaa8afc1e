#include "energy/spins/search.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <functional>

#include "attention/events.hpp"
#include "core/exact_sum.hpp"
#include "energy/affected_rows.hpp"
#include "energy/spins/binary_view.hpp"
#include "energy/spins/dense.hpp"
#include "energy/spins/peel.hpp"
#include "energy/spins/rounds.hpp"
#include "energy/start.hpp"
#include "fovea/core/comm.hpp"
#include "fovea/core/error.hpp"
#include "fovea/core/petsc_event.hpp"
#include "fovea/dynamics/stepper.hpp"

namespace fovea::spins {
namespace {

constexpr double most_replicated_products = 1 << 23;
// Constraints and dense rows bring many products for few variables.
constexpr double few_variables = 1 << 16;
constexpr double most_products_of_few = 1 << 25;
constexpr double most_raced_products = 1 << 18;  // of a dense problem, in lanes
constexpr int long_row = 64;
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

/// Peeling copies the couplings, which is slow if the rows are long and in vain if all are.
bool is_worth_peeling(const Graph& graph, const Run& run) {
  const bool fits = static_cast<double>(graph.neighbours.size()) / 2 <= most_replicated_products;
  if (run.resumed() != nullptr) return was_peeled(*run.resumed(), fits);
  for (Node row = 0; fits && row < graph.nodes(); ++row) {
    if (graph.degree(row) < long_row) return true;
  }
  return false;
}

struct SearchEvents {
  LogEvent peel{"SpinPeel"};
  LogEvent set_up{"SpinSetUp"};
  LogEvent read_out{"SpinReadOut"};
};

const SearchEvents& search_events() {
  static const SearchEvents events;
  return events;
}

/// States of this rank's neurons, best first.
struct Found {
  std::vector<Spins> states;
  ConstraintSummary constraints{};
};

/// The start as spins; empty if there is none. Collective.
Spins start_of(const Quadratic& problem, const RelaxOptions& options) {
  const LargeVector<double> values = start_by_neuron(problem, options);
  Spins spins(values.size());
  const double up = problem.domain == Domain::binary ? 0 : 1;
  std::ranges::transform(values, spins.begin(), [&](double value) { return value == up ? 1 : -1; });
  return spins;
}

Found search_replicated(const Quadratic& problem, const RelaxOptions& options, Run& run) {
  const auto peel_phase = run.phase("peel");
  auto peeling = search_events().peel.time();
  SpinForm form = spin_form(problem);
  const Graph copy = size_of(run.comm()) > 1 ? replicate(problem.couplings) : Graph{};
  const Graph& whole = size_of(run.comm()) > 1 ? copy : problem.couplings;
  Portfolio portfolio{.replicated = true, .peeled = is_worth_peeling(whole, run)};
  const std::vector<double> fields = all_gather(run.comm(), form.fields);
  Peeled peeled = portfolio.peeled ? peel(whole, fields) : unpeeled(fields);
  const Graph& core = portfolio.peeled ? peeled.core : whole;
  if (!peeled.steps.empty()) {
    run.note(fmt::format("{} variables with at most three terms are solved exactly; {} remain",
                         peeled.steps.size(), core.nodes()));
  }
  run.figure("annealed_variables", std::int64_t{core.nodes()});
  form.units.offset += form.units.scale * peeled.constant;
  const IsingModel model(core, std::move(peeled.fields), std::max(core.nodes(), 1));

  peeling.stop();

  const auto structure_phase = run.phase("structure");
  auto setting_up = search_events().set_up.time();
  BinaryView view(whole, all_gather(run.comm(), problem.linear), problem.domain);
  std::optional<DenseModel> dense;
  if (options.annealing == Annealing::automatic && core.nodes() > 0) {
    portfolio.specialists = view.specialists(peeled, model);
    const double products = static_cast<double>(core.neighbours.size()) / 2;
    if (is_dense(core.nodes(), products) && dense.emplace(model).is_faithful()) {
      portfolio.specialists.insert(portfolio.specialists.begin(),
                                   {"tabu", std::bind_front(&DenseModel::anneal, &*dense)});
      portfolio.lanes = products <= most_raced_products;
    }
  }
  if (portfolio.lanes && options.annealing != Annealing::thermal) {
    Stepper::check_options(run.comm());
    scheduler_events();
  }
  const std::vector<std::int8_t> given = all_gather(run.comm(), start_of(problem, options));
  portfolio.warm = !given.empty();
  const Spins start = portfolio.warm ? peeled.core_of({given.begin(), given.end()}) : Spins{};

  setting_up.stop();

  const auto anneal_phase = run.phase("anneal");
  Found found{anneal_in_rounds(model, form.units, portfolio, start, options, run)};
  const auto reading_out = search_events().read_out.time();
  for (Spins& state : found.states) state = peeled.expand(state);
  if (options.solutions > 1) found.states = view.lowest_states(found.states, options.solutions);
  found.constraints = view.summary(found.states.front());
  const Partition& rows = problem.couplings.rows;
  for (Spins& state : found.states) {
    state = Spins(state.begin() + rows.first(), state.begin() + rows.first() + rows.owned());
  }
  return found;
}

Found search_partitioned(const Quadratic& problem, const RelaxOptions& options, Run& run) {
  if (options.solutions > 1) {
    throw InputError(
        "`solutions` needs a problem that every rank can hold, and neither a window nor "
        "first-order dynamics");
  }
  const auto phase = run.phase("anneal");
  auto setting_up = search_events().set_up.time();
  SpinForm form = spin_form(problem);
  const IsingModel model(problem.couplings, std::move(form.fields), problem.layout.block);
  Spins start = start_of(problem, options);
  const Portfolio portfolio{.warm = any_rank(run.comm(), !start.empty())};
  if (portfolio.warm) {
    start.resize(model.couplings().local_size());
    model.couplings().ghosts().all().refresh(std::span(start));
  }
  setting_up.stop();
  return {anneal_in_rounds(model, form.units, portfolio, start, options, run)};
}

Solution solution_of(const Quadratic& problem, const Spins& spins) {
  Solution solution{{spins.begin(), spins.begin() + problem.couplings.rows.owned()}};
  if (problem.domain == Domain::binary) {
    for (double& value : solution.values) value = (1 - value) / 2;
  }
  solution.energy = objective(problem, solution.values);
  return solution;
}

void report_constraints(const ConstraintSummary& constraints, Run& run) {
  run.figure("constraints", constraints.found);
  if (constraints.found == 0) return;
  run.figure("constraint_kinds", constraints.kinds);
  run.figure("broken_constraints", constraints.broken);
  if (constraints.broken == 0) {
    run.note(fmt::format("the answer meets the constraints found: {}", constraints.kinds));
  } else {
    run.warn(fmt::format(
        "the answer breaks {} of the {} constraints found ({}); their penalties may be too weak",
        constraints.broken, constraints.found, constraints.kinds));
  }
}

void report_target(const Quadratic& problem, double energy, double target, Run& run) {
  const bool reached = problem.sense * (energy - target) <= 1e-12 * std::abs(target);
  run.figure("target_reached", reached);
  run.note(fmt::format("the target of {} was {}", target, reached ? "reached" : "not reached"));
}

}  // namespace

Annealing annealing_of(const RelaxOptions& options) {
  const bool analog = options.kinetic.has_value() || options.windowed;
  return options.annealing == Annealing::automatic && analog ? Annealing::first_order
                                                             : options.annealing;
}

bool is_replicated(double variables, double products, bool peels, const RelaxOptions& options) {
  if (options.windowed || annealing_of(options) == Annealing::first_order) return false;
  if (variables <= few_variables) return products <= most_products_of_few;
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
    throw InputError("`dynamics=thermal` has no window; use `attention=all`, or other dynamics");
  }

  const auto products = static_cast<double>(all_sum(graph.comm, std::ssize(graph.neighbours))) / 2;
  const Found found = is_replicated(graph.nodes(), products, mostly_peels(graph), fitted)
                          ? search_replicated(problem, fitted, run)
                          : search_partitioned(problem, fitted, run);
  const auto phase = run.phase("anneal");
  const auto reading_out = search_events().read_out.time();
  std::vector<Solution> solutions;
  solutions.reserve(found.states.size());
  for (const Spins& state : found.states) solutions.push_back(solution_of(problem, state));
  std::ranges::stable_sort(solutions, {},
                           [&](const Solution& one) { return problem.sense * one.energy; });
  Solution best = std::move(solutions.front());
  solutions.erase(solutions.begin());
  report_constraints(found.constraints, run);
  if (options.target) report_target(problem, best.energy, *options.target, run);
  // No single flip gains, which is all that convergence means here.
  return {std::move(best.values), best.energy, true, std::move(solutions), found.constraints};
}

}  // namespace fovea::spins
