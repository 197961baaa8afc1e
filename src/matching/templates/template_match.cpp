#include "matching/templates/template_match.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "fovea/core/error.hpp"
#include "matching/alternatives.hpp"
#include "matching/classes.hpp"
#include "matching/events.hpp"
#include "matching/graph/local_problem.hpp"
#include "matching/templates/best_fit.hpp"
#include "matching/templates/exact_search.hpp"

namespace fovea::matching {
namespace templates {
namespace {

/// Each node of the large graph keeps a bit for each node of the template.
constexpr Node most_template_nodes = 1024;

// Work at normal effort, in units of a few nanoseconds.
constexpr std::int64_t probing_work = std::int64_t{1} << 29;
constexpr std::int64_t exhausting_work = std::int64_t{1} << 27;
constexpr std::int64_t best_fit_work = std::int64_t{1} << 30;
constexpr std::int64_t counting_work = std::int64_t{1} << 19;
/// Whoever lists fits can wait this much longer for their exact shares.
constexpr std::int64_t patience_of_listing = 64;

/// The smaller a graph, the less of it can be lost before nothing is left to recognise. One of
/// 8 nodes is a template for any larger graph, and one of 64 or more for a graph 8 times as large.
bool is_much_smaller(const Graph& a, const Graph& b) {
  return b.nodes() > a.nodes() && b.nodes() >= a.nodes() * std::clamp(a.nodes() / 8.0, 1.0, 8.0);
}

class TemplateMatch {
 public:
  TemplateMatch(const Graph& a, const Graph& b, const Knowledge& knowledge,
                const MatchOptions& options, Run& run)
      : a_(a), b_(b), knowledge_(knowledge), options_(options), run_(run) {}

  MatchResult solve(const std::function<MatchResult()>& match_as_pair) {
    const bool has_more = options_.solutions == 1 && has_finer_detail(a_, b_, knowledge_);
    if (has_more && is_certain_) {
      if (auto found = match_exactly(problem_with(Detail::everything), false)) return *found;
    }
    const Problem problem = problem_with(Detail::labels);
    std::optional<MatchResult> paired;
    if (!options_.induced && !lists_all_ && (has_more || !is_certain_)) {
      paired = match_as_pair();
      if (keeps_edges(problem, *paired, has_more) || (has_more && is_confident(*paired)))
        return *paired;
    }
    const bool has_other_labels = a_.nodes() < 2 * short_nodes(problem);
    const bool pair_is_better =
        !is_certain_ || (!lists_all_ && (has_other_labels || scores_otherwise(problem)));
    const bool may_pair =
        !options_.induced &&
        (pair_is_better || (!lists_all_ && count_pairs(a_.comm, knowledge_.seeds) > 0));
    // The pair's stages know only checkpoints of their own.
    const bool saves = !paired && !may_pair;
    if (auto found = match_exactly(problem, saves)) return *found;
    if (may_pair && !paired) paired = match_as_pair();
    if (paired && (pair_is_better || is_confident(*paired))) return *paired;
    return lists_all_ ? no_fit() : match_inexactly(problem, saves);
  }

 private:
  [[nodiscard]] Problem problem_with(Detail detail) const {
    return {{run_.comm(), options_.ranks_per_node}, a_, b_, knowledge_, detail, options_};
  }

  [[nodiscard]] std::int64_t by_effort(std::int64_t work) const {
    if (options_.effort == Effort::high) return 32 * work;
    return options_.effort == Effort::fast || !is_certain_ ? work / 8 : work;
  }

  [[nodiscard]] static Node short_nodes(const Problem& problem) {
    Node count = 0;
    for (Node node = 0; node < problem.small.size(); ++node)
      count += problem.is_short(node) ? 1 : 0;
    return count;
  }

  /// An explicit objective knows neither types nor labels, other than classes.
  [[nodiscard]] bool scores_otherwise(const Problem& problem) const {
    return options_.objective != Objective::likelihood &&
           (a_.typed() ||
            (problem.supply.size() > 2 && !has_classes(a_.comm, knowledge_.attributes_a)));
  }

  [[nodiscard]] bool is_confident(const MatchResult& result) const {
    const auto likely =
        std::ranges::count_if(result.confidence, [](float chance) { return chance > 0.5F; });
    return 2 * all_sum<std::int64_t>(a_.comm, likely) > a_.nodes();
  }

  /// Whether a pair's answer is an exact fit, or with `may_be_partial` a part of one.
  [[nodiscard]] bool keeps_edges(const Problem& problem, const MatchResult& result,
                                 bool may_be_partial) const {
    const Fit fit = all_gather(a_.comm, result.partners);
    for (Node node = 0; node < a_.nodes(); ++node) {
      if (fit[node] == no_node) {
        if (may_be_partial) continue;
        return false;
      }
      if (problem.large_labels[fit[node]] != problem.labels[node]) return false;
      std::int64_t link = problem.small.offsets[node];
      for (const Node other : problem.small[node]) {
        const std::int64_t image = problem.large.find(fit[node], fit[other]);
        if (problem.misfit(link++, image) > 0 && fit[other] != no_node) return false;
      }
    }
    return std::ranges::count(fit, no_node) < a_.nodes() / 2 + 1;
  }

