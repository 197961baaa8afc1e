#include "core/exact_sum.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "fovea/core/comm.hpp"

namespace fovea {
namespace {

constexpr int fraction_bits = 52;
constexpr int exponent_of_lowest_bit = -1075;
constexpr std::int32_t terms_between_carries = 1 << 30;

}  // namespace

void ExactSum::add(double term) {
  const auto bits = std::bit_cast<std::uint64_t>(std::abs(term));
  const auto stored_exponent = static_cast<int>(bits >> fraction_bits);
  const int exponent = std::max(stored_exponent, 1);
  // Takes the exponent off, all but the leading one of a normal number.
  const std::uint64_t mantissa = bits - (static_cast<std::uint64_t>(exponent - 1) << fraction_bits);
  const auto shifted = static_cast<__uint128_t>(mantissa) << (exponent % digit_bits);
  const std::int64_t sign = term < 0 ? -1 : 1;
  for (int part = 0; part < 3; ++part) {
    digits_[exponent / digit_bits + part] +=
        sign * static_cast<std::uint32_t>(shifted >> (part * digit_bits));
  }
  if (++since_carry_ == terms_between_carries) {
    carry(digits_);
    since_carry_ = 0;
  }
}

/// Leaves every digit but the highest in [0, 2^32); that one has the sign.
void ExactSum::carry(Digits& digits) {
  for (std::size_t k = 0; k + 1 < digits.size(); ++k) {
    digits[k + 1] += digits[k] >> digit_bits;
    digits[k] = static_cast<std::uint32_t>(digits[k]);
  }
}

double ExactSum::total(MPI_Comm comm) const {
  Digits digits = digits_;
  carry(digits);
  all_reduce(comm, std::span(digits), MPI_SUM);
  carry(digits);
  const bool negative = digits.back() < 0;
  if (negative) {
    for (std::int64_t& digit : digits) digit = -digit;
    carry(digits);
  }
  long double sum = 0;
  int exponent = exponent_of_lowest_bit;
  for (const std::int64_t digit : digits) {
    sum += std::ldexp(static_cast<long double>(digit), exponent);
    exponent += digit_bits;
  }
  return static_cast<double>(negative ? -sum : sum);
}

}  // namespace fovea
