#include "learning/engine/neurons.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "learning/engine/neurons_simd.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>
// After highway.h, which it needs.
#include <hwy/contrib/math/math-inl.h>

HWY_BEFORE_NAMESPACE();
namespace fovea::learning::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

constexpr hn::CappedTag<double, lane_count> vector_tag;
constexpr std::size_t lane_stride = hn::MaxLanes(vector_tag);

void combine_rows(Extent extent, std::span<const Term> terms, Rows out) {
  for (std::size_t row = 0; row < extent.rows; ++row) {
    for (std::size_t n = 0; n < extent.width; n += lane_stride) {
      auto sum = hn::Zero(vector_tag);
      for (const Term& term : terms) {
        sum = hn::MulAdd(hn::Set(vector_tag, term.factor),
                         hn::LoadU(vector_tag, term.rows[row] + n), sum);
      }
      hn::StoreU(sum, vector_tag, out[row] + n);
    }
  }
}

double dot_product(const double* a, const double* b, std::size_t count) {
  auto sum = hn::Zero(vector_tag);
  for (std::size_t n = 0; n < count; n += lane_stride) {
    sum = hn::MulAdd(hn::LoadU(vector_tag, a + n), hn::LoadU(vector_tag, b + n), sum);
  }
  return hn::GetLane(hn::SumOfLanes(vector_tag, sum));
}

void add_multiple(double factor, const double* values, double* sums, std::size_t count) {
  for (std::size_t n = 0; n < count; n += lane_stride) {
    const auto value = hn::LoadU(vector_tag, values + n);
    hn::StoreU(hn::MulAdd(hn::Set(vector_tag, factor), value, hn::LoadU(vector_tag, sums + n)),
               vector_tag, sums + n);
  }
}

void activate_rows(const Neurons& neurons, ConstRows state, Rows drive, const Rows& out) {
  const Rows increment = out;  // By value, it would pass through the stack and stall a small net.
  const auto [extent, activation, decays, steps] = neurons;
  for (std::size_t row = 0; row < extent.rows; ++row) {
    const auto step = hn::Set(vector_tag, steps[row]);
    for (std::size_t n = 0; n < extent.width; n += lane_stride) {
      auto activity = hn::LoadU(vector_tag, drive[row] + n);
      if (activation == Activation::tanh) activity = hn::Tanh(vector_tag, activity);
      const auto decay =
          hn::Mul(hn::LoadU(vector_tag, decays + n), hn::LoadU(vector_tag, state[row] + n));
      hn::StoreU(activity, vector_tag, drive[row] + n);
      hn::StoreU(hn::MulSub(step, activity, hn::Mul(step, decay)), vector_tag, increment[row] + n);
    }
  }
}

void vary_rows(const Neurons& neurons, const Variation& variation, Rows increment) {
  const auto [extent, activation, decays, steps] = neurons;
  const Variation by = variation;  // A copy, which the stores below cannot alias.
  const auto one = hn::Set(vector_tag, 1.0);
  for (std::size_t row = 0; row < extent.rows; ++row) {
    for (std::size_t n = 0; n < extent.width; n += lane_stride) {
      const auto activity = hn::LoadU(vector_tag, by.activity[row] + n);
      const auto slope =
          activation == Activation::tanh ? hn::NegMulAdd(activity, activity, one) : one;
      auto rate = hn::Mul(slope, hn::Add(hn::LoadU(vector_tag, by.drive_by_state[row] + n),
                                         hn::LoadU(vector_tag, by.drive_by_weights[row] + n)));
      rate = hn::NegMulAdd(hn::LoadU(vector_tag, decays + n),
                           hn::LoadU(vector_tag, by.state_change[row] + n), rate);
      rate = hn::NegMulAdd(hn::LoadU(vector_tag, by.decay_change + n),
                           hn::LoadU(vector_tag, by.state[row] + n), rate);
      hn::StoreU(hn::Mul(hn::Set(vector_tag, steps[row]), rate), vector_tag, increment[row] + n);
    }
  }
}

void reverse_rows(const Neurons& neurons, const Reversal& reversal) {
  const auto [extent, activation, decays, steps] = neurons;
  const Reversal to = reversal;  // A copy, which the stores below cannot alias.
  const auto one = hn::Set(vector_tag, 1.0);
  for (std::size_t row = 0; row < extent.rows; ++row) {
    const auto step = hn::Set(vector_tag, steps[row]);
    for (std::size_t n = 0; n < extent.width; n += lane_stride) {
      const auto mu = hn::Mul(step, hn::LoadU(vector_tag, to.increment_adjoint[row] + n));
      const auto activity = hn::LoadU(vector_tag, to.activity[row] + n);
      const auto state = hn::LoadU(vector_tag, to.state[row] + n);
      const auto slope =
          activation == Activation::tanh ? hn::NegMulAdd(activity, activity, one) : one;
      double* gradient = to.decay_gradient[row] + n;
      hn::StoreU(hn::NegMulAdd(mu, state, hn::LoadU(vector_tag, gradient)), vector_tag, gradient);
      hn::StoreU(hn::Mul(slope, mu), vector_tag, to.drive_adjoint[row] + n);
      hn::StoreU(hn::Mul(hn::Neg(hn::LoadU(vector_tag, decays + n)), mu), vector_tag,
                 to.state_adjoint[row] + n);
    }
  }
}

}  // namespace fovea::learning::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace fovea::learning {

HWY_EXPORT(combine_rows);
HWY_EXPORT(dot_product);
HWY_EXPORT(add_multiple);
HWY_EXPORT(activate_rows);
HWY_EXPORT(reverse_rows);
HWY_EXPORT(vary_rows);

void combine(Extent extent, std::span<const Term> terms, Rows out) {
  HWY_DYNAMIC_DISPATCH(combine_rows)(extent, terms, out);
}

double dot(const double* a, const double* b, std::size_t count) {
  return HWY_DYNAMIC_DISPATCH(dot_product)(a, b, count);
}

void add_scaled(double factor, const double* values, double* sums, std::size_t count) {
  HWY_DYNAMIC_DISPATCH(add_multiple)(factor, values, sums, count);
}

void activate(const Neurons& neurons, ConstRows state, Rows drive, const Rows& increment) {
  HWY_DYNAMIC_DISPATCH(activate_rows)(neurons, state, drive, increment);
}

void vary_activation(const Neurons& neurons, const Variation& variation, Rows increment) {
  HWY_DYNAMIC_DISPATCH(vary_rows)(neurons, variation, increment);
}

void reverse_activation(const Neurons& neurons, const Reversal& reversal) {
  HWY_DYNAMIC_DISPATCH(reverse_rows)(neurons, reversal);
}

}  // namespace fovea::learning
#endif
