#include <array>
#include <cmath>

#include "matching/evidence/embedding_kernels.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "matching/evidence/embedding_kernels_simd.cpp"
#include <hwy/foreach_target.h>  // must precede highway.h

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace fovea::matching::fitted::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
using Floats = hn::CappedTag<float, embedding_block / 2>;
using Integers = hn::RebindToSigned<Floats>;
using Bytes = hn::Rebind<std::int8_t, Floats>;

void fetch_rows(const ByteVectors& x, std::span<const Node> rows, std::size_t at) {
  constexpr std::size_t lead = 8;
  constexpr int cache_line = 64;
  for (auto k = at == 0 ? 0 : at + lead; k < std::min(at + lead + 1, rows.size()); ++k) {
    __builtin_prefetch(x.scales + rows[k]);
    for (int d = 0; d < x.width; d += cache_line) __builtin_prefetch(x[rows[k]] + d);
  }
  asm volatile("");  // GCC drops the calls to a function that only prefetches.
}

// Compilers turn the inner loop into widening multiply-adds, which Highway 1.0 lacks for bytes.
void cosines_on(const ByteVectors& x, Node row, const ByteVectors& y, std::span<const Node> columns,
                float* out) {
  const int width = x.width / embedding_block * embedding_block;
  std::array<std::int16_t, widest_embedding> query;      // NOLINT: filled as far as it is read
  for (int d = 0; d < width; ++d) query[d] = x[row][d];  // NOLINT(bugprone-signed-char-misuse)
  for (std::size_t k = 0; k < columns.size(); ++k) {
    fetch_rows(y, columns, k);
    const std::int8_t* other = y[columns[k]];
    std::int32_t sum = 0;
    for (int d = 0; d < width; ++d) sum += query[d] * std::int16_t{other[d]};
    out[k] = static_cast<float>(sum) * x.scales[row] * y.scales[columns[k]];
  }
}

void add_rows_on(const ByteVectors& x, std::span<const Node> rows, float factor, float* sum) {
  const Floats floats;
  for (std::size_t k = 0; k < rows.size(); ++k) {
    fetch_rows(x, rows, k);
    if (x.scales[rows[k]] == 0) continue;
    const auto scale = hn::Set(floats, factor * x.scales[rows[k]]);
    const std::int8_t* bytes = x[rows[k]];
    for (int d = 0; d < x.width; d += static_cast<int>(hn::Lanes(floats))) {
      const auto term =
          hn::ConvertTo(floats, hn::PromoteTo(Integers(), hn::LoadU(Bytes(), bytes + d)));
      hn::StoreU(hn::MulAdd(term, scale, hn::LoadU(floats, sum + d)), floats, sum + d);
    }
  }
}

float quantise_on(std::span<const float> values, std::int8_t* bytes) {
  constexpr float largest_byte = 127;
  const Floats floats;
  auto peaks = hn::Zero(floats);
  for (std::size_t d = 0; d < values.size(); d += hn::Lanes(floats)) {
    peaks = hn::Max(peaks, hn::Abs(hn::LoadU(floats, &values[d])));
  }
  const float peak = hn::GetLane(hn::MaxOfLanes(floats, peaks));
  const auto factor = hn::Set(floats, peak > 1e-30F ? largest_byte / peak : 0);
  auto squares = hn::Zero(floats);
  for (std::size_t d = 0; d < values.size(); d += hn::Lanes(floats)) {
    const auto whole = hn::NearestInt(hn::Mul(hn::LoadU(floats, &values[d]), factor));
    hn::StoreU(hn::DemoteTo(Bytes(), whole), Bytes(), bytes + d);
    const auto rounded = hn::ConvertTo(floats, whole);
    squares = hn::MulAdd(rounded, rounded, squares);
  }
  const float sum = hn::GetLane(hn::SumOfLanes(floats, squares));
  return sum > 0 ? 1 / std::sqrt(sum) : 0;
}

}  // namespace fovea::matching::fitted::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace fovea::matching::fitted {

HWY_EXPORT(cosines_on);
HWY_EXPORT(add_rows_on);
HWY_EXPORT(quantise_on);

void cosines(const ByteVectors& x, Node row, const ByteVectors& y, std::span<const Node> columns,
             float* out) {
  HWY_DYNAMIC_DISPATCH(cosines_on)(x, row, y, columns, out);
}

void add_rows(const ByteVectors& x, std::span<const Node> rows, float factor, float* sum) {
  HWY_DYNAMIC_DISPATCH(add_rows_on)(x, rows, factor, sum);
}

float quantise(std::span<const float> values, std::int8_t* bytes) {
  return HWY_DYNAMIC_DISPATCH(quantise_on)(values, bytes);
}

}  // namespace fovea::matching::fitted
#endif
