#include "cli/series_options.hpp"

#include "cli/graph_options.hpp"
#include "cli/solver_options.hpp"
#include "fovea/core/error.hpp"

namespace fovea::cli {

void add_series_options(Options& options, learning::SeriesOptions& reading) {
  options.group("Columns");
  options.add("inputs", "NAMES", reading.inputs, "the columns that drive the system, or none");
  options.add("outputs", "NAMES", reading.outputs, "the columns to predict");
  options.add("time", "NAME", reading.time,
              "the column of times, or none; without it, t, time or the like");
  options.add("trial", "NAME", reading.trial, "the column that tells trials in one file apart");
  options.choice("date-order", reading.date_order,
                 {{"auto", learning::DateOrder::automatic},
                  {"dmy", learning::DateOrder::day_first},
                  {"mdy", learning::DateOrder::month_first}},
                 "how to read 03/04/2020");
  options.add("missing", "NUMBERS", reading.missing,
              "that stand for a missing value, or none; without it, a stray -9999 or the like");
  add_decimal(options, reading.decimal);
}

learning::SeriesFile load_series(Run& run, const std::vector<std::string>& paths,
                                 const learning::SeriesOptions& reading) {
  const auto phase = run.phase("read");
  learning::SeriesFile file = learning::read_series(run.comm(), paths, reading);
  learning::report_reading(file, run);
  return file;
}

learning::Model load_model(Run& run, const std::string& path) {
  const auto phase = run.phase("read");
  learning::Model model = learning::read_model(run.comm(), path);
  model.scheme = learning::scheme_from_options(model.scheme.name);
  return model;
}

void GradientArguments::declare(Options& options) {
  using enum learning::GradientMethod;
  options.group("Gradient");
  options.choice("gradient", method_,
                 {{"adjoint", adjoint},
                  {"forward-adjoint", forward_adjoint},
                  {"sensitivity", sensitivity},
                  {"one-pass", one_pass},
                  {"two-pass", two_pass}},
                 "how to differentiate; without it, whatever is fastest");
  options.flag("check-gradient", check_, "compare the gradient with central differences")
      .incidental();
  options
      .add("memory-budget", "MB", megabytes_,
           "for the adjoint's trajectory on a rank; past it, stretches are run twice")
      .above(0);
  options.choice("attention", window_.enabled, {{"all", false}, {"jumping", true}},
                 "step all neurons, or only the blocks that move");
  add_window(options, size_);
  options
      .add("rest", "SHARE", window_.threshold,
           "a block rests while it moves slower than this share of the fastest so far")
      .between(0, 1);
}

learning::WindowOptions GradientArguments::window() const {
  if (!window_.enabled && (size_.count > 0 || size_.share > 0)) {
    throw InputError("`window` needs `attention=jumping`");
  }
  learning::WindowOptions window = window_;
  window.capacity = size_.count;
  if (size_.share > 0) window.share = size_.share;
  return window;
}

}  // namespace fovea::cli
