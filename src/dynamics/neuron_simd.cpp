#include <algorithm>
#include <array>

#include "fovea/dynamics/neuron.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "dynamics/neuron_simd.cpp"
#include <hwy/foreach_target.h>  // must precede highway.h

#include <hwy/contrib/math/math-inl.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace fovea::HWY_NAMESPACE {

/// out = 1 - half + half * tanh(scale * in)
void stretched_tanh(std::span<const double> in, std::span<double> out, double scale, double half) {
  namespace hn = hwy::HWY_NAMESPACE;
  constexpr std::size_t most_lanes = 8;
  const hn::CappedTag<double, most_lanes> tag;
  const std::size_t lanes = hn::Lanes(tag);
  std::array<double, most_lanes> tail{};
  for (std::size_t k = 0; k < in.size(); k += lanes) {
    const std::size_t left = in.size() - k;
    const bool whole = left >= lanes;
    if (!whole) std::ranges::copy(in.last(left), tail.begin());
    const auto x = hn::Mul(hn::LoadU(tag, whole ? &in[k] : tail.data()), hn::Set(tag, scale));
    const auto v = hn::MulAdd(hn::Tanh(tag, x), hn::Set(tag, half), hn::Set(tag, 1 - half));
    hn::StoreU(v, tag, whole ? &out[k] : tail.data());
    if (!whole) std::copy_n(tail.begin(), left, &out[k]);
  }
}

}  // namespace fovea::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace fovea {

HWY_EXPORT(stretched_tanh);

void Neuron::outputs(std::span<const double> inputs, std::span<double> out) const {
  const double scale = 1 / width_;
  if (kind_ == NeuronKind::linear) {
    std::ranges::transform(inputs, out.begin(), [scale](double input) { return input * scale; });
  } else {
    HWY_DYNAMIC_DISPATCH(stretched_tanh)(inputs, out, scale, half_range());
  }
}

}  // namespace fovea
#endif
