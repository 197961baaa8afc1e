#include <algorithm>
#include <cstring>

#include "matching/refine/dense_kernels.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "matching/refine/dense_kernels_simd.cpp"
#include <hwy/foreach_target.h>
// foreach_target.h must come first.
#include <hwy/contrib/math/math-inl.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace fovea::matching::refining::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
using Floats = hn::CappedTag<float, dense_block>;

void spread_rows_kernel(const WindowArcs& arcs, const float* in, float* out, std::size_t side,
                        bool add) {
  const Floats d;
  const std::size_t lanes = hn::Lanes(d);
  for (std::size_t row = 0; row + 1 < arcs.offsets.size(); ++row, out += side) {
    const WindowArcs::Entry* first = arcs.entries.data() + arcs.offsets[row];
    const WindowArcs::Entry* last = arcs.entries.data() + arcs.offsets[row + 1];
    const auto start = [&](std::size_t at)
                           HWY_ATTR { return add ? hn::Load(d, out + at) : hn::Zero(d); };
    std::size_t at = 0;
    for (; at + 4 * lanes <= side; at += 4 * lanes) {
      auto sum0 = start(at);
      auto sum1 = start(at + lanes);
      auto sum2 = start(at + 2 * lanes);
      auto sum3 = start(at + 3 * lanes);
      for (const auto* arc = first; arc != last; ++arc) {
        const auto strength = hn::Set(d, arc->strength);
        const float* from = in + arc->to * side + at;
        sum0 = hn::MulAdd(strength, hn::Load(d, from), sum0);
        sum1 = hn::MulAdd(strength, hn::Load(d, from + lanes), sum1);
        sum2 = hn::MulAdd(strength, hn::Load(d, from + 2 * lanes), sum2);
        sum3 = hn::MulAdd(strength, hn::Load(d, from + 3 * lanes), sum3);
      }
      hn::Store(sum0, d, out + at);
      hn::Store(sum1, d, out + at + lanes);
      hn::Store(sum2, d, out + at + 2 * lanes);
      hn::Store(sum3, d, out + at + 3 * lanes);
    }
    for (; at < side; at += lanes) {
      auto sum = start(at);
      for (const auto* arc = first; arc != last; ++arc) {
        sum = hn::MulAdd(hn::Set(d, arc->strength), hn::Load(d, in + arc->to * side + at), sum);
      }
      hn::Store(sum, d, out + at);
    }
  }
}

void field_to_odds_kernel(const FieldTerms& terms, float* table, std::size_t size,
                          std::size_t side) {
  constexpr float lowest_log_odds = -30;  // keeps products clear of denormal numbers
  const Floats d;
  const auto hint_weight = hn::Set(d, terms.hint_weight);
  const auto belief_weight = hn::Set(d, terms.belief_weight);
  const auto sharpness = hn::Set(d, terms.sharpness);
  for (std::size_t row = 0; row < size * side; row += side) {
    auto top = hn::Set(d, hwy::LowestValue<float>());
    for (std::size_t k = 0; k < side; k += hn::Lanes(d)) {
      auto field = hn::Add(hn::Load(d, table + row + k), hn::Load(d, terms.fixed + row + k));
      field = hn::MulAdd(hint_weight, hn::Load(d, terms.hint + row + k), field);
      field = hn::MulAdd(belief_weight, hn::Load(d, terms.belief + row + k), field);
      field = hn::Sub(field, hn::Load(d, terms.price + k));
      top = hn::Max(top, field);
      hn::Store(field, d, table + row + k);
    }
    top = hn::MaxOfLanes(d, top);
    for (std::size_t k = row; k < row + side; k += hn::Lanes(d)) {
      const auto log_odds = hn::Mul(sharpness, hn::Sub(hn::Load(d, table + k), top));
      hn::Store(hn::Exp(d, hn::Max(log_odds, hn::Set(d, lowest_log_odds))), d, table + k);
    }
  }
}

HWY_INLINE float row_total(const float* odds, const float* scale, std::size_t side) {
  const Floats d;
  auto sum = hn::Zero(d);
  for (std::size_t k = 0; k < side; k += hn::Lanes(d)) {
    sum = hn::MulAdd(hn::Load(d, odds + k), hn::Load(d, scale + k), sum);
  }
  return hn::GetLane(hn::SumOfLanes(d, sum));
}

