#pragma once

#include <mpi.h>

#include <array>
#include <cstdint>
#include <span>

namespace fovea {

/// A sum of doubles that is rounded only at the end, so that it depends neither on the order of
/// its terms nor on how ranks share them. An infinite term makes it infinite.
class ExactSum {
 public:
  void add(double term);

  /// The sum of the terms of all ranks. Collective.
  [[nodiscard]] double total(MPI_Comm comm) const;

 private:
  static constexpr int digit_bits = 32;
  using Digits = std::array<std::int64_t, 68>;  // Room for every exponent, and for carries.

  static void carry(Digits& digits);

  Digits digits_{};
  std::int32_t since_carry_ = 0;
};

/// The sum of all ranks' terms, whichever rank holds which. Collective.
[[nodiscard]] inline double exact_sum(MPI_Comm comm, std::span<const double> terms) {
  ExactSum sum;
  for (const double term : terms) sum.add(term);
  return sum.total(comm);
}

}  // namespace fovea
