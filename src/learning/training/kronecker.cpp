#include "learning/training/kronecker.hpp"

#include <Eigen/Eigenvalues>

namespace fovea::learning {
namespace {

constexpr std::size_t curvature_samples = 5;

using ByRows = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

/// With E[G G'] = U a U' and E[G'G] / E|G|^2 = V b V', the inverse of X is U (U'X V / (a b')) V'.
struct KroneckerBlock {
  std::size_t first;
  Eigen::MatrixXd left;
  Eigen::MatrixXd right;
  Eigen::ArrayXXd curvatures;
};

/// Both blocks multiply the signals [u x 1], and share the right factor of the synapses.
std::vector<KroneckerBlock> kronecker_blocks(const Objective& objective, const Layout& layout,
                                             const std::vector<std::vector<double>>& samples) {
  const auto signals = static_cast<Eigen::Index>(layout.neurons + layout.inputs + 1);
  const auto factor = [&](std::size_t first, std::size_t rows, bool is_left) {
    const auto height = static_cast<Eigen::Index>(rows);
    Eigen::MatrixXd sum =
        Eigen::MatrixXd::Zero(is_left ? height : signals, is_left ? height : signals);
    for (const std::vector<double>& sample : samples) {
      Eigen::MatrixXd part = Eigen::Map<const ByRows>(&sample[first], height, signals);
      if (!is_left) part.transposeInPlace();
      sum += part * part.transpose();
    }
    const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> solver(sum / curvature_samples);
    return std::pair(solver.eigenvectors(), Eigen::VectorXd(solver.eigenvalues().cwiseMax(0)));
  };
  const auto [right, b] = factor(0, layout.neurons, false);
  std::vector<KroneckerBlock> blocks;
  if (!(b.sum() > 0)) return blocks;
  for (const auto& [first, rows] : {std::pair(layout.synapses(0), layout.neurons),
                                    std::pair(layout.readout(0), layout.outputs)}) {
    const auto [left, a] = factor(first, rows, true);
    blocks.push_back({first, left, right,
                      (a * b.transpose() / b.sum()).array() + objective.prior_curvature(first)});
  }
  return blocks;
}

}  // namespace

Preconditioner kronecker_preconditioner(Objective& objective, const Network& network) {
  const Layout& layout = network.layout;
  const auto samples = objective.sample_curvature(network, curvature_samples);
  std::vector<double> diagonal(layout.size());
  for (std::size_t place = 0; place < layout.size(); ++place) {
    diagonal[place] = objective.prior_curvature(place);
    for (const auto& sample : samples)
      diagonal[place] += sample[place] * sample[place] / curvature_samples;
  }
  std::vector<KroneckerBlock> blocks;
  if (!layout.connections) blocks = kronecker_blocks(objective, layout, samples);
  return [&objective, diagonal, blocks](double damping, std::span<const double> in,
                                        std::span<double> out) {
    for (std::size_t place = 0; place < in.size(); ++place)
      out[place] = in[place] / (diagonal[place] + damping);
    for (const auto& [first, left, right, curvatures] : blocks) {
      Eigen::MatrixXd values = Eigen::Map<const ByRows>(&in[first], left.rows(), right.rows());
      values = left.transpose() * values * right;
      values.array() /= curvatures + damping;
      values = left * values * right.transpose();
      Eigen::Map<ByRows>(&out[first], left.rows(), right.rows()) = values;
    }
    for (std::size_t place = 0; place < in.size(); ++place) {
      if (!objective.is_free(place)) out[place] = 0;
    }
  };
}

}  // namespace fovea::learning
