#include "matching/refine/plan.hpp"

#include <cmath>

namespace fovea::matching {
namespace {

// Normal effort; a unit of work takes about a nanosecond.
constexpr double least_work = 3e8;
constexpr double work_per_arc = 400;
constexpr double work_per_second = 8e8;

/// Small problems can afford much work for each row. Large ones mostly consist of easy rows.
double normal_work(const Model& model) {
  const auto rows = static_cast<double>(model.free_rows.size());
  double arcs = 0;
  for (const Node row : model.free_rows) arcs += model.a.degree(row);
  const double for_rows = std::min(250e3 * rows, 1e9 + 80e3 * rows);
  return std::max(for_rows, model.a.graph->whole_size > 0 ? 0 : least_work) + work_per_arc * arcs;
}

}  // namespace

Plan make_plan(const Model& model, const RefineOptions& options, double seconds) {
  const bool fast = options.effort == Effort::fast;
  const int tenfold = options.effort == Effort::high ? 10 : 1;
  const double wanted = 1.0 * options.budget * normal_work(model) * (fast ? 0.1 : tenfold);
  const double work = std::min(wanted, std::max(0.0, seconds) * work_per_second);
  const auto share = [work](double part) { return static_cast<std::int64_t>(part * work); };

  Plan plan;
  plan.quenching = {.hot = 0.1, .cold = 0.1, .sweeps = 16, .work = share(fast ? 0.3 : 0.03)};
  plan.polishing_lanes = fast ? 0 : 2;
  plan.polishing = {.hot = 0.25, .cold = 0.1, .sweeps = 200 * tenfold, .work = share(0.07 / 2.0)};
  if (!fast) plan.repair = {.work = share(0.55), .patience = share(0.25), .tries = 50 * tenfold};

  plan.chains = fast ? scouting_chains : 8 * (tenfold > 1 ? 4 : 1);
  plan.chain.cycles = fast ? 1 : 2;
  plan.chain.samples = 8;
  const int sweeps = (fast ? 8 : 80) * (tenfold > 1 ? 3 : 1);
  const double half_cycle = (fast ? 0.7 : 0.37) / (2 * plan.chains * plan.chain.cycles);
  plan.chain.melting = {.sweeps = sweeps, .work = share(half_cycle)};
  plan.chain.between_samples = {.sweeps = sweeps / plan.chain.samples,
                                .work = share(half_cycle / plan.chain.samples),
                                .balanced = 1.0 > 0};
  return plan;
}

ChainPlan chain_plan(const Plan& plan, double wanted) {
  const double temperature = std::max(1.0 * wanted, 0.12);
  ChainPlan chain = plan.chain;
  chain.melting.hot = std::max(temperature * 1.0, 0.25);
  chain.melting.cold = chain.between_samples.hot = chain.between_samples.cold = temperature;
  return chain;
}

}  // namespace fovea::matching
