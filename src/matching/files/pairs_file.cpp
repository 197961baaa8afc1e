#include "fovea/matching/pairs_file.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "fovea/core/comm.hpp"
#include "fovea/core/error.hpp"
#include "fovea/io/table.hpp"
#include "matching/files/table_nodes.hpp"
#include "matching/graph/local_problem.hpp"

namespace fovea::matching {
namespace {

/// A line's word that `node` goes with `partner`.
struct PairClaim {
  Node node = no_node;
  Node partner = no_node;
  std::int64_t line = 0;
  float rank = 1;
  float confidence = 0;
};

Table read_pair_table(const std::string& path, const NamedGraph& a) {
  return read_table(a.graph.comm, path, {.columns = {"a", "b"}});
}

std::vector<PairClaim> stated_pairs(const Table& table, const NamedGraph& a, const NamedGraph& b,
                                    UnknownNodes unknown, std::vector<std::string>& notes,
                                    std::optional<std::size_t> confidence = {}) {
  const std::vector<Edge> pairs = find_pairs(table, a, b, unknown, notes);
  const auto rank = table.find_column({"rank"});
  const auto solution = table.find_column({"solution"});
  std::vector<PairClaim> claims;
  claims.reserve(table.rows());
  agree(a.graph.comm, [&] {
    for (std::size_t row = 0; row < table.rows(); ++row) {
      if (pairs[row].from == no_node || (solution && table.number(row, *solution) != 1)) continue;
      claims.push_back(
          {pairs[row].from, pairs[row].to, table.line(row),
           static_cast<float>(rank ? table.number(row, *rank) : 1),
           static_cast<float>(confidence ? table.try_number(row, *confidence).value_or(0) : 0)});
    }
  });
  return claims;
}

/// The claims on the nodes that this rank owns, in the file's order.
std::vector<PairClaim> owned_claims(std::span<const PairClaim> claims, const Graph& graph) {
  Outbox<PairClaim> outbox(graph.rows.ranks());
  for (const PairClaim& claim : claims) outbox[graph.rows.owner(claim.node)].push_back(claim);
  return exchange(graph.comm, outbox);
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
  const std::vector<PairClaim> in_file_order = owned_claims(claims, named.graph);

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

/// The partners that the claims of rank 1 give, which must be one to one.
std::vector<Node> first_partners(const std::string& path, std::vector<PairClaim> claims,
                                 const NamedGraph& a, const NamedGraph& b) {
  std::erase_if(claims, [](const PairClaim& claim) { return claim.rank != 1; });
  std::vector<Node> partners = settle_claims(path, claims, a, "first");
  for (PairClaim& claim : claims) std::swap(claim.node, claim.partner);
  settle_claims(path, claims, b, "second");
  return partners;
}

Pairs pairs_in(const std::string& path, const NamedGraph& a, const NamedGraph& b,
               UnknownNodes unknown) {
  Pairs pairs;
  pairs.partners = first_partners(
      path, stated_pairs(read_pair_table(path, a), a, b, unknown, pairs.notes), a, b);
  pairs.count = count_pairs(a.graph.comm, pairs.partners);
  return pairs;
}

}  // namespace

Pairs read_pairs(const std::string& path, const NamedGraph& a, const NamedGraph& b) {
  return pairs_in(path, a, b, UnknownNodes::refuse);
}

Pairs read_start(const std::string& path, const NamedGraph& a, const NamedGraph& b) {
  return pairs_in(path, a, b, UnknownNodes::skip);
}

Truth read_truth(const std::string& path, const NamedGraph& a, const NamedGraph& b,
                 std::vector<std::string>& notes) {
  const auto claims = stated_pairs(read_pair_table(path, a), a, b, UnknownNodes::skip, notes);
  Truth truth;
  for (const PairClaim& claim : owned_claims(claims, a.graph)) {
    if (claim.rank == 1) truth.push_back({claim.node - a.graph.rows.first(), claim.partner});
  }
  if (!any_rank(a.graph.comm, !truth.empty()))
    throw InputError(path, "holds no pair to compare the matching with");
  std::ranges::sort(truth);
  return truth;
}

MatchResult read_matches(const std::string& path, const NamedGraph& a, const NamedGraph& b,
                         std::vector<std::string>& notes) {
  const Table table = read_pair_table(path, a);
  const auto confidence = table.find_column({"confidence", "probability"});
  const auto claims = stated_pairs(table, a, b, UnknownNodes::refuse, notes, confidence);
  MatchResult result{.partners = first_partners(path, claims, a, b)};
  if (confidence) result.confidence.resize(result.partners.size());
  std::vector<PairClaim> owned = owned_claims(claims, a.graph);
  std::ranges::sort(owned, {}, [](const PairClaim& claim) {
    return std::tuple(claim.node, -claim.confidence, claim.rank, claim.line);
  });
  for (const PairClaim& claim : owned) {
    const Node row = claim.node - a.graph.rows.first();
    if (claim.rank != 1) result.alternatives.push_back({row, claim.partner, claim.confidence});
    if (claim.rank == 1 && confidence) result.confidence[row] = claim.confidence;
  }
  return result;
}

}  // namespace fovea::matching
