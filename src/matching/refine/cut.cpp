#include "matching/refine/cut.hpp"

#include <tsl/robin_map.h>

#include <algorithm>
#include <tuple>

#include "core/random.hpp"
#include "fovea/core/graph_assembly.hpp"
#include "matching/events.hpp"

namespace fovea::matching {
namespace {

constexpr int most_label_rounds = 24;
constexpr std::int64_t rows_per_anchored_region = 128;
constexpr std::int64_t rows_per_loose_region = 1 << 14;
/// Labels from here on belong to open nodes that hang on no settled pair.
constexpr std::uint64_t loose_labels = std::uint64_t{1} << 63;

/// What a node's owner knows of it.
struct Standing {
  Node partner = no_node;
  Node region = no_node;
  bool is_open = true;
};

/// The open nodes of one graph.
class OpenNodes {
 public:
  OpenNodes(const Links& links, std::vector<Standing> standings)
      : links_(links), standings_(std::move(standings)) {
    for (Node row = 0; row < links.rows.owned(); ++row) {
      if (!standings_[row].is_open) continue;
      rows_.push_back(row);
      neighbours_.insert(neighbours_.end(), links[row].begin(), links[row].end());
    }
  }

  /// Gives each open node the least label in its component of open nodes, as far as the rounds
  /// reach. @param anchor_label For a settled neighbour and its partner.
  template <class AnchorLabel>
  void label(AnchorLabel anchor_label) {
    const auto around = describe_neighbours();
    auto next = around.begin();
    std::vector<std::uint64_t> looks;
    for (const Node row : rows_) {
      std::uint64_t least = loose_labels + links_.rows.first() + row;
      std::uint64_t look = 0;
      for (const Node neighbour : links_[row]) {
        const Member& other = *next++;
        look += mix(other.degree + golden_step);
        if (other.is_open) {
          open_links_.push_back({static_cast<Node>(labels_.size()), neighbour});
        } else if (other.partner != no_node) {
          least = std::min(least, anchor_label(neighbour, other.partner));
        }
      }
      labels_.push_back(least);
      looks.push_back(mix(look));
    }
    spread_labels();
    relabel_by_shape(looks);
  }

  [[nodiscard]] std::int64_t count(bool loose) const {
    const auto is_kind = [&](std::uint64_t label) { return (label >= loose_labels) == loose; };
    return all_sum<std::int64_t>(links_.comm, std::ranges::count_if(labels_, is_kind));
  }

  void deal(Node anchored_regions, Node loose_regions) {
    for (std::size_t k = 0; k < rows_.size(); ++k) {
      const bool loose = labels_[k] >= loose_labels;
      const Node choices = loose ? loose_regions : anchored_regions;
      if (choices == 0) continue;
      standings_[rows_[k]].region =
          (loose ? anchored_regions : 0) + Random(labels_[k]).below(choices);
    }
  }

  /// Matched columns go where their rows go.
  void follow(const OpenNodes& rows) {
    Outbox<Edge> outbox(links_.rows.ranks());
    for (const Node row : rows.rows_) {
      const Standing& one = rows.standings_[row];
      if (one.partner != no_node)
        outbox[links_.rows.owner(one.partner)].push_back({one.partner, one.region});
    }
    for (const auto& [column, region] : exchange(links_.comm, outbox)) {
      standings_[column - links_.rows.first()].region = region;
    }
  }

  [[nodiscard]] RegionSide send() const {
    const auto ranks = links_.rows.ranks();
    Outbox<Member> members(ranks);
    Outbox<MemberLink> links(ranks);
    const auto around = describe_neighbours();
    auto next = around.begin();
    for (const Node row : rows_) {
      const Member own = describe(links_.rows.first() + row);
      if (own.region != no_node) members[own.region % ranks].push_back(own);
      for (auto link = links_.offsets[row]; link < links_.offsets[row + 1]; ++link) {
        Member other = *next++;
        if (own.region == no_node || (other.region != own.region && other.partner == no_node))
          continue;
        const LinkWeights weights = links_.weight(link);
        links[own.region % ranks].push_back({own.region, own.node, other.node, weights});
        if (other.region == own.region) continue;
        other.region = own.region;
        other.is_open = false;
        members[own.region % ranks].push_back(other);
      }
    }
    return in_order({exchange(links_.comm, members), exchange(links_.comm, links),
                     all_sum(links_.comm, links_.offsets.back())});
  }

 private:
  [[nodiscard]] Member describe(Node node) const {
    const Node row = node - links_.rows.first();
    const Standing& one = standings_[row];
    return {one.region, node, links_.degree(row), one.partner, links_.loop(row), one.is_open};
  }

  [[nodiscard]] std::vector<Member> describe_neighbours() const {
    return ask(
        links_.comm, std::span(neighbours_), [this](Node node) { return links_.rows.owner(node); },
        [this](Node node) { return describe(node); });
  }

  void spread_labels() {
    struct Offer {
      std::uint64_t label;
      Node node;
    };
    std::vector<Node> place(links_.rows.owned());
    for (Node k = 0; k < std::ssize(rows_); ++k) place[rows_[k]] = k;
    std::vector<char> changed(rows_.size(), 1);
    Outbox<Offer> outbox(links_.rows.ranks());
    for (int round = 0; round < most_label_rounds; ++round) {
      for (const Edge& link : open_links_) {
        if (changed[link.from] != 0)
          outbox[links_.rows.owner(link.to)].push_back({labels_[link.from], link.to});
      }
      std::ranges::fill(changed, 0);
      const auto offers = exchange(links_.comm, outbox);
      for (const Offer& offer : offers) {
        const Node k = place[offer.node - links_.rows.first()];
        if (offer.label >= labels_[k]) continue;
        labels_[k] = offer.label;
        changed[k] = 1;
      }
      if (!any_rank(links_.comm, !offers.empty())) break;
    }
  }

