#include "matching/real_qap.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "fovea/core/error.hpp"

namespace fovea::matching {
namespace {

/// With entries below 2^bits / size in both matrices, a cost is below 2^(2 bits).
constexpr int bits_of_a_row = 30;
constexpr int bits_of_a_double = 53;

/// @param whole_bits Whole numbers below this power of two are kept, and so stay narrow.
/// @param bits Those of the largest entry otherwise.
std::vector<std::int64_t> rounded_matrix(std::span<const double> entries, int whole_bits,
                                         int bits) {
  double peak = 0;
  bool is_whole = true;
  for (const double entry : entries) {
    if (!std::isfinite(entry)) throw InputError(fmt::format("a matrix holds {}", entry));
    peak = std::max(peak, std::abs(entry));
    is_whole = is_whole && entry == std::floor(entry);
  }
  int exponent = 0;
  std::frexp(peak, &exponent);
  const int shift = is_whole && exponent <= whole_bits ? 0 : bits - exponent;
  std::vector<std::int64_t> whole(entries.size());
  std::ranges::transform(entries, whole.begin(),
                         [&](double entry) { return std::llround(std::ldexp(entry, shift)); });
  return whole;
}

}  // namespace

QapInstance whole_instance(const RealQap& problem) {
  if (problem.size < 1 || problem.size > max_facilities) {
    throw InputError(
        fmt::format("expected 1 to {} facilities, found {}", max_facilities, problem.size));
  }
  const auto size = static_cast<std::size_t>(problem.size);
  if (problem.flow.size() != size * size || problem.distance.size() != size * size) {
    throw InputError(fmt::format("both matrices must be {0} x {0}", size));
  }
  const int bits = bits_of_a_row - static_cast<int>(std::bit_width(size - 1));
  const auto rounded = [&](int whole_bits) {
    return QapInstance{problem.size, rounded_matrix(problem.flow, whole_bits, bits),
                       rounded_matrix(problem.distance, whole_bits, bits)};
  };
  QapInstance instance = rounded(bits_of_a_double);
  if (!instance.costs_fit()) instance = rounded(bits);
  if (problem.maximize) {
    for (std::int64_t& entry : instance.distance) entry = -entry;
  }
  return instance;
}

std::string format_qap_instance(const QapInstance& instance) {
  std::string text = fmt::format("{}\n", instance.size);
  for (const auto* matrix : {&instance.flow, &instance.distance}) {
    for (std::size_t k = 0; k < matrix->size(); ++k) {
      const fmt::format_int entry((*matrix)[k]);
      text.append(entry.data(), entry.size()).push_back((k + 1) % instance.size == 0 ? '\n' : ' ');
    }
  }
  return text;
}

}  // namespace fovea::matching
