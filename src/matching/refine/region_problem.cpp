#include "matching/refine/region_problem.hpp"

#include <algorithm>
#include <numeric>

#include "matching/graph/sorted.hpp"

namespace fovea::matching {
namespace {

std::vector<Member> members_of(const RegionSide& side, Node region) {
  const auto range = entries_with(side.members, region, &Member::region);
  return {range.begin(), range.end()};
}

Node place_of(std::span<const Member> members, Node node) {
  const auto at = std::ranges::lower_bound(members, node, {}, &Member::node);
  return at != members.end() && at->node == node ? static_cast<Node>(at - members.begin())
                                                 : no_node;
}

std::vector<Node> ids_of(std::span<const Member> members) {
  std::vector<Node> ids(members.size());
  std::ranges::transform(members, ids.begin(), &Member::node);
  return ids;
}

Links graph_of(const Links& whole, std::span<const Member> members, const RegionSide& side,
               Node region) {
  std::vector<MemberLink> links;
  for (const MemberLink& link : entries_with(side.links, region, &MemberLink::region)) {
    const Node from = place_of(members, link.from);
    const Node to = place_of(members, link.to);
    if (to == no_node) continue;
    links.push_back({region, from, to, link.weights});
    if (!members[to].is_open)
      links.push_back({region, to, from, {link.weights.in, link.weights.out}});
  }
  std::ranges::sort(links, {},
                    [](const MemberLink& link) { return std::pair(link.from, link.to); });

  LinkArrays arrays;
  arrays.offsets.resize(members.size() + 1);
  for (const MemberLink& link : links) {
    ++arrays.offsets[link.from + 1];
    arrays.neighbours.push_back(link.to);
    if (whole.has_weights) arrays.weights.push_back(link.weights);
  }
  std::partial_sum(arrays.offsets.begin(), arrays.offsets.end(), arrays.offsets.begin());
  for (const Member& member : members) {
    if (whole.has_loops) arrays.loops.push_back(member.loop);
  }
  Links graph(std::move(arrays), whole.directed);
  graph.whole_size = whole.rows.total();
  graph.whole_links = side.whole_links;
  for (const Member& member : members) graph.whole_degrees.push_back(member.degree);
  return graph;
}

}  // namespace

RegionProblem::RegionProblem(const Task& task, const Regions& regions, Node region)
    : rows(members_of(regions.a, region)), columns(members_of(regions.b, region)) {
  // Only a settled pair with links to open nodes in both graphs can be conserved with.
  const auto all_rows = rows;
  std::erase_if(rows, [&](const Member& one) {
    return !one.is_open && place_of(columns, one.partner) == no_node;
  });
  std::erase_if(columns, [&](const Member& one) {
    return !one.is_open && place_of(all_rows, one.partner) == no_node;
  });
  problem.a = graph_of(task.a, rows, regions.a, region);
  problem.b = graph_of(task.b, columns, regions.b, region);
  for (const Member& row : rows) {
    start.push_back(place_of(columns, row.partner));
    problem.pinned.push_back(row.is_open ? no_node : start.back());
  }
  task.clues.add_to(problem, ids_of(rows), ids_of(columns));
}

}  // namespace fovea::matching
