#pragma once

// Vector kernels on square tables of floats, whose side is a multiple of `dense_block`. All tables
// and vectors are aligned as a LargeVector is.

#include <cstddef>
#include <cstdint>
#include <vector>

namespace fovea::matching::refining {

inline constexpr std::size_t dense_block = 16;

/// The arcs among a window's rows, or among its columns, that run one way.
struct WindowArcs {
  struct Entry {
    std::int32_t to;
    float strength;
  };
  std::vector<std::size_t> offsets{0};
  std::vector<Entry> entries;
};

/// out = arcs * in, or out += arcs * in.
void spread_rows(const WindowArcs& arcs, const float* in, float* out, std::size_t side, bool add);

void transpose_table(const float* in, float* out, std::size_t side);

/// The terms of a field besides the couplings inside the window.
struct FieldTerms {
  const float* fixed;
  const float* hint;
  const float* belief;
  const float* price;  ///< One for each column.
  float hint_weight;
  float belief_weight;
  float sharpness;
};

/// Turns the inner field of the first `size` rows into odds against each row's best column.
void field_to_odds(const FieldTerms& terms, float* table, std::size_t size, std::size_t side);

/// One pass of Sinkhorn's balancing: the column sums of `odds`, times `scale`, with rows that are
/// normalised, divided by `scale` again.
void column_totals(const float* odds, const float* scale, float* totals, std::size_t size,
                   std::size_t side);

/// out = keep * belief + move * (`odds`, times `scale`, with rows that are normalised).
void blend_beliefs(const float* odds, const float* scale, const float* belief, float keep,
                   float move, float* out, std::size_t size, std::size_t side);

}  // namespace fovea::matching::refining
