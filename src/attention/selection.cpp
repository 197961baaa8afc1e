#include "attention/selection.hpp"

#include <array>
#include <vector>

#include "fovea/core/comm.hpp"

namespace fovea {

// A radix selection: each pass settles one more digit of the bound, from a summed histogram.
std::uint64_t threshold_of_best(MPI_Comm comm, std::span<const std::uint64_t> mine,
                                std::int64_t count) {
  constexpr int digit_bits = 8;
  constexpr std::size_t digits = 1 << digit_bits;
  std::vector<std::uint64_t> undecided;
  std::uint64_t bound = 0;
  for (int shift = 64 - digit_bits; shift >= 0; shift -= digit_bits) {
    const auto digit_of = [shift](std::uint64_t key) { return (key >> shift) % digits; };
    std::array<std::int64_t, digits> histogram{};
    for (const std::uint64_t key : mine) ++histogram[digit_of(key)];
    all_reduce(comm, std::span(histogram), MPI_SUM);

    std::size_t digit = digits - 1;
    for (; digit > 0 && histogram[digit] < count; --digit) count -= histogram[digit];
    bound |= digit << shift;
    if (histogram[digit] <= count) break;

    std::vector<std::uint64_t> tied;
    for (const std::uint64_t key : mine) {
      if (digit_of(key) == digit) tied.push_back(key);
    }
    undecided = std::move(tied);
    mine = undecided;
  }
  return bound;
}

}  // namespace fovea
