#include <numeric>

#include "fovea/matching/match.hpp"

#include <fmt/core.h>
#include <malloc.h>

#include "cli/command.hpp"
#include "cli/graph_options.hpp"
#include "cli/match_many.hpp"
#include "cli/solver_options.hpp"
#include "fovea/core/error.hpp"
#include "fovea/matching/knowledge_files.hpp"
#include "fovea/matching/match_summary.hpp"
#include "fovea/matching/matches_file.hpp"
#include "fovea/matching/pairs_file.hpp"
#include "fovea/matching/template_files.hpp"

namespace fovea::cli {
namespace {

void add_names(const NamedGraph& graph, matching::Attributes& attributes) {
  std::vector<Node> owned(graph.graph.rows.owned());
  std::iota(owned.begin(), owned.end(), graph.graph.rows.first());
  attributes.texts.push_back(graph.names.names_of(owned));
}

class MatchCommand final : public Command {
 public:
  void declare(Options& options) override {
    using matching::Objective;
    constexpr int most_candidates = 1000;
    options.input("A", a_path_, "the first graph");
    options.input("B", b_path_, "the second graph");
    options.input("C", more_paths_, "further graphs, to match all of them into groups")
        .is_required = false;
    options.output("output", output_, "where to write the matches; standard output without it");
    options.choice("objective", options_.objective,
                   {{"likelihood", Objective::likelihood},
                    {"overlap", Objective::overlap},
                    {"min-weight", Objective::min_weight},
                    {"product", Objective::product}},
                   "the likeliest correspondence, or the highest sum over conserved edges of 1, "
                   "the smaller weight or the weights' product");
    options.add("top", "K", top_, "write up to K candidates for each node, with a column rank")
        .between(1, most_candidates);
    declare_solutions(options);
    add_effort(options, options_.effort);
    add_seed(options, options_.seed);

    options.group("What is known");
    options.file("seeds", seeds_path_, "pairs that are kept as given, with the columns a and b");
    options.file("prior", prior_path_, "how alike pairs are, with the columns a, b and score");
    options.add("prior-columns", "A,B,SCORE", prior_columns_, "those columns' names or numbers");
    options.file("attributes", "FILE_A FILE_B", attribute_paths_,
                 "each graph's nodes, with columns of numbers, categories or text");
    options.add("same", "COLUMN", same_, "allow only partners that agree in this attribute");
    options.flag("names", uses_names_, "let the likeness of the nodes' names count, as text does");
    options
        .add("trust-clues", "X", options_.trust_clues,
             "from 0 for the graphs alone to 1 for the clues alone; 0.5 is the fitted balance")
        .between(0, 1);
    options.file("start", start_path_, "a matching to improve, with the columns a and b");
    options.file("truth", truth_path_, "the true pairs, used only to report the accuracy")
        .incidental();

    options.group("Templates and many graphs");
    options.flag("induced", options_.induced, "keep the missing edges of the template A missing");
    options.output("missing-edges", missing_path_, "write the edges that a template's fit lacks");
    options.output("consensus", consensus_path_,
                   "write the edges between the groups of many graphs");

    add_graph_options(options, reading_);
    add_attention(options, options_.attention);
    options.group("Across ranks");
    options
        .add("ranks-per-node", "N", options_.ranks_per_node,
             "let only N ranks share memory, to imitate more nodes; 0 for all of a node")
        .at_least(0)
        .incidental();
  }

  void execute(Run& run) override {
    options_.top = top_.value_or(1);
    options_.solutions = solutions_.value_or(1);
    check_combination();
    if (!more_paths_.empty()) return match_many(run);
    const NamedGraph a = load_salted(run, a_path_, 0);
    const NamedGraph b = load_salted(run, b_path_, 1);
    const matching::Knowledge knowledge = read_knowledge(run, a, b);
    matching::Truth truth;
    if (!truth_path_.empty()) {
      const auto timer = run.phase("read");
      std::vector<std::string> notes;
      truth = matching::read_truth(truth_path_, a, b, notes);
      for (const std::string& note : notes) run.warn(note);
    }
    malloc_trim(0);  // Large tables leave a heap that the solver's own arrays would not reuse.
    if (!run.admit(matching::memory_to_match(a.graph, b.graph, options_))) return;

    // Rounding, scoring and writing take about as long as reading did.
    run.reserve(run.elapsed());
    matching::FitWriter fits(output_, a, b);
    if (!top_) options_.on_fits = [&](auto found, auto confidence) { fits.add(found, confidence); };
    const auto result = matching::match(a.graph, b.graph, knowledge, options_, run);
    const auto timer = run.phase("write");
    if (result.fit && result.fit->listed && !top_) {
      fits.finish();
    } else {
      matching::write_matches(output_, a, b, result, top_.has_value(), solutions_.has_value());
    }
    if (!missing_path_.empty()) {
      if (!result.fit)
        run.warn("`missing_edges` is not written: the graphs were matched as a pair");
      if (result.fit) matching::write_missing_edges(missing_path_, a, *result.fit);
    }
    matching::summarise(a.graph, b.graph, result, run);
    matching::summarise_rivals(a, result, run);
    if (result.fit) matching::summarise_fit(a, *result.fit, run);
    if (truth_path_.empty()) return;
    matching::summarise(matching::evaluate(run.comm(), result, truth, knowledge.seeds), run);
  }

