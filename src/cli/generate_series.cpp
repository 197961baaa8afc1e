#include "cli/command.hpp"
#include "cli/result.hpp"
#include "cli/solver_options.hpp"
#include "fovea/core/error.hpp"
#include "fovea/learning/generate.hpp"

namespace fovea::cli {
namespace {

class GenerateSeriesCommand final : public Command {
 public:
  void declare(Options& options) override {
    constexpr double most_allowed = 1e9;
    options.output("output", output_, "the series, as CSV");
    options.choice(
        "model", figure_,
        {{"teacher", std::nullopt},
         {"circle", learning::Figure2d::circle},
         {"eight", learning::Figure2d::eight}},
        "a random network's answer to random inputs, or one of the paper's trajectories");
    options.add("steps", "N", steps_, "1000 without it, and 128 for a trajectory")
        .between(1, most_allowed);
    add_seed(options, teacher_.seed);

    options.group("Teacher");
    options.add("neurons", "N", teacher_.neurons, "of the teacher").between(1, most_allowed);
    options.add("inputs", "N", teacher_.inputs, "called u, or u1, u2, ...")
        .between(1, most_allowed);
    options.add("outputs", "N", teacher_.outputs, "called y, or y1, y2, ...")
        .between(1, most_allowed);
    options.add("fan-in", "K", teacher_.fan_in, "random connections to each neuron; 0 for all");
    options.add("reach", "R", teacher_.reach,
                "make a chain of neurons that connect this far, driven and read in its middle");
    options.add("step", "H", teacher_.step, "time between rows").above(0).high = 1;
    options.add("trials", "N", lesson_.trials, "several are told apart by a column, trial")
        .between(1, most_allowed);
    options.add("noise", "SIGMA", lesson_.noise, "added to the outputs").at_least(0);
    options.output("teacher", teacher_path_, "write the teacher too, as a model");
  }

  void execute(Run& run) override {
    constexpr std::size_t trajectory_steps = 128;
    if (figure_ && (!teacher_path_.empty() || lesson_.noise > 0 || lesson_.trials > 1)) {
      throw InputError("`teacher`, `noise` and `trials` are for `model=teacher`");
    }
    lesson_.steps = steps_.value_or(figure_ ? trajectory_steps : lesson_.steps);
    lesson_.seed = teacher_.seed;
    require_memory(run.comm(), learning::memory_to_teach(teacher_, lesson_), "the series");
    if (figure_) {
      write_result(run, output_, [&] { return to_csv(trajectory(*figure_, lesson_.steps)); });
      return;
    }
    const learning::Model teacher = make_teacher(teacher_);
    const learning::Series series = teach(run.comm(), teacher, lesson_);
    write_result(run, output_, [&] { return to_csv(series); });
    if (!teacher_path_.empty()) write_result(run, teacher_path_, [&] { return to_json(teacher); });
  }

 private:
  std::string output_;
  std::string teacher_path_;
  std::optional<learning::Figure2d> figure_;
  std::optional<std::size_t> steps_;
  learning::TeacherOptions teacher_;
  learning::LessonOptions lesson_;
};

const Registration<GenerateSeriesCommand> generate_series_registration(
    {.name = "generate series",
     .kind = CommandKind::tool,
     .summary = "make a time series with a known law",
     .description =
         "Writes the circle or the figure eight of Toomarian and Barhen, or what a random "
         "teacher network makes of smooth random inputs.",
     .example = "fovea generate series --neurons 4 --steps 2000 --noise 0.01 -o train.csv"});

}  // namespace
}  // namespace fovea::cli
