#include "matching/start/profile.hpp"

#include <Eigen/Cholesky>
#include <Eigen/Eigenvalues>
#include <algorithm>
#include <bit>
#include <cmath>

#include "core/random.hpp"
#include "fovea/core/comm.hpp"
#include "matching/grow/prepared_pair.hpp"

namespace fovea::matching {
namespace {

constexpr int octaves = 33;
constexpr double samples_per_octave = 1000;
constexpr int least_class_samples = 40;
constexpr double profile_unit = 2048;
constexpr double rounding_variance = 16;  // of a stored feature or profile, generously
constexpr double unforeseen_noise = 1.15;

using Projection = Eigen::Matrix<float, Profile::size, ProfileFeatures::count>;
using StoredFeatures = Eigen::Matrix<std::int16_t, ProfileFeatures::count, 1>;

int octave_of(Node degree) { return std::bit_width(static_cast<std::uint32_t>(degree)); }

/// One node, seen before and after thinning.
struct TwoViews {
  Node degree;
  ProfileFeatures whole;
  ProfileFeatures thinned;
};

/// About as many nodes of each octave of degree, on all ranks.
std::vector<TwoViews> sample_views(FeatureFinder& finder, const Links& links,
                                   std::span<const Mark> marks, const DegreeTable& degrees,
                                   std::span<const ProfileFeatures> whole, float kept) {
  std::array<double, octaves> population{};
  for (int bin = 0; bin < std::ssize(degrees.counts()); ++bin) {
    population[octave_of(DegreeTable::least_degree_in(bin))] +=
        static_cast<double>(degrees.counts()[bin]);
  }
  std::vector<Node> rows;
  for (Node row = 0; row < links.rows.owned(); ++row) {
    const Node degree = links.degree(row);
    const double draw = unit_interval(mix(links.rows.first() + row + golden_step));
    if (degree > 0 && draw * population[octave_of(degree)] < samples_per_octave)
      rows.push_back(row);
  }
  const auto thinned = finder.of_thinned(links, marks, kept, rows);
  std::vector<TwoViews> views;
  for (std::size_t k = 0; k < rows.size(); ++k) {
    views.push_back({links.degree(rows[k]), whole[rows[k]], thinned[k]});
  }
  return all_gather(links.comm, views);
}

Eigen::VectorXd as_vector(const ProfileFeatures& features) {
  return Eigen::Map<const StoredFeatures>(features.values.data()).cast<double>();
}

/// An affine map from features to profiles.
struct Basis {
  Projection projection;
  Eigen::Matrix<float, ProfileFeatures::count, 1> centre;

  [[nodiscard]] Profile operator()(const ProfileFeatures& features) const {
    const Eigen::Matrix<float, ProfileFeatures::count, 1> centred =
        Eigen::Map<const StoredFeatures>(features.values.data()).cast<float>() - centre;
    const Eigen::Matrix<float, Profile::size, 1> values = projection.lazyProduct(centred);
    Profile profile;
    for (int k = 0; k < Profile::size; ++k) {
      const float held = std::min(std::max(values[k], -32767.0F), 32767.0F);
      profile.values[k] = static_cast<std::int16_t>(static_cast<int>(held));
    }
    return profile;
  }
};

/// Canonical correlation: the directions with the least noise for their spread, once what a
/// node's own degree explains is taken out, since degrees are compared separately.
Basis canonical_basis(std::span<const TwoViews> views) {
  constexpr int count = ProfileFeatures::count;
  constexpr int own = ProfileFeatures::of_own_degree;
  constexpr Node fully_weighted_degree = 16;
  Eigen::MatrixXd middles(count, views.size());
  Eigen::MatrixXd changes(count, views.size());
  Eigen::VectorXd weights(views.size());
  for (Eigen::Index k = 0; k < weights.size(); ++k) {
    middles.col(k) = (as_vector(views[k].whole) + as_vector(views[k].thinned)) / 2;
    changes.col(k) = as_vector(views[k].whole) - as_vector(views[k].thinned);
    weights[k] = std::min(views[k].degree, fully_weighted_degree);
  }
  weights /= std::max(1.0, weights.sum());
  const Eigen::VectorXd centre = middles * weights;
  middles.colwise() -= centre;
  const Eigen::MatrixXd floor = rounding_variance * Eigen::MatrixXd::Identity(count, count);
  const Eigen::MatrixXd noise = changes * weights.asDiagonal() * changes.transpose() / 2;
  const Eigen::MatrixXd total = middles * weights.asDiagonal() * middles.transpose() + noise / 2;

  Eigen::MatrixXd residual = Eigen::MatrixXd::Identity(count, count);
  const Eigen::MatrixXd of_degree = (total + floor).bottomRightCorner(own, own);
  residual.rightCols(own) -= of_degree.llt().solve(total.bottomRows(own)).transpose();
  const Eigen::GeneralizedSelfAdjointEigenSolver<Eigen::MatrixXd> solver(
      residual * noise * residual.transpose() + floor,
      residual * total * residual.transpose() + floor);
  const Eigen::MatrixXd best = solver.eigenvectors().leftCols(Profile::size);
  return {(profile_unit * best.transpose() * residual).cast<float>(), centre.cast<float>()};
}

struct ClassSums {
  using Sums = Eigen::Array<double, Profile::size, 1>;
  double count = 0;
  double degrees = 0;
  Sums values = Sums::Zero();
  Sums squares = Sums::Zero();
  Sums noise = Sums::Zero();

