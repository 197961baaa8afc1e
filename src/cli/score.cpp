#include "fovea/matching/score.hpp"

#include <cmath>
#include <nlohmann/json.hpp>

#include "cli/command.hpp"
#include "cli/graph_options.hpp"
#include "cli/result.hpp"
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
    options.file("seeds", seeds_path_, "pairs that were given, and that hits and calibration omit");
    options.output("output", output_, "where to write the JSON; standard output without it");
    add_graph_options(options, reading_);
  }

  void execute(Run& run) override {
    const NamedGraph a = load_graph(run, a_path_, reading_);
    const NamedGraph b = load_graph(run, b_path_, reading_);
    if (truth_path_.empty() && !seeds_path_.empty()) throw InputError("`seeds` needs `truth`");
    std::vector<std::string> notes;
    const matching::MatchResult matches = matching::read_matches(matches_path_, a, b, notes);
    const matching::Score score = matching::score_matching(a.graph, b.graph, matches.partners);
    if (!std::isfinite(score.min_weight) || !std::isfinite(score.product)) {
      throw InputError("the weights are too large to add up; scale them, or give `weight=none`");
    }
    nlohmann::ordered_json json{{"matched", score.matched},
                                {"conserved_edges", score.conserved_edges},
                                {"edge_correctness", plain(score.edge_correctness())},
                                {"induced_conserved", plain(score.induced_conserved())},
                                {"s3", plain(score.s3())},
                                {"min_weight", plain(score.min_weight)},
                                {"product", plain(score.product)}};
    if (!truth_path_.empty()) {
      const matching::Truth truth = matching::read_truth(truth_path_, a, b, notes);
      const matching::Pairs seeds =
          seeds_path_.empty() ? matching::Pairs{} : matching::read_pairs(seeds_path_, a, b);
      notes.insert(notes.end(), seeds.notes.begin(), seeds.notes.end());
      add_evaluation(matching::evaluate(run.comm(), matches, truth, seeds.partners), json);
    }
    for (const std::string& note : notes) run.warn(note);
    write_result(run, output_, [&] { return json.dump(2) + "\n"; });
  }

 private:
  /// Whole numbers are written without a fraction.
  static nlohmann::ordered_json plain(double value) {
    if (std::abs(value) >= 0x1p53 || value != std::floor(value)) return value;
    return static_cast<std::int64_t>(value);
  }

  static void add_evaluation(const matching::Evaluation& evaluation, nlohmann::ordered_json& json) {
    json["accuracy"] = plain(evaluation.accuracy);
    json["evaluated"] = evaluation.evaluated;
    json["hits_at_1"] = plain(evaluation.hits_at_1);
    json["hits_at_10"] = plain(evaluation.hits_at_10);
    json["mrr"] = plain(evaluation.mrr);
    auto& table = json["calibration"] = nlohmann::ordered_json::array();
    for (const matching::CalibrationBin& bin : evaluation.calibration) {
      table.push_back({{"from", bin.from},
                       {"to", bin.to},
                       {"nodes", bin.nodes},
                       {"confidence", bin.confidence},
                       {"accuracy", bin.accuracy}});
    }
  }

  std::string a_path_;
  std::string b_path_;
  std::string matches_path_;
  std::string truth_path_;
  std::string seeds_path_;
  std::string output_;
  GraphReadOptions reading_;
};

const Registration<ScoreCommand> score_registration({
    .name = "score",
    .kind = CommandKind::tool,
    .summary = "measure a matching of two graphs",
    .description =
        "Prints as JSON how many edges and how much weight a matching conserves and, "
        "given the truth, its accuracy, Hits@1, Hits@10, mean reciprocal rank and calibration. Of "
        "a file with a rank column, the rows of rank 1 are the matching.",
    .example = "fovea score a.edges b.edges matches.csv --truth truth.csv",
});

}  // namespace
}  // namespace fovea::cli
