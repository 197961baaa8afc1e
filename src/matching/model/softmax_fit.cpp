#include "matching/model/softmax_fit.hpp"

#include <Eigen/Cholesky>
#include <cmath>
#include <utility>

#include "fovea/core/petsc_event.hpp"

namespace fovea::matching::fitted {

void Examples::add(const Features& described, std::span<const float> row_offsets,
                   std::int32_t answer) {
  const auto count = std::ssize(row_offsets);
  rows.push_back({static_cast<std::int32_t>(count), answer});
  offsets.insert(offsets.end(), row_offsets.begin(), row_offsets.end());
  const std::size_t first = features.size();
  features.resize(first + count * described.cols());
  Eigen::Map<Eigen::ArrayXXf>(features.data() + first, described.cols(), count) =
      described.topRows(count).transpose();
}

void Examples::append(const Examples& others) {
  rows.insert(rows.end(), others.rows.begin(), others.rows.end());
  features.insert(features.end(), others.features.begin(), others.features.end());
  offsets.insert(offsets.end(), others.offsets.begin(), others.offsets.end());
}

Examples Examples::gathered(MPI_Comm comm) const {
  return {all_gather(comm, rows), all_gather(comm, features), all_gather(comm, offsets)};
}

void Examples::save(CheckpointWriter& checkpoint, const std::string& name) const {
  checkpoint.put_array(name + ".rows", rows);
  checkpoint.put_array(name + ".features", features);
  checkpoint.put_array(name + ".offsets", offsets);
}

void Examples::restore(const CheckpointReader& checkpoint, const std::string& name) {
  rows = checkpoint.get_array<Row>(name + ".rows");
  features = checkpoint.get_array<float>(name + ".features");
  offsets = checkpoint.get_array<float>(name + ".offsets");
}

SoftmaxFit::SoftmaxFit(const Examples& examples, Eigen::VectorXf prior_mean, float width)
    : rows_(examples.rows),
      features_(examples.features.data(), prior_mean.size(), std::ssize(examples.offsets)),
      offsets_(examples.offsets.data(), std::ssize(examples.offsets)),
      prior_mean_(std::move(prior_mean)) {
  constexpr float least_variance = 0.01F;  // that of a constant feature
  Eigen::ArrayXd sums = Eigen::ArrayXd::Zero(features_.rows());
  Eigen::ArrayXd squares = sums;
  for (Eigen::Index k = 0; k < features_.cols(); ++k) {
    sums += features_.col(k).cast<double>().array();
    squares += features_.col(k).cast<double>().array().square();
  }
  const auto count = static_cast<double>(features_.cols() + 1);
  precision_ = (squares / count - (sums / count).square()).cast<float>().max(least_variance) /
               (width * width);
}

double SoftmaxFit::cost(const Eigen::VectorXf& weights) {
  chances_ = features_.transpose() * weights + offsets_;
  std::vector<float> peaks;
  double loss = 0;
  double right = 0;
  Eigen::Index first = 0;
  for (const auto [count, answer] : rows_) {
    auto fields = chances_.segment(std::exchange(first, first + count), count);
    Eigen::Index best = 0;
    peaks.push_back(count == 0 ? 0 : std::max(0.0F, fields.maxCoeff(&best)));
    right += answer == best ? 1 : 0;
    loss += peaks.back() - (answer < 0 ? 0 : fields[answer]);
    fields.array() -= peaks.back();
  }
  chances_ = chances_.array().max(-40).exp();
  first = 0;
  for (std::size_t row = 0; row < rows_.size(); first += rows_[row++].candidates) {
    auto odds = chances_.segment(first, rows_[row].candidates);
    const float sum = odds.sum() + std::exp(-peaks[row]);
    odds /= sum;
    loss += std::log(sum);
  }
  const auto rows = static_cast<double>(std::max<std::size_t>(1, rows_.size()));
  score_ = {right / rows, loss / rows};
  return loss + (weights - prior_mean_).array().square().matrix().dot(precision_) / 2;
}

// The Hessian is the sum of each row's covariance of the features under its probabilities.
Eigen::VectorXf SoftmaxFit::newton_step(const Eigen::VectorXf& weights,
                                        const Eigen::VectorXf& is_free) const {
  constexpr float negligible_chance = 3e-4F;
  constexpr Eigen::Index batch = 256;
  const Eigen::Index size = weights.size();
  Eigen::VectorXd gradient = (weights - prior_mean_).cwiseProduct(precision_).cast<double>();
  Eigen::MatrixXd hessian = precision_.cast<double>().asDiagonal();
  Eigen::MatrixXf deviations(size, batch);
  Eigen::Index waiting = 0;
  const auto flush = [&] {
    Eigen::MatrixXf part = Eigen::MatrixXf::Zero(size, size);
    if (waiting > 0) part.selfadjointView<Eigen::Lower>().rankUpdate(deviations.leftCols(waiting));
    hessian += part.cast<double>();
    waiting = 0;
  };
  const auto add = [&](const auto& deviation, float chance) {
    if (chance < negligible_chance) return;
    deviations.col(waiting++) = (std::sqrt(chance) * deviation).cwiseProduct(is_free);
    if (waiting == batch) flush();
  };
  Eigen::VectorXf mean(size);
  Eigen::Index first = 0;
  for (const auto [count, answer] : rows_) {
    mean.noalias() = features_.middleCols(first, count) * chances_.segment(first, count);
    for (Eigen::Index k = first; k < first + count; ++k) add(features_.col(k) - mean, chances_[k]);
    add(mean, 1 - chances_.segment(first, count).sum());
    if (answer >= 0) mean -= features_.col(first + answer);
    gradient += mean.cast<double>();
    first += count;
  }
  flush();
  return hessian.ldlt().solve(gradient.cwiseProduct(is_free.cast<double>())).cast<float>();
}

Eigen::VectorXf SoftmaxFit::improve_some(Eigen::VectorXf weights, const Eigen::VectorXf& is_free,
                                         int most_steps) {
  constexpr int most_halvings = 12;
  constexpr double negligible_gain = 1;  // in nats
  static const LogEvent event("FieldFit");
  const auto timer = event.time();
  double now = cost(weights);
  for (int steps = 0; steps < most_steps; ++steps) {
    Eigen::VectorXf step = newton_step(weights, is_free);
    double trial = cost(weights - step);
    for (int halvings = 0; !(trial <= now); ++halvings) {
      if (halvings == most_halvings) return weights;
      step /= 2;
      trial = cost(weights - step);
    }
    weights -= step;
    if (std::exchange(now, trial) - trial < negligible_gain) break;
  }
  return weights;
}

FitScore SoftmaxFit::score(const Eigen::VectorXf& weights) {
  cost(weights);
  return score_;
}

}  // namespace fovea::matching::fitted
