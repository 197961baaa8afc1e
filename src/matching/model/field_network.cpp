#include "matching/model/field_network.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "matching/events.hpp"

namespace fovea::matching::fitted {
namespace {

std::int32_t place_of(Node column, std::span<const Node> columns) {
  const auto place = std::ranges::find(columns, column);
  return place == columns.end() ? -1 : static_cast<std::int32_t>(place - columns.begin());
}

}  // namespace

FieldNetwork::FieldNetwork(Run& run, Field& field, Neurons start)
    : neurons(std::move(start)),
      run_(run),
      comm_(run.comm()),
      field_(field),
      benefits_(neurons.rows()),
      stepper_(run.comm()),
      is_masked_(neurons.rows().owned()) {}

void FieldNetwork::mask(std::span<const Edge> anchors) {
  const Partition& rows = neurons.rows();
  for (const Edge& anchor : anchors) {
    if (rows.owns(anchor.from)) is_masked_[anchor.from - rows.first()] = true;
  }
}

std::int64_t FieldNetwork::run_round(int round, double step, std::function<void()> refit) {
  constexpr float negligible_doubt = 0.01F;
  round_ = round;
  step_ = step;
  refit_ = std::move(refit);
  for (Node row = 0; row < neurons.rows().owned(); ++row) {
    float doubt = 1;
    for (const Neurons::Neuron& one : neurons[row]) doubt = std::min(doubt, 1 - one.chance);
    benefits_.set(row, doubt > negligible_doubt ? doubt : 0);
  }
  const auto only_once = [](const Attendance&, const Window&) { return false; };
  return attend(*this, *make_attention(comm_, {.share = 1}), only_once).updates;
}

Features FieldNetwork::describe(Node row, Field::Proposers proposers) {
  columns_.clear();
  for (const Neurons::Neuron& one : neurons[row]) columns_.push_back(one.column);
  if (is_masked(row) && proposers == Field::Proposers::all) proposers = Field::Proposers::structure;
  Features all = field_.describe(neurons.rows().first() + row, columns_, proposers);
  neurons.list(row, columns_, candidates_);
  return {all.data(), all.rows(), is_masked(row) ? field_.structure_features() : all.cols()};
}

Examples FieldNetwork::examples(std::span<const Edge> answers) {
  Examples mine;
  std::vector<float> offsets;
  for (const auto [row, column] : answers) {
    if (!neurons.rows().owns(row)) continue;
    const Features features = describe(row - neurons.rows().first(), Field::Proposers::all);
    offsets.clear();
    for (const Neurons::Neuron& one : candidates_)
      offsets.push_back(std::log(one.discount) + shift_of(row - neurons.rows().first()));
    mine.add(features, offsets, place_of(column, columns_));
  }
  return mine.gathered(comm_);
}

void FieldNetwork::evaluate(Field::Proposers proposers) {
  // Prices settle more slowly where each row spreads its claims over many columns.
  const int price_passes = neurons.places() < 64 ? 6 : 12;
  constexpr std::int64_t rows_between_looks = 2048;
  const auto event = events().field.time();
  field_.listen(neurons.beliefs(), neurons.pinned_columns(), round_);
  if (std::ranges::find(is_masked_, true) != is_masked_.end())
    log_free_columns_ = std::log(neurons.free_columns());
  if (refit_) std::exchange(refit_, nullptr)();
  LargeVector<float> fields;
  std::int64_t done = 0;
  for (const Node row : window_->units) {
    // A checkpoint must follow a whole round, so that the answer does not depend on the stop.
    if (++done % rows_between_looks == 0 &&
        (run_.seconds_left() <= 0 || (run_.options().checkpoint.empty() && run_.is_stopping())))
      break;
    const Features features = describe(row, proposers);
    fields.resize(features.rows());
    Eigen::Map<Eigen::VectorXf, Eigen::Aligned16>(fields.data(), features.rows()).noalias() =
        features.matrix() * (is_masked(row) ? field_.structure_weights : field_.weights);
    if (is_masked(row)) Eigen::Map<Eigen::ArrayXf>(fields.data(), features.rows()) += shift_of(row);
    set_odds(fields, candidates_);
    if (proposers == Field::Proposers::none) {
      std::ranges::copy(candidates_, neurons[row].begin());
    } else {
      neurons.store(row, candidates_);
    }
  }
  // Prices move the rows outside the window too, which costs them little.
  neurons.relax_prices(price_passes);
}

// A stock stepper asks for rates at states of its own, so the neurons are chosen before it starts.
void FieldNetwork::load(const Window& window) {
  window_ = &window;
  if (!stepper_.is_fused()) evaluate(Field::Proposers::all);
}

void FieldNetwork::advance() { stepper_.advance(*this, step_); }

void FieldNetwork::rate(double /*time*/, std::span<float> out) {
  evaluate(Field::Proposers::none);
  std::ranges::fill(out, 0);
  for (Node row = 0; row < neurons.rows().owned(); ++row) {
    std::size_t place = neurons.first_place(row);
    for (const Neurons::Neuron& one : neurons[row]) {
      out[place] = one.chance - state()[place];
      ++place;
    }
  }
}

void FieldNetwork::step(double /*time*/, double duration) {
  evaluate(Field::Proposers::all);
  for (Node row = 0; row < neurons.rows().owned(); ++row) {
    auto output = state().subspan(neurons.first_place(row)).begin();
    for (const Neurons::Neuron& one : neurons[row]) {
      *output += static_cast<float>(duration) * (one.chance - *output);
      ++output;
    }
  }
}

}  // namespace fovea::matching::fitted
