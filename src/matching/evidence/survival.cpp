#include "matching/evidence/survival.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <map>

namespace fovea::matching::fitted {
namespace {

constexpr float link_unit = 64;  // Counts are whole, so that they add up alike on any ranks.
constexpr float namesake_links = 1.5F;

std::int64_t in_link_units(float links) { return static_cast<std::int64_t>(links * link_unit); }

/// The pairs of types that have the same name, or the one pair if neither graph has types.
std::vector<std::pair<EdgeType, EdgeType>> types_of_one_name(const LabelledPair& pair) {
  if (pair.a.types() == 1 && pair.b.types() == 1) return {{0, 0}};
  std::map<std::string_view, EdgeType> in_b;
  for (const std::string& name : pair.b.type_names()) in_b.emplace(name, in_b.size());
  std::vector<std::pair<EdgeType, EdgeType>> pairs;
  for (EdgeType type = 0; type < std::ssize(pair.a.type_names()); ++type) {
    const auto found = in_b.find(pair.a.type_names()[type]);
    if (found != in_b.end()) pairs.emplace_back(type, found->second);
  }
  return pairs;
}

}  // namespace

struct Survival::Counts {
  std::vector<std::int64_t> in_a;
  std::vector<std::int64_t> in_b;
  tsl::robin_map<std::uint64_t, std::int64_t, Scatter> in_both{};
};

Survival::Survival(const LabelledPair& pair) : pair_(pair), link_to_(pair.whole_b.size()) {
  const LabelledLinks& a = pair.a;
  const LabelledLinks& b = pair.b;
  for (const auto& [type_a, type_b] : types_of_one_name(pair)) {
    for (int weight = 0; weight < a.weight_classes(); ++weight) {
      for (int way = 0; way < a.ways(); ++way) {
        namesakes_.emplace_back(
            a.label(type_a, weight, way),
            b.label(type_b, weight * b.weight_classes() / a.weight_classes(), way % b.ways()));
      }
    }
  }
}

void Survival::count_row(const Beliefs& beliefs, Node row, Counts& counts) {
  const Links& links = pair_.a.links();
  const auto [partner, chance] = beliefs[links.rows.first() + row][0];
  pair_.whole_b.for_each_bundle(partner, [&, chance = chance](const auto& link, auto columns) {
    float matched = 0;
    for (const Node column : columns) {
      link_to_[column] = &link;
      matched += beliefs.load(column) > 0.5F ? std::min(1.0F, beliefs.load(column)) : 0;
    }
    for (int k = 0; k < link.size(); ++k)
      counts.in_b[link.labels[k]] += in_link_units(chance * matched);
  });
  for (Node place = 0; place < links.degree(row); ++place) {
    const Marginal other = beliefs[links[row][place]][0];
    if (other.chance <= 0.5F) continue;
    const std::int64_t amount = in_link_units(chance * other.chance);
    const LinkLabels& link = pair_.a[row][place];
    const LinkLabels* image = link_to_[other.column];
    for (int x = 0; x < link.size(); ++x) {
      counts.in_a[link.labels[x]] += amount;
      for (int y = 0; image != nullptr && y < image->size(); ++y) {
        counts.in_both[key_of(link.labels[x], image->labels[y])] += amount;
      }
    }
  }
  pair_.whole_b.for_each_bundle(partner, [&](const auto& /*link*/, auto columns) {
    for (const Node column : columns) link_to_[column] = nullptr;
  });
}

void Survival::count(const Beliefs& beliefs) {
  const Links& links = pair_.a.links();
  Counts counts{std::vector<std::int64_t>(pair_.a.count()),
                std::vector<std::int64_t>(pair_.b.count())};
  for (Node row = 0; row < links.rows.owned(); ++row) {
    if (beliefs.likely_column(links.rows.first() + row) != no_node) count_row(beliefs, row, counts);
  }
  all_reduce(links.comm, std::span(counts.in_a), MPI_SUM);
  all_reduce(links.comm, std::span(counts.in_b), MPI_SUM);
  struct Meeting {
    std::uint64_t key;
    std::int64_t amount;
  };
  std::vector<Meeting> mine;
  for (const auto& [key, amount] : counts.in_both) mine.push_back({key, amount});
  auto all = all_gather(links.comm, mine);
  for (const auto& [a, b] : namesakes_)
    all.push_back({key_of(a, b), in_link_units(namesake_links)});
  std::ranges::sort(all, {}, &Meeting::key);

  entries_.clear();
  rates_.clear();
  for (auto meeting = all.begin(); meeting != all.end();) {
    const std::uint64_t key = meeting->key;
    std::int64_t amount = 0;
    for (; meeting != all.end() && meeting->key == key; ++meeting) amount += meeting->amount;
    Entry entry{static_cast<Label>(key >> 32), static_cast<Label>(key),
                static_cast<float>(amount) / link_unit};
    // Smoothed, since a single meeting of two rare labels may be chance.
    const auto seen = [](std::int64_t count) { return static_cast<float>(count) / link_unit + 2; };
    entry.rate =
        (entry.links - 0.5F) / std::sqrt(seen(counts.in_a[entry.a]) * seen(counts.in_b[entry.b]));
    if (entry.rate <= 0) continue;
    entries_.push_back(entry);
    rates_[key] = entry.rate;
  }
}

std::map<std::pair<EdgeType, EdgeType>, float> type_meetings(const Survival& survival,
                                                             const LabelledPair& pair) {
  std::map<std::pair<EdgeType, EdgeType>, float> meetings;
  for (const auto& [a, b, links, rate] : survival.entries()) {
    meetings[{a / pair.a.labels_per_type(), b / pair.b.labels_per_type()}] += links;
  }
  return meetings;
}

void report_types(const Survival& survival, const LabelledPair& pair, Run& run) {
  constexpr std::size_t types_in_summary = 3;
  constexpr float fewest_links = 4;
  if (pair.a.type_names().empty()) return;
  std::vector<std::pair<float, std::pair<EdgeType, EdgeType>>> by_links;
  for (const auto& [types, links] : type_meetings(survival, pair))
    by_links.emplace_back(links, types);
  std::ranges::sort(by_links, std::greater{});
  std::vector<bool> is_listed(pair.a.types());
  std::vector<std::string> lines;
  for (const auto& [links, types] : by_links) {
    if (links < fewest_links || is_listed[types.first]) continue;
    is_listed[types.first] = true;
    lines.push_back(pair.a.type_names()[types.first] + " = " + pair.b.type_names()[types.second]);
  }
  run.figure("type_pairs", fmt::format("{}", fmt::join(lines, "\n")));
  if (lines.empty()) return;
  run.note(fmt::format(
      "{} of {} types have a counterpart, such as {}", lines.size(), pair.a.types(),
      fmt::join(std::span(lines).first(std::min(lines.size(), types_in_summary)), ", ")));
}

}  // namespace fovea::matching::fitted
