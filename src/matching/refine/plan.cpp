#include "matching/refine/plan.hpp"

#include <array>
#include <cmath>

namespace fovea::matching::refining {
namespace {

struct Preset {
  double work;  // against normal effort
  // Shares of that work; the chains get the rest.
  double quenching;
  double polishing;
  double repair;
  int persistence;
  int chains;
  int cycles;
  int sweeps;  // at most, for each half of a cycle
};

/// By effort.
constexpr std::array<Preset, 3> presets{{{0.1, 0.3, 0, 0, 1, 4, 1, 32},
                                         {1, 0.03, 0.07, 0.5, 1, 8, 2, 80},
                                         {10, 0.003, 0.07, 0.5, 10, 32, 2, 200}}};

// Temperatures, in typical edges. From about 0.5 on, thin graphs melt whole.
constexpr double nearly_melting_whole = 0.46;
constexpr double molten = 0.25;
constexpr double coldest_sample = 0.12;
constexpr double frozen = 0.1;
constexpr double overdispersion = 0.5;  // of the loosest fit; chosen on connectomes

constexpr int quenching_sweeps = 16;
constexpr int polishing_sweeps = 200;
constexpr int samples_per_cycle = 8;
constexpr int most_tries = 50;
constexpr double patient_share = 0.4;  // of the repair's work

// A unit of work takes one or two nanoseconds.
constexpr double least_work = 2.6e8;
constexpr double work_per_arc = 400;
constexpr double work_per_second = 6e8;

/// Small problems can afford much work for each row. Large ones mostly consist of easy rows.
double normal_work(const Model& model) {
  const auto rows = static_cast<double>(model.free_rows.size());
  double arcs = 0;
  for (const Node row : model.free_rows) arcs += model.a.degree(row);
  const double for_rows = std::min(220e3 * rows, 0.9e9 + 30e3 * rows);
  return std::max(for_rows, model.is_region() ? 0 : least_work) + work_per_arc * arcs;
}

/// From 0 to 1. Where the model fits loosely, its best matching is not the true one: work then goes
/// from repair to the votes, and chains melt more of what repair has overfitted.
double looseness(const Noise& noise) {
  return std::clamp((noise.dispersion - 1.2) / 0.5, 0.0, 1.0);
}

double share_for(const Plan& plan, const Noise& noise) {
  return std::lerp(plan.nested_share, 1.0, noise.two_sidedness());
}

std::int64_t scaled(std::int64_t amount, double factor) {
  return static_cast<std::int64_t>(static_cast<double>(amount) * factor);
}

}  // namespace

Plan make_plan(const Model& model, const RefineOptions& options, double seconds) {
  const Preset& preset = presets[static_cast<int>(options.effort)];
  const double wanted = options.budget * preset.work * normal_work(model);
  const double work = std::min(wanted, std::max(0.0, seconds) * work_per_second);
  const auto share = [work](double part) { return static_cast<std::int64_t>(part * work); };

  Plan plan;
  plan.quenching = {
      .hot = frozen, .cold = frozen, .sweeps = quenching_sweeps, .work = share(preset.quenching)};
  plan.polishing_lanes = preset.polishing > 0 ? 2 : 0;
  plan.polishing = {.hot = molten,
                    .cold = frozen,
                    .sweeps = polishing_sweeps * preset.persistence,
                    .work = share(preset.polishing / 2)};
  plan.repair = {.work = share(preset.repair),
                 .patience = share(preset.repair * patient_share),
                 .tries = std::min(most_tries * preset.persistence, 255)};

  const double settling = 1 - preset.quenching - preset.polishing - preset.repair;
  const double half_cycle = settling / (2 * preset.chains * preset.cycles);
  plan.chains = preset.chains;
  // In a loose fit most rows are in doubt, so large problems cannot get by on less for each.
  const bool has_time = work == wanted;
  // Where one graph lies within the other, a large pair does as well with a fifth of the work.
  plan.nested_share = std::clamp(3000 / static_cast<double>(model.free_rows.size() + 1), 0.2, 1.0);
  plan.is_cut = !has_time;
  plan.loose_extra =
      has_time ? std::clamp(static_cast<double>(model.free_rows.size()) / 3000, 0.5, 3.0) : 0.5;
  plan.chain = {.cycles = preset.cycles,
                .samples = samples_per_cycle,
                .melting = {.sweeps = preset.sweeps, .work = share(half_cycle)},
                .between_samples = {.sweeps = preset.sweeps / samples_per_cycle,
                                    .work = share(half_cycle / samples_per_cycle),
                                    .balanced = true}};
  return plan;
}

RepairPlan repair_plan(const Plan& plan, const Noise& noise) {
  RepairPlan repair = plan.repair;
  repair.work = scaled(repair.work, share_for(plan, noise) * (1 - 0.7 * looseness(noise)));
  return repair;
}

ChainPlan chain_plan(const Plan& plan, const Noise& noise, double wanted) {
  const double temperature = std::max(wanted, coldest_sample);
  ChainPlan chain = plan.chain;
  if (plan.repair.work > 0) {
    // A sample costs a whole sweep, however little work it gets.
    chain.samples = static_cast<int>(std::ceil(chain.samples * share_for(plan, noise)));
    for (Cooling* part : {&chain.melting, &chain.between_samples}) {
      part->work = scaled(part->work, share_for(plan, noise) + plan.loose_extra * looseness(noise));
      part->sweeps = static_cast<int>(scaled(part->sweeps, 1 + looseness(noise)));
    }
  }
  // Where both graphs lose arcs, whole stretches of a thin graph have equally good places.
  const double least_heat = std::lerp(molten, nearly_melting_whole, noise.two_sidedness());
  chain.melting.hot = std::max(temperature * (1 + 1.2 * looseness(noise)), least_heat);
  chain.melting.cold = chain.between_samples.hot = chain.between_samples.cold = temperature;
  chain.between_samples.overdispersion =
      overdispersion * std::max(looseness(noise), noise.two_sidedness() / 3);
  return chain;
}

}  // namespace fovea::matching::refining
