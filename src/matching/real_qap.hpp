#pragma once

#include <span>
#include <string>

#include "fovea/io/qaplib.hpp"

namespace fovea::matching {

/// A quadratic assignment problem over real numbers. The matrices are stored by rows.
struct RealQap {
  int size = 0;
  std::span<const double> flow;
  std::span<const double> distance;
  bool maximize = false;
};

/// An instance for `solve_qap` whose cheapest assignments are the problem's best. Whole numbers
/// stay as they are if their costs fit. Other matrices are scaled by a power of two and rounded,
/// to 30 - log2(size) bits of their largest entry. Throws InputError for a size out of range or an
/// entry that is not finite.
[[nodiscard]] QapInstance whole_instance(const RealQap& problem);

/// The text of a `.dat` file.
[[nodiscard]] std::string format_qap_instance(const QapInstance& instance);

}  // namespace fovea::matching
