#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "cli/command.hpp"
#include "cli/result.hpp"
#include "cli/series_options.hpp"
#include "fovea/core/comm.hpp"
#include "fovea/core/error.hpp"
#include "fovea/learning/model.hpp"

#include "learning/training/parameter_split.hpp"

namespace fovea::cli {
namespace {

class GradientCommand final : public Command {
 public:
  void declare(Options& options) override {
    options.input("MODEL", model_path_, "its first network is differentiated");
    options.input("SERIES", paths_, "CSV files, a trial each");
    options.output("output", output_, "the loss and the gradient, as JSON");
    options.add("repeat", "N", repeats_, "evaluations, of which the fastest is reported")
        .at_least(1);
    add_series_options(options, reading_);
    arguments_.declare(options);
  }

  void execute(Run& run) override {
    const learning::Model model = load_model(run, model_path_);
    const std::vector<learning::Record> records = load_records(run, model);
    const learning::Network& whole = model.members.front().network;
    const learning::EvaluatorOptions options{
        .method = arguments_.method().value_or(learning::GradientMethod::adjoint),
        .memory_budget = arguments_.memory_budget(),
        .window = arguments_.window(),
        .single_use = repeats_ == 1};
    const bool splits = learning::is_worth_splitting(whole.layout, options.method) &&
                        std::ssize(records) < size_of(run.comm());
    const learning::Network network =
        cut_to(splits ? own_part(run.comm(), whole.layout, options.window) : whole.layout, whole);
    learning::Evaluator evaluator(run.comm(), network.layout, model.scheme, options);
    std::vector<double> gradient(network.parameters.size());
    double loss = 0;
    double fastest = HUGE_VAL;
    for (int repeat = 0; repeat < repeats_; ++repeat) {
      const auto phase = run.phase("gradient");
      const double start = run.elapsed();
      loss = evaluator.gradient(network, records, gradient).fit;
      fastest = std::min(fastest, all_max(run.comm(), run.elapsed() - start));
    }
    gradient = gather_parts(run.comm(), network.layout, std::move(gradient));
    if (!std::isfinite(loss) || !learning::all_finite(gradient)) {
      throw InputError(model_path_, "the loss or its gradient overflows on these data");
    }
    report(run, evaluator.cost(), loss, fastest);
    if (arguments_.check()) {
      learning::Evaluator checked(run.comm(), whole.layout, model.scheme, options);
      learning::report_gradient_check(checked, whole, records, run);
    }
    write_result(run, output_, [&] { return gradient_to_json(whole.layout, loss, gradient); });
  }

 private:
  std::vector<learning::Record> load_records(Run& run, const learning::Model& model) const {
    const auto file = load_series(run, paths_, learning::columns_of(model, reading_));
    learning::require_same_units(model, file.series);
    learning::warn_of_other_timing(model, file.series, run);
    return learning::sample_all(model, file.series);
  }

  void report(Run& run, const learning::Cost& cost, double loss, double seconds) const {
    run.note(fmt::format("loss {:.10g}, with its gradient in {:.3g} s", loss, seconds));
    run.set_converged(true);
    run.count_round(repeats_);
    run.count_updates(cost.updates);
    run.figure("loss", loss);
    run.figure("gradient_seconds", seconds);
    run.figure("storage_bytes", all_max(run.comm(), cost.storage));
    run.figure("folds", all_sum(run.comm(), cost.folds) / repeats_);
  }

  std::string model_path_;
  std::vector<std::string> paths_;
  std::string output_;
  int repeats_ = 1;
  learning::SeriesOptions reading_;
  GradientArguments arguments_;
};

const Registration<GradientCommand> gradient_registration(
    {.name = "gradient",
     .kind = CommandKind::reporter,
     .summary = "differentiate a model's loss on time series",
     .description =
         "Computes half the sum of the squared scaled errors, and its gradient for every "
         "parameter, by any of learn's methods. It serves to compare the methods, and to "
         "use an optimiser of your own.",
     .example = "fovea gradient model.json train.csv --gradient forward-adjoint -o gradient.json"});

}  // namespace
}  // namespace fovea::cli
