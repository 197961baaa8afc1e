#include "fovea/matching/match_summary.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "fovea/core/comm.hpp"
#include "fovea/matching/score.hpp"

namespace fovea::matching {
namespace {

constexpr int confidence_bins = 20;

void summarise_confidence(const Graph& a, const MatchResult& result, Run& run) {
  constexpr double fixed_point = 1 << 20;
  std::array<std::int64_t, confidence_bins> counts{};
  std::int64_t sum = 0;
  for (const float confidence : result.confidence) {
    ++counts[std::clamp(static_cast<int>(confidence * confidence_bins), 0, confidence_bins - 1)];
    sum += static_cast<std::int64_t>(confidence * fixed_point);
  }
  all_reduce(a.comm, std::span(counts), MPI_SUM);
  const double mean =
      static_cast<double>(all_sum(a.comm, sum)) / fixed_point / std::max(1, a.nodes());
  run.figure("mean_confidence", mean);
  run.note(fmt::format("mean confidence {:.3f}; {} nodes at 0.95 or more", mean, counts.back()));

  Chart chart{.title = "Confidence", .x_label = "confidence", .bars = true};
  for (int bin = 0; bin < confidence_bins; ++bin) chart.x.push_back((bin + 0.5) / confidence_bins);
  chart.curves.emplace_back("nodes", std::vector<double>(counts.begin(), counts.end()));
  run.chart(std::move(chart));
}

}  // namespace

void summarise(const Graph& a, const Graph& b, const MatchResult& result, Run& run) {
  const Score score = score_matching(a, b, result.partners);
  run.set_converged(result.converged);
  run.figure("nodes_a", std::int64_t{a.nodes()});
  run.figure("nodes_b", std::int64_t{b.nodes()});
  run.figure("matched", score.matched);
  run.figure("conserved_edges", score.conserved_edges);
  run.figure("edge_correctness", score.edge_correctness());
  run.figure("s3", score.s3());
  run.figure("min_weight", score.min_weight);
  run.figure("product", score.product);
  run.figure("exact_copy", result.exact_copy);
  run.figure("unrelated", result.unrelated);
  run.note(fmt::format("matched {} of {} nodes, conserving {} of {} edges ({:.1f}%)", score.matched,
                       a.nodes(), score.conserved_edges, score.edges,
                       100 * score.edge_correctness()));
  summarise_confidence(a, result, run);
  if (!result.converged)
    run.warn("`time_limit` cut the work short, so more time may change this matching");
  if (result.exact_copy) run.note("the graphs are exact copies of each other");
  if (result.unrelated) {
    run.warn(
        "the graphs look unrelated: this matching shares no more than chance would give. "
        "If they are related, a few known pairs (`seeds`) may reveal it");
  }
}

void summarise_rivals(const NamedGraph& a, const MatchResult& result, Run& run) {
  const std::vector<double>& chances = result.solution_probabilities;
  if (chances.empty()) return;
  run.figure("solution_probabilities", chances);
  if (result.deciding_node == no_node) return;
  const std::string name(a.names.names_of(std::span(&result.deciding_node, 1))[0]);
  run.figure("deciding_node", name);
  run.note(fmt::format(
      "{} whole matchings fit about as well, and this one has probability {:.2f}; `solutions` "
      "writes them, and the partner of {} as a seed would best decide",
      chances.size(), chances.front(), name));
}

void summarise(const Evaluation& evaluation, Run& run) {
  run.figure("accuracy", evaluation.accuracy);
  run.figure("evaluated", evaluation.evaluated);
  run.figure("hits_at_1", evaluation.hits_at_1);
  run.figure("hits_at_10", evaluation.hits_at_10);
  run.figure("mrr", evaluation.mrr);
  const auto add_column = [&](std::string_view name, auto field) {
    std::vector<double> column;
    column.reserve(evaluation.calibration.size());
    for (const CalibrationBin& bin : evaluation.calibration) column.push_back(bin.*field);
    run.figure(fmt::format("calibration_{}", name), std::move(column));
  };
  add_column("from", &CalibrationBin::from);
  add_column("nodes", &CalibrationBin::nodes);
  add_column("confidence", &CalibrationBin::confidence);
  add_column("accuracy", &CalibrationBin::accuracy);
  run.note(fmt::format(
      "accuracy {:.4f}; without the seeds, Hits@1 {:.4f}, Hits@10 {:.4f}, MRR {:.4f}",
      evaluation.accuracy, evaluation.hits_at_1, evaluation.hits_at_10, evaluation.mrr));
}

}  // namespace fovea::matching