void column_totals_kernel(const float* odds, const float* scale, float* totals, std::size_t size,
                          std::size_t side) {
  const Floats d;
  std::fill_n(totals, side, 0.F);
  for (std::size_t row = 0; row < size * side; row += side) {
    const auto share = hn::Set(d, 1 / row_total(odds + row, scale, side));
    for (std::size_t k = 0; k < side; k += hn::Lanes(d)) {
      hn::Store(hn::MulAdd(share, hn::Load(d, odds + row + k), hn::Load(d, totals + k)), d,
                totals + k);
    }
  }
}

void blend_beliefs_kernel(const float* odds, const float* scale, const float* belief, float keep,
                          float move, float* out, std::size_t size, std::size_t side) {
  const Floats d;
  for (std::size_t row = 0; row < size * side; row += side) {
    const auto share = hn::Set(d, move / row_total(odds + row, scale, side));
    for (std::size_t k = 0; k < side; k += hn::Lanes(d)) {
      const auto target = hn::Mul(hn::Load(d, odds + row + k), hn::Load(d, scale + k));
      const auto kept = hn::Mul(hn::Set(d, keep), hn::Load(d, belief + row + k));
      hn::Store(hn::MulAdd(share, target, kept), d, out + row + k);
    }
  }
}

}  // namespace fovea::matching::refining::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace fovea::matching::refining {
namespace {

using Quad = float __attribute__((vector_size(16), may_alias));

void transpose_quads(const float* in, float* out, std::size_t side) {
  const auto row = [&](std::size_t k) { return *reinterpret_cast<const Quad*>(in + k * side); };
  const auto column = [&](std::size_t k) { return reinterpret_cast<Quad*>(out + k * side); };
  const Quad low01 = __builtin_shufflevector(row(0), row(1), 0, 4, 1, 5);
  const Quad high01 = __builtin_shufflevector(row(0), row(1), 2, 6, 3, 7);
  const Quad low23 = __builtin_shufflevector(row(2), row(3), 0, 4, 1, 5);
  const Quad high23 = __builtin_shufflevector(row(2), row(3), 2, 6, 3, 7);
  *column(0) = __builtin_shufflevector(low01, low23, 0, 1, 4, 5);
  *column(1) = __builtin_shufflevector(low01, low23, 2, 3, 6, 7);
  *column(2) = __builtin_shufflevector(high01, high23, 0, 1, 4, 5);
  *column(3) = __builtin_shufflevector(high01, high23, 2, 3, 6, 7);
}

}  // namespace

HWY_EXPORT(spread_rows_kernel);
HWY_EXPORT(field_to_odds_kernel);
HWY_EXPORT(column_totals_kernel);
HWY_EXPORT(blend_beliefs_kernel);

void spread_rows(const WindowArcs& arcs, const float* in, float* out, std::size_t side, bool add) {
  HWY_DYNAMIC_DISPATCH(spread_rows_kernel)(arcs, in, out, side, add);
}

void transpose_table(const float* in, float* out, std::size_t side) {
  for (std::size_t top = 0; top < side; top += dense_block) {
    for (std::size_t column = 0; column < side; column += 4) {
      for (std::size_t row = top; row < top + dense_block; row += 4) {
        transpose_quads(in + row * side + column, out + column * side + row, side);
      }
    }
  }
}

void field_to_odds(const FieldTerms& terms, float* table, std::size_t size, std::size_t side) {
  HWY_DYNAMIC_DISPATCH(field_to_odds_kernel)(terms, table, size, side);
}

void column_totals(const float* odds, const float* scale, float* totals, std::size_t size,
                   std::size_t side) {
  HWY_DYNAMIC_DISPATCH(column_totals_kernel)(odds, scale, totals, size, side);
}

void blend_beliefs(const float* odds, const float* scale, const float* belief, float keep,
                   float move, float* out, std::size_t size, std::size_t side) {
  HWY_DYNAMIC_DISPATCH(blend_beliefs_kernel)(odds, scale, belief, keep, move, out, size, side);
}

}  // namespace fovea::matching::refining
#endif
