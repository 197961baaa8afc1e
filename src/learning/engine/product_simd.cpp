#include <algorithm>

#include "learning/engine/product.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "learning/engine/product_simd.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace fovea::learning::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

using ProductTag = hn::CappedTag<double, lane_count>;
using Pack = hn::Vec<ProductTag>;
constexpr std::size_t vector_width = hn::MaxLanes(ProductTag());
// A tile's sums fill three quarters of the registers: 32 with AVX-512, 16 otherwise.
constexpr std::size_t tile_rows = 6;
constexpr std::size_t tile_vectors = vector_width == lane_count ? 4 : 2;

struct Tile {
  LeftFactor left;
  ConstRows right;
  Rows out;
  std::size_t depth;
  bool add;
};

/// sums += a column of the left factor times a row of the right, and moves both on.
template <std::size_t Height, std::size_t Vectors>
HWY_INLINE void add_outer_product(const Tile& tile, const double*& left, const double*& right,
                                  Pack* sums) {
  const ProductTag tag;
#pragma GCC unroll 6
  for (std::size_t r = 0; r < Height; ++r) {
    const Pack factor = hn::Set(tag, left[r * tile.left.row_stride]);
#pragma GCC unroll 4
    for (std::size_t v = 0; v < Vectors; ++v) {
      Pack& sum = sums[r * Vectors + v];
      sum = hn::MulAdd(factor, hn::LoadU(tag, right + v * vector_width), sum);
    }
  }
  left += tile.left.depth_stride;
  right += tile.right.stride;
}

template <std::size_t Height, std::size_t Vectors>
HWY_INLINE void multiply_tile(const Tile& tile) {
  const ProductTag tag;
  // A small tile sums in several chains, or each product would wait for the one before.
  constexpr std::size_t size = Height * Vectors;
  constexpr std::size_t chains = size <= 2 ? 3 : 1;
  Pack sums[chains * size];  // NOLINT(modernize-avoid-c-arrays): these are registers
#pragma GCC unroll 24
  for (Pack& sum : sums) sum = hn::Zero(tag);
  const double* left = tile.left.data;
  const double* right = tile.right.data;
  std::size_t k = 0;
  if constexpr (chains > 1) {
    for (; k + chains <= tile.depth; k += chains) {
#pragma GCC unroll 3
      for (std::size_t c = 0; c < chains; ++c)
        add_outer_product<Height, Vectors>(tile, left, right, sums + c * size);
    }
#pragma GCC unroll 4
    for (std::size_t i = size; i < chains * size; ++i)
      sums[i % size] = hn::Add(sums[i % size], sums[i]);
  }
  for (; k < tile.depth; ++k) add_outer_product<Height, Vectors>(tile, left, right, sums);
  const Rows out = tile.out;
  const bool add = tile.add;
#pragma GCC unroll 24
  for (std::size_t i = 0; i < Height * Vectors; ++i) {
    double* place = out[i / Vectors] + i % Vectors * vector_width;
    const Pack sum = sums[i];
    hn::StoreU(add ? hn::Add(sum, hn::LoadU(tag, place)) : sum, tag, place);
  }
}

/// Goes down `rows` rows in tiles of `Height`, and leaves the rest to lower tiles.
template <std::size_t Height, std::size_t Vectors>
HWY_INLINE void multiply_strip(Tile& tile, std::size_t rows) {
  // One or two rows left over would not keep the multipliers busy: 8 goes better as 4 + 4.
  while (rows >= Height && (Height < tile_rows || (rows != 7 && rows != 8))) {
    multiply_tile<Height, Vectors>(tile);
    tile.left.data += Height * tile.left.row_stride;
    tile.out.data += Height * tile.out.stride;
    rows -= Height;
  }
  if constexpr (Height > 1) {
    if (rows > 0) multiply_strip<Height == tile_rows ? 4 : Height / 2, Vectors>(tile, rows);
  }
}

template <std::size_t Vectors>
HWY_NOINLINE void multiply_columns(Tile tile, std::size_t rows) {
  multiply_strip<tile_rows, Vectors>(tile, rows);
}

void product(const ProductSize& size, const LeftFactor& left, const RightFactor& right, Rows out,
             bool add) {
  constexpr std::size_t panel_width = RightFactor::panel_width;
  for (std::size_t column = 0; column < size.columns;) {
    const double* panel =
        right.data + column / panel_width * right.panel_stride + column % panel_width;
    const Tile tile{
        left, {panel, right.depth_stride}, {out.data + column, out.stride}, size.depth, add};
    const std::size_t vectors = (size.columns - column) / vector_width;
    if (vectors >= tile_vectors) {
      multiply_columns<tile_vectors>(tile, size.rows);
      column += tile_vectors * vector_width;
    } else if (vectors >= 2) {
      multiply_columns<2>(tile, size.rows);
      column += 2 * vector_width;
    } else {
      multiply_columns<1>(tile, size.rows);
      column += vector_width;
    }
  }
}

}  // namespace fovea::learning::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace fovea::learning {

HWY_EXPORT(product);

void multiply(const ProductSize& size, const LeftFactor& left, const RightFactor& right, Rows out) {
  HWY_DYNAMIC_DISPATCH(product)(size, left, right, out, /*add=*/false);
}

void multiply_add(const ProductSize& size, const LeftFactor& left, const RightFactor& right,
                  Rows out) {
  HWY_DYNAMIC_DISPATCH(product)(size, left, right, out, /*add=*/true);
}

}  // namespace fovea::learning
#endif
