#include "fovea/matching/score.hpp"

#include <fmt/core.h>

#include <cmath>

#include "cli/command.hpp"
#include "cli/graph_options.hpp"
#include "cli/result.hpp"
#include "fovea/core/comm.hpp"
#include "fovea/core/error.hpp"
#include "fovea/matching/pairs_file.hpp"

namespace fovea::cli {
namespace {

class ScoreCommand final : public Command {
 public:
  void declare(Options& options) override {
    options.input("A", a_path_, "the first graph");
    options.input("B", b_path_, "the second graph");
    options.input("MATCHES", matches_path_, "the matching, with the columns a and b");
    options.file("truth", truth_path_, "the true pairs, with the columns a and b; adds accuracy");
    options.output("output", output_, "where to write the JSON; standard output without it");
    add_graph_options(options, reading_);
  }

  void execute(Run& run) override {
    const NamedGraph a = load_graph(run, a_path_, reading_);
    const NamedGraph b = load_graph(run, b_path_, reading_);
    const matching::Pairs matches = noted(run, matching::read_pairs(matches_path_, a, b));
    std::string accuracy;
    if (!truth_path_.empty()) {
      const matching::Pairs truth = noted(run, matching::read_truth(truth_path_, a, b));
      accuracy = fmt::format(",\n  \"accuracy\": {}",
                             matching::accuracy(run.comm(), matches.partners, truth.partners));
    }
    const matching::Score score = matching::score_matching(a.graph, b.graph, matches.partners);
    if (!std::isfinite(score.min_weight) || !std::isfinite(score.product)) {
      throw InputError("the weights are too large to add up; scale them, or pass --weight none");
    }
    std::string json = fmt::format(
        "{{\n  \"matched\": {},\n  \"conserved_edges\": {},\n  \"edge_correctness\": {},\n"
        "  \"induced_conserved\": {},\n  \"s3\": {},\n  \"min_weight\": {},\n  \"product\": "
        "{}{}\n}}\n",
        score.matched, score.conserved_edges, score.edge_correctness(), score.induced_conserved(),
        score.s3(), score.min_weight, score.product, accuracy);
    write_result(run, output_, [&] { return std::move(json); });
  }

 private:
  static matching::Pairs noted(Run& run, matching::Pairs pairs) {
    for (const std::string& note : pairs.notes) run.note(note);
    return pairs;
  }

  std::string a_path_;
  std::string b_path_;
  std::string matches_path_;
  std::string truth_path_;
  std::string output_;
  GraphReadOptions reading_;
};

const Registration<ScoreCommand> score_registration({
    .name = "score",
    .kind = CommandKind::tool,
    .summary = "measure a matching of two graphs",
    .description = "Prints as JSON how many edges and how much weight a matching conserves and, "
                   "given the truth, "
                   "its accuracy. Of a file with a rank column, the rows of rank 1 count.",
    .example = "fovea score a.edges b.edges matches.csv --truth truth.csv",
});

}  // namespace
}  // namespace fovea::cli
