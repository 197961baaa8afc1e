// L = K + d(E + m v'^2 / 2)/dt gives neurons mass. They feel each other's signs, not their
// positions, and swing in a spring that slackens as the anneal goes on, as in discrete simulated
// bifurcation. Nothing says that the energy falls.

#include <algorithm>
#include <array>

#include "core/random.hpp"
#include "energy/affected_rows.hpp"
#include "energy/spins/anneal.hpp"
#include "fovea/core/comm.hpp"
#include "fovea/dynamics/stepper.hpp"

namespace fovea::spins {
namespace {

constexpr std::size_t floats_per_row = std::size_t{2} * lane_count;
constexpr double typical_pull = 0.5;  // the acceleration by a force as large as a row's couplings
constexpr double first_spring = 0.85;
constexpr double first_heating = 0.08;
constexpr double first_speed = 0.1;
constexpr double fastest_mode = 2;  // of the mode in which all spins flip together, times step^2
constexpr int inertial_dwell = 4;

class InertialAnneal final : public Anneal, Network, Motion {
 public:
  InertialAnneal(const IsingModel& model, const AttentionOptions& attention, std::uint64_t key)
      : model_(model),
        attention_(attention),
        stepper_(model.comm()),
        affected_(model.couplings()),
        benefits_(model.rows()),
        all_(floats_per_row * model.rows().owned()) {
    const GraphMatrix& couplings = model.couplings();
    for (const Node row : affected_.everything()) {
      const double field = model.fields()[row];
      const double squares = couplings.sum_row(row, [](Node, double w) { return w * w; });
      const double size = std::sqrt(squares + field * field) / model.unit();
      pulls_.push_back(static_cast<float>(typical_pull / std::max(size, 1e-20)));
      Random random(key + model.rows().first() + row);
      for (float& speed : std::span(all_).subspan(floats_per_row * row + lane_count, lane_count)) {
        speed = static_cast<float>(random.uniform(-first_speed, first_speed));
      }
    }
    const double together = model.sum_of([&](Node row) {
      return pulls_[row] * couplings.sum_row(row, [](Node, double w) { return w; }) / model.unit();
    });
    step_ = std::sqrt(fastest_mode / std::max(fastest_mode, together / model.rows().total()));
  }

  [[nodiscard]] std::size_t bytes_per_row() const override {
    return floats_per_row * sizeof(float);
  }
  std::span<std::byte> memory() override { return std::as_writable_bytes(std::span(all_)); }

  StageWork cool(Replicas& replicas, double progress, std::uint64_t /*key*/) override {
    replicas_ = &replicas;
    forces_ = {pulls_.data(), static_cast<float>(first_spring * (1 - progress)),
               static_cast<float>(first_heating * (1 - progress))};
    score(affected_.everything());
    const std::int64_t attended = attend_one_sweep(*this, model_.comm(), attention_, {});
    return {inertial_dwell, attended * inertial_dwell * lane_count};
  }

 private:
  Benefits& benefits() override { return benefits_; }

  void load(const Window& window) override {
    rows_ = window.units;
    route_ = route_of(model_.couplings(), window);
    signs_.resize(rows_.size());
    real_ = all_;
    if (holds_all()) return;
    gathered_.resize(floats_per_row * rows_.size());
    for (std::size_t k = 0; k < rows_.size(); ++k) {
      std::copy_n(&all_[floats_per_row * rows_[k]], floats_per_row, &gathered_[floats_per_row * k]);
    }
    real_ = gathered_;
  }

  // A stock stepper needs a smooth system, so signs and walls are held during each of its steps.
  void advance() override {
    const bool fused = stepper_.is_fused();
    for (int k = 0; k < (fused ? 1 : inertial_dwell); ++k) {
      time_ = stepper_.advance(*this, step_, fused ? inertial_dwell : 1, time_);
      if (!fused) step(time_, 0);
    }
  }

