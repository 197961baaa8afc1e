#include "fovea/matching/match.hpp"

#include <algorithm>

#include "fovea/core/comm.hpp"
#include "fovea/core/error.hpp"
#include "matching/classes.hpp"
#include "matching/events.hpp"
#include "matching/graph/hidden_order.hpp"
#include "matching/pipeline.hpp"
#include "matching/templates/template_match.hpp"

namespace fovea::matching {
namespace {

constexpr const char* hidden_order_mark = "hidden order";

void check_sizes(const Graph& a, const Graph& b, const Knowledge& knowledge) {
  const auto fits = [](const auto& values, std::size_t size) {
    return values.empty() || values.size() == size;
  };
  const auto names_column = [&](Node column) { return column >= no_node && column < b.nodes(); };
  const auto names_pair = [&](const Prior& prior) {
    return prior.a >= 0 && prior.a < a.nodes() && prior.b >= 0 && prior.b < b.nodes();
  };
  const auto describes = [&](const Attributes& attributes, std::size_t rows) {
    const Attributes& first = knowledge.attributes_a;
    return attributes.is_category == first.is_category &&
           attributes.values.size() == first.is_category.size() * rows &&
           attributes.texts.size() == first.texts.size() &&
           std::ranges::all_of(attributes.texts, [&](auto& texts) { return texts.size() == rows; });
  };
  const bool is_sound = fits(knowledge.seeds, a.rows.owned()) &&
                        fits(knowledge.start, a.rows.owned()) &&
                        std::ranges::all_of(knowledge.seeds, names_column) &&
                        std::ranges::all_of(knowledge.start, names_column) &&
                        std::ranges::all_of(knowledge.priors, names_pair) &&
                        describes(knowledge.attributes_a, a.rows.owned()) &&
                        describes(knowledge.attributes_b, b.rows.owned());
  if (any_rank(a.comm, !is_sound)) {
    throw InputError("the seeds, start, priors or attributes do not fit the two graphs");
  }
}

void check_one_to_one(const Graph& b, std::span<const Node> partners, const std::string& what) {
  Outbox<Node> outbox(size_of(b.comm));
  for (const Node column : partners) {
    if (column != no_node) outbox[b.rows.owner(column)].push_back(column);
  }
  std::vector<bool> is_taken(b.rows.owned());
  bool repeats = false;
  for (const Node column : exchange(b.comm, outbox)) {
    repeats = repeats || is_taken[column - b.rows.first()];
    is_taken[column - b.rows.first()] = true;
  }
  if (any_rank(b.comm, repeats)) throw InputError(what + " a node of the second graph twice");
}

MatchResult match_pair(const Graph& a, const Graph& b, const Knowledge& knowledge,
                       const MatchOptions& options, Run& run) {
  // Release 0.1 saved its work under the caller's ids.
  const bool resumes_unhidden = run.resumed() != nullptr && !run.resumed()->has(hidden_order_mark);
  if (have_unrelated_ids(a, b) || resumes_unhidden)
    return run_pipeline(a, b, knowledge, options, run);
  run.also_save([](CheckpointWriter& out) { out.put(hidden_order_mark, true); }, hidden_order_mark);
  const HiddenOrder hidden(b, knowledge, options.seed);
  return hidden.revealed(run_pipeline(a, hidden.graph(), hidden.knowledge(), options, run));
}

}  // namespace

MatchResult match(const Graph& a, const Graph& b, const Knowledge& knowledge,
                  const MatchOptions& options, Run& run) {
  events();
  check_sizes(a, b, knowledge);
  check_one_to_one(b, knowledge.seeds, "the seeds use");
  check_one_to_one(b, knowledge.start, "the start uses");
  if (options.attention.kind == AttentionKind::rolling) {
    throw InputError("`attention=rolling` needs a grid, which a matching does not have");
  }
  if (a.nodes() == 0 || b.nodes() == 0) {
    return {std::vector<Node>(a.rows.owned(), no_node), std::vector<float>(a.rows.owned())};
  }
  const TemplateRole role = template_role(a, b, knowledge, options);
  check_classes(a, b, knowledge, role == TemplateRole::certain, run);
  const auto as_pair = [&] {
    MatchResult result = match_pair(a, b, knowledge, options, run);
    enforce_classes(b, knowledge, result);
    return result;
  };
  return role == TemplateRole::none ? as_pair()
                                    : match_template(a, b, knowledge, options, run, as_pair);
}

}  // namespace fovea::matching
