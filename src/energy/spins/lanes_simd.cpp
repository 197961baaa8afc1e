#include <cstring>

#include "core/random.hpp"
#include "energy/metropolis.hpp"
#include "energy/spins/lanes.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "energy/spins/lanes_simd.cpp"
#include <hwy/foreach_target.h>  // must precede highway.h

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace fovea::spins::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

// A narrower processor takes the replicas in several parts.
using Tag = hn::CappedTag<float, lane_count>;
using Floats = hn::Vec<Tag>;

HWY_INLINE hn::Mask<Tag> mask_of(Lanes lanes, std::size_t part) {
  const std::uint64_t bits = lanes >> part;
  return hn::LoadMaskBits(Tag(), reinterpret_cast<const std::uint8_t*>(&bits));
}

HWY_INLINE unsigned lanes_of(hn::Mask<Tag> mask, std::size_t part) {
  std::uint64_t bits = 0;
  hn::StoreMaskBits(Tag(), mask, reinterpret_cast<std::uint8_t*>(&bits));
  return static_cast<unsigned>(bits) << part;
}

HWY_INLINE Floats force_on(const LaneRows& rows, Node row, const Lanes* spins, std::size_t part) {
  const auto pushed = [&](Floats sum, std::int64_t entry) HWY_ATTR {
    const Floats more = hn::Add(sum, hn::Set(Tag(), rows.pushes[entry]));
    return hn::IfThenElse(mask_of(spins[rows.columns[entry]], part), more, sum);
  };
  Floats even = hn::Set(Tag(), rows.biases[row]);
  Floats odd = hn::Zero(Tag());
  std::int64_t entry = rows.offsets[row];
  const std::int64_t end = rows.offsets[row + 1];
  for (; entry + 1 < end; entry += 2) {
    even = pushed(even, entry);
    odd = pushed(odd, entry + 1);
  }
  return hn::Add(entry < end ? pushed(even, entry) : even, odd);
}

void gather(LaneRows couplings, std::span<const Node> rows, const Lanes* spins, float* out) {
  for (const Node row : rows) {
    for (std::size_t part = 0; part < lane_count; part += hn::Lanes(Tag())) {
      hn::StoreU(force_on(couplings, row, spins, part), Tag(), out + part);
    }
    out += lane_count;
  }
}

/// Asks for the couplings of rows whose turn is near, in two stages since each needs an offset.
HWY_INLINE void fetch_ahead(const LaneRows& couplings, std::span<const Node> rows, std::size_t at) {
  constexpr std::size_t lead = 12;
  if (at + 2 * lead >= rows.size()) return;
  __builtin_prefetch(couplings.offsets + rows[at + 2 * lead]);
  __builtin_prefetch(couplings.biases + rows[at + 2 * lead]);
  const std::int64_t entry = couplings.offsets[rows[at + lead]];
  __builtin_prefetch(couplings.columns + entry);
  __builtin_prefetch(couplings.pushes + entry);
}

bool flip(LaneRows couplings, std::span<const Node> rows, Lanes* spins, float temperature,
          const float* noise, std::uint64_t first, std::uint64_t key) {
  const Floats half_temperature = hn::Set(Tag(), temperature / 2);
  unsigned any = 0;
  for (std::size_t at = 0; at < rows.size(); ++at) {
    if (couplings.scattered) fetch_ahead(couplings, rows, at);
    const Node row = rows[at];
    const std::uint64_t bits = (((first + row) * golden_step) ^ key) * golden_step;
    const float* draws = noise + (bits >> (64 - noise_bits));
    unsigned flips = 0;
    for (std::size_t part = 0; part < lane_count; part += hn::Lanes(Tag())) {
      const Floats force = force_on(couplings, row, spins, part);
      const Floats half_cost = hn::IfThenElse(mask_of(spins[row], part), hn::Neg(force), force);
      const Floats allowed = hn::Mul(hn::LoadU(Tag(), draws + part), half_temperature);
      flips |= lanes_of(hn::Lt(half_cost, allowed), part);
    }
    spins[row] ^= flips;
    any |= flips;
  }
  return any != 0;
}

void step_rows(LaneRows couplings, std::span<const Node> rows, const Lanes* spins,
               InertialForces forces, float step, float* state, Lanes* signs) {
  const Floats wall = hn::Set(Tag(), 1);
  const Floats kept = hn::Set(Tag(), 1 + step * forces.heating);
  const Floats spring = hn::Set(Tag(), step * forces.spring);
  for (const Node row : rows) {
    const Floats pull = hn::Set(Tag(), step * forces.pulls[row]);
    unsigned negative = 0;
    for (std::size_t part = 0; part < lane_count; part += hn::Lanes(Tag())) {
      Floats x = hn::LoadU(Tag(), state + part);
      Floats y =
          hn::NegMulAdd(spring, x, hn::Mul(kept, hn::LoadU(Tag(), state + lane_count + part)));
      y = hn::MulAdd(pull, force_on(couplings, row, spins, part), y);
      x = hn::MulAdd(hn::Set(Tag(), step), y, x);
      hn::StoreU(hn::IfThenZeroElse(hn::Gt(hn::Abs(x), wall), y), Tag(), state + lane_count + part);
      hn::StoreU(hn::Min(hn::Max(x, hn::Neg(wall)), wall), Tag(), state + part);
      negative |= lanes_of(hn::Lt(x, hn::Zero(Tag())), part);
    }
    *signs++ = negative;
    state += std::size_t{2} * lane_count;
  }
}

}  // namespace fovea::spins::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace fovea::spins {

static_assert(noise_overhang >= lane_count);

HWY_EXPORT(gather);
HWY_EXPORT(flip);
HWY_EXPORT(step_rows);

void lane_forces(const LaneRows& couplings, std::span<const Node> rows, const Lanes* spins,
                 float* out) {
  HWY_DYNAMIC_DISPATCH(gather)(couplings, rows, spins, out);
}

bool flip_rows(const LaneRows& couplings, std::span<const Node> rows, Lanes* spins,
               float temperature, Node first, std::uint64_t key) {
  return HWY_DYNAMIC_DISPATCH(flip)(couplings, rows, spins, temperature, exponential_noise(), first,
                                    key);
}

void symplectic_step(const LaneRows& couplings, std::span<const Node> rows, const Lanes* spins,
                     const InertialForces& forces, float step, float* state, Lanes* signs) {
  HWY_DYNAMIC_DISPATCH(step_rows)(couplings, rows, spins, forces, step, state, signs);
}

}  // namespace fovea::spins
#endif