  void add(Node degree, const Profile& one, const Profile& other) {
    using Stored = Eigen::Array<std::int16_t, Profile::size, 1>;
    const Sums x = Eigen::Map<const Stored>(one.values.data()).cast<double>();
    const Sums y = Eigen::Map<const Stored>(other.values.data()).cast<double>();
    count += 1;
    degrees += degree;
    values += (x + y) / 2;
    squares += (x.square() + y.square()) / 2;
    noise += (x - y).square() / 2;
  }

  [[nodiscard]] ProfileModel::Class as_class() const {
    const double samples = std::max(1.0, count);
    ProfileModel::Class result{.degree = static_cast<float>(std::max(1.0, degrees / samples))};
    for (int k = 0; k < Profile::size; ++k) {
      const double mean = values[k] / samples;
      const double variance = squares[k] / samples - mean * mean + rounding_variance;
      const double lost = (unforeseen_noise * noise[k] / samples + rounding_variance) / variance;
      const double correlation = std::max(0.0, 1 - lost);
      result.mean[k] = static_cast<float>(mean);
      result.precision[k] = static_cast<float>(1 / variance);
      result.correlation[k] = static_cast<float>(std::min(correlation, 0.999));
      result.sharpening -= std::log(1 - result.correlation[k] * result.correlation[k]) / 2;
    }
    return result;
  }
};

ProfileModel fitted_model(std::span<const TwoViews> views, const Basis& basis) {
  std::array<int, octaves> population{};
  for (const TwoViews& view : views) ++population[octave_of(view.degree)];
  // From the hubs down, octaves are joined until they make a class that can be measured.
  std::vector<int> class_of_octave(octaves);
  int current = 0;
  auto left = static_cast<int>(views.size());
  for (int octave = octaves - 1, gathered = 0; octave >= 0; --octave) {
    class_of_octave[octave] = current;
    gathered += population[octave];
    left -= population[octave];
    if (gathered < least_class_samples || left < least_class_samples) continue;
    ++current;
    gathered = 0;
  }
  std::vector<ClassSums> sums(current + 1);
  for (const TwoViews& view : views) {
    sums[class_of_octave[octave_of(view.degree)]].add(view.degree, basis(view.whole),
                                                      basis(view.thinned));
  }
  std::vector<ProfileModel::Class> classes(sums.size());
  std::ranges::transform(sums, classes.begin(), &ClassSums::as_class);
  return {std::move(classes), std::move(class_of_octave)};
}

LargeVector<Profile> projected(LargeVector<ProfileFeatures> features, const Basis& basis) {
  LargeVector<Profile> profiles(features.size());
  std::ranges::transform(features, profiles.begin(), basis);
  return profiles;
}

/// Minus the log density of Student's distribution, up to a constant.
float surprise(const Profile::Values& squares) {
  std::array<float, 4> parts{};
  for (int k = 0; k < Profile::size; ++k) parts[k % 4] += squares[k];
  const float sum = (parts[0] + parts[1]) + (parts[2] + parts[3]);
  return (ProfileProbe::tail + Profile::size) / 2 * std::log(1 + sum / ProfileProbe::tail);
}

}  // namespace

float ProfileProbe::evidence(const Profile& other) const {
  Profile::Values squares;
  for (int k = 0; k < Profile::size; ++k) {
    const float miss = target[k] - slope[k] * static_cast<float>(other.values[k]);
    squares[k] = miss * miss;
  }
  return best - surprise(squares);
}

ProfileProbe ProfileModel::probe(const Profile& profile, Node degree) const {
  const Class& peers = classes_[class_of_octave_[octave_of(degree)]];
  // ProfileFeatures are means over links, so they scatter less at higher degrees.
  const float scale = std::min(4.0F, static_cast<float>(degree) / peers.degree);
  ProfileProbe probe;
  Profile::Values squares;
  for (int k = 0; k < Profile::size; ++k) {
    const float offset = static_cast<float>(profile.values[k]) - peers.mean[k];
    const float precision = peers.precision[k] * scale;
    const float correlation = peers.correlation[k];
    const float sharp = std::sqrt(precision / (1 - correlation * correlation));
    probe.slope[k] = sharp * correlation;
    probe.target[k] = sharp * offset + probe.slope[k] * peers.mean[k];
    squares[k] = offset * offset * precision;
  }
  probe.best = peers.sharpening + surprise(squares);
  return probe;
}

Profiles make_profiles(const PreparedPair& pair, float kept) {
  const bool a_is_denser = pair.degrees_a.mean() >= pair.degrees_b.mean();
  const Links& denser = a_is_denser ? pair.a : pair.b;
  const auto& marks = a_is_denser ? pair.marks_a : pair.marks_b;
  FeatureFinder finder(pair.machine, std::max(pair.a.rows.total(), pair.b.rows.total()),
                       pair.profiling);
  auto features = finder.of(denser, marks);
  const auto views = sample_views(finder, denser, marks,
                                  a_is_denser ? pair.degrees_a : pair.degrees_b, features, kept);
  const Basis basis = canonical_basis(views);
  Profiles profiles{.model = fitted_model(views, basis)};
  (a_is_denser ? profiles.a : profiles.b) = projected(std::move(features), basis);
  (a_is_denser ? profiles.b : profiles.a) = projected(
      a_is_denser ? finder.of(pair.b, pair.marks_b) : finder.of(pair.a, pair.marks_a), basis);
  return profiles;
}

}  // namespace fovea::matching
