#include "matching/model/softmax_fit.hpp"

#include <Eigen/Cholesky>
#include <cmath>
#include <utility>

#include "matching/events.hpp"

namespace fovea::matching::fitted {

namespace {

Eigen::MatrixXd inverse_of(const Eigen::MatrixXd& positive_definite) {
  return positive_definite.llt().solve(
      Eigen::MatrixXd::Identity(positive_definite.rows(), positive_definite.cols()));
}

}  // namespace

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

SoftmaxFit::SoftmaxFit(const Examples& examples, WeightPrior prior)
    : rows_(examples.rows),
      features_(examples.features.data(), prior.mean.size(), std::ssize(examples.offsets)),
      offsets_(examples.offsets.data(), std::ssize(examples.offsets)),
      prior_(std::move(prior)),
      squared_widths_(Eigen::ArrayXd::Ones(features_.rows())) {
  // A feature that hardly varies in few examples must not get a huge weight for the other rows.
  constexpr double least_variance = 0.1;
  Eigen::ArrayXd sums = Eigen::ArrayXd::Zero(features_.rows());
  Eigen::ArrayXd squares = sums;
  for (Eigen::Index k = 0; k < features_.cols(); ++k) {
    sums += features_.col(k).cast<double>().array();
    squares += features_.col(k).cast<double>().array().square();
  }
  const auto count = static_cast<double>(features_.cols() + 1);
  feature_variances_ = (squares / count - (sums / count).square()).max(least_variance);
  // Widths start narrow, and stay so if the examples are too few to say.
  constexpr double first_width = 0.1;
  if (!prior_.group_sizes.empty()) squared_widths_ = first_width * first_width;
  set_precision();
}

void SoftmaxFit::set_precision() {
  Eigen::MatrixXd covariance = (squared_widths_ / feature_variances_).matrix().asDiagonal();
  if (prior_.loose.size() > 0)
    covariance += (prior_.loose * prior_.loose.transpose()).cast<double>();
  precision_ = inverse_of(covariance);
}

// MacKay's (1992) fixed point for the marginal likelihood, with the loss taken as quadratic.
void SoftmaxFit::fit_widths(const Eigen::VectorXf& weights, const Derivatives& at) {
  constexpr int iterations = 8;
  constexpr double narrowest = 0.03;
  constexpr double widest = 2;
  const Eigen::VectorXd pull = at.hessian * (weights - prior_.mean).cast<double>() - at.gradient;
  for (int iteration = 0; iteration < iterations && !prior_.group_sizes.empty(); ++iteration) {
    const Eigen::MatrixXd gain = precision_ * inverse_of(at.hessian + precision_);
    const Eigen::ArrayXd found = (gain * pull).array().square() / feature_variances_;
    const Eigen::ArrayXd expected =
        (precision_ - gain * precision_).diagonal().array() / feature_variances_;
    int first = 0;
    for (const int size : prior_.group_sizes) {
      auto squares = squared_widths_.segment(first, size);
      squares *=
          (found.segment(first, size).sum() + 1e-9) / (expected.segment(first, size).sum() + 1e-9);
      squares = squares.max(narrowest * narrowest).min(widest * widest);
      first += size;
    }
    set_precision();
  }
}

double SoftmaxFit::penalty(const Eigen::VectorXf& weights) const {
  const Eigen::VectorXd shift = (weights - prior_.mean).cast<double>();
  return shift.dot(precision_ * shift) / 2;
}

double SoftmaxFit::loss(const Eigen::VectorXf& weights) {
  chances_ = features_.transpose() * weights + offsets_;
  std::vector<float> peaks;
  double sum_of_losses = 0;
  double right = 0;
  Eigen::Index first = 0;
  for (const auto [count, answer] : rows_) {
    auto fields = chances_.segment(std::exchange(first, first + count), count);
    Eigen::Index best = 0;
    peaks.push_back(count == 0 ? 0 : std::max(0.0F, fields.maxCoeff(&best)));
    right += answer == best ? 1 : 0;
    sum_of_losses += peaks.back() - (answer < 0 ? 0 : fields[answer]);
    fields.array() -= peaks.back();
  }
  chances_ = chances_.array().max(-40).exp();
  first = 0;
  for (std::size_t row = 0; row < rows_.size(); first += rows_[row++].candidates) {
    auto odds = chances_.segment(first, rows_[row].candidates);
    const float sum = odds.sum() + std::exp(-peaks[row]);
    odds /= sum;
    sum_of_losses += std::log(sum);
  }
  const auto rows = static_cast<double>(std::max<std::size_t>(1, rows_.size()));
  score_ = {right / rows, sum_of_losses / rows};
  return sum_of_losses;
}

// The Hessian is the sum of each row's covariance of the features under its probabilities.
SoftmaxFit::Derivatives SoftmaxFit::derivatives(const Eigen::VectorXf& is_free) const {
  constexpr float negligible_chance = 3e-4F;
  constexpr Eigen::Index batch = 256;
  const Eigen::Index size = features_.rows();
  Eigen::VectorXd gradient = Eigen::VectorXd::Zero(size);
  Eigen::MatrixXd hessian = Eigen::MatrixXd::Zero(size, size);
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
    gradient += mean.cwiseProduct(is_free).cast<double>();
    first += count;
  }
  flush();
  return {gradient, hessian.selfadjointView<Eigen::Lower>()};
}

Eigen::VectorXf SoftmaxFit::improve_some(Eigen::VectorXf weights, const Eigen::VectorXf& is_free,
                                         int most_steps) {
  constexpr int most_halvings = 12;
  constexpr double negligible_gain = 1;  // in nats
  const auto event = events().fit.time();
  double now = loss(weights);
  for (int steps = 0; steps < most_steps; ++steps) {
    const Derivatives at = derivatives(is_free);
    fit_widths(weights, at);
    const Eigen::VectorXd gradient =
        at.gradient + precision_ * (weights - prior_.mean).cast<double>();
    Eigen::VectorXf step =
        (at.hessian + precision_).llt().solve(gradient).cast<float>().cwiseProduct(is_free);
    const double before = now + penalty(weights);
    const auto gain = [&] {
      return before - (now = loss(weights - step)) - penalty(weights - step);
    };
    double gained = gain();
    for (int halvings = 0; !(gained >= 0); ++halvings) {
      if (halvings == most_halvings) return weights;
      step /= 2;
      gained = gain();
    }
    weights -= step;
    if (gained < negligible_gain) break;
  }
  return weights;
}

FitScore SoftmaxFit::score(const Eigen::VectorXf& weights) {
  loss(weights);
  return score_;
}

}  // namespace fovea::matching::fitted
