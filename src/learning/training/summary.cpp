#include "learning/training/summary.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "learning/training/pieces.hpp"
#include "learning/training/starts.hpp"

namespace fovea::learning {
namespace {

constexpr std::size_t steps_to_check = 2000;

const char* name_of(Optimizer optimizer) {
  constexpr std::array known_names{"Levenberg-Marquardt", "L-BFGS", "Adam", "plain descent"};
  return known_names.at(static_cast<std::size_t>(optimizer));
}

const char* name_of(GradientMethod method) {
  constexpr std::array known_names{"adjoint", "forward-adjoint", "sensitivity", "one-pass",
                                   "two-pass"};
  return known_names.at(static_cast<std::size_t>(method));
}

}  // namespace

void describe_setup(const TrainingSetup& setup, std::size_t trials, std::size_t starts, Run& run) {
  const Layout& layout = setup.layout;
  run.note(fmt::format("{} neurons, {} weights in T; {} start{} by {} on {} gradients",
                       layout.neurons, layout.weights_before(layout.neurons), starts,
                       starts == 1 ? "" : "s", name_of(setup.optimizer),
                       name_of(setup.evaluator.method)));
  if (layout.inputs > 0) {
    run.note(setup.scaling.timing.hold_inputs
                 ? "each input is held until the next row"
                 : "inputs go in straight lines from row to row (`input_hold` holds them)");
  }
  if (trials > 1) {
    run.note(layout.initial_states == 1
                 ? "all trials begin in one state (`shared_start=no` gives each its own)"
                 : "each trial begins in its own state; a free run needs `warm_up` to find it");
  }
  run.figure("neurons", static_cast<std::int64_t>(layout.neurons));
  run.figure("optimizer", std::string(name_of(setup.optimizer)));
  run.figure("gradient", std::string(name_of(setup.evaluator.method)));
}

void check_first_gradient(const TrainingSetup& setup, std::span<const Record> records, Run& run) {
  const Scheme& scheme = setup.scaling.scheme;
  Evaluator evaluator(run.comm(), setup.layout, scheme, setup.evaluator);
  const std::vector<Piece> pieces = choose_pieces(records, steps_to_check);
  const Network network =
      start_pieces(evaluator, records, pieces, first_network(setup, records, 0));
  report_gradient_check(evaluator, network,
                        cut_pieces(records, pieces, setup.layout, scheme.stages(), {}), run);
}

void report_candidates(const TrainingSetup& setup, std::span<const Candidate::Progress> finalists,
                       std::span<const Candidate::Progress> chosen, Run& run) {
  std::vector<double> evaluations;
  std::vector<double> errors;
  for (const Candidate::Progress& finalist : finalists) {
    evaluations.push_back(static_cast<double>(finalist.evaluations));
    errors.push_back(std::sqrt(finalist.best.pooled));
  }
  run.figure("start_evaluations", evaluations);
  run.figure("start_errors", errors);
  run.figure("members", static_cast<std::int64_t>(chosen.size()));

  double held_out = 0;
  for (const Candidate::Progress& member : chosen) held_out += member.best.held_out;
  held_out = std::sqrt(held_out / static_cast<double>(chosen.size()));
  std::string line =
      fmt::format("the model averages {} network{}", chosen.size(), chosen.size() == 1 ? "" : "s");
  if (setup.hold_out > 0) {
    run.figure("held_out_error", held_out);
    line +=
        fmt::format("; alone, each has a scaled error near {:.3g} on what it held out", held_out);
  }
  run.note(line);

  const Candidate::Progress& best = chosen.front();
  const bool has_rate = setup.optimizer == Optimizer::adam || setup.optimizer == Optimizer::descent;
  if (has_rate && setup.options.rate && best.rate_or_damping < setup.first_rate_or_damping) {
    run.warn(
        fmt::format("training diverged at rate {:g}, and had backed off to {:.3g} by iteration {}",
                    setup.first_rate_or_damping, best.rate_or_damping, best.slowed_at));
  }
}

}  // namespace fovea::learning
