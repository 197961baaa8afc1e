#include "learning/series/missing_codes.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <set>

#include "fovea/core/error.hpp"
#include "fovea/io/text_source.hpp"
#include "fovea/io/tokenizer.hpp"

namespace fovea::learning {
namespace {

constexpr std::array code_magnitudes{
    99.0,    99.9,     99.99,     999.0,   999.9,   999.99,  9999.0,       9999.9,      9999.99,
    99999.0, 999999.0, 9999999.0, 32767.0, 32768.0, 65535.0, 2147483647.0, 2147483648.0};
/// NetCDF, SCPI instruments and GIS rasters fill with numbers beyond this.
constexpr double least_fill_value = 1e30;
/// Distances from the other values, in units of their width.
constexpr double doubtful_distance = 0.5;
constexpr double certain_distance = 5;

bool is_usual_code(double value) {
  return std::abs(value) >= least_fill_value ||
         std::ranges::find(code_magnitudes, std::abs(value)) != code_magnitudes.end();
}

}  // namespace

MissingCodes find_missing_codes(std::span<const double> values) {
  std::set<double> codes;
  double lowest = HUGE_VAL;
  double highest = -HUGE_VAL;
  for (const double value : values) {
    if (is_usual_code(value)) {
      codes.insert(value);
    } else if (!std::isnan(value)) {
      lowest = std::min(lowest, value);
      highest = std::max(highest, value);
    }
  }
  MissingCodes found;
  if (lowest > highest) return found;
  const double width = std::max({highest - lowest, std::abs(lowest), std::abs(highest)});
  for (const double code : codes) {
    const double distance = std::max(lowest - code, code - highest);
    // A switch between a constant and 999 is as likely a signal.
    if (distance > certain_distance * width && (lowest < highest || code < 0)) {
      found.certain.push_back(code);
    } else if (distance > doubtful_distance * width && std::abs(code) > 100) {
      found.doubtful = code;
    }
  }
  return found;
}

MissingCodes given_missing_codes(std::span<const std::string> words) {
  MissingCodes codes;
  for (const std::string& word : words) {
    if (word == "none") continue;
    const std::optional<double> code = to_real(word);
    if (!code) throw InputError("`missing` takes numbers or none, not " + excerpt(word));
    codes.certain.push_back(*code);
  }
  return codes;
}

std::optional<std::size_t> find_spike(std::span<const double> values) {
  constexpr double least_count = 30;
  double count = 0;
  double sum = 0;
  for (const double value : values) {
    if (std::isnan(value)) continue;
    sum += value;
    ++count;
  }
  if (count < least_count) return std::nullopt;
  const auto square = [&](std::size_t i) { return std::pow(values[i] - sum / count, 2); };
  double squares = 0;
  for (std::size_t i = 0; i < values.size(); ++i) squares += std::isnan(values[i]) ? 0 : square(i);
  for (std::size_t i = 1; i + 1 < values.size(); ++i) {
    if (2 * square(i) > squares && 100 * std::max(square(i - 1), square(i + 1)) < square(i))
      return i;
  }
  return std::nullopt;
}

}  // namespace fovea::learning
