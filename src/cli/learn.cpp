#include <algorithm>
#include <istream>

#include "cli/command.hpp"
#include "cli/live_input.hpp"
#include "cli/result.hpp"
#include "cli/series_options.hpp"
#include "cli/solver_options.hpp"
#include "fovea/core/comm.hpp"
#include "fovea/core/error.hpp"
#include "fovea/io/output.hpp"
#include "learning/training/online.hpp"

namespace fovea::cli {
namespace {

std::vector<learning::Group> groups_named(const std::vector<std::string>& names) {
  std::vector<learning::Group> groups;
  for (const std::string& name : names) {
    const auto* found = std::ranges::find_if(learning::all_groups, [&](const auto& group) {
      return column_key(group.name) == column_key(name);
    });
    if (found == learning::all_groups.end()) {
      std::string known;
      for (const auto& group : learning::all_groups) known += std::string(" ") + group.name;
      throw InputError("`learn`: " + excerpt(name) + " is none of" + known);
    }
    groups.push_back(found->group);
  }
  return groups;
}

class LearnCommand final : public Command {
 public:
  void declare(Options& options) override {
    options.input("SERIES", paths_, "CSV files, a trial each; --online reads standard input")
        .is_required = false;
    options.output("output", output_, "the model, as JSON");
    add_seed(options, training_.seed);
    add_effort(options, training_.effort);
    add_series_options(options, reading_);
    options.flag("input-hold", training_.hold_inputs,
                 "hold each input until the next row, rather than interpolate");
    declare_network(options);
    declare_training(options);
    gradient_.declare(options);
    declare_online(options);
  }

  void execute(Run& run) override {
    settle(run);
    const std::optional<learning::Model> model =
        is_online_ ? follow_stream(run)
                   : learning::train(load_series(run, paths_, reading_).series, training_, run);
    if (model) write_result(run, output_, [&] { return to_json(*model); });
  }

  [[nodiscard]] bool follows_stream() const override { return is_online_; }

 private:
  void declare_network(Options& options) {
    constexpr double most_neurons = 1e9;
    constexpr double most_substeps = 1e4;
    options.group("Network");
    options.add("neurons", "N", training_.neurons, "8 without it, and more for many outputs")
        .between(1, most_neurons);
    options.choice("form", training_.form,
                   {{"practical", learning::Form::practical}, {"paper", learning::Form::paper}},
                   "input weights and a readout, or input and output neurons");
    options.choice(
        "activation", training_.activation,
        {{"tanh", learning::Activation::tanh}, {"identity", learning::Activation::identity}},
        "identity gives a linear model");
    options.add("fan-in", "K", training_.fan_in, "random connections to each neuron; 0 for all");
    options.add("reach", "R", training_.reach, "connect only neurons this close; 0 for any");
    options.file("start", start_path_, "a model to go on training, in place of random networks");
    options.add("learn", "GROUPS", learned_,
                "what may change, of weights, input_weights, biases, decays, gains, readout, "
                "feedthrough, offsets and initial_state");
    options.choice("shared-start", training_.shared_initial_state, {{"yes", true}, {"no", false}},
                   "all trials begin in one state; without it, only many short ones that look so");
    options.choice("scale", training_.scaled, {{"yes", true}, {"no", false}},
                   "standardise columns and time; yes without it, but for --form paper");
    options.choice(
        "simplify", training_.simplify, {{"yes", true}, {"no", false}},
        "look for dead times, build wide networks from narrow ones, and let a linear model win");
    options.add("substeps", "N", training_.substeps, "integration steps from row to row")
        .between(1, most_substeps);
  }

