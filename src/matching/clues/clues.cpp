#include "matching/clues/clues.hpp"

#include <algorithm>
#include <array>

namespace fovea::matching {

Clues::Clues(const Machine& machine, const Graph& a, const Graph& b, const Knowledge& knowledge)
    : classes_(machine, knowledge) {
  if (any_rank(machine.comm, !knowledge.priors.empty())) {
    priors_.emplace(machine, a.rows, b.nodes(), knowledge.priors);
  }
  if (!knowledge.attributes_a.is_category.empty()) {
    attributes_.emplace(machine, knowledge.attributes_a, knowledge.attributes_b);
  }
}

std::vector<Node> Clues::favoured(Node row) const {
  constexpr std::size_t most_of_each_kind = 8;
  std::vector<Node> columns;
  if (priors_) priors_->add_favoured(row, most_of_each_kind, columns);
  if (attributes_) attributes_->add_favoured(row, most_of_each_kind, columns);
  std::erase_if(columns, [&](Node column) { return !allows(row, column); });
  return columns;
}

void Clues::add_to(LocalProblem& problem, std::vector<Node> rows, std::vector<Node> columns) const {
  if (empty()) return;
  for (const Node row : rows) {
    auto& places = problem.favoured.emplace_back();
    for (const Node column : favoured(row)) {
      const auto at = std::ranges::lower_bound(columns, column);
      if (at != columns.end() && *at == column)
        places.push_back(static_cast<Node>(at - columns.begin()));
    }
  }
  problem.a.has_classes = !classes_.empty();
  if (!priors_) {
    for (const Node row : rows)
      problem.a.bonus_keys.push_back(classes_.of_row(row) +
                                     (attributes_ ? attributes_->key_of_row(row) : 0));
    for (const Node column : columns)
      problem.b.bonus_keys.push_back(classes_.of_column(column) +
                                     (attributes_ ? attributes_->key_of_column(column) : 0));
  }
  problem.bonus = [this, rows = std::move(rows), columns = std::move(columns)](Node i, Node a) {
    return (*this)(rows[i], columns[a]);
  };
}

void Clues::calibrate(MPI_Comm comm, Node first, std::span<const Node> trusted) {
  if (!attributes_) return;
  std::array<std::int64_t, 2> identical_of_all{};
  for (Node row = 0; row < std::ssize(trusted); ++row) {
    if (trusted[row] == no_node) continue;
    const std::uint64_t key = attributes_->key_of_row(first + row);
    const std::uint64_t other = attributes_->key_of_column(trusted[row]);
    if (key == 0 || other == 0) continue;
    identical_of_all[0] += key == other ? 1 : 0;
    ++identical_of_all[1];
  }
  all_reduce(comm, std::span(identical_of_all), MPI_SUM);
  constexpr float least_doubt = 0.01F;
  const float share =
      static_cast<float>(identical_of_all[0] + 1) / static_cast<float>(identical_of_all[1] + 2);
  attributes_->expect_identical(std::clamp(share, least_doubt, 1 - least_doubt));
}

}  // namespace fovea::matching
