#pragma once

// Arithmetic on vectors of bytes. Widths are multiples of `embedding_block`.

#include <cstdint>
#include <span>

#include "fovea/core/partition.hpp"

namespace fovea::matching::fitted {

inline constexpr int embedding_block = 32;
inline constexpr int widest_embedding = 1024;

/// Unit vectors, row by row. Row r is `scales[r]` times its bytes.
struct ByteVectors {
  const std::int8_t* bytes = nullptr;
  const float* scales = nullptr;
  int width = 0;

  [[nodiscard]] const std::int8_t* operator[](Node row) const {
    return bytes + static_cast<std::size_t>(row) * width;
  }
};

/// out[k] = x[row] . y[columns[k]]
void cosines(const ByteVectors& x, Node row, const ByteVectors& y, std::span<const Node> columns,
             float* out);

/// sum += factor * x[row], for each of the rows.
void add_rows(const ByteVectors& x, std::span<const Node> rows, float factor, float* sum);

/// Stores the direction of `values`. @return Its scale; 0 if all values are 0.
float quantise(std::span<const float> values, std::int8_t* bytes);

}  // namespace fovea::matching::fitted
