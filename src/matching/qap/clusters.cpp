#include "matching/qap/clusters.hpp"

#include <Eigen/Core>
#include <algorithm>
#include <boost/container/small_vector.hpp>
#include <limits>
#include <numeric>

namespace fovea::qap {
namespace {

constexpr float least_separation = 2;  // of a cluster's parent, over its own height
constexpr int size_tolerance = 4;      // peers differ by at most one member in as many
constexpr float out_of_reach = std::numeric_limits<float>::infinity();

/// Between rows i and j of A + A', leaving out the entries in columns i and j.
Eigen::MatrixXf row_distances(std::span<const std::int64_t> matrix, int size) {
  using Whole = Eigen::Matrix<std::int64_t, Eigen::Dynamic, Eigen::Dynamic>;
  const Eigen::MatrixXf plain = Eigen::Map<const Whole>(matrix.data(), size, size).cast<float>();
  const Eigen::MatrixXf rows = plain + plain.transpose();
  Eigen::MatrixXf distances = Eigen::MatrixXf::Constant(size, size, out_of_reach);
  Eigen::VectorXf gaps(size);
  for (int i = 0; i < size; ++i) {
    for (int j = 0; j < i; ++j) {
      gaps = (rows.col(i) - rows.col(j)).cwiseAbs();
      gaps[i] = gaps[j] = 0;
      distances(i, j) = distances(j, i) = gaps.sum();
    }
  }
  return distances;
}

}  // namespace

ClusterTree::ClusterTree(std::span<const std::int64_t> matrix, int size) : clusters_(size) {
  Eigen::MatrixXf distances = row_distances(matrix, size);
  std::vector<int> cluster_at(size);
  std::iota(cluster_at.begin(), cluster_at.end(), 0);
  std::vector<float> heights(size);
  for (int merges = 1; merges < size; ++merges) {
    int kept = 0;
    int gone = 0;
    const float height = distances.colwise().minCoeff().minCoeff(&gone);
    distances.col(gone).minCoeff(&kept);
    Cluster joined{0};
    Eigen::VectorXf sums = Eigen::VectorXf::Zero(size);
    for (const int place : {kept, gone}) {
      const int index = cluster_at[place];
      Cluster& part = clusters_[index];
      sums += static_cast<float>(part.members) * distances.col(place);
      joined.members += part.members;
      if (index < size || height > least_separation * heights[index]) {
        joined.parts.push_back(index);
      } else {
        const std::vector<int> parts = std::exchange(part.parts, {});
        joined.parts.insert(joined.parts.end(), parts.begin(), parts.end());
      }
    }
    std::ranges::stable_sort(joined.parts, std::greater{},
                             [this](int part) { return clusters_[part].members; });
    distances.col(kept) = sums / static_cast<float>(joined.members);
    distances.row(kept) = distances.col(kept).transpose().eval();
    distances.col(gone).setConstant(out_of_reach);
    distances.row(gone).setConstant(out_of_reach);
    cluster_at[kept] = static_cast<int>(clusters_.size());
    clusters_.push_back(std::move(joined));
    heights.push_back(height);
  }
  find_peers(size);
}

void ClusterTree::find_peers(int size) {
  std::vector<int> parents(clusters_.size(), -1);
  for (int index = size; index < std::ssize(clusters_); ++index) {
    for (const int part : clusters_[index].parts) parents[part] = index;
    if (!clusters_[index].parts.empty()) whole_.push_back(index);
  }
  const auto holds = [&](int outer, int inner) {
    while (inner >= 0 && inner != outer) inner = parents[inner];
    return inner == outer;
  };
  for (const int one : whole_) {
    for (const int other : whole_) {
      const auto [fewer, more] = std::minmax(clusters_[one].members, clusters_[other].members);
      if (size_tolerance * (more - fewer) > more || holds(one, other) || holds(other, one))
        continue;
      clusters_[one].peers.push_back(other);
    }
    if (!clusters_[one].peers.empty()) movable_.push_back(one);
  }
}

/// Large parts come first, and those of one size in a random order.
template <class Visit>
void ClusterTree::for_each_member(int cluster, Random& random, Visit& visit) const {
  const std::vector<int>& parts = clusters_[cluster].parts;
  if (parts.empty()) return visit(cluster);
  for (auto first = parts.begin(); first != parts.end();) {
    const auto end = std::find_if(first, parts.end(), [&](int part) {
      return clusters_[part].members != clusters_[*first].members;
    });
    boost::container::small_vector<int, 16> equals(first, end);
    random.shuffle(equals);
    for (const int part : equals) for_each_member(part, random, visit);
    first = end;
  }
}

bool ClusterTree::is_widespread() const {
  std::int64_t members = 0;
  for (const int index : movable_) {
    members += std::ranges::count_if(clusters_[index].parts,
                                     [this](int part) { return clusters_[part].members == 1; });
  }
  return members > 0 && 2 * members >= clusters_.back().members;
}

ClusterTree::Peers ClusterTree::draw_peers(Random& random) const {
  const int one = movable_[random.below(movable_.size())];
  const std::vector<int>& peers = clusters_[one].peers;
  return {one, peers[random.below(peers.size())]};
}

std::optional<ClusterTree::Peers> ClusterTree::heaviest_peers(int like,
                                                              std::vector<double>& weights) const {
  const int wanted = clusters_[like].members;
  weights.resize(clusters_.size());
  int heaviest = -1;
  for (const int index : whole_) {
    const Cluster& cluster = clusters_[index];
    if (cluster.members > 2 * wanted) continue;
    double sum = 0;
    for (const int part : cluster.parts) sum += weights[part];
    weights[index] = sum;
    const bool fits = 2 * cluster.members >= wanted && !cluster.peers.empty();
    if (fits && sum > (heaviest < 0 ? 0 : weights[heaviest])) heaviest = index;
  }
  if (heaviest < 0) return {};
  const int peer =
      std::ranges::max(clusters_[heaviest].peers, {}, [&](int k) { return weights[k]; });
  return weights[peer] > 0 ? std::optional(Peers{heaviest, peer}) : std::nullopt;
}

void ClusterTree::pair_members(Peers peers, Random& random,
                               std::vector<std::pair<int, int>>& pairs) const {
  std::size_t closed = pairs.size();
  auto open_pair = [&](int member) { pairs.emplace_back(member, member); };
  for_each_member(peers.first, random, open_pair);
  auto close_pair = [&](int member) {
    if (closed < pairs.size()) pairs[closed++].second = member;
  };
  for_each_member(peers.second, random, close_pair);
  pairs.resize(closed);
}

}  // namespace fovea::qap
