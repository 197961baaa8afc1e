#include "run/scaling.hpp"

#include <fmt/core.h>

#include <filesystem>

#include "cli/command.hpp"
#include "fovea/core/comm.hpp"
#include "fovea/core/error.hpp"
#include "fovea/io/output.hpp"

namespace fovea::cli {
namespace {

class ScalingCommand : public Command {
 public:
  void declare(Options& options) override {
    options.input("REPORT", reports_, "files that --report wrote, on different rank counts");
    options.add("output", "FOLDER", folder_, "for scaling.csv, scaling.md and the plots");
    options.flag("weak", weak_, "the problem grew in proportion to the ranks");
    options.choice("format", format_,
                   {{"svg", "svg"}, {"png", "png"}, {"pdf", "pdf"}, {"gp", "gp"}}, "of the plots");
  }

  void execute(Run& run) override {
    agree(run.comm(), [&] {
      if (rank_of(run.comm()) != 0) return;
      const auto rows = compare_runs(read_reports(run), kind());
      write_file("", scaling_table(rows));
      if (!folder_.empty()) write_folder(rows);
    });
  }

 private:
  [[nodiscard]] ScalingKind kind() const { return weak_ ? ScalingKind::weak : ScalingKind::strong; }

  std::vector<SavedReport> read_reports(Run& run) const {
    std::vector<SavedReport> runs;
    for (const std::string& path : reports_) {
      if (!runs.emplace_back(read_report(path)).partial) continue;
      run.warn(path + ": this run was resumed or met its time limit, so its time says little");
    }
    return runs;
  }

  void write_folder(const std::vector<ScalingRow>& rows) const {
    std::error_code failure;
    std::filesystem::create_directories(folder_, failure);
    if (failure) throw InputError(folder_, "cannot make the folder: " + failure.message());
    write_file(folder_ + "/scaling.csv", scaling_csv(rows));
    write_file(folder_ + "/scaling.md", scaling_table(rows));
    const std::string title = scaling_title(rows, kind());
    const auto write_picture = [&](std::string_view name, const Picture& picture) {
      write_file(fmt::format("{}/{}.{}", folder_, name, format_), draw(picture, format_));
    };
    Picture all{title, {}};
    for (const auto& [name, panel] : scaling_panels(rows)) {
      write_picture(name, {title, {panel}});
      all.panels.push_back(panel);
    }
    write_picture("scaling", all);
  }

  std::vector<std::string> reports_;
  std::string folder_;
  std::string format_ = "svg";
  bool weak_ = false;
};

const Registration<ScalingCommand> scaling_registration(
    {.name = "scaling",
     .kind = CommandKind::tool,
     .summary = "compare runs on different rank counts",
     .description = "Prints a table of speed-up and efficiency against the smallest rank count; of "
                    "repeated runs the fastest counts. With -o it also writes a CSV file and plots "
                    "of speed-up, efficiency, communication, time per phase, "
                    "imbalance, bytes sent and memory.",
     .example = "fovea scaling run-1.json run-2.json run-4.json -o scaling"});

}  // namespace
}  // namespace fovea::cli
