#include <algorithm>
#include <array>
#include <cmath>

#include "matching/events.hpp"
#include "matching/evidence/attribute_table.hpp"
#include "matching/evidence/structure.hpp"
#include "matching/model/agreement.hpp"
#include "matching/model/softmax_fit.hpp"

namespace fovea::matching {
namespace {

float identical_share(const fitted::AttributeTable& table, std::span<const Edge> anchors) {
  constexpr float least_doubt = 0.01F;
  float identical = 1;
  float all = 2;
  for (const auto [row, column] : anchors) {
    if (table.key_of_row(row) == 0 || table.key_of_column(column) == 0) continue;
    identical += table.key_of_row(row) == table.key_of_column(column) ? 1 : 0;
    ++all;
  }
  return std::clamp(identical / all, least_doubt, 1 - least_doubt);
}

/// So that a clue gets no credit for telling degrees apart, which the graphs do.
void sort_by_degree(const Links& a, std::vector<Edge>& anchors) {
  std::vector<Node> mine;
  for (const Edge& anchor : anchors) {
    if (a.rows.owns(anchor.from)) mine.push_back(a.degree(anchor.from - a.rows.first()));
  }
  std::vector<std::array<Node, 3>> by_degree;
  for (const Node degree : all_gather(a.comm, mine)) {
    by_degree.push_back({degree, anchors[by_degree.size()].from, anchors[by_degree.size()].to});
  }
  std::ranges::sort(by_degree);
  std::ranges::transform(by_degree, anchors.begin(), [](const auto& one) {
    return Edge{one[1], one[2]};
  });
}

/// Each anchor's column against the clues' favourites, and against the columns of the anchors
/// beside it, which stand for all the rest.
fitted::Examples examples_of(const Task& task, std::span<const Edge> anchors) {
  constexpr std::size_t most_bystanders = 16;
  constexpr float far_above_none = 30;
  const auto clues = task.clues.all();
  const std::size_t bystanders = std::min(most_bystanders, anchors.size() - 1);
  fitted::Examples examples;
  for (std::size_t k = 0; k < anchors.size(); ++k) {
    const auto [row, answer] = anchors[k];
    std::vector<Node> columns = task.clues.favoured(row);
    columns.push_back(answer);
    std::ranges::sort(columns);
    columns.erase(std::unique(columns.begin(), columns.end()), columns.end());
    const auto listed = std::ssize(columns);
    const auto place = std::ranges::lower_bound(columns, answer) - columns.begin();
    const std::size_t first =
        std::min(k - std::min(k, bystanders / 2), anchors.size() - 1 - bystanders);
    for (const Edge& other : anchors.subspan(first, bystanders + 1)) {
      if (!std::binary_search(columns.begin(), columns.begin() + listed, other.to))
        columns.push_back(other.to);
    }
    const float stood_for = static_cast<float>(task.b.rows.total() - listed + 1) /
                            static_cast<float>(std::ssize(columns) - listed + 1);
    examples.rows.push_back(
        {static_cast<std::int32_t>(columns.size()), static_cast<std::int32_t>(place)});
    for (std::int64_t at = 0; at < std::ssize(columns); ++at) {
      examples.offsets.push_back(far_above_none + (at < listed ? 0 : std::log(stood_for)));
      for (const fitted::Clue* clue : clues)
        examples.features.push_back(clue->nats(row, columns[at], fitted::Tail::heavy));
    }
  }
  return examples;
}

}  // namespace

void calibrate_clues(const Task& task, const MatchResult& first) {
  const auto event = events().clues.time();
  constexpr int newton_steps = 12;
  constexpr float least_worth = 0.1F;  // Noise gets up to about this much.
  // Fewer than these might all be wrong together, as in a mirror image.
  constexpr std::size_t fewest_anchors = 30;
  if (task.clues.given().empty() && !task.has_types()) return;
  const std::vector<Node> trusted = sure_partners(first, first.unrelated ? 1 : confident);
  std::vector<Edge> anchors = gather_anchors(task.a, trusted, most_anchors);
  if (task.has_types() && task.options.objective == Objective::likelihood) {
    // A failed growth's pairs would teach types that bear them out. Equal names still count.
    const std::vector<Node> none(trusted.size(), no_node);
    task.clues.set_types(fitted::make_type_clue(task.labelled(), first.unrelated ? none : trusted));
  }
  if (auto* table = task.clues.attributes())
    table->expect_identical(identical_share(*table, anchors));

  const auto clues = task.clues.all();
  Eigen::VectorXf worths(clues.size());
  std::ranges::transform(clues, worths.data(), &fitted::Clue::share);
  if (anchors.size() >= fewest_anchors && !clues.empty()) {
    for (fitted::Clue* clue : clues) clue->worth = 1;
    sort_by_degree(task.a, anchors);
    const fitted::Examples examples = examples_of(task, anchors);
    worths = fitted::SoftmaxFit(examples, {worths}).improve(worths / 2, newton_steps);
  }
  for (int k = 0; k < std::ssize(clues); ++k)
    clues[k]->worth = worths[k] < least_worth ? 0 : worths[k];
}

}  // namespace fovea::matching
