#include "learning/training/summary.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "learning/training/pieces.hpp"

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

void describe_recipe(const Recipe& recipe, std::size_t trials, std::size_t starts, Run& run) {
  const Layout& layout = recipe.layout;
  run.note(fmt::format("{} neurons, {} weights in T; {} start{} by {} on {} gradients",
                       layout.neurons, layout.weights_before(layout.neurons), starts,
                       starts == 1 ? "" : "s", name_of(recipe.optimizer),
                       name_of(recipe.evaluator.method)));
  if (layout.inputs > 0) {
    run.note(recipe.frame.timing.hold_inputs
                 ? "each input is held until the next row"
                 : "inputs go in straight lines from row to row (--input-hold holds them)");
  }
  if (trials > 1) {
    run.note(layout.initial_states == 1
                 ? "all trials begin in one state (--shared-start no gives each its own)"
                 : "each trial begins in its own state; a free run needs --warm-up to find it");
  }
  run.figure("neurons", static_cast<std::int64_t>(layout.neurons));
  run.figure("optimizer", std::string(name_of(recipe.optimizer)));
  run.figure("gradient", std::string(name_of(recipe.evaluator.method)));
}

void check_first_gradient(const Recipe& recipe, std::span<const Record> records, Run& run) {
  const Scheme& scheme = recipe.frame.scheme;
  Evaluator evaluator(run.comm(), recipe.layout, scheme, recipe.evaluator);
  const std::vector<Piece> pieces = choose_pieces(records, steps_to_check);
  const Network network =
      start_pieces(evaluator, records, pieces, first_network(recipe, records, 0));
  report_gradient_check(evaluator, network,
                        cut_pieces(records, pieces, recipe.layout, scheme.stages(), {}), run);
}

void report_searches(const Recipe& recipe, std::span<const Search::Progress> finalists,
                     std::span<const Search::Progress> chosen, Run& run) {
  std::vector<double> evaluations;
  std::vector<double> errors;
  for (const Search::Progress& finalist : finalists) {
    evaluations.push_back(static_cast<double>(finalist.evaluations));
    errors.push_back(std::sqrt(finalist.best.pooled));
  }
  run.figure("start_evaluations", evaluations);
  run.figure("start_errors", errors);
  run.figure("members", static_cast<std::int64_t>(chosen.size()));

  double held_out = 0;
  for (const Search::Progress& member : chosen) held_out += member.best.held_out;
  held_out = std::sqrt(held_out / static_cast<double>(chosen.size()));
  std::string line =
      fmt::format("the model averages {} network{}", chosen.size(), chosen.size() == 1 ? "" : "s");
  if (recipe.hold_out > 0) {
    run.figure("held_out_error", held_out);
    line +=
        fmt::format("; alone, each has a scaled error near {:.3g} on what it held out", held_out);
  }
  run.note(line);

  const Search::Progress& best = chosen.front();
  const bool has_rate =
      recipe.optimizer == Optimizer::adam || recipe.optimizer == Optimizer::descent;
  if (has_rate && recipe.options.rate && best.pace < recipe.first_pace) {
    run.warn(
        fmt::format("training diverged at rate {:g}, and had backed off to {:.3g} by iteration {}",
                    recipe.first_pace, best.pace, best.slowed_at));
  }
}

}  // namespace fovea::learning
