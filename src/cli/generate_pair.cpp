#include <fmt/core.h>

#include "cli/command.hpp"
#include "cli/graph_options.hpp"
#include "cli/solver_options.hpp"
#include "fovea/core/error.hpp"
#include "fovea/matching/generate.hpp"

namespace fovea::cli {
namespace {

using matching::GraphModel;

class GeneratePairCommand final : public Command {
 public:
  void declare(Options& options) override {
    constexpr int most_kinds = 10000;
    options.add("output", "FOLDER", folder_, "where to write the files").required();
    options.choice("model", model_,
                   {{"er", GraphModel::er},
                    {"power-law", GraphModel::power_law},
                    {"small-world", GraphModel::small_world},
                    {"mesh", GraphModel::mesh},
                    {"connectome", GraphModel::connectome},
                    {"regular", GraphModel::regular},
                    {"grid", GraphModel::grid},
                    {"tree", GraphModel::tree},
                    {"path", GraphModel::path},
                    {"star", GraphModel::star},
                    {"hub", GraphModel::hub},
                    {"clique", GraphModel::clique},
                    {"components", GraphModel::components}},
                   "the kind of graph to copy; power-law without it");
    options.file("from", parent_path_, "a graph to copy instead of a model");
    options.add("nodes", "N", pair_.nodes, "10000 without it, and 20000 for a connectome")
        .at_least(2);
    options.add("degree", "D", pair_.degree, "mean degree; 10 without it, and 340 for a connectome")
        .above(0);
    options.flag("weighted", pair_.weighted, "give a model's edges heavy-tailed whole weights");
    options.add("types", "N", pair_.types, "kinds of edge, which the two copies name differently")
        .between(0, most_kinds);
    options
        .add("vectors", "N", pair_.vectors,
             "numbers for each node, in a.attributes.csv and b.attributes.csv")
        .between(0, most_kinds);
    options.add("known", "N", known_, "true pairs to put in seeds.csv").at_least(0);
    add_seed(options, pair_.seed);
    declare_noise(options);
    add_graph_options(options, reading_);
  }

  void execute(Run& run) override {
    NamedGraph parent;
    if (!parent_path_.empty()) {
      if (model_ || pair_.nodes || pair_.degree || pair_.weighted) {
        throw InputError(
            "--from gives the graph, so leave out --model, --nodes, --degree and --weighted");
      }
      parent = load_graph(run, parent_path_, reading_);
      pair_.parent = &parent.graph;
    }
    pair_.model = model_.value_or(pair_.model);
    pair_.directed = reading_.directed.value_or(false);
    const matching::PairCounts counts = matching::write_pair(run.comm(), pair_, known_, folder_);
    run.note(fmt::format("{}: a.edges has {} edges, b.edges {}, truth.csv {} pairs, seeds.csv {}",
                         folder_, counts.edges_a, counts.edges_b, counts.true_pairs, counts.seeds));
  }

 private:
  void declare_noise(Options& options) {
    constexpr double most_weight_noise = 10;
    options.group("Noise");
    options.add("noise", "SHARE", pair_.noise, "share of the edges that each copy loses")
        .between(0, 1);
    options.add("noise-b", "SHARE", pair_.noise_b, "the same for the second copy, if that differs")
        .between(0, 1);
    options.add("node-noise", "SHARE", pair_.node_noise, "share of the nodes that each copy loses")
        .between(0, 1);
    options
        .add("weight-noise", "S", pair_.weight_noise,
             "deviation of the noise on a weight's logarithm; 0 without it, and 0.3 for a "
             "connectome")
        .between(0, most_weight_noise);
    options
        .add("vector-noise", "S", pair_.vector_noise,
             "deviation of the noise on numbers of deviation 1")
        .at_least(0);
    options.flag("one-sided", pair_.one_sided, "only the second copy has noise");
  }

  std::string folder_;
  std::string parent_path_;
  std::optional<GraphModel> model_;
  std::int64_t known_ = 0;
  matching::PairOptions pair_;
  GraphReadOptions reading_;
};

const Registration<GeneratePairCommand> generate_pair_registration({
    .name = "generate pair",
    .kind = CommandKind::tool,
    .summary = "make two noisy copies of a graph, with the answer",
    .description = "Writes a.edges, b.edges, truth.csv and seeds.csv. Each copy has its nodes "
                   "renumbered and its "
                   "lines shuffled. The files are the same on any number of ranks.",
    .example = "fovea generate pair --model power-law --nodes 1000000 --noise 0.1 -o pair",
});

}  // namespace
}  // namespace fovea::cli
