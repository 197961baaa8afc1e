#include "fovea/matching/match.hpp"

#include <algorithm>

#include "fovea/core/comm.hpp"
#include "fovea/core/error.hpp"
#include "matching/pipeline.hpp"

namespace fovea::matching {
namespace {

void check_sizes(const Graph& a, const Graph& b, const Knowledge& knowledge) {
  const auto fits = [](const auto& values, std::size_t size) {
    return values.empty() || values.size() == size;
  };
  const auto names_column = [&](Node column) { return column >= no_node && column < b.nodes(); };
  const auto names_pair = [&](const Prior& prior) {
    return prior.a >= 0 && prior.a < a.nodes() && prior.b >= 0 && prior.b < b.nodes();
  };
  const std::size_t width = knowledge.attributes_a.is_category.size();
  const bool is_sound = fits(knowledge.seeds, a.rows.owned()) &&
                        fits(knowledge.start, a.rows.owned()) &&
                        std::ranges::all_of(knowledge.seeds, names_column) &&
                        std::ranges::all_of(knowledge.start, names_column) &&
                        std::ranges::all_of(knowledge.priors, names_pair) &&
                        knowledge.attributes_a.values.size() == width * a.rows.owned() &&
                        knowledge.attributes_b.values.size() == width * b.rows.owned();
  if (any_rank(a.comm, !is_sound)) {
    throw InputError("the seeds, start, priors or attributes do not fit the two graphs");
  }
}

}  // namespace

MatchResult match(const Graph& a, const Graph& b, const Knowledge& knowledge,
                  const MatchOptions& options, Run& run) {
  check_sizes(a, b, knowledge);
  if (options.attention.kind == AttentionKind::rolling) {
    throw InputError("--attention rolling needs a grid, which a matching does not have");
  }
  if (a.nodes() == 0 || b.nodes() == 0) {
    return {std::vector<Node>(a.rows.owned(), no_node), std::vector<float>(a.rows.owned())};
  }
  return run_pipeline(a, b, knowledge, options, run);
}

}  // namespace fovea::matching
