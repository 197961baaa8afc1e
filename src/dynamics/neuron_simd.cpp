#include <algorithm>
#include <array>
#include <numbers>

#include "fovea/dynamics/neuron.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "dynamics/neuron_simd.cpp"
#include <hwy/foreach_target.h>  // must precede highway.h

#include <hwy/contrib/math/math-inl.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace fovea::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
constexpr std::size_t most_lanes = 8;
using Doubles = hn::CappedTag<double, most_lanes>;

/// The values from `at` on, padded with zeros at the end.
HWY_INLINE hn::Vec<Doubles> load_padded(std::span<const double> values, std::size_t at) {
  if (at + hn::Lanes(Doubles()) <= values.size()) return hn::LoadU(Doubles(), &values[at]);
  std::array<double, most_lanes> tail{};
  std::ranges::copy(values.subspan(at), tail.begin());
  return hn::LoadU(Doubles(), tail.data());
}

HWY_INLINE void store_clipped(hn::Vec<Doubles> lanes, std::span<double> out, std::size_t at) {
  if (at + hn::Lanes(Doubles()) <= out.size()) return hn::StoreU(lanes, Doubles(), &out[at]);
  std::array<double, most_lanes> tail{};
  hn::StoreU(lanes, Doubles(), tail.data());
  std::copy_n(tail.begin(), out.size() - at, &out[at]);
}

/// out = 1 - half + half * tanh(scale * in)
void stretched_tanh(std::span<const double> in, std::span<double> out, double scale, double half) {
  const Doubles tag;
  for (std::size_t k = 0; k < in.size(); k += hn::Lanes(tag)) {
    const auto t = hn::Tanh(tag, hn::Mul(load_padded(in, k), hn::Set(tag, scale)));
    store_clipped(hn::MulAdd(t, hn::Set(tag, half), hn::Set(tag, 1 - half)), out.first(in.size()),
                  k);
  }
}

/// out = x t - log cosh x, for x = |scale * in| and t = tanh x, which `stretched` holds. It uses
/// cosh x = 1 / sqrt(1 - t^2) up to x = 1, and cosh x = e^x / (1 + t) beyond.
void tanh_barriers(std::span<const double> in, std::span<const double> stretched,
                   std::span<double> out, double scale, double half) {
  const Doubles tag;
  const auto one = hn::Set(tag, 1);
  for (std::size_t k = 0; k < in.size(); k += hn::Lanes(tag)) {
    const auto x = hn::Abs(hn::Mul(load_padded(in, k), hn::Set(tag, scale)));
    const auto centred = hn::Sub(load_padded(stretched, k), hn::Set(tag, 1 - half));
    const auto t = hn::Abs(hn::Mul(centred, hn::Set(tag, 1 / half)));
    const auto is_far = hn::Gt(x, one);
    const auto log = hn::Log1p(tag, hn::IfThenElse(is_far, t, hn::Neg(hn::Mul(t, t))));
    const auto far = hn::NegMulAdd(x, hn::Sub(one, t), log);
    const auto near = hn::MulAdd(x, t, hn::Mul(log, hn::Set(tag, 0.5)));
    store_clipped(hn::IfThenElse(is_far, far, near), out.first(in.size()), k);
  }
}

}  // namespace fovea::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace fovea {

HWY_EXPORT(stretched_tanh);
HWY_EXPORT(tanh_barriers);

void Neuron::outputs(std::span<const double> inputs, std::span<double> out) const {
  const double scale = 1 / width_;
  if (kind_ == NeuronKind::linear) {
    std::ranges::transform(inputs, out.begin(), [scale](double input) { return input * scale; });
  } else {
    HWY_DYNAMIC_DISPATCH(stretched_tanh)(inputs, out, scale, half_range());
  }
}

void Neuron::barriers(std::span<const double> inputs, std::span<const double> outputs,
                      std::span<double> out) const {
  if (kind_ == NeuronKind::linear) {
    for (std::size_t k = 0; k < inputs.size(); ++k) out[k] = inputs[k] * outputs[k] / 2;
    return;
  }
  HWY_DYNAMIC_DISPATCH(tanh_barriers)(inputs, outputs, out, 1 / width_, half_range());
  const double at_centre = kind_ == NeuronKind::logistic ? -std::numbers::ln2 : 0;
  for (double& phi : out.first(inputs.size())) phi = temperature_ * (phi + at_centre);
}

}  // namespace fovea
#endif
