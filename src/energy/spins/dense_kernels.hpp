#pragma once

// The vector loops over a dense row of couplings. Lengths are multiples of `dense_padding`.

#include <cstdint>
#include <span>

namespace fovea::spins {

inline constexpr int dense_padding = 64;

/// fields += factor * row
void add_row(std::span<std::int32_t> fields, const std::int8_t* row, std::int32_t factor);
void add_row(std::span<std::int32_t> fields, const std::int16_t* row, std::int32_t factor);

/// The first place where spins * fields is largest.
[[nodiscard]] int steepest(std::span<const std::int32_t> fields, const std::int32_t* spins);

/// The first place from `first` on where spins * fields > -temperature * noise, or else the length.
[[nodiscard]] int next_accepted(std::span<const std::int32_t> fields, const std::int32_t* spins,
                                const float* noise, float temperature, int first);

}  // namespace fovea::spins