  [[nodiscard]] Rival owned_part(std::span<const Node> fit, const FitMarginals& marginals) const {
    Rival part;
    for (Node node = a_.rows.first(); node < a_.rows.first() + a_.rows.owned(); ++node) {
      const bool is_seed =
          !knowledge_.seeds.empty() && knowledge_.seeds[node - a_.rows.first()] != no_node;
      part.partners.push_back(fit[node]);
      part.confidence.push_back(is_seed ? 1 : marginals(node, fit[node]));
    }
    return part;
  }

  [[nodiscard]] MatchResult result_of(const Fit& fit, const FitMarginals& marginals) const {
    Rival part = owned_part(fit, marginals);
    MatchResult result{std::move(part.partners), std::move(part.confidence)};
    for (Node row = 0; row < a_.rows.owned() && options_.top > 1; ++row) {
      marginals.for_each_column(a_.rows.first() + row, [&](Node column, float share) {
        result.alternatives.push_back({row, column, share});
      });
    }
    tidy_alternatives(result, options_.top);
    return result;
  }

  /// Gives the fits to the caller's sink, or else makes rivals of all but the first.
  ExactSearch::Listing list(ExactSearch& search, const FitMarginals& marginals,
                            MatchResult& result) const {
    const std::size_t nodes = a_.nodes();
    std::vector<float> confidence;
    const auto stream = [&](std::span<const Node> fits) {
      confidence.resize(fits.size());
      for (std::size_t cell = 0; cell < fits.size(); ++cell) {
        confidence[cell] = marginals(static_cast<Node>(cell % nodes), fits[cell]);
      }
      options_.on_fits(fits, confidence);
    };
    const auto collect = [&](std::span<const Node> mine) {
      const auto fits = all_gather(a_.comm, mine);
      for (std::size_t at = 0; at < fits.size(); at += nodes) {
        const auto fit = std::span(fits).subspan(at, nodes);
        if (!std::ranges::equal(fit, search.first_fit()))
          result.rivals.push_back(owned_part(fit, marginals));
      }
    };
    const auto timer = run_.phase("list");
    const auto event = events().search.time();
    return search.list(lists_all_ ? INT64_MAX : options_.solutions, INT64_MAX,
                       options_.on_fits ? ExactSearch::Sink(stream) : collect);
  }

  std::optional<MatchResult> match_exactly(const Problem& problem, bool saves) {
    const CheckpointReader* saved = saves ? run_.resumed() : nullptr;
    is_refuted_ = saved != nullptr && saved->has(refuted_mark) && saved->get<bool>(refuted_mark);
    if (saved != nullptr && saved->has(refuted_mark)) return {};
    is_refuted_ = short_nodes(problem) > 0;
    if (is_refuted_) return {};
    const auto timer = run_.phase("exact fit");
    const auto event = events().search.time();
    Run::Save save;
    // If there is no exact fit, the best fit needs time too.
    double seconds_kept = lists_all_ ? 0 : run_.seconds_left() / 2;
    ExactSearch search(problem, run_, [&] {
      const bool is_late =
          run_.has_time_limit() && any_rank(a_.comm, run_.seconds_left() < seconds_kept);
      was_cut_ = was_cut_ || is_late;
      return run_.safe_point(save) && !is_late;
    });
    if (saves) save = [&](CheckpointWriter& checkpoint) { search.save(checkpoint); };
    if (saved != nullptr) search.restore(*saved);
    search.probe(by_effort(probing_work));
    search.exhaust(lists_all_ && is_certain_ ? INT64_MAX : by_effort(exhausting_work));
    is_refuted_ = search.is_refuted();
    if (search.first_fit().empty()) return {};

    seconds_kept = options_.solutions > 1 ? run_.seconds_left() / 2 : 0;
    const FitMarginals marginals = search.marginals(
        by_effort(counting_work) * (options_.solutions > 1 ? patience_of_listing : 1),
        options_.solutions > 1);
    MatchResult result = result_of(search.first_fit(), marginals);
    TemplateFit fit{
        .is_exact = true, .is_complete = marginals.count.has_value(), .fits = marginals.count};
    if (options_.solutions > 1) {
      seconds_kept = 0;
      const auto listing = list(search, marginals, result);
      fit.listed = listing.fits;
      fit.is_complete = listing.is_complete || listing.fits == marginals.count;
      if (fit.is_complete) fit.fits = listing.fits;
    }
    result.converged = fit.is_complete || !run_.timed_out();
    result.fit = fit;
    return result;
  }

