#include <algorithm>
#include <cmath>
#include <optional>

#include "cli/command.hpp"
#include "cli/result.hpp"
#include "cli/series_options.hpp"
#include "fovea/core/error.hpp"
#include "fovea/learning/model.hpp"

namespace fovea::cli {
namespace {

class PredictCommand final : public Command {
 public:
  void declare(Options& options) override {
    options.input("MODEL", model_path_, "from fovea learn");
    options.input("SERIES", series_path_, "a CSV file with the times and the inputs");
    options.output("output", output_, "the predictions, as CSV");
    options.add("warm-up", "K", warm_up_,
                "set each trial's initial state from its first K measured rows, and no others");
    options
        .add("interval", "LEVEL", level_,
             "add the limits within which this share of measurements should lie")
        .between(0.01, 0.99);
    add_series_options(options, reading_);
  }

  void execute(Run& run) override {
    const learning::Model model = load_model(run, model_path_);
    reading_.outputs_optional = reading_.outputs.empty();
    reading_.keep_labels = true;
    const learning::SeriesFile file =
        load_series(run, {series_path_}, learning::columns_of(model, reading_));
    const learning::Series& series = file.series;
    if (warm_up_ > 0 &&
        std::ranges::all_of(series.outputs, [](double y) { return std::isnan(y); })) {
      throw InputError(series_path_, "`warm_up` needs measured outputs, and the file has none");
    }
    learning::Forecast forecast;
    learning::Interval interval;
    {
      constexpr double usual_level = 0.9;
      const auto phase = run.phase("predict");
      forecast = learning::forecast(run.comm(), model, series, warm_up_);
      if (level_) interval = learning::prediction_interval(model, forecast, *level_);
      learning::warn_of_other_timing(model, series, run);
      learning::report_prediction(series, forecast.outputs, warm_up_, run);
      learning::report_trust(model, series, forecast, level_.value_or(usual_level), warm_up_, run);
      run.set_converged(true);
    }
    write_result(run, output_, [&] {
      return predictions_to_csv(file, reading_.trial, forecast.outputs, interval);
    });
  }

 private:
  std::string model_path_;
  std::string series_path_;
  std::string output_;
  std::size_t warm_up_ = 0;
  std::optional<double> level_;
  learning::SeriesOptions reading_;
};

const Registration<PredictCommand> predict_registration(
    {.name = "predict",
     .kind = CommandKind::reporter,
     .summary = "run a learned model on new inputs",
     .description = "Simulates a model freely from a file's inputs, and writes t and a column for "
                    "each output. If the file has the outputs too, it reports the RMSE after the "
                    "warm-up. It warns where inputs or states leave the range of training.",
     .example = "fovea predict model.json test.csv --warm-up 50 -o predicted.csv"});

}  // namespace
}  // namespace fovea::cli
