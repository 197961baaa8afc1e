#include "learning/training/pieces.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "learning/engine/rows.hpp"

namespace fovea::learning {
namespace {

constexpr std::size_t pieces_per_budget = 4;
constexpr double stretches_per_record = 4;
constexpr double stretch_limit = 1024;
/// A record's opening is always fitted, since nothing else tells its initial state.
constexpr std::size_t opening_share = 20;
constexpr std::size_t shortest_opening = 8;

std::vector<double> rows_of(const std::vector<double>& values, std::size_t width, std::size_t first,
                            std::size_t count) {
  return {values.data() + first * width, values.data() + (first + count) * width};
}

void hold_out_targets(std::span<const Record> records, const Piece& piece, std::size_t outputs,
                      HoldOut hold_out, Record& part) {
  part.held_out.assign(part.weights.size(), 0.0);
  bool has_fitted = false;
  for (std::size_t point = 0; point <= piece.steps; ++point) {
    if (!hold_out.has(records, piece.record, piece.first + point)) {
      has_fitted = true;
      continue;
    }
    for (std::size_t cell = point * outputs; cell < (point + 1) * outputs; ++cell) {
      if (has_fitted) part.held_out[cell] = part.weights[cell];
      part.weights[cell] = 0;
    }
  }
}

}  // namespace

bool HoldOut::has(std::span<const Record> records, std::size_t record, std::size_t point) const {
  const std::size_t points = records[record].steps.size() + 1;
  const double stretch =
      std::min(static_cast<double>(points) / stretches_per_record, stretch_limit);
  const std::size_t opening = std::max(
      shortest_opening, std::min(points / opening_share, static_cast<std::size_t>(stretch)));
  const double place =
      static_cast<double>(point) / stretch + phase + static_cast<double>(record) * share;
  return point >= opening && place - std::floor(place) < share;
}

std::size_t total_steps(std::span<const Record> records) {
  std::size_t steps = 0;
  for (const Record& record : records) steps += record.steps.size();
  return steps;
}

std::vector<Piece> choose_pieces(std::span<const Record> records, std::size_t budget) {
  const std::size_t total = total_steps(records);
  const std::size_t longest = total <= budget ? budget : budget / pieces_per_budget;
  const double share = std::min(1.0, static_cast<double>(budget) / static_cast<double>(total));

  std::vector<Piece> pieces;
  std::map<std::size_t, std::size_t> renumbered;
  std::size_t states = 0;
  double credit = 0;  // Steps that are due but not yet taken.
  for (std::size_t r = 0; r < records.size(); ++r) {
    const Record& record = records[r];
    const std::size_t outputs = record.weights.size() / (record.steps.size() + 1);
    std::size_t first = 0;
    do {
      const std::size_t steps = std::min(longest, record.steps.size() - first);
      const double* weights = &record.weights[first * outputs];
      const bool has_targets = std::any_of(weights, weights + (steps + 1) * outputs,
                                           [](double weight) { return weight > 0; });
      if (credit >= 0 && has_targets) {
        const std::size_t state =
            first > 0 ? states : renumbered.try_emplace(record.initial_state, states).first->second;
        states = std::max(states, state + 1);
        pieces.push_back({r, first, steps, state});
        credit -= static_cast<double>(steps);
      }
      credit += share * static_cast<double>(steps);
      first += steps;
    } while (first < record.steps.size());
  }
  return pieces;
}

std::vector<Record> cut_pieces(std::span<const Record> records, std::span<const Piece> pieces,
                               const Layout& layout, std::size_t stages, HoldOut hold_out) {
  std::vector<Record> parts;

  for (const Piece& piece : pieces) {
    const Record& whole = records[piece.record];
    parts.push_back(
        {.steps = rows_of(whole.steps, 1, piece.first, piece.steps),
         .inputs =
             rows_of(whole.inputs, layout.inputs, piece.first * stages, piece.steps * stages + 1),
         .targets = rows_of(whole.targets, layout.outputs, piece.first, piece.steps + 1),
         .weights = rows_of(whole.weights, layout.outputs, piece.first, piece.steps + 1),
         .initial_state = piece.state});
    if (hold_out.share > 0)
      hold_out_targets(records, piece, layout.outputs, hold_out, parts.back());
  }
  return parts;
}

Record decimated(const Record& record, std::size_t stride, const Layout& layout,
                 const Scheme& scheme) {
  Record coarse{.initial_state = record.initial_state};
  const auto keep_targets = [&](std::size_t point) {
    for (const auto cells : {&Record::targets, &Record::weights, &Record::held_out}) {
      if ((record.*cells).empty()) continue;
      const double* row = &(record.*cells)[point * layout.outputs];
      (coarse.*cells).insert((coarse.*cells).end(), row, row + layout.outputs);
    }
  };
  const auto targets_at = [&](std::size_t point) {
    double sum = 0;
    for (std::size_t cell = point * layout.outputs; cell < (point + 1) * layout.outputs; ++cell)
      sum += record.weights[cell] + (record.held_out.empty() ? 0 : record.held_out[cell]);
    return sum;
  };
  const std::size_t stages = scheme.stages();
  const ConstRows inputs{record.inputs.data(), layout.inputs};
  for (std::size_t first = 0, end = 0; first < record.steps.size(); first = end) {
    keep_targets(first);
    end = std::min(first + stride, record.steps.size());
    for (std::size_t point = end; point > first; --point) {
      if (targets_at(point) > targets_at(end)) end = point;
    }
    const double length = std::reduce(&record.steps[first], record.steps.data() + end);
    coarse.steps.push_back(length);
    std::vector<double> means(layout.inputs, 0.0);
    for (std::size_t row = first * stages; row < end * stages; ++row) {
      const double share = scheme.beta[row % stages] * record.steps[row / stages] / length;
      for (std::size_t m = 0; m < layout.inputs; ++m) means[m] += share * inputs[row][m];
    }
    const double middle =
        std::inner_product(scheme.beta.begin(), scheme.beta.end(), scheme.theta.begin(), 0.0);
    for (const double theta : scheme.theta) {
      for (std::size_t m = 0; m < layout.inputs; ++m) {
        coarse.inputs.push_back(
            means[m] + (theta - middle) * (inputs[end * stages][m] - inputs[first * stages][m]));
      }
    }
  }
  keep_targets(record.steps.size());
  const double* last = inputs[record.steps.size() * stages];
  coarse.inputs.insert(coarse.inputs.end(), last, last + layout.inputs);
  return coarse;
}

std::vector<std::int64_t> origins_of(std::span<const Record> records,
                                     std::span<const Piece> pieces) {
  std::vector<std::int64_t> origins;
  for (const Piece& piece : pieces) {
    if (piece.state < origins.size()) continue;
    origins.push_back(
        piece.first > 0 ? -1 : static_cast<std::int64_t>(records[piece.record].initial_state));
  }
  return origins;
}

Network start_pieces(Evaluator& evaluator, std::span<const Record> records,
                     std::span<const Piece> pieces, const Network& whole) {
  const std::size_t neurons = whole.layout.neurons;
  Network network = whole;
  network.reset_initial_states(origins_of(records, pieces).size());
  while (!pieces.empty()) {
    const Record& record = records[pieces.front().record];
    std::vector<std::size_t> points;
    while (points.size() < pieces.size() && pieces[points.size()].record == pieces.front().record) {
      points.push_back(pieces[points.size()].first);
    }
    const std::span<const double> own = whole.initial_state(record.initial_state);
    const std::vector<double> states = points.back() == 0
                                           ? std::vector(own.begin(), own.end())
                                           : evaluator.simulate(whole, record, points).states;
    for (std::size_t i = 0; i < points.size(); ++i) {
      const std::span state = std::span(states).subspan(i * neurons, neurons);
      if (all_finite(state))
        std::ranges::copy(state, network.initial_state(pieces[i].state).begin());
    }
    pieces = pieces.subspan(points.size());
  }
  return network;
}

}  // namespace fovea::learning