  void declare_training(Options& options) {
    using enum learning::Optimizer;
    constexpr double most_starts = 1e5;
    constexpr double most_iterations = 1e12;
    options.group("Training");
    options.choice(
        "optimizer", training_.optimizer,
        {{"lm", levenberg_marquardt}, {"lbfgs", lbfgs}, {"adam", adam}, {"descent", descent}},
        "without it, lm for up to 128 neurons and lbfgs for more");
    options.add("rate", "R", training_.rate, "of adam (0.01 without it) and descent (1)").above(0);
    options.add("starts", "N", training_.starts, "random networks to try; up to 16 without it")
        .between(1, most_starts);
    options.add("members", "N", training_.members, "most networks that the model averages")
        .at_least(1);
    options
        .add("iterations", "N", training_.iterations,
             "train every start on all of the data, for at most so long")
        .between(0, most_iterations);
    options
        .add("hold-out", "SHARE", training_.hold_out,
             "of the targets, for stopping; 0.2 without it, and 0 for --form paper")
        .between(0, 0.9);
    options
        .add("weight-decay", "W", training_.weight_decay,
             "adds W |p|^2 / 2 to the loss; without it, small networks find their own")
        .at_least(0);
    options.add("tolerance", "RMSE", training_.tolerance, "a scaled error that is good enough")
        .at_least(0);
    options.add("forcing", "PHI", training_.forcing, "begin with teacher forcing of this strength")
        .at_least(0);
  }

  void declare_online(Options& options) {
    options.group("Online");
    options.flag("online", is_online_, "learn from a stream, and keep the model file up to date");
    options.add("opening", "ROWS", online_.opening, "that set the scales and train a first network")
        .at_least(2);
    options.add("horizon", "ROWS", online_.horizon, "between updates").at_least(1);
    options.add("memory", "HORIZONS", online_.memory, "after which lm has forgotten").at_least(1);
  }

  void settle(Run& run) {
    if (paths_.empty() && !is_online_) {
      throw InputError("name a CSV file to learn from, or give `online` to read standard input");
    }
    training_.learned = groups_named(learned_);
    training_.method = gradient_.method();
    training_.memory_budget = gradient_.memory_budget();
    training_.window = gradient_.window();
    training_.check_gradient = gradient_.check();
    reading_.hold_inputs = training_.hold_inputs;
    if (start_path_.empty()) return;
    training_.start = load_model(run, start_path_);
    reading_ = learning::columns_of(*training_.start, reading_);
  }

  std::optional<learning::Model> follow_stream(Run& run) {
    if (paths_.size() > 1 || !reading_.trial.empty()) {
      throw InputError("`online` follows a single stream, without trials");
    }
    const bool leads = rank_of(run.comm()) == 0;
    const bool is_piped = paths_.empty() || paths_.front() == "-";
    // A shortened opening would spoil all that follows, so only a run with a model stops waiting.
    bool has_model = false;
    LiveInput lines([&] { return has_model && (run.is_stopping() || run.seconds_left() <= 0); });
    agree(run.comm(), [&] {
      if (leads && !is_piped) lines.open(paths_.front());
    });
    std::istream input(&lines);
    learning::SeriesStream stream(run.comm(), input, is_piped ? "standard input" : paths_.front(),
                                  reading_);
    const auto publish = [&](const learning::Model& model) {
      has_model = true;
      if (leads && !output_.empty() && output_ != "-")
        write_file(output_, to_json(model), Publish::at_once);
    };
    return learning::learn_online(stream, training_, online_, run, publish);
  }

  std::vector<std::string> paths_;
  std::string output_;
  std::string start_path_;
  std::vector<std::string> learned_;
  bool is_online_ = false;
  learning::SeriesOptions reading_;
  learning::TrainingOptions training_;
  learning::OnlineOptions online_;
  GradientArguments gradient_;
};

const Registration<LearnCommand> learn_registration(
    {.name = "learn",
     .kind = CommandKind::solver,
     .summary = "fit a recurrent network to time series",
     .description =
         "Fits small continuous-time recurrent networks to measured inputs and outputs, "
         "and writes a model for fovea predict. Times may be uneven, and outputs missing.",
     .example = "fovea learn train.csv --inputs u --outputs y -o model.json"});

}  // namespace
}  // namespace fovea::cli
