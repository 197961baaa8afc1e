#include "fovea/matching/matches_file.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "fovea/core/comm.hpp"
#include "fovea/io/csv.hpp"
#include "fovea/io/output.hpp"

namespace fovea::matching {
namespace {

/// Three decimals, from a table, since there are millions to write.
const std::string& probability_text(float probability) {
  constexpr int steps = 1000;
  static const std::vector<std::string> texts = [] {
    std::vector<std::string> all;
    for (int step = 0; step <= steps; ++step) {
      all.push_back(fmt::format("{:.3f}", static_cast<double>(step) / steps));
    }
    return all;
  }();
  return texts[std::clamp<long>(std::lround(probability * steps), 0, steps)];
}

}  // namespace

void write_matches(const std::string& path, const NamedGraph& a, const NamedGraph& b,
                   const MatchResult& result, bool ranked) {
  std::vector<Node> nodes(result.partners.size());
  std::iota(nodes.begin(), nodes.end(), a.graph.rows.first());
  const StringList names = a.names.names_of(nodes);
  const StringList partners = b.names.names_of(result.partners);
  nodes.resize(result.alternatives.size());
  std::ranges::transform(result.alternatives, nodes.begin(), &Alternative::column);
  const StringList others = b.names.names_of(nodes);

  std::string text;
  if (rank_of(a.graph.comm) == 0) text = ranked ? "a,b,confidence,rank\n" : "a,b,confidence\n";
  const auto add_line = [&](Node row, std::string_view partner, float probability, int rank) {
    append_csv_field(text, names[row]);
    text += ',';
    if (!partner.empty()) append_csv_field(text, partner);
    text += ',';
    text += probability_text(probability);
    if (ranked) text += fmt::format(",{}", rank);
    text += '\n';
  };
  std::size_t next = 0;
  for (Node row = 0; row < std::ssize(result.partners); ++row) {
    int rank = 1;
    add_line(row, partners[row], result.confidence[row], rank);
    for (; ranked && next < others.size() && result.alternatives[next].row == row; ++next) {
      add_line(row, others[next], result.alternatives[next].probability, ++rank);
    }
  }
  write_parts(a.graph.comm, path, text);
}

}  // namespace fovea::matching
