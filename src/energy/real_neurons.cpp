#include "energy/real_neurons.hpp"

#include <array>

#include "energy/affected_rows.hpp"
#include "fovea/core/comm.hpp"

namespace fovea {

void RealNeurons::load(const Window& window, double step) {
  rows_ = window.units;
  step_ = step;
  route_ = route_of(energy_.couplings(), window);
  inputs_.resize(rows_.size());
  mobilities_.resize(rows_.size());
  for (std::size_t k = 0; k < rows_.size(); ++k) mobilities_[k] = all_.mobilities[rows_[k]];
  gather_inputs();
}

void RealNeurons::gather_inputs() {
  for (std::size_t k = 0; k < rows_.size(); ++k) inputs_[k] = all_.inputs[rows_[k]];
}

void RealNeurons::restart_slower(float divisor) {
  for (float& mobility : mobilities_) mobility /= divisor;
  gather_inputs();
  publish();
}

void RealNeurons::accept() {
  for (double& input : inputs_) input = flow_.neuron().bounded(input);
  publish();
}

void RealNeurons::store() const {
  for (std::size_t k = 0; k < rows_.size(); ++k) all_.inputs[rows_[k]] = inputs_[k];
}

void RealNeurons::write_outputs(std::size_t start, std::size_t count) {
  const auto inputs = std::span(inputs_).subspan(start, count);
  if (rows_[start + count - 1] - rows_[start] + 1 == static_cast<Node>(count)) {
    return flow_.neuron().outputs(inputs, std::span(all_.outputs).subspan(rows_[start]));
  }
  std::array<double, rows_per_piece> outputs;  // NOLINT(*-member-init): written before it is read
  flow_.neuron().outputs(inputs, outputs);
  for (std::size_t k = 0; k < count; ++k) all_.outputs[rows_[start + k]] = outputs[k];
}

void RealNeurons::publish() {
  for (std::size_t start = 0; start < rows_.size(); start += rows_per_piece) {
    write_outputs(start, std::min(rows_per_piece, rows_.size() - start));
  }
  route_.refresh(std::span(all_.outputs));
}

std::span<const double> RealNeurons::fields(std::span<const Node> rows) {
  if (fields_.size() < rows.size()) fields_.resize(rows.size());
  energy_.fields(rows, all_.outputs, std::span(fields_).first(rows.size()));
  return fields_;
}

void RealNeurons::step(double /*time*/, double duration) {
  const std::span<const double> field = fields(rows_);
  for (std::size_t start = 0; start < rows_.size(); start += rows_per_piece) {
    const std::size_t count = std::min(rows_per_piece, rows_.size() - start);
    flow_.move(std::span(inputs_).subspan(start, count), field.subspan(start),
               std::span(mobilities_).subspan(start), duration);
    write_outputs(start, count);
  }
  route_.refresh(std::span(all_.outputs));
}

void RealNeurons::rate(double /*time*/, std::span<double> out) {
  publish();
  const std::span<const double> field = fields(rows_);
  for (std::size_t k = 0; k < rows_.size(); ++k) {
    out[k] = mobilities_[k] * flow_.rate(inputs_[k], field[k], step_);
  }
}

std::optional<Jacobian> RealNeurons::jacobian(double /*time*/) {
  const GraphMatrix& couplings = energy_.couplings();
  const Neuron& neuron = flow_.neuron();
  publish();
  const std::span<const double> field = fields(rows_);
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
