#include "matching/qap/kernels.hpp"

#include <limits>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "matching/qap/kernels_simd.cpp"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace fovea::qap::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

/// The least of `width` values, and through `where` its first position.
template <class Word>
HWY_INLINE Word least_of(const Word* values, int width, int& where) {
  const hn::CappedTag<Word, swap_tile> d;
  const int lanes = static_cast<int>(hn::Lanes(d));
  auto least = hn::Load(d, values);
  for (int at = lanes; at < width; at += lanes) least = hn::Min(least, hn::Load(d, values + at));
  least = hn::MinOfLanes(d, least);
  where = 0;
  while (hn::AllFalse(d, hn::Eq(hn::Load(d, values + where), least))) where += lanes;
  where += static_cast<int>(hn::FindFirstTrue(d, hn::Eq(hn::Load(d, values + where), least)));
  return hn::GetLane(least);
}

/// Updates one vector's worth of columns, starting at the padded column `first`.
template <int term_total, class Word>
HWY_INLINE void sweep_columns(const Sweep<Word>& table, int first, std::size_t start, int rows) {
  const hn::CappedTag<Word, swap_tile> d;
  const int width = table.layout.width();
  const int padding = table.layout.padding;
  const int second = (term_total - 1) * width;
  const Word* HWY_RESTRICT flow = table.flow + padding;
  const Word* HWY_RESTRICT distance = table.distance + padding;
  const Word* HWY_RESTRICT banned_until = table.banned_until + start;
  Word* HWY_RESTRICT costs = table.costs + start;
  const auto flow_0 = hn::Load(d, table.flow + first);
  const auto distance_0 = hn::Load(d, table.distance + first);
  const auto flow_1 = hn::Load(d, table.flow + second + first);
  const auto distance_1 = hn::Load(d, table.distance + second + first);
  const auto now = hn::Set(d, table.now);
  const auto none = hn::Set(d, std::numeric_limits<Word>::max());
  auto any = none;
  auto allowed = none;
  for (int row = 0; row < rows; ++row, costs += swap_tile, banned_until += swap_tile) {
    auto cost =
        hn::Sub(hn::Load(d, costs), hn::Mul(hn::Sub(flow_0, hn::Set(d, flow[row])),
                                            hn::Sub(distance_0, hn::Set(d, distance[row]))));
    if constexpr (term_total == 2) {
      cost = hn::Sub(cost, hn::Mul(hn::Sub(flow_1, hn::Set(d, flow[second + row])),
                                   hn::Sub(distance_1, hn::Set(d, distance[second + row]))));
    }
    hn::Store(cost, d, costs);
    any = hn::Min(any, cost);
    allowed =
        hn::IfThenElse(hn::Lt(hn::Load(d, banned_until), now), hn::Min(allowed, cost), allowed);
  }
  const auto unused = hn::Lt(hn::Iota(d, first), hn::Set(d, padding));
  hn::Store(hn::IfThenElse(unused, none, any), d, table.column_least + first);
  hn::Store(hn::IfThenElse(unused, none, allowed), d, table.column_least + width + first);
}

template <class Word>
HWY_INLINE Cheapest<Word> sweep_table(const Sweep<Word>& table) {
  const int lanes = static_cast<int>(hn::Lanes(hn::CappedTag<Word, swap_tile>()));
  const TileLayout layout = table.layout;
  for (int first = 0; first < layout.width(); first += lanes) {
    const std::size_t start = layout.column_start(first - layout.padding);
    const int rows = layout.rows(first - layout.padding);
    if (table.terms == 1) {
      sweep_columns<1>(table, first, start, rows);
    } else {
      sweep_columns<2>(table, first, start, rows);
    }
  }
  Cheapest<Word> found;
  found.any = least_of(table.column_least, layout.width(), found.any_column);
  found.allowed =
      least_of(table.column_least + layout.width(), layout.width(), found.allowed_column);
  found.any_column -= layout.padding;
  found.allowed_column -= layout.padding;
  return found;
}

template <class Word>
HWY_INLINE void add_outer(Word* HWY_RESTRICT matrix, int rows, int width, const Word* left,
                          const Word* HWY_RESTRICT right) {
  const hn::CappedTag<Word, swap_tile> d;
  const int lanes = static_cast<int>(hn::Lanes(d));
  for (int row = 0; row < rows; ++row, matrix += width) {
    const auto factor = hn::Set(d, left[row]);
    for (int at = 0; at < width; at += lanes) {
      hn::Store(hn::Add(hn::Load(d, matrix + at), hn::Mul(factor, hn::Load(d, right + at))), d,
                matrix + at);
    }
  }
}

Cheapest<std::int32_t> sweep_narrow(const Sweep<std::int32_t>& table) { return sweep_table(table); }
Cheapest<std::int64_t> sweep_wide(const Sweep<std::int64_t>& table) { return sweep_table(table); }

void add_outer_narrow(std::int32_t* matrix, int rows, int width, const std::int32_t* left,
                      const std::int32_t* right) {
  add_outer(matrix, rows, width, left, right);
}

void add_outer_wide(std::int64_t* matrix, int rows, int width, const std::int64_t* left,
                    const std::int64_t* right) {
  add_outer(matrix, rows, width, left, right);
}

}  // namespace fovea::qap::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace fovea::qap {

HWY_EXPORT(sweep_narrow);
HWY_EXPORT(sweep_wide);
HWY_EXPORT(add_outer_narrow);
HWY_EXPORT(add_outer_wide);

Cheapest<std::int32_t> sweep(const Sweep<std::int32_t>& table) {
  return HWY_DYNAMIC_DISPATCH(sweep_narrow)(table);
}

Cheapest<std::int64_t> sweep(const Sweep<std::int64_t>& table) {
  return HWY_DYNAMIC_DISPATCH(sweep_wide)(table);
}

void add_outer_product(std::int32_t* matrix, int rows, int width, const std::int32_t* left,
                       const std::int32_t* right) {
  HWY_DYNAMIC_DISPATCH(add_outer_narrow)(matrix, rows, width, left, right);
}

void add_outer_product(std::int64_t* matrix, int rows, int width, const std::int64_t* left,
                       const std::int64_t* right) {
  HWY_DYNAMIC_DISPATCH(add_outer_wide)(matrix, rows, width, left, right);
}

}  // namespace fovea::qap
#endif
