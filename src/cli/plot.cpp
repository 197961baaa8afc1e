#include "cli/command.hpp"
#include "fovea/core/comm.hpp"
#include "fovea/core/error.hpp"
#include "fovea/io/output.hpp"
#include "fovea/io/text_source.hpp"
#include "run/saved_report.hpp"

namespace fovea::cli {
namespace {

class PlotCommand : public Command {
 public:
  void declare(Options& options) override {
    options.input("REPORT", report_, "a file that --report wrote");
    options.output("output", output_, "the picture: .svg, .png, .pdf, or .gp for gnuplot's script");
  }

  void execute(Run& run) override {
    agree(run.comm(), [&] {
      if (rank_of(run.comm()) != 0) return;
      const std::string extension = file_extension(output_);
      const Picture picture = run_picture(read_report(report_));
      write_file(output_, draw(picture, extension.empty() ? "svg" : extension));
    });
  }

 private:
  std::string report_;
  std::string output_;
};

const Registration<PlotCommand> plot_registration(
    {.name = "plot",
     .kind = CommandKind::tool,
     .summary = "draw one run from its report",
     .description = "Draws a run's progress and window over time, the confidences of a matching "
                    "or the loss and fit of a model, and the time of each phase. Needs gnuplot.",
     .example = "fovea plot run.json -o run.svg"});

}  // namespace
}  // namespace fovea::cli
