#include "energy/real_neurons.hpp"

#include <array>

#include "fovea/core/comm.hpp"

namespace fovea {

void RealNeurons::load(std::span<const Node> rows, double step) {
  rows_ = rows;
  step_ = step;
  route_ = energy_.couplings().ghosts().route(rows);
  inputs_.resize(rows.size());
  mobilities_.resize(rows.size());
  for (std::size_t k = 0; k < rows.size(); ++k) {
    inputs_[k] = all_.inputs[rows[k]];
    mobilities_[k] = all_.mobilities[rows[k]];
  }
}

void RealNeurons::accept() {
  for (double& input : inputs_) input = flow_.neuron().bounded(input);
  publish();
}

void RealNeurons::store() const {
  for (std::size_t k = 0; k < rows_.size(); ++k) all_.inputs[rows_[k]] = inputs_[k];
}

void RealNeurons::publish() {
  std::array<double, rows_per_piece> outputs;  // NOLINT(*-member-init): written before it is read
  for (std::size_t start = 0; start < rows_.size(); start += rows_per_piece) {
    const std::size_t count = std::min(rows_per_piece, rows_.size() - start);
    flow_.neuron().outputs(std::span(inputs_).subspan(start, count), outputs);
    for (std::size_t k = 0; k < count; ++k) all_.outputs[rows_[start + k]] = outputs[k];
  }
  route_.refresh(std::span(all_.outputs));
}

void RealNeurons::step(double /*time*/, double duration) {
  std::array<double, rows_per_piece> fields;  // NOLINT(*-member-init): written before it is read
  for (std::size_t start = 0; start < rows_.size(); start += rows_per_piece) {
    const std::size_t count = std::min(rows_per_piece, rows_.size() - start);
    energy_.fields(rows_.subspan(start, count), all_.outputs, fields);
    flow_.move(std::span(inputs_).subspan(start, count), fields,
               std::span(mobilities_).subspan(start), duration);
  }
  publish();
}

std::vector<double> RealNeurons::fields() {
  publish();
  std::vector<double> fields(rows_.size());
  energy_.fields(rows_, all_.outputs, fields);
  return fields;
}

void RealNeurons::rate(double /*time*/, std::span<double> out) {
  const std::vector<double> field = fields();
  for (std::size_t k = 0; k < rows_.size(); ++k) {
    out[k] = mobilities_[k] * flow_.rate(inputs_[k], field[k], step_);
  }
}

std::optional<Jacobian> RealNeurons::jacobian(double /*time*/) {
  const GraphMatrix& couplings = energy_.couplings();
  const Neuron& neuron = flow_.neuron();
  const std::vector<double> field = fields();
  places_.resize(couplings.local_size(), -1);
  const std::int64_t first = sum_before(couplings.comm(), std::ssize(rows_));
  for (std::int64_t k = 0; k < std::ssize(rows_); ++k) places_[rows_[k]] = first + k;
  route_.refresh(std::span(places_));

  Jacobian jacobian;
  std::vector<double> curvatures;
  const auto gain = [&](Node local) { return neuron.gain(all_.outputs[local]); };
  for (std::size_t k = 0; k < rows_.size(); ++k) {
    const auto rate = [&](double u, double f) { return mobilities_[k] * flow_.rate(u, f, step_); };
    const double scale = neuron.temperature();
    const double by_field =
        slope_at(field[k], scale, [&](double f) { return rate(inputs_[k], f); });
    const double by_input =
        slope_at(inputs_[k], scale, [&](double u) { return rate(u, field[k]); });
    const Node row = rows_[k];
    const auto columns = couplings.columns_of(row);
    curvatures.resize(columns.size());
    const double own = energy_.curvatures(row, all_.outputs, curvatures);
    jacobian.add(places_[row], by_input - by_field * own * gain(row));
    for (std::size_t entry = 0; entry < columns.size(); ++entry) {
      const Node other = columns[entry];
      if (places_[other] < 0) continue;
      jacobian.add(places_[other], -by_field * curvatures[entry] * gain(other));
    }
    jacobian.end_row();
  }
  for (const Node row : rows_) places_[row] = -1;
  for (const Node ghost : route_.received) places_[ghost] = -1;
  return jacobian;
}

}  // namespace fovea
