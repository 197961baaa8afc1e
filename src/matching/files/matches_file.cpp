#include "fovea/matching/matches_file.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "fovea/core/comm.hpp"
#include "fovea/io/csv.hpp"
#include "fovea/io/output.hpp"
#include "matching/files/match_line.hpp"

namespace fovea::matching {
namespace {

struct MatchColumns {
  bool rank;
  bool solution;
};

std::string line_ending(MatchColumns columns, int rank, std::size_t solution) {
  return (columns.rank ? fmt::format(",{}", rank) : "") +
         (columns.solution ? fmt::format(",{}\n", solution) : "\n");
}

/// All on the last rank, so that they follow the answer's, solution by solution. Collective.
std::string rival_lines(const NamedGraph& a, const NamedGraph& b, std::span<const Rival> rivals,
                        MatchColumns columns) {
  MPI_Comm comm = a.graph.comm;
  const bool is_last = rank_of(comm) == size_of(comm) - 1;
  Outbox<Node> partners(size_of(comm));
  Outbox<float> confidence(size_of(comm));
  for (const Rival& rival : rivals) {
    partners.back().insert(partners.back().end(), rival.partners.begin(), rival.partners.end());
    confidence.back().insert(confidence.back().end(), rival.confidence.begin(),
                             rival.confidence.end());
  }
  std::vector<Node> nodes(is_last ? a.graph.nodes() : 0);
  std::iota(nodes.begin(), nodes.end(), 0);
  const StringList names = a.names.names_of(nodes);
  const StringList others = b.names.names_of(exchange(comm, partners));
  const std::vector<float> chances = exchange(comm, confidence);
  const auto starts = a.graph.rows.starts();
  std::string text;
  for (std::size_t rival = 0; rival < rivals.size() && is_last; ++rival) {
    const std::string ending = line_ending(columns, 1, rival + 2);
    for (int rank = 0; rank < size_of(comm); ++rank) {
      std::size_t at = rivals.size() * starts[rank] + rival * (starts[rank + 1] - starts[rank]);
      for (Node node = starts[rank]; node < starts[rank + 1]; ++node, ++at) {
        append_match_line(text, names[node], others[at], chances[at], ending);
      }
    }
  }
  return text;
}

}  // namespace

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

void append_match_line(std::string& text, std::string_view node, std::string_view partner,
                       float probability, std::string_view ending) {
  append_csv_field(text, node);
  text += ',';
  if (!partner.empty()) append_csv_field(text, partner);
  text += ',';
  text += probability_text(probability);
  text += ending;
}

void write_matches(const std::string& path, const NamedGraph& a, const NamedGraph& b,
                   const MatchResult& result, bool ranked, bool numbered) {
  const MatchColumns columns{ranked, numbered};
  std::vector<Node> nodes(result.partners.size());
  std::iota(nodes.begin(), nodes.end(), a.graph.rows.first());
  const StringList names = a.names.names_of(nodes);
  const StringList partners = b.names.names_of(result.partners);
  nodes.resize(result.alternatives.size());
  std::ranges::transform(result.alternatives, nodes.begin(), &Alternative::column);
  const StringList others = b.names.names_of(nodes);

  std::string text;
  if (rank_of(a.graph.comm) == 0) {
    text = fmt::format("a,b,confidence{}{}\n", columns.rank ? ",rank" : "",
                       columns.solution ? ",solution" : "");
  }
  const std::string first = line_ending(columns, 1, 1);
  std::size_t next = 0;
  for (Node row = 0; row < std::ssize(result.partners); ++row) {
    append_match_line(text, names[row], partners[row], result.confidence[row], first);
    for (int rank = 2; columns.rank && next < others.size() && result.alternatives[next].row == row;
         ++next) {
      append_match_line(text, names[row], others[next], result.alternatives[next].probability,
                        line_ending(columns, rank++, 1));
    }
  }
  if (columns.solution && !result.rivals.empty()) text += rival_lines(a, b, result.rivals, columns);
  write_parts(a.graph.comm, path, text);
}

}  // namespace fovea::matching
