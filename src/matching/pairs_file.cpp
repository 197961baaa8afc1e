#include "fovea/matching/pairs_file.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "fovea/core/comm.hpp"
#include "fovea/core/error.hpp"
#include "fovea/io/table.hpp"
#include "matching/table_nodes.hpp"

namespace fovea::matching {
namespace {

/// A line's word that `node` goes with `partner`.
struct PairClaim {
  Node node = no_node;
  Node partner = no_node;
  std::int64_t line = 0;
};

/// The rows of a table that state a pair, and their claims on the nodes of A.
struct StatedPairs {
  std::vector<std::size_t> rows;
  std::vector<PairClaim> claims;
};

StatedPairs stated_pairs(const Table& table, const NamedGraph& a, const NamedGraph& b) {
  const auto in_a = a.names.find(table.column(0));
  const auto in_b = b.names.find(table.column(1));
  const auto rank = table.find_column({"rank"});
  StatedPairs pairs;
  agree(a.graph.comm, [&] {
    for (std::size_t row = 0; row < table.rows(); ++row) {
      // An outer join lists the unmatched nodes of B too.
      if (in_a[row] == no_node && !table.is_missing(row, 0)) fail_unknown(table, row, 0);
      if (in_b[row] == no_node && !table.is_missing(row, 1)) fail_unknown(table, row, 1);
      if (in_a[row] == no_node || in_b[row] == no_node) continue;
      if (rank && table.number(row, *rank) != 1) continue;
      pairs.rows.push_back(row);
      pairs.claims.push_back({in_a[row], in_b[row], table.line(row)});
    }
  });
  return pairs;
}

/// Takes the claims to their nodes' owners, where the file's first one holds and any other
/// partner is an error. Returns the partner of each owned node.
std::vector<Node> settle_claims(const Table& table, std::size_t column, const StatedPairs& pairs,
                                const Graph& graph) {
  const Partition& rows = graph.rows;
  std::vector<PairClaim> first(rows.owned());
  const auto holders = ask(
      graph.comm, std::span<const PairClaim>(pairs.claims),
      [&](const PairClaim& claim) { return rows.owner(claim.node); },
      [&](const PairClaim& claim) {
        PairClaim& holder = first[claim.node - rows.first()];
        if (holder.node == no_node) holder = claim;
        return holder;
      });
  agree(graph.comm, [&] {
    for (std::size_t k = 0; k < holders.size(); ++k) {
      if (holders[k].partner == pairs.claims[k].partner) continue;
      table.fail(pairs.rows[k],
                 fmt::format("node {} of the {} graph already has another partner, on line {}",
                             excerpt(table.text(pairs.rows[k], column)),
                             column == 0 ? "first" : "second", holders[k].line));
    }
  });
  std::vector<Node> partners(first.size());
  std::ranges::transform(first, partners.begin(), &PairClaim::partner);
  return partners;
}

}  // namespace

Pairs read_pairs(const std::string& path, const NamedGraph& a, const NamedGraph& b) {
  const Table table = read_table(a.graph.comm, path, {.columns = {"a", "b"}});
  StatedPairs stated = stated_pairs(table, a, b);
  Pairs pairs{.partners = settle_claims(table, 0, stated, a.graph), .notes = table.notes()};
  for (PairClaim& claim : stated.claims) std::swap(claim.node, claim.partner);
  settle_claims(table, 1, stated, b.graph);
  pairs.count = all_sum<std::int64_t>(
      a.graph.comm, std::ssize(pairs.partners) - std::ranges::count(pairs.partners, no_node));
  return pairs;
}

Pairs read_truth(const std::string& path, const NamedGraph& a, const NamedGraph& b) {
  Pairs truth = read_pairs(path, a, b);
  if (truth.count == 0) throw InputError(path, "holds no pair to compare the matching with");
  return truth;
}

}  // namespace fovea::matching