 private:
  void declare_solutions(Options& options) {
    using matching::all_solutions;
    const auto set = [this](const std::string& word) {
      solutions_ =
          word == "all" ? all_solutions : static_cast<int>(parse_whole(word, 1, all_solutions));
    };
    const auto show = [this] {
      if (!solutions_) return Option::Words{};
      return Option::Words{solutions_ == all_solutions ? "all" : std::to_string(*solutions_)};
    };
    options.custom("solutions", "K|all",
                   "write up to K whole matchings that fit about as well, or a template's exact "
                   "fits, with a column solution",
                   set, show);
  }

  void check_combination() const {
    const auto refuse_if = [](bool is_wrong, const char* why) {
      if (is_wrong) throw InputError(why);
    };
    const bool are_many = !more_paths_.empty();
    refuse_if(!same_.empty() && attribute_paths_.empty(), "`same` needs `attributes`");
    refuse_if(
        !attribute_paths_.empty() && attribute_paths_.size() != 2 + more_paths_.size(),
        "`attributes` needs one file for each graph; with three or more, give it after the graphs");
    refuse_if(top_ && solutions_ == matching::all_solutions,
              "`top` cannot be combined with `solutions=all`");
    refuse_if(!are_many && !consensus_path_.empty(), "`consensus` needs three or more graphs");
    refuse_if(are_many && (top_ || solutions_ || options_.induced || !missing_path_.empty() ||
                           !prior_path_.empty() || !start_path_.empty()),
              "`top`, `solutions`, `induced`, `missing_edges`, `prior` and `start` are for two "
              "graphs only");
  }

  void match_many(Run& run) const {
    std::vector<NamedGraph> graphs;
    graphs.push_back(load_salted(run, a_path_, 0));
    graphs.push_back(load_salted(run, b_path_, 1));
    for (const std::string& path : more_paths_)
      graphs.push_back(load_salted(run, path, graphs.size()));
    match_many_files(graphs, {seeds_path_, truth_path_, attribute_paths_, output_, consensus_path_},
                     same_, reading_.decimal, options_, run);
  }

  /// Each graph has its own salt, so that shared names say nothing about the answer.
  NamedGraph load_salted(Run& run, const std::string& path, std::uint64_t which) const {
    GraphReadOptions reading = reading_;
    reading.salt = 2 * options_.seed + which;
    return load_graph(run, path, reading);
  }

  matching::Knowledge read_knowledge(Run& run, const NamedGraph& a, const NamedGraph& b) const {
    const auto timer = run.phase("read");
    std::vector<std::string> notes;
    const auto pairs_in = [&](const std::string& path, auto read) {
      if (path.empty()) return std::vector<Node>{};
      matching::Pairs pairs = read(path, a, b);
      notes.insert(notes.end(), pairs.notes.begin(), pairs.notes.end());
      run.note(fmt::format("{}: {} pairs", path, pairs.count));
      return std::move(pairs.partners);
    };
    matching::Knowledge knowledge{.seeds = pairs_in(seeds_path_, matching::read_pairs),
                                  .start = pairs_in(start_path_, matching::read_start)};
    if (!prior_path_.empty()) {
      knowledge.priors =
          matching::read_priors(prior_path_, a, b, reading_.decimal, notes, prior_columns_);
    }
    if (!attribute_paths_.empty()) {
      std::tie(knowledge.attributes_a, knowledge.attributes_b) = matching::read_attributes(
          attribute_paths_[0], attribute_paths_[1], a, b, reading_.decimal, notes, same_);
    }
    if (uses_names_) {
      add_names(a, knowledge.attributes_a);
      add_names(b, knowledge.attributes_b);
    }
    for (const std::string& note : notes) run.warn(note);
    return knowledge;
  }

  std::string a_path_;
  std::string b_path_;
  std::vector<std::string> more_paths_;
  std::string output_;
  std::string missing_path_;
  std::string consensus_path_;
  std::vector<std::string> same_;
  std::string seeds_path_;
  std::string prior_path_;
  std::vector<std::string> prior_columns_;
  std::vector<std::string> attribute_paths_;
  std::string start_path_;
  std::string truth_path_;
  std::optional<int> top_;
  bool uses_names_ = false;
  std::optional<int> solutions_;
  GraphReadOptions reading_;
  matching::MatchOptions options_;
};

const Registration<MatchCommand> match_registration({
    .name = "match",
    .kind = CommandKind::solver,
    .summary = "find which node of one graph is which node of another",
    .description = "Writes, for each node of A, its partner in B and the probability that the "
                   "partner is right. No known pairs are needed, and node names play no part "
                   "unless --names is given. "
                   "A much smaller A is sought in B as a template. Three or more graphs are "
                   "matched into groups, in the columns group, graph, node and confidence; seeds "
                   "and truth then have the first three.",
    .example = "fovea match a.edges b.edges -o matches.csv",
});

}  // namespace
}  // namespace fovea::cli
