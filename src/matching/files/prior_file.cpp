#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "fovea/core/comm.hpp"
#include "fovea/core/error.hpp"
#include "fovea/matching/knowledge_files.hpp"
#include "matching/files/table_nodes.hpp"

namespace fovea::matching {
namespace {

/// BLAST writes 0 for an E-value below this.
constexpr double least_evalue = 1e-180;

std::size_t score_column(const Table& table) {
  const auto& header = table.header();
  if (header.size() == 3) return 2;
  const auto named =
      table.find_column({"score", "bitscore", "bits", "similarity", "weight", "probability",
                         "confidence", "evalue", "pvalue", "distance"});
  if (named > 1) return *named;
  throw InputError(
      table.path(),
      fmt::format("expected the columns a, b and score, found {}{}",
                  counted(std::ssize(header), "column"),
                  header.size() > 3 ? "; `prior_columns` picks three, by name or by number" : ""));
}

/// Turns values of which the smaller is better into scores, if the column's name says so.
void turn_into_scores(MPI_Comm comm, const Table& table, std::size_t column,
                      std::vector<Prior>& priors) {
  const std::string key = column_key(table.header()[column]);
  if (key == "evalue" || key == "eval" || key == "expect" || key == "pvalue" || key == "pval") {
    for (Prior& prior : priors) prior.score = std::log1p(1 / std::max(prior.score, least_evalue));
  } else if (key.ends_with("distance") || key == "dist" || key == "cost" || key == "rank") {
    double low = INFINITY;
    double high = -INFINITY;
    for (const Prior& prior : priors) {
      low = std::min(low, prior.score);
      high = std::max(high, prior.score);
    }
    low = all_min(comm, low);
    high = all_max(comm, high);
    // Even the farthest pair was listed, which speaks for it a little.
    constexpr double least_score = 0.01;
    for (Prior& prior : priors)
      prior.score = least_score + (high > low ? (high - prior.score) / (high - low) : 1);
  }
}

}  // namespace

std::vector<Prior> read_priors(const std::string& path, const NamedGraph& a, const NamedGraph& b,
                               DecimalMark decimal, std::vector<std::string>& notes,
                               const std::vector<std::string>& columns) {
  MPI_Comm comm = a.graph.comm;
  if (!columns.empty() && columns.size() != 3) {
    throw InputError("`prior_columns` takes three columns: a node of each graph, and the score");
  }
  const Table table =
      read_table(comm, path,
                 {.columns = {"a", "b"},
                  .picked = columns,
                  .usual_header = {"qseqid", "sseqid", "pident", "length", "mismatch", "gapopen",
                                   "qstart", "qend", "sstart", "send", "evalue", "bitscore"},
                  .decimal = decimal});
  const std::size_t column = columns.empty() ? score_column(table) : 2;
  const std::vector<Edge> pairs = find_pairs(table, a, b, UnknownNodes::skip, notes);
  std::vector<Prior> priors;
  priors.reserve(pairs.size());
  agree(comm, [&] {
    for (std::size_t row = 0; row < pairs.size(); ++row) {
      if (pairs[row].from == no_node) continue;
      priors.push_back({pairs[row].from, pairs[row].to, table.number(row, column)});
    }
  });
  if (!any_rank(comm, !priors.empty())) throw InputError(path, "holds no pair of nodes");
  turn_into_scores(comm, table, column, priors);
  return priors;
}

}  // namespace fovea::matching
