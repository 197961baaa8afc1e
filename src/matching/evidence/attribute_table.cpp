#include "matching/evidence/attribute_table.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <tuple>

#include "core/random.hpp"
#include "matching/graph/sorted.hpp"

namespace fovea::matching::fitted {
namespace {

constexpr Node sampled_nodes = 4096;
constexpr float nearly_all = 0.8F;
constexpr float wrong_value_share = 0.1F;
constexpr float finest_closeness = 0.005F;  // as a share of all values

float grain_of(float ties) { return std::max(ties / 2, finest_closeness); }

/// Roughly the share of a sorted sample that lies below a value. It is linear between a few
/// quantiles, so that of two near values the nearer stays the nearer.
float place_among(std::span<const double> sample, double value) {
  constexpr std::size_t pieces = 8;
  float place = 0;
  for (std::size_t piece = 0; piece < pieces && !sample.empty(); ++piece) {
    const double low = sample[piece * (sample.size() - 1) / pieces];
    const double high = sample[(piece + 1) * (sample.size() - 1) / pieces];
    if (value > high) {
      place += 1;
    } else if (value >= low) {
      place += low == high ? 0.5F : static_cast<float>((value - low) / (high - low));
    }
  }
  return place / pieces;
}

std::vector<std::uint64_t> keys_of(const Attributes& attributes) {
  const std::size_t width = attributes.is_category.size();
  std::vector<std::uint64_t> keys(attributes.values.size() / width);
  for (std::size_t cell = 0; cell < attributes.values.size(); ++cell) {
    const double value = attributes.values[cell] + 0.0;  // -0 becomes 0
    if (std::isnan(value)) continue;
    keys[cell / width] += keyed_bits(cell % width, std::bit_cast<std::uint64_t>(value));
  }
  return keys;
}

/// For each column, the sorted values of a sample of both graphs' nodes, on all ranks.
std::vector<std::vector<double>> sampled_values(MPI_Comm comm, const Attributes& a,
                                                const Attributes& b, std::span<const int> columns) {
  const std::size_t width = a.is_category.size();
  std::vector<std::vector<double>> samples(columns.size());
  for (const Attributes* side : {&a, &b}) {
    const auto nodes = Partition::of_sizes(comm, static_cast<Node>(side->values.size() / width));
    std::vector<double> mine;
    for (Node row = 0; row < nodes.owned(); ++row) {
      if ((nodes.first() + row) % (nodes.total() / sampled_nodes + 1) != 0) continue;
      for (const int column : columns) mine.push_back(side->values[row * width + column]);
    }
    const auto all = all_gather(comm, mine);
    for (std::size_t cell = 0; cell < all.size(); ++cell) {
      if (!std::isnan(all[cell])) samples[cell % columns.size()].push_back(all[cell]);
    }
  }
  for (auto& sample : samples) std::ranges::sort(sample);
  return samples;
}

}  // namespace

AttributeTable::AttributeTable(const Machine& machine, const Attributes& a, const Attributes& b,
                               std::span<const int> compared) {
  for (const int column : compared) is_category_.push_back(a.is_category[column]);
  const std::size_t width = a.is_category.size();
  const auto samples = sampled_values(machine.comm, a, b, compared);
  const auto codes_of = [&](const Attributes& side) {
    std::vector<Code> codes(side.values.size() / width *
                            compared.size());  // No ties means no value.
    for (std::size_t cell = 0; cell < codes.size(); ++cell) {
      const double value =
          side.values[cell / compared.size() * width + compared[cell % compared.size()]];
      if (std::isnan(value)) continue;
      const auto& sample = samples[cell % samples.size()];
      const auto equal = entries_with(sample, value, std::identity{});
      const auto size = static_cast<float>(sample.size() + 1);
      const auto ties = std::max(1.0F, static_cast<float>(equal.size()));
      const auto label = static_cast<float>(mix(std::bit_cast<std::uint64_t>(value)) >> 40);
      codes[cell] = {is_category_[cell % samples.size()] ? label : place_among(sample, value),
                     ties / size, 0.5F / std::log1p(0.5F / grain_of(ties / size))};
    }
    return codes;
  };
  codes_a_.emplace(machine, codes_of(a));
  codes_b_.emplace(machine, codes_of(b));
  keys_a_.emplace(machine, keys_of(a));
  const auto keys = keys_of(b);
  keys_b_.emplace(machine, keys);
  index_columns(machine, keys);

  // Columns that say the same thing would count many times over.
  const auto rows = std::ssize(keys_a_->values());
  const auto columns = std::ssize(keys_b_->values());
  Random random(keyed_bits(rows, columns));
  double sum = 0;
  for (Node k = 0; k < sampled_nodes && rows > 0 && columns > 0; ++k) {
    const auto row = static_cast<Node>(random.below(rows));
    sum += closeness(row, static_cast<Node>(random.below(columns)));
  }
  chance_closeness_ = static_cast<float>(std::max(1.0, sum / sampled_nodes));
}

void AttributeTable::index_columns(const Machine& machine, std::span<const std::uint64_t> keys) {
  const auto owned = Partition::of_sizes(machine.comm, static_cast<Node>(keys.size()));
  Outbox<KeyedColumn> outbox(owned.ranks());
  for (Node k = 0; k < owned.owned(); ++k) {
    outbox[(keys[k] >> 32) * outbox.size() >> 32].push_back({keys[k], owned.first() + k});
  }
  auto share = exchange(machine.comm, outbox);
  std::ranges::stable_sort(share, {}, &KeyedColumn::key);
  by_key_.emplace(machine, share);
  std::vector<float> rarity(keys.size());
  std::ranges::transform(keys, rarity.begin(), [&](std::uint64_t key) {
    return static_cast<float>(owned.total()) / static_cast<float>(columns_with(key).size());
  });
  rarity_b_.emplace(machine, rarity);
}

std::span<const AttributeTable::KeyedColumn> AttributeTable::columns_with(std::uint64_t key) const {
  return entries_with(by_key_->values(), key, &KeyedColumn::key);
}

float AttributeTable::closeness(Node row, Node column) const {
  const std::size_t width = is_category_.size();
  constexpr double least = 3e-4;
  constexpr double most = 5e8;
  double product = 1;
  for (std::size_t k = 0; k < width; ++k) {
    const Code x = (*codes_a_)[row * width + k];
    const Code y = (*codes_b_)[column * width + k];
    if (x.ties == 0 || y.ties == 0) continue;
    // A number's noise is of no known size, so every scale of distance gets the same weight.
    const float distance = std::abs(x.place - y.place);
    const float ratio = is_category_[k] ? (distance == 0 ? 1 / x.ties : 0)
                                        : y.scale / (distance + grain_of(y.ties));
    product *= wrong_value_share + (1 - wrong_value_share) * ratio;
  }
  return static_cast<float>(std::clamp(product, least, most));
}

float AttributeTable::nats(Node row, Node column, Tail /*tail*/) const {
  if (key_of_row(row) == 0 || key_of_column(column) == 0) return 0;
  const float rarity = (*rarity_b_)[column];
  if (key_of_row(row) == key_of_column(column)) return std::log(rarity);
  // Where nearly all true pairs are identical, how close the others come is not worth its cost.
  if (identical_share_ > nearly_all) return std::log(1 - identical_share_);
  return std::log((1 - identical_share_) *
                  std::min(rarity, closeness(row, column) / chance_closeness_));
}

void AttributeTable::describe(Node row, std::span<const Node> columns, Features out) {
  for (int k = 0; k < std::ssize(columns); ++k) {
    out(k, 0) = nats(row, columns[k], Tail::heavy);
    if (key_of_row(row) == 0 || key_of_row(row) != key_of_column(columns[k])) continue;
    out(k, 1) = 1;
    out(k, 2) = out(k, 0);
  }
}

void AttributeTable::propose(Node row, std::vector<Node>& columns) {
  const auto alike = columns_with(key_of_row(row));
  if (key_of_row(row) == 0 || alike.size() > hits_per_row) return;
  for (const KeyedColumn& one : alike) columns.push_back(one.column);
}

}  // namespace fovea::matching::fitted
