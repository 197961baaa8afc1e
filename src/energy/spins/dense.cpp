#include "energy/spins/dense.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/random.hpp"
#include "energy/spins/dense_kernels.hpp"

namespace fovea::spins {
namespace {

constexpr double least_density = 0.08;
constexpr double most_dense_variables = 1 << 14;
constexpr double fewest_dense_variables = 32;

// A field stays within 2^29, so a ban of 2^30 outweighs it and nothing overflows.
constexpr double largest_sum = 1 << 28;
constexpr std::int32_t ban = 1 << 30;

constexpr Cooling dense_cooling{0.7, 0.12};  // in the model's unit
constexpr double tabu_from = 0.75;           // of an anneal's progress
constexpr int spins_per_tenure = 150;
constexpr double flip_work_per_spin = 1.0 / 24;  // against one coupling of a sweep in lanes

}  // namespace

bool is_dense(double variables, double products) {
  return variables >= fewest_dense_variables && variables <= most_dense_variables &&
         2 * products >= least_density * variables * variables;
}

DenseModel::DenseModel(const IsingModel& model)
    : model_(model),
      width_(static_cast<std::size_t>(model.rows().total() + dense_padding - 1) / dense_padding *
             dense_padding),
      fields_when_up_(width_),
      noise_(width_ + (1 << noise_bits)) {
  const GraphMatrix& couplings = model.couplings();
  const Node size = model.rows().total();
  double least = std::numeric_limits<double>::infinity();
  double most = 0;
  for (const double weight : couplings.weights()) {
    least = std::min(least, weight == 0 ? least : std::abs(weight));
    most = std::max(most, std::abs(weight));
  }
  const auto fill = [&](auto& square, double unit) {
    square.resize(width_ * size);
    std::int64_t coarse = 0;
    for (Node row = 0; row < size; ++row) {
      auto* entries = &square[width_ * row];
      coarse +=
          std::llround(couplings.sum_row(row, [&, scale = 1 / unit](Node other, double weight) {
            const double exact = weight * scale;
            const int whole = static_cast<int>(exact + std::copysign(0.5, exact));
            entries[other] = whole;
            return std::abs(exact - whole) > 0.01 * std::abs(exact) ? 1.0 : 0.0;
          }));
    }
    return static_cast<double>(coarse) / static_cast<double>(couplings.weights().size());
  };
  double unit = least;
  if (most > INT8_MAX * least || fill(bytes_, unit) > 0) {
    release(bytes_);
    unit = most / std::min<double>(INT16_MAX, std::floor(largest_sum / size));
    faithful_ = fill(shorts_, unit) < 0.05;
  }
  factor_ = static_cast<std::int32_t>(std::max(1.0, largest_sum / (size * most / unit)));
  quantum_ = unit / factor_;
  for (Node row = 0; row < size; ++row) {
    const double field = std::clamp(model.fields()[row] / quantum_, -largest_sum, largest_sum);
    fields_when_up_[row] += static_cast<std::int32_t>(std::lround(field));
    add_couplings(fields_when_up_, row, 1);
  }
  std::fill(fields_when_up_.begin() + size, fields_when_up_.end(), -ban);
  Random random(0);
  for (float& draw : noise_) draw = exponential_noise()[random.below(1 << noise_bits)];
}

void DenseModel::add_couplings(std::span<std::int32_t> fields, Node row, int times) const {
  if (bytes_.empty()) {
    add_row(fields, &shorts_[width_ * row], times * factor_);
  } else {
    add_row(fields, &bytes_[width_ * row], times * factor_);
  }
}

class DenseModel::Search final : public Anneal {
 public:
  Search(const DenseModel& dense, const Spins& from, double depth, std::uint64_t key)
      : dense_(dense),
        size_(dense.model_.rows().total()),
        cooling_(dense_cooling.from(depth)),
        random_(key),
        spins_(dense.width_, 1),
        fields_(dense.fields_when_up_),
        tenure_(1 + size_ / spins_per_tenure),
        releases_(2 * (tenure_ + tenure_spread)) {
    for (Node spin = 0; spin < size_; ++spin) {
      if (from.empty() ? random_.below(2) == 0 : from[spin] < 0) flip(spin);
    }
  }

  [[nodiscard]] int lanes() const override { return 1; }

  StageWork cool(Replicas& /*replicas*/, double progress, std::uint64_t /*key*/) override {
    const double work = dense_.model_.stage_work();
    const auto flips = static_cast<int>(work / (flip_work_per_spin * size_ + 32)) + 1;
    const std::int64_t updates = progress < tabu_from
                                     ? sweep(cooling_.at(progress / tabu_from), flips)
                                     : search_with_bans(flips);
    return {1, updates, work};
  }

  void finish(Replicas& replicas) override {
    search_with_bans(size_ / 4);
    for (Node spin = 0; spin < size_; ++spin) replicas[spin] = best_[spin] < 0 ? all_lanes : 0;
  }

 private:
  static constexpr int tenure_spread = 10;

  void flip(Node spin) {
    energy_ -= std::int64_t{spins_[spin]} * fields_[spin];
    spins_[spin] = -spins_[spin];
    dense_.add_couplings(fields_, spin, 2 * spins_[spin]);
  }

  std::int64_t sweep(double temperature, int flips) {
    const auto half = static_cast<float>(temperature * dense_.model_.unit() / dense_.quantum_ / 2);
    std::int64_t offered = 0;
    for (; flips > 0; offered += size_, flips -= 2) {
      const float* noise = &dense_.noise_[random_.below(1 << noise_bits)];
      for (Node spin = 0; (spin = next_accepted(fields_, spins_.data(), noise, half, spin)) < size_;
           --flips) {
        flip(spin++);
      }
    }
    return offered;
  }

  /// A banned spin's field holds a term that keeps it where it is.
  std::int64_t search_with_bans(int flips) {
    for (int k = 0; k < flips; ++k) {
      std::vector<Node>& due = releases_[++step_ % releases_.size()];
      for (const Node spin : due) fields_[spin] += spins_[spin] * ban;
      due.clear();
      const Node spin = steepest(fields_, spins_.data());
      if (energy_ < best_energy_ && spins_[spin] * fields_[spin] <= 0) keep_as_best();
      flip(spin);
      fields_[spin] -= spins_[spin] * ban;
      releases_[(step_ + tenure_ + 1 + random_.below(tenure_spread)) % releases_.size()].push_back(
          spin);
    }
    if (energy_ < best_energy_) keep_as_best();
    return flips;
  }

  void keep_as_best() {
    best_energy_ = energy_;
    best_ = spins_;
  }

  const DenseModel& dense_;
  Node size_;
  Cooling cooling_;
  Random random_;
  LargeVector<std::int32_t> spins_;
  LargeVector<std::int32_t> fields_;
  std::int64_t energy_ = 0;  ///< Half of it, from the state in which all spins are up.
  int tenure_;
  std::vector<std::vector<Node>> releases_;  ///< By step, in a ring.
  std::size_t step_ = 0;
  LargeVector<std::int32_t> best_;
  std::int64_t best_energy_ = std::numeric_limits<std::int64_t>::max();
};

std::unique_ptr<Anneal> DenseModel::anneal(const Spins& from, double depth,
                                           std::uint64_t key) const {
  return std::make_unique<Search>(*this, from, depth, key);
}

}  // namespace fovea::spins
