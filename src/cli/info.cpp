#include <nlohmann/json.hpp>

#include "cli/command.hpp"
#include "cli/graph_options.hpp"
#include "cli/result.hpp"

namespace fovea::cli {
namespace {

class Info : public Command {
 public:
  void declare(Options& options) override {
    options.input("GRAPH", path_, "a graph in any format");
    options.output("output", output_, "the JSON; standard output without it");
    add_graph_options(options, reading_);
  }

  void execute(Run& run) override {
    const GraphFacts facts = load_graph(run, path_, reading_).facts;
    const nlohmann::ordered_json json{
        {"format", format_name(facts.format)},
        {"directed", facts.directed},
        {"nodes", facts.nodes},
        {"edges", facts.edges},
        {"total_weight", facts.total_weight},
        {"weighted", facts.weighted},
        {"types", facts.types},
        {"self_loops", facts.self_loops},
        {"repeats", facts.repeats},
        {"mirrors", facts.mirrors},
    };
    write_result(run, output_, [&] { return json.dump(2) + "\n"; });
  }

 private:
  std::string path_;
  std::string output_;
  GraphReadOptions reading_;
};

const Registration<Info> info_registration(
    {.name = "info",
     .kind = CommandKind::reporter,
     .summary = "show how a graph file is read",
     .description = "Reads a graph as the other commands do, and prints its format, direction, "
                    "size and total weight as JSON. What was merged, skipped or assumed goes to "
                    "standard error.",
     .example = "fovea info network.csv"});

}  // namespace
}  // namespace fovea::cli
