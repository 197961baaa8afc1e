#pragma once

#include <algorithm>
#include <cstdint>
#include <span>

#include "core/random.hpp"

namespace fovea::matching::fitted {

/// Adds `amount` times a random sparse vector that depends only on `key`. Those of different keys
/// are nearly orthogonal, so sums of them keep their cosines (Achlioptas, 2003).
inline void add_random_code(std::uint64_t key, float amount, std::span<float> sum) {
  constexpr int entries = 4;
  constexpr int bits_per_entry = 16;
  std::uint64_t bits = mix(key + golden_step);
  for (int k = 0; k < entries; ++k, bits >>= bits_per_entry) {
    sum[(bits & 0x7fff) * sum.size() >> 15] += (bits & 0x8000) != 0 ? amount : -amount;
  }
}

}  // namespace fovea::matching::fitted
