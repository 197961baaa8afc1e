#include "learning/engine/sparse_rows.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "learning/engine/sparse_rows_simd.cpp"
#include <hwy/cache_control.h>
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace fovea::learning::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

/// Random reads keep the processor's own prefetcher from seeing the streams.
HWY_INLINE void fetch_ahead(const std::uint32_t* columns, const double* values) {
  hwy::Prefetch(columns + sparse_look_ahead);
  hwy::Prefetch(values + sparse_look_ahead);
}

// Plain loads beat the gather instructions here; four sums hide the adder's latency.
void gather_rows(const SparseRows& rows, const double* x, double* out) {
  const auto [count, offsets, columns, values] = rows;
  for (std::size_t n = 0; n < count; ++n) {
    double a = 0;
    double b = 0;
    double c = 0;
    double d = 0;
    std::size_t e = offsets[n];
    for (const std::size_t end = offsets[n + 1]; e + 4 <= end; e += 4) {
      fetch_ahead(columns + e, values + e);
      a += values[e] * x[columns[e]];
      b += values[e + 1] * x[columns[e + 1]];
      c += values[e + 2] * x[columns[e + 2]];
      d += values[e + 3] * x[columns[e + 3]];
    }
    for (; e < offsets[n + 1]; ++e) a += values[e] * x[columns[e]];
    out[n] = (a + b) + (c + d);
  }
}

void scatter_rows(const SparseRows& rows, const double* x, double* out) {
  const auto [count, offsets, columns, values] = rows;
  for (std::size_t n = 0; n < count; ++n) {
    const double factor = x[n];
    std::size_t e = offsets[n];
    for (const std::size_t end = offsets[n + 1]; e + 4 <= end; e += 4) {
      fetch_ahead(columns + e, values + e);
      for (std::size_t i = 0; i < 4; ++i) out[columns[e + i]] += factor * values[e + i];
    }
    for (; e < offsets[n + 1]; ++e) out[columns[e]] += factor * values[e];
  }
}

void sample_products(const SparseRows& rows, const double* left, const double* right,
                     double* sums) {
  constexpr std::size_t lines_ahead = 32;
  const hn::CappedTag<double, outer_products> tag;
  const auto [count, offsets, columns, values] = rows;
  for (std::size_t n = 0; n < count; ++n) {
    const double* mine = left + n * outer_products;
    for (std::size_t e = offsets[n]; e < offsets[n + 1]; ++e) {
      hwy::Prefetch(right + columns[e + lines_ahead] * outer_products);
      const double* other = right + columns[e] * outer_products;
      auto sum = hn::Mul(hn::LoadU(tag, mine), hn::LoadU(tag, other));
      for (std::size_t i = hn::Lanes(tag); i < outer_products; i += hn::Lanes(tag)) {
        sum = hn::MulAdd(hn::LoadU(tag, mine + i), hn::LoadU(tag, other + i), sum);
      }
      sums[e] += hn::GetLane(hn::SumOfLanes(tag, sum));
    }
  }
}

void sample_product(const SparseRows& rows, const double* left, const double* right, double* sums) {
  const auto [count, offsets, columns, values] = rows;
  for (std::size_t n = 0; n < count; ++n) {
    const double factor = left[n];
    const std::size_t end = offsets[n + 1];
#pragma GCC unroll 4
    for (std::size_t e = offsets[n]; e < end; ++e) sums[e] += factor * right[columns[e]];
  }
}

}  // namespace fovea::learning::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace fovea::learning {

HWY_EXPORT(gather_rows);
HWY_EXPORT(scatter_rows);
HWY_EXPORT(sample_products);
HWY_EXPORT(sample_product);

void multiply(const SparseRows& rows, const double* x, double* out) {
  HWY_DYNAMIC_DISPATCH(gather_rows)(rows, x, out);
}

void multiply_transposed_add(const SparseRows& rows, const double* x, double* out) {
  HWY_DYNAMIC_DISPATCH(scatter_rows)(rows, x, out);
}

void add_outer_products(const SparseRows& rows, const double* left, const double* right,
                        double* sums) {
  HWY_DYNAMIC_DISPATCH(sample_products)(rows, left, right, sums);
}

void add_outer_product(const SparseRows& rows, const double* left, const double* right,
                       double* sums) {
  HWY_DYNAMIC_DISPATCH(sample_product)(rows, left, right, sums);
}

}  // namespace fovea::learning
#endif