  void commit(const Window& /*window*/) override {
    for (std::size_t k = 0; k < rows_.size() && !holds_all(); ++k) {
      std::copy_n(&gathered_[floats_per_row * k], floats_per_row, &all_[floats_per_row * rows_[k]]);
    }
    if (attention_.kind != AttentionKind::all) score(affected_.of(rows_, route_));
  }

  std::span<float> state() override { return real_; }

  void step(double /*time*/, double duration) override {
    symplectic_step(model_.lane_rows(), rows_, replicas_->data(), forces_,
                    static_cast<float>(duration), real_.data(), signs_.data());
    for (std::size_t at = 0; at < rows_.size(); ++at) (*replicas_)[rows_[at]] = signs_[at];
    route_.refresh(std::span(*replicas_));
    check(PetscLogFlops(flops_per_row_ * static_cast<double>(rows_.size())));
  }

  void rate(double /*time*/, std::span<float> out) override {
    for (std::size_t k = 0; k < rows_.size(); ++k) {
      const float* own = &real_[floats_per_row * k];
      std::copy_n(own + lane_count, lane_count, &out[floats_per_row * k]);
      std::ranges::copy(accelerations(rows_[k], own), &out[floats_per_row * k + lane_count]);
    }
  }

  std::optional<Jacobian> jacobian(double /*time*/) override {
    Jacobian rows;
    const std::int64_t first = sum_before(model_.comm(), std::ssize(real_));
    for (std::int64_t k = first; k < first + std::ssize(real_); ++k) {
      const bool is_position = k / lane_count % 2 == 0;
      rows.add(k, is_position ? 0 : forces_.heating);
      rows.add(is_position ? k + lane_count : k - lane_count, is_position ? 1 : -forces_.spring);
      rows.end_row();
    }
    return rows;
  }

  [[nodiscard]] bool holds_all() const { return rows_.size() == pulls_.size(); }

  [[nodiscard]] std::array<float, lane_count> accelerations(Node row, const float* own) const {
    std::array<float, lane_count> result{};
    lane_forces(model_.lane_rows(), std::span(&row, 1), replicas_->data(), result.data());
    for (int lane = 0; lane < lane_count; ++lane) {
      result[lane] = pulls_[row] * result[lane] - forces_.spring * own[lane] +
                     forces_.heating * own[lane_count + lane];
    }
    return result;
  }

  /// A row's benefit is the motion of those of its replicas that are not pressed against a wall.
  void score(std::span<const Node> rows) {
    for (const Node row : rows) {
      benefits_.set(row, attention_.kind == AttentionKind::all ? 1 : motion_of(row));
    }
  }

  [[nodiscard]] float motion_of(Node row) const {
    const float* own = &all_[floats_per_row * row];
    const auto pushes = accelerations(row, own);
    float sum = 0;
    for (int lane = 0; lane < lane_count; ++lane) {
      if (std::abs(own[lane]) == 1 && own[lane] * pushes[lane] >= 0) continue;
      const float motion = std::abs(own[lane_count + lane]) + std::abs(pushes[lane]);
      sum += attention_.benefit == BenefitKind::descent ? motion * motion : motion;
    }
    return sum;
  }

  const IsingModel& model_;
  AttentionOptions attention_;
  Stepper stepper_;
  AffectedRows affected_;
  Benefits benefits_;
  LargeVector<float> all_;  ///< For each row, its replicas' positions and velocities.
  LargeVector<float> pulls_;
  double flops_per_row_ = lane_count * model_.sweep_work() / model_.rows().total();
  double step_ = 1;
  double time_ = 0;

  Replicas* replicas_ = nullptr;
  InertialForces forces_;
  std::span<const Node> rows_;
  Route route_;
  std::span<float> real_;
  LargeVector<float> gathered_;
  std::vector<Lanes> signs_;
};

}  // namespace

std::unique_ptr<Anneal> inertial_anneal(const IsingModel& model, const AttentionOptions& attention,
                                        std::uint64_t key) {
  return std::make_unique<InertialAnneal>(model, attention, key);
}

}  // namespace fovea::spins