  /// Gives copies of a loose component one label, in both graphs, so that they meet. The smallest
  /// come in so few shapes that they would fill single regions, and find copies in any.
  void relabel_by_shape(std::span<const std::uint64_t> looks) {
    constexpr Node least_shapely = 8;
    struct Shape {
      std::uint64_t digest = 0;
      Node leader = 0;
      Node nodes = 0;
    };
    const auto owner = [this](Node leader) { return links_.rows.owner(leader); };
    std::vector<Node> leaders;
    Outbox<Shape> outbox(links_.rows.ranks());
    for (std::size_t k = 0; k < labels_.size(); ++k) {
      if (labels_[k] < loose_labels) continue;
      leaders.push_back(static_cast<Node>(labels_[k] - loose_labels));
      outbox[owner(leaders.back())].push_back({looks[k], leaders.back()});
    }
    tsl::robin_map<Node, Shape> shapes;
    for (const Shape& part : exchange(links_.comm, outbox)) {
      Shape& shape = shapes[part.leader];
      shape.digest += part.digest;
      ++shape.nodes;
    }
    const auto found = ask(links_.comm, std::span<const Node>(leaders), owner,
                           [&](Node leader) { return shapes.at(leader); });
    auto shape = found.begin();
    for (std::uint64_t& label : labels_) {
      if (label < loose_labels) continue;
      if (shape->nodes >= least_shapely) label = shape->digest | loose_labels;
      ++shape;
    }
  }

  static RegionSide in_order(RegionSide side) {
    const auto place = [](const Member& one) { return std::pair(one.region, one.node); };
    std::ranges::sort(side.members, {}, place);
    const auto same = [&](const Member& x, const Member& y) { return place(x) == place(y); };
    side.members.erase(std::unique(side.members.begin(), side.members.end(), same),
                       side.members.end());
    std::ranges::sort(side.links, {}, [](const MemberLink& link) {
      return std::tuple(link.region, link.from, link.to);
    });
    return side;
  }

  const Links& links_;
  std::vector<Standing> standings_;
  std::vector<Node> rows_;
  std::vector<Node> neighbours_;  ///< Of all of `rows_`, in order.
  std::vector<Edge> open_links_;  ///< From a place in `rows_` to an open node.
  std::vector<std::uint64_t> labels_;
};

std::vector<Standing> column_standings(const Task& task, std::span<const Standing> rows) {
  struct Hold {
    Node column;
    Node row;
    bool is_open;
  };
  const Partition& columns = task.b.rows;
  Outbox<Hold> outbox(columns.ranks());
  for (Node row = 0; row < std::ssize(rows); ++row) {
    const Node column = rows[row].partner;
    if (column == no_node) continue;
    outbox[columns.owner(column)].push_back({column, task.a.rows.first() + row, rows[row].is_open});
  }
  std::vector<Standing> standings(columns.owned());
  for (const Hold& hold : exchange(task.b.comm, outbox)) {
    standings[hold.column - columns.first()] = {hold.row, no_node, hold.is_open};
  }
  return standings;
}

}  // namespace

Regions cut_regions(const Task& task, const Links& b, std::span<const Node> partners,
                    std::span<const char> open) {
  const auto event = events().cut.time();
  std::vector<Standing> standings(partners.size());
  for (std::size_t row = 0; row < partners.size(); ++row) {
    standings[row] = {partners[row], no_node, open[row] != 0};
  }
  OpenNodes columns(task.b, column_standings(task, standings));
  OpenNodes rows(task.a, std::move(standings));
  // Both graphs name a settled pair by its column, and prefer the pair that says most.
  const auto label_of = [&](Node column) {
    return static_cast<std::uint64_t>(b.degree(column)) << 32 | column;
  };
  rows.label([&](Node /*row*/, Node column) { return label_of(column); });
  columns.label([&](Node column, Node /*row*/) { return label_of(column); });

  const std::int64_t anchored = rows.count(/*loose=*/false);
  const std::int64_t loose = rows.count(/*loose=*/true);
  const auto anchored_regions =
      static_cast<Node>((anchored + rows_per_anchored_region - 1) / rows_per_anchored_region);
  const auto loose_regions =
      static_cast<Node>((loose + rows_per_loose_region - 1) / rows_per_loose_region);
  rows.deal(anchored_regions, loose_regions);
  columns.deal(anchored_regions, loose_regions);
  columns.follow(rows);
  return {anchored_regions + loose_regions, anchored_regions, anchored + loose, rows.send(),
          columns.send()};
}

Regions cut_by_columns(const Task& task, std::span<const Node> partners,
                       std::span<const Node> region_of, Node count) {
  const auto event = events().cut.time();
  const auto& seeds = task.knowledge.seeds;
  std::vector<Standing> rows(partners.size());
  for (std::size_t row = 0; row < partners.size(); ++row) {
    const bool is_free = partners[row] != no_node && (seeds.empty() || seeds[row] == no_node);
    const Node region = is_free ? region_of[partners[row]] : no_node;
    rows[row] = {partners[row], region, region != no_node};
  }
  std::vector<Standing> columns = column_standings(task, rows);
  for (Node column = task.b.rows.first(); Standing & one : columns) {
    one.region = one.is_open ? region_of[column] : no_node;
    one.is_open = one.region != no_node;
    ++column;
  }
  return {.count = count,
          .a = OpenNodes(task.a, std::move(rows)).send(),
          .b = OpenNodes(task.b, std::move(columns)).send()};
}

}  // namespace fovea::matching
