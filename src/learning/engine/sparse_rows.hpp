#pragma once

// Products with compressed rows.

#include <cstddef>
#include <cstdint>

namespace fovea::learning {

/// The arrays of columns and values must end in this many spare zeros.
inline constexpr std::size_t sparse_look_ahead = 384;

/// Some consecutive rows of a sparse matrix. Vectors over rows count from the first of them.
struct SparseRows {
  std::size_t count;
  const std::size_t* offsets;  ///< `count` + 1 places in `columns` and `values`.
  const std::uint32_t* columns;
  const double* values;
};

/// out = A x.
void multiply(const SparseRows& rows, const double* x, double* out);

/// out += A' x.
void multiply_transposed_add(const SparseRows& rows, const double* x, double* out);

/// How many outer products `add_outer_products` takes at once: a cache line's worth.
inline constexpr std::size_t outer_products = 8;

/// For every entry (n, m), sums += the dot product of left[n] and right[m], which have
/// `outer_products` numbers each. `sums` is laid out as the values are.
void add_outer_products(const SparseRows& rows, const double* left, const double* right,
                        double* sums);

/// The same for a single outer product.
void add_outer_product(const SparseRows& rows, const double* left, const double* right,
                       double* sums);

}  // namespace fovea::learning
