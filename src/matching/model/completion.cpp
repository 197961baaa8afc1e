#include "matching/model/completion.hpp"

#include <algorithm>
#include <cmath>

#include "core/random.hpp"
#include "matching/evidence/clue.hpp"
#include "matching/model/agreement.hpp"
#include "matching/on_first_rank.hpp"
#include "matching/stages.hpp"

namespace fovea::matching::fitted {
namespace {

/// Serial, on the whole pair.
class LinkAnnealer {
 public:
  LinkAnnealer(const Task& task, std::vector<Beliefs::OfRow> beliefs)
      : clues_(task.clues),
        a_(task.a.gathered(Gather::to_first_rank)),
        b_(task.b.gathered(Gather::to_first_rank)),
        beliefs_(std::move(beliefs)),
        partners_(a_.size(), no_node),
        holders_(b_.size(), no_node),
        random_(task.options.seed) {}

  Matching anneal(const Matching& start, const std::function<bool()>& is_late) {
    constexpr int steps = 1000;
    constexpr double hottest = 0.5;  // in links
    for (Node row = 0; row < a_.size(); ++row) join(row, start[row]);
    Node row = 0;
    for (int step = 1; step <= steps && !is_late(); ++step) {
      const double temperature = hottest * (steps - step) / steps;
      const double s3 =
          sums_.conserved / (1 + static_cast<double>(a_.offsets.back()) / 2 + sums_.stray);
      // A step reads each link about once, so that hubs cannot make it long.
      for (work_ = 0; work_ < a_.size() + b_.offsets.back(); ++work_) {
        row = (row + 1) % a_.size();
        try_move(row, propose(row), s3, temperature);
      }
    }
    return partners_;
  }

 private:
  struct Sums {
    double odds = 0;
    double conserved = 0;
    double stray = 0;  ///< Links between partners that are not conserved.
  };

  /// A neighbour of a neighbour's partner, a likely column, any column, or none.
  Node propose(Node row) {
    const auto one_of = [this](const auto& all) { return all[random_.below(all.size())]; };
    const int kind = random_.below(8);
    if (kind == 0) return one_of(beliefs_[row]).column;
    if (kind == 1) return random_.below(b_.size());
    const Node image = a_.degree(row) == 0 ? no_node : partners_[one_of(a_[row])];
    return image == no_node || b_.degree(image) == 0 ? no_node : one_of(b_[image]);
  }

  /// The row that holds the column gets the row's old one, or none.
  void try_move(Node row, Node column, double s3, double temperature) {
    const Node old = partners_[row];
    if (column == old || (column != no_node && !clues_.allows(row, column))) return;
    const Node rival = column == no_node ? no_node : holders_[column];
    const bool swaps = rival != no_node && old != no_node && random_.below(2) == 0;
    const Sums before = sums_;
    part(row, old);
    part(rival, column);
    join(row, column);
    if (swaps && clues_.allows(rival, old)) join(rival, old);
    const double gain = 2 * (sums_.odds - before.odds) + sums_.conserved - before.conserved -
                        s3 * (sums_.stray - before.stray);
    if (gain > temperature * std::log(random_.uniform())) return;
    sums_ = before;
    set(row, old);
    set(rival, column);
  }

  void set(Node row, Node column) {
    if (row != no_node) partners_[row] = column;
    if (column != no_node) holders_[column] = row;
  }

  void join(Node row, Node column) {
    set(row, column);
    count(row, column, 1);
  }

  void part(Node row, Node column) {
    count(row, column, -1);
    set(row, no_node);
    set(no_node, column);
  }

  void count(Node row, Node column, double sign) {
    constexpr double least_doubt = 1e-7;  // A seed then outweighs the links of any node.
    if (row == no_node || column == no_node) return;
    for (const auto [likely, chance] : beliefs_[row]) {
      if (likely == column) sums_.odds += sign * chance / std::max(least_doubt, 1.0 - chance);
    }
    for (const Node neighbour : b_[column]) {
      if (holders_[neighbour] == no_node) continue;
      (a_.find(row, holders_[neighbour]) >= 0 ? sums_.conserved : sums_.stray) += sign;
    }
    work_ += b_.degree(column);
  }

  const Clues& clues_;
  Links a_;
  Links b_;
  std::vector<Beliefs::OfRow> beliefs_;
  Matching partners_;
  Matching holders_;  ///< Each column's row.
  Random random_;
  Sums sums_;
  std::int64_t work_ = 0;
};

std::vector<Beliefs::OfRow> beliefs_of(const MatchResult& result) {
  std::vector<Beliefs::OfRow> beliefs(result.partners.size());
  for (std::size_t row = 0; row < beliefs.size(); ++row)
    beliefs[row].front() = {result.partners[row], result.confidence[row]};
  for (const auto& [row, column, probability] : result.alternatives) {
    auto* place = std::ranges::find(beliefs[row], no_node, &Marginal::column);
    if (place != beliefs[row].end()) *place = {column, probability};
  }
  return beliefs;
}

std::vector<Beliefs::OfRow> with_reciprocal_hits(const Task& task,
                                                 std::vector<Beliefs::OfRow> beliefs) {
  for (const Clue* clue : task.clues.given()) {
    for (Node row = 0; row < task.a.rows.owned(); ++row) {
      const Node hit = clue->reciprocal_hit(task.a.rows.first() + row);
      if (hit == no_node) continue;
      Marginal& place =
          *std::ranges::find(beliefs[row].begin(), beliefs[row].end() - 1, hit, &Marginal::column);
      place = {hit, std::max(0.5F, place.chance)};
    }
  }
  return beliefs;
}

}  // namespace

void complete_by_links(const Task& task, MatchResult& result) {
  if (!result.converged || task.clues.given().empty() || task.shifts_balance() ||
      !is_held_whole(task.graph_a, task.graph_b, task.options) ||
      Agreement(task, result.partners).kept() >= least_kept_by_true_pairs) {
    return;
  }
  MPI_Comm comm = task.a.comm;
  const auto beliefs = beliefs_of(result);
  LinkAnnealer annealer(task,
                        gather(comm, with_reciprocal_hits(task, beliefs), Gather::to_first_rank));
  Matching pairs = gather(comm, result.partners, Gather::to_first_rank);
  on_first_rank(task.run, {}, [&](const std::function<bool()>& is_late) {
    if (Matching found = annealer.anneal(pairs, is_late); !is_late()) pairs = std::move(found);
  });
  broadcast(comm, pairs);
  for (Node row = 0; row < task.a.rows.owned(); ++row) {
    Node& partner = result.partners[row];
    if (partner != no_node) result.alternatives.push_back({row, partner, result.confidence[row]});
    partner = pairs[task.a.rows.first() + row];
    const auto* held = std::ranges::find(beliefs[row], partner, &Marginal::column);
    result.confidence[row] = held == beliefs[row].end() ? 0 : held->chance;
  }
}

}  // namespace fovea::matching::fitted
