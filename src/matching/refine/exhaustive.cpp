#include "matching/refine/exhaustive.hpp"

namespace fovea::matching::refining {
namespace {

constexpr double most_matchings = 400'000;  // 9 nodes a side
constexpr std::size_t most_nodes = 64;      // bounds the depth of the search

class Enumeration {
 public:
  explicit Enumeration(Pairing& pairing)
      : pairing_(pairing), model_(pairing.model()), record_(pairing.score()) {
    for (const Node row : model_.free_rows) best_.push_back({row, pairing.column_of(row)});
  }

  void run() {
    for (const Node row : model_.free_rows) pairing_.place(row, no_node);
    extend(0, model_.free_columns.size());
    for (const auto& [row, column] : best_) pairing_.place(row, column);
    pairing_.set_base();
  }

 private:
  // NOLINTNEXTLINE(misc-no-recursion): at most `most_nodes` deep
  void extend(std::size_t done, std::size_t columns_left) {
    const std::size_t rows_left = model_.free_rows.size() - done;
    if (rows_left == 0 || columns_left == 0) return note();
    const Node row = model_.free_rows[done];
    const LocalProblem& problem = *model_.problem;
    std::ptrdiff_t open = 0;
    Node example = no_node;
    for (const Node column : model_.free_columns) {
      if (pairing_.row_of(column) != no_node || !problem.allows(row, column)) continue;
      ++open;
      example = column;
      pairing_.place(row, column);
      extend(done + 1, columns_left - 1);
      pairing_.place(row, no_node);
    }
    // The row may stay alone if its class has more rows left than columns.
    const auto is_rival = [&](Node other) { return problem.allows(other, example); };
    const auto rest = std::span(model_.free_rows).subspan(done);
    if (open == 0 || std::ranges::count_if(rest, is_rival) > open) extend(done + 1, columns_left);
  }

  void note() {
    if (pairing_.score() <= record_) return;
    record_ = pairing_.score();
    for (auto& [row, column] : best_) column = pairing_.column_of(row);
  }

  Pairing& pairing_;
  const Model& model_;
  FixedScore record_;
  std::vector<Placement> best_;
};

}  // namespace

bool solve_exhaustively(Pairing& pairing) {
  const Model& model = pairing.model();
  const std::size_t fewer = std::min(model.free_rows.size(), model.free_columns.size());
  const std::size_t more = std::max(model.free_rows.size(), model.free_columns.size());
  if (more > most_nodes) return false;
  double matchings = 1;
  for (std::size_t k = 0; k < fewer; ++k) matchings *= static_cast<double>(more - k);
  if (matchings > most_matchings) return false;
  Enumeration(pairing).run();
  return true;
}

}  // namespace fovea::matching::refining
