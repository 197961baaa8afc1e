#include "fovea/matching/group_files.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "fovea/core/comm.hpp"
#include "fovea/core/error.hpp"
#include "fovea/io/csv.hpp"
#include "fovea/io/output.hpp"
#include "fovea/io/table.hpp"
#include "fovea/io/text_source.hpp"
#include "matching/classes.hpp"
#include "matching/files/match_line.hpp"
#include "matching/files/table_nodes.hpp"
#include "matching/many/consensus.hpp"

namespace fovea::matching {
namespace {

struct Membership {
  std::uint64_t group;
  std::int64_t line;
  std::int32_t graph;
  Node node;
};

/// Those of all ranks, in the file's order.
std::vector<Membership> stated_members(const Table& table, std::span<const NamedGraph> graphs,
                                       bool skips_unknown, std::vector<std::string>& notes) {
  MPI_Comm comm = graphs.front().graph.comm;
  std::vector<Membership> members;
  std::vector<StringList> names(graphs.size());
  agree(comm, [&] {
    for (std::size_t row = 0; row < table.rows(); ++row) {
      const double graph = table.number(row, 1);
      if (graph < 1 || graph > static_cast<double>(graphs.size()) || graph != std::floor(graph)) {
        table.fail(row, fmt::format("expected a graph's number from 1 to {}, found {}",
                                    graphs.size(), graph));
      }
      if (table.text(row, 0).empty()) table.fail(row, "this row names no group");
      members.push_back({key_of_text(table.text(row, 0)), table.line(row),
                         static_cast<std::int32_t>(graph) - 1, no_node});
      names[members.back().graph].push_back(table.text(row, 2));
    }
  });
  std::vector<std::vector<Node>> nodes;
  for (std::size_t k = 0; k < graphs.size(); ++k) nodes.push_back(graphs[k].names.find(names[k]));
  std::vector<std::size_t> next(graphs.size());
  std::vector<bool> is_unknown;
  agree(comm, [&] {
    for (Membership& member : members) {
      member.node = nodes[member.graph][next[member.graph]++];
      if (member.node == no_node && !skips_unknown) {
        table.fail_unknown(is_unknown.size(), 2,
                           fmt::format("graph {} has no node", member.graph + 1));
      }
      is_unknown.push_back(member.node == no_node);
    }
  });
  note_unknown_rows(comm, table, is_unknown, notes);
  std::erase_if(members, [](const Membership& member) { return member.node == no_node; });
  return all_gather(comm, members);
}

std::vector<Node> sizes_of_groups(const GroupResult& result) {
  std::vector<Node> sizes(result.count);
  for (const auto& groups : result.groups) {
    for (const Node group : groups) ++sizes[group];
  }
  return sizes;
}

}  // namespace

Groups read_groups(const std::string& path, std::span<const NamedGraph> graphs, bool skips_unknown,
                   std::vector<std::string>& notes) {
  const Table table =
      read_table(graphs.front().graph.comm, path, {.columns = {"group", "graph", "node"}});
  notes.insert(notes.end(), table.notes().begin(), table.notes().end());
  const std::vector<Membership> members = stated_members(table, graphs, skips_unknown, notes);
  std::vector<std::uint64_t> keys(members.size());
  std::ranges::transform(members, keys.begin(), &Membership::group);
  std::ranges::sort(keys);
  keys.erase(std::unique(keys.begin(), keys.end()), keys.end());
  Groups groups;
  for (const NamedGraph& named : graphs) groups.emplace_back(named.graph.nodes(), no_node);
  std::vector<bool> is_filled(keys.size() * graphs.size());
  for (const Membership& member : members) {
    const auto group =
        static_cast<Node>(std::ranges::lower_bound(keys, member.group) - keys.begin());
    const Node earlier = std::exchange(groups[member.graph][member.node], group);
    if (earlier == group) continue;
    if (earlier != no_node)
      throw InputError(path, member.line, "this node is already in another group");
    if (is_filled[group * graphs.size() + member.graph]) {
      throw InputError(
          path, member.line,
          fmt::format("this group already has another node of graph {}", member.graph + 1));
    }
    is_filled[group * graphs.size() + member.graph] = true;
  }
  return groups;
}

void write_groups(const std::string& path, std::span<const NamedGraph> graphs,
                  const GroupResult& result) {
  MPI_Comm comm = graphs.front().graph.comm;
  const Partition shares = Partition::even(comm, result.count);
  std::vector<std::vector<Node>> members;
  std::vector<StringList> names;
  for (std::size_t k = 0; k < graphs.size(); ++k) {
    auto& nodes = members.emplace_back(shares.owned(), no_node);
    for (Node node = 0; node < graphs[k].graph.nodes(); ++node) {
      if (shares.owns(result.groups[k][node]))
        nodes[result.groups[k][node] - shares.first()] = node;
    }
    names.push_back(graphs[k].names.names_of(nodes));
  }
  std::string text = rank_of(comm) == 0 ? "group,graph,node,confidence\n" : "";
  for (Node row = 0; row < shares.owned(); ++row) {
    for (std::size_t k = 0; k < graphs.size(); ++k) {
      if (members[k][row] == no_node) continue;
      fmt::format_to(std::back_inserter(text), "{},{},", shares.first() + row + 1, k + 1);
      append_csv_field(text, names[k][row]);
      ((text += ',') += probability_text(result.confidence[k][members[k][row]])) += '\n';
    }
  }
  write_parts(comm, path, text);
}

void write_consensus(const std::string& path, std::span<const Graph* const> graphs,
                     const GroupResult& result) {
  MPI_Comm comm = graphs.front()->comm;
  Consensus consensus(graphs, result.count);
  for (std::size_t k = 0; k < graphs.size(); ++k) consensus.add(k, result.groups[k]);
  const std::vector<Node> sizes = sizes_of_groups(result);
  const bool is_typed = !consensus.type_names.empty();
  std::string text;
  if (rank_of(comm) == 0)
    text = is_typed ? "source,target,weight,type\n" : "source,target,weight\n";
  for (const Consensus::Link& link : consensus.links()) {
    if (!Consensus::is_agreed(link, sizes)) continue;
    fmt::format_to(std::back_inserter(text), "{},{},{:.5g}", link.from + 1, link.to + 1,
                   consensus.weighted ? consensus.weight_of(link) : link.support);
    if (is_typed) append_csv_field(text += ',', consensus.type_names[link.type]);
    text += '\n';
  }
  write_parts(comm, path, text);
}

void summarise_groups(const GroupResult& result, Run& run) {
  const std::vector<Node> sizes = sizes_of_groups(result);
  const std::int64_t full = std::ranges::count(sizes, std::ssize(result.groups));
  const std::int64_t alone = std::ranges::count(sizes, 1);
  double sum = 0;
  std::int64_t nodes = 0;
  for (const auto& confidence : result.confidence) {
    sum = std::accumulate(confidence.begin(), confidence.end(), sum);
    nodes += std::ssize(confidence);
  }
  const double mean = sum / static_cast<double>(std::max<std::int64_t>(nodes, 1));
  run.set_converged(result.converged);
  run.figure("graphs", std::int64_t{std::ssize(result.groups)});
  run.figure("groups", std::int64_t{result.count});
  run.figure("full_groups", full);
  run.figure("lone_nodes", alone);
  run.figure("mean_confidence", mean);
  run.note(fmt::format(
      "{} in {}: {} with a node of every graph, {} with one node; mean confidence {:.3f}",
      counted(nodes, "node"), counted(result.count, "group"), full, alone, mean));
  for (const int graph : result.unrelated) {
    run.warn(
        fmt::format("graph {} looks unrelated to the others, so its nodes stand alone. If it is "
                    "related, a few known groups (`seeds`) may reveal it",
                    graph + 1));
  }
}

}  // namespace fovea::matching
