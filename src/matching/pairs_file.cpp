#include "fovea/matching/pairs_file.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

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

std::vector<PairClaim> stated_pairs(const Table& table, const NamedGraph& a, const NamedGraph& b) {
  const auto in_a = a.names.find(table.column(0));
  const auto in_b = b.names.find(table.column(1));
  const auto rank = table.find_column({"rank"});
  std::vector<PairClaim> claims;
  claims.reserve(table.rows());
  agree(a.graph.comm, [&] {
    for (std::size_t row = 0; row < table.rows(); ++row) {
      // An outer join lists the unmatched nodes of B too.
      if (in_a[row] == no_node && !table.is_missing(row, 0)) fail_unknown(table, row, 0);
      if (in_b[row] == no_node && !table.is_missing(row, 1)) fail_unknown(table, row, 1);
      if (in_a[row] == no_node || in_b[row] == no_node) continue;
      if (rank && table.number(row, *rank) != 1) continue;
      claims.push_back({in_a[row], in_b[row], table.line(row)});
    }
  });
  return claims;
}

/// A claim on a node to which an earlier line gave another partner.
struct Conflict {
  Node node = no_node;
  std::int64_t line = INT64_MAX;
  std::int64_t earlier_line = 0;
};

/// Takes the claims to their nodes' owners, and returns the partner of each owned node.
/// @param which "first" or "second", for the graph in a message.
std::vector<Node> settle_claims(const std::string& path, std::span<const PairClaim> claims,
                                const NamedGraph& named, std::string_view which) {
  MPI_Comm comm = named.graph.comm;
  const Partition& rows = named.graph.rows;
  Outbox<PairClaim> outbox(rows.ranks());
  for (auto& parcel : outbox) parcel.reserve(2 * claims.size() / outbox.size());
  for (const PairClaim& claim : claims) outbox[rows.owner(claim.node)].push_back(claim);
  const std::vector<PairClaim> in_file_order = exchange(comm, outbox);

  std::vector<Node> partners(rows.owned(), no_node);
  Conflict mine;
  for (const PairClaim& claim : in_file_order) {
    const Node earlier = std::exchange(partners[claim.node - rows.first()], claim.partner);
    if (earlier == no_node || earlier == claim.partner) continue;
    mine = {claim.node, claim.line,
            std::ranges::find(in_file_order, claim.node, &PairClaim::node)->line};
    break;
  }
  const Conflict first = std::ranges::min(gather_each(comm, mine), {}, &Conflict::line);
  if (first.node == no_node) return partners;
  throw InputError(
      path, first.line,
      fmt::format("node {} of the {} graph already has another partner, on line {}",
                  excerpt(named.names.names_of({&first.node, 1})[0]), which, first.earlier_line));
}

}  // namespace

Pairs read_pairs(const std::string& path, const NamedGraph& a, const NamedGraph& b) {
  const Table table = read_table(a.graph.comm, path, {.columns = {"a", "b"}});
  std::vector<PairClaim> claims = stated_pairs(table, a, b);
  Pairs pairs{.partners = settle_claims(path, claims, a, "first"), .notes = table.notes()};
  for (PairClaim& claim : claims) std::swap(claim.node, claim.partner);
  settle_claims(path, claims, b, "second");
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
