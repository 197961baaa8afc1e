#include "energy/spins/dense_kernels.hpp"

#include <limits>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "energy/spins/dense_kernels_simd.cpp"
#include <hwy/foreach_target.h>  // must precede highway.h

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace fovea::spins::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
using Words = hn::CappedTag<std::int32_t, dense_padding / 4>;

template <class Coupling>
HWY_INLINE void add_widened(std::span<std::int32_t> fields, const Coupling* HWY_RESTRICT row,
                            std::int32_t factor) {
  const hn::Rebind<Coupling, Words> narrow;
  const auto times = hn::Set(Words(), factor);
  std::int32_t* HWY_RESTRICT sums = fields.data();
  for (std::size_t block = 0; block < fields.size(); block += dense_padding) {
    for (std::size_t k = block; k < block + dense_padding; k += hn::Lanes(Words())) {
      const auto more = hn::Mul(times, hn::PromoteTo(Words(), hn::Load(narrow, row + k)));
      hn::Store(hn::Add(hn::Load(Words(), sums + k), more), Words(), sums + k);
    }
  }
}

void add_bytes(std::span<std::int32_t> fields, const std::int8_t* row, std::int32_t factor) {
  add_widened(fields, row, factor);
}

void add_shorts(std::span<std::int32_t> fields, const std::int16_t* row, std::int32_t factor) {
  add_widened(fields, row, factor);
}

int find_steepest(std::span<const std::int32_t> fields, const std::int32_t* spins) {
  const std::size_t lanes = hn::Lanes(Words());
  const auto gain = [&](std::size_t k) HWY_ATTR {
    return hn::Mul(hn::Load(Words(), fields.data() + k), hn::Load(Words(), spins + k));
  };
  auto largest = hn::Set(Words(), std::numeric_limits<std::int32_t>::min());
  auto blocks = hn::Zero(Words());
  for (std::size_t block = 0; block < fields.size(); block += dense_padding) {
    auto here = gain(block);
    for (std::size_t k = lanes; k < dense_padding; k += lanes)
      here = hn::Max(here, gain(block + k));
    blocks =
        hn::IfThenElse(hn::Gt(here, largest), hn::Set(Words(), static_cast<int>(block)), blocks);
    largest = hn::Max(largest, here);
  }
  const auto top = hn::MaxOfLanes(Words(), largest);
  const auto none = hn::Set(Words(), std::numeric_limits<std::int32_t>::max());
  auto k = static_cast<std::size_t>(
      hn::GetLane(hn::MinOfLanes(Words(), hn::IfThenElse(hn::Eq(largest, top), blocks, none))));
  while (hn::AllFalse(Words(), hn::Eq(gain(k), top))) k += lanes;
  return static_cast<int>(k + hn::FindFirstTrue(Words(), hn::Eq(gain(k), top)));
}

int find_accepted(std::span<const std::int32_t> fields, const std::int32_t* spins,
                  const float* noise, float temperature, int first) {
  const hn::Rebind<float, Words> floats;
  const std::size_t lanes = hn::Lanes(Words());
  const auto scale = hn::Set(floats, -temperature);
  std::size_t skipped = first % lanes;
  for (std::size_t k = first - skipped; k < fields.size(); k += lanes, skipped = 0) {
    const auto gain = hn::Mul(hn::Load(Words(), fields.data() + k), hn::Load(Words(), spins + k));
    const auto accepted = hn::AndNot(
        hn::FirstN(floats, skipped),
        hn::Gt(hn::ConvertTo(floats, gain), hn::Mul(scale, hn::LoadU(floats, noise + k))));
    if (!hn::AllFalse(floats, accepted))
      return static_cast<int>(k + hn::FindFirstTrue(floats, accepted));
  }
  return static_cast<int>(fields.size());
}

}  // namespace fovea::spins::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace fovea::spins {

HWY_EXPORT(add_bytes);
HWY_EXPORT(add_shorts);
HWY_EXPORT(find_steepest);
HWY_EXPORT(find_accepted);

void add_row(std::span<std::int32_t> fields, const std::int8_t* row, std::int32_t factor) {
  HWY_DYNAMIC_DISPATCH(add_bytes)(fields, row, factor);
}

void add_row(std::span<std::int32_t> fields, const std::int16_t* row, std::int32_t factor) {
  HWY_DYNAMIC_DISPATCH(add_shorts)(fields, row, factor);
}

int steepest(std::span<const std::int32_t> fields, const std::int32_t* spins) {
  return HWY_DYNAMIC_DISPATCH(find_steepest)(fields, spins);
}

int next_accepted(std::span<const std::int32_t> fields, const std::int32_t* spins,
                  const float* noise, float temperature, int first) {
  return HWY_DYNAMIC_DISPATCH(find_accepted)(fields, spins, noise, temperature, first);
}

}  // namespace fovea::spins
#endif