  [[nodiscard]] MatchResult no_fit() const {
    MatchResult result{std::vector<Node>(a_.rows.owned(), no_node),
                       std::vector<float>(a_.rows.owned())};
    result.converged = is_refuted_;
    result.fit = TemplateFit{.is_complete = is_refuted_, .listed = 0};
    if (is_refuted_) result.fit->fits = 0;
    return result;
  }

  MatchResult match_inexactly(const Problem& problem, bool saves) {
    const CheckpointReader* saved = run_.resumed();
    Run::Save save;
    if (saves)
      save = [&](CheckpointWriter& checkpoint) { checkpoint.put(refuted_mark, is_refuted_); };
    const BestFit best = find_best_fit(
        problem, is_refuted_ && short_nodes(problem) == 0 ? 1 : 0, by_effort(best_fit_work), run_,
        saves && saved != nullptr && saved->has(refuted_mark) ? saved : nullptr, save);
    if (was_cut_) run_.set_timed_out();
    TemplateFit fit;
    for (const auto& [from, to] : misfit_pairs(problem, best.fit)) {
      const std::int64_t link = problem.small.find(from, to);
      const std::int64_t image = problem.large.find(best.fit[from], best.fit[to]);
      for (const EdgeType arc : problem.small_arcs[link]) {
        if (std::ranges::binary_search(problem.large_arcs[image], arc)) continue;
        fit.missing_edges.push_back(problem.arc_types.edge_of(from, to, arc));
      }
      if (options_.induced)
        fit.added_edges += std::ssize(problem.large_arcs[image]) - problem.kept(link, image);
    }
    for (Node node = 0; node < a_.nodes(); ++node) {
      fit.other_labels += problem.large_labels[best.fit[node]] != problem.labels[node] ? 1 : 0;
    }
    fit.is_exact = fit.missing_edges.empty() && fit.added_edges == 0 && fit.other_labels == 0;
    fit.is_complete = best.is_proved && !fit.is_exact;
    if (is_refuted_ || fit.is_complete) fit.fits = 0;
    MatchResult result = result_of(best.fit, best.marginals);
    result.converged = !run_.timed_out();
    result.fit = std::move(fit);
    return result;
  }

  static constexpr const char* refuted_mark = "template.is_refuted";

  const Graph& a_;
  const Graph& b_;
  const Knowledge& knowledge_;
  const MatchOptions& options_;
  Run& run_;
  bool lists_all_ = options_.solutions == all_solutions;
  bool is_certain_ = template_role(a_, b_, knowledge_, options_) == TemplateRole::certain;
  bool is_refuted_ = false;
  bool was_cut_ = false;
};

}  // namespace
}  // namespace templates

TemplateRole template_role(const Graph& a, const Graph& b, const Knowledge& knowledge,
                           const MatchOptions& options) {
  using templates::most_template_nodes;
  constexpr Node most_nodes_of_a_motif = 32;
  if (!options.seeks_template && !options.induced) return TemplateRole::none;
  const bool is_small = a.nodes() <= std::min(b.nodes(), most_template_nodes);
  const bool scores_edges = options.objective == Objective::likelihood ||
                            (a.directed == b.directed && (options.objective == Objective::overlap ||
                                                          !(a.weighted || b.weighted)));
  const bool is_plain = scores_edges && !any_rank(a.comm, !knowledge.priors.empty()) &&
                        count_pairs(a.comm, knowledge.start) == 0;
  if (options.induced && !is_small) {
    throw InputError(
        fmt::format("`induced` needs a template as the first graph: at most {} nodes, and no more "
                    "than the second has",
                    most_template_nodes));
  }
  if (options.induced && !is_plain) {
    throw InputError("`induced` takes no `prior`, no `start` and no `objective` on weights");
  }
  if (options.induced) return TemplateRole::certain;
  const bool lists_all = options.solutions == all_solutions;
  // Types from two sources have other names, which the fitted field learns.
  const bool shares_types =
      !a.typed() || !b.typed() || lists_all ||
      std::ranges::find_first_of(a.types.names, b.types.names) != a.types.names.end();
  if (!is_small || !is_plain || !shares_types) return TemplateRole::none;
  if (templates::is_much_smaller(a, b) ||
      (lists_all && (a.nodes() <= most_nodes_of_a_motif || b.nodes() >= 2 * a.nodes()))) {
    return TemplateRole::certain;
  }
  return lists_all || b.nodes() >= 2 * a.nodes() ||
                 (a.nodes() <= most_nodes_of_a_motif && a.nodes() < b.nodes())
             ? TemplateRole::possible
             : TemplateRole::none;
}

MatchResult match_template(const Graph& a, const Graph& b, const Knowledge& knowledge,
                           const MatchOptions& options, Run& run,
                           const std::function<MatchResult()>& match_as_pair) {
  const auto timer = run.phase("prepare");
  return templates::TemplateMatch(a, b, knowledge, options, run).solve(match_as_pair);
}

}  // namespace fovea::matching
