#include <algorithm>
#include <bit>
#include <cmath>

#include "core/random.hpp"
#include "matching/evidence/structure.hpp"
#include "matching/graph/sorted.hpp"
#include "matching/model/default_weights.hpp"

namespace fovea::matching::fitted {
namespace {

/// The logs of a node's triangles and of its neighbours' summed degrees, the mean of their log
/// degrees, and its clustering coefficient.
using Shape = Eigen::Array4f;
using StoredShape = std::array<float, 4>;

/// Of the owned rows.
std::vector<StoredShape> shapes_of(const Machine& machine, const Links& links) {
  constexpr Node longest_read =
      256;  // Ids are in random order, so a list's start is a fair sample.
  const Links whole = links.shared(machine);
  std::vector<char> is_neighbour(links.rows.total());
  std::vector<StoredShape> shapes;
  for (Node row = 0; row < links.rows.owned(); ++row) {
    for (const Node neighbour : links[row]) is_neighbour[neighbour] = 1;
    float closed = 0;
    float degrees = 0;
    float log_degrees = 0;
    for (const Node neighbour : links[row]) {
      const Node degree = whole.degree(neighbour);
      const Node read = std::min(degree, longest_read);
      int shared = 0;
      for (const Node far : whole[neighbour].first(read)) shared += is_neighbour[far];
      closed += static_cast<float>(shared) * static_cast<float>(degree) / static_cast<float>(read);
      degrees += static_cast<float>(degree);
      log_degrees += std::log(static_cast<float>(degree));
    }
    for (const Node neighbour : links[row]) is_neighbour[neighbour] = 0;
    const auto degree = static_cast<float>(std::max(1, links.degree(row)));
    shapes.push_back({std::log1p(closed / 2), std::log1p(degrees), log_degrees / degree,
                      std::min(1.0F, (closed + 1) / (degree * (degree - 1) + 1))});
  }
  barrier(machine.comm);
  return shapes;
}

/// Equal for equal shapes. It leaves out the sum that depends on the order of the neighbours.
std::uint32_t key_of_shape(const StoredShape& shape) {
  return keyed_bits(std::bit_cast<std::uint32_t>(shape[1]), std::bit_cast<std::uint32_t>(shape[3]),
                    std::lround(64 * shape[2]));
}

class LocalShapes final : public Evidence {
 public:
  explicit LocalShapes(const LabelledPair& pair)
      : first_(pair.a.links().rows.first()),
        rows_(shapes_of(pair.machine, pair.a.links())),
        columns_(pair.machine, shapes_of(pair.machine, pair.b.links())) {
    for (const StoredShape& shape : columns_.values())
      by_key_.emplace_back(key_of_shape(shape), by_key_.size());
    std::ranges::sort(by_key_);
  }

  [[nodiscard]] std::string name() const override { return "local shape"; }
  [[nodiscard]] std::span<const float> default_weights() const override { return shape_weights; }

  /// A component without any anchor can start only from columns of the very same shape.
  void propose(Node row, std::vector<Node>& columns) override {
    constexpr std::size_t most_proposed = 12;
    const auto alike =
        entries_with(by_key_, key_of_shape(rows_[row - first_]), &KeyedColumn::first);
    log_alike_ = std::log1p(static_cast<float>(alike.size()));
    if (alike.size() > most_proposed && !columns.empty()) return;
    const std::size_t start = keyed_bits(row);
    for (std::size_t k = 0; k < std::min(alike.size(), most_proposed); ++k)
      columns.push_back(alike[(start + k) % alike.size()].second);
  }

  void describe(Node row, std::span<const Node> columns, Features out) override {
    const Shape own(rows_[row - first_].data());
    for (int k = 0; k < std::ssize(columns); ++k) {
      out.row(k).head<4>() = Shape(columns_[columns[k]].data()) - own;
    }
    out.middleCols<4>(4) = out.leftCols<4>().abs().sqrt();
    out.col(8) = (out.leftCols<4>().abs().rowwise().sum() < 1e-3F).cast<float>();
    out.col(9) = out.col(8) * log_alike_;
  }

 private:
  using KeyedColumn = std::pair<std::uint32_t, Node>;

  Node first_;
  std::vector<StoredShape> rows_;
  SharedArray<StoredShape> columns_;
  std::vector<KeyedColumn> by_key_;
  float log_alike_ = 0;  ///< Of the row in hand.
};

}  // namespace

std::unique_ptr<Evidence> make_shape_evidence(const LabelledPair& pair) {
  return std::make_unique<LocalShapes>(pair);
}

}  // namespace fovea::matching::fitted
