#include "fovea/io/qaplib.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "fovea/io/tokenizer.hpp"

namespace fovea {
namespace {

Tokenizer qaplib_words(TextSource& source) { return Tokenizer(source, "#%", ",;"); }

/// The next word as a whole number, which numpy and R may have spelled `3.0` or `3e+00`.
std::int64_t qaplib_number(Tokenizer& words) {
  constexpr double largest_exact_double = 0x1p53;
  const std::string_view word = words.word("a number");
  if (const auto whole = to_integer(word)) return *whole;
  const auto real = to_real(word);
  const bool exact = real && std::abs(*real) < largest_exact_double;
  if (exact && *real == std::round(*real)) return static_cast<std::int64_t>(*real);
  words.fail(fmt::format("expected a whole number that fits 64 bits, found {}{}", excerpt(word),
                         exact ? "; multiply the matrix by a power of ten" : ""));
}

int qaplib_size(Tokenizer& words) {
  if (!words.seek_word())
    words.source().fail_file("expected the number of facilities, found nothing");
  const std::string_view first = words.peek();
  const double size = to_real(first).value_or(0);
  if (!(size >= 1 && size <= max_facilities)) {
    words.fail(fmt::format("expected the number of facilities, from 1 to {}, found {}",
                           max_facilities, excerpt(first)));
  }
  return static_cast<int>(qaplib_number(words));
}

/// Returns how many numbers are left in the file, and keeps the first `most`.
std::int64_t qaplib_rest(Tokenizer& words, std::int64_t most, std::vector<std::int64_t>& numbers) {
  std::int64_t count = 0;
  for (; words.seek_word(); ++count) {
    const std::int64_t number = qaplib_number(words);
    if (count < most) numbers.push_back(number);
  }
  return count;
}

/// Norms of a matrix, taken as one long vector.
struct Magnitudes {
  double sum = 0;
  double squares = 0;
  double peak = 0;

  explicit Magnitudes(std::span<const std::int64_t> values) {
    for (const std::int64_t value : values) {
      const double magnitude = std::abs(static_cast<double>(value));
      sum += magnitude;
      squares += magnitude * magnitude;
      peak = std::max(peak, magnitude);
    }
  }
};

}  // namespace

std::int64_t QapInstance::cost(std::span<const int> location) const {
  std::int64_t total = 0;
  auto entry = flow.begin();
  for (const int from : location) {
    const auto row = distance.begin() + std::int64_t{from} * size;
    for (const int to : location) total += *entry++ * row[to];
  }
  for (std::size_t i = 0; !linear.empty() && i < location.size(); ++i) {
    total += linear[i * size + location[i]];
  }
  return total;
}

bool QapInstance::costs_fit() const {
  constexpr double size_limit = 0x1p62 * (1 - 1e-8);  // Allows for rounding in the sums.
  const Magnitudes a(flow);
  const Magnitudes b(distance);
  return std::min({a.sum * b.peak, a.peak * b.sum, std::sqrt(a.squares * b.squares)}) < size_limit;
}

QapInstance read_qap_instance(TextSource& source) {
  Tokenizer words = qaplib_words(source);
  QapInstance instance;
  instance.size = qaplib_size(words);
  // An optimum stands beside the size. One number too many anywhere else is a mistake.
  const bool may_state_optimum = words.has_word();
  const std::int64_t entries = std::int64_t{instance.size} * instance.size;
  std::vector<std::int64_t> numbers;
  const std::int64_t count = qaplib_rest(words, 2 * entries + 1, numbers);
  const std::int64_t extra = count - 2 * entries;
  if (extra != 0 && (extra != 1 || !may_state_optimum)) {
    source.fail_file(fmt::format("two matrices of size {} take {} numbers, but {} follow the size",
                                 instance.size, 2 * entries, count));
  }
  instance.flow.assign(numbers.begin() + extra, numbers.end() - entries);
  instance.distance.assign(numbers.end() - entries, numbers.end());
  if (!instance.costs_fit()) {
    source.fail_file("costs could pass 2^62; divide a matrix by a common factor, or round it");
  }
  return instance;
}

QapSolutionFile read_qap_solution(TextSource& source, const QapInstance& instance) {
  Tokenizer words = qaplib_words(source);
  const int size = qaplib_size(words);
  if (size != instance.size) {
    source.fail_file(
        fmt::format("is for {} facilities, but the instance has {}", size, instance.size));
  }
  std::vector<std::int64_t> numbers;
  if (const std::int64_t count = qaplib_rest(words, size + 1, numbers); count != size + 1) {
    source.fail_file(
        fmt::format("expected a cost and {} locations, found {} numbers", size, count));
  }
  const std::int64_t stated = numbers.front();
  const auto listed = std::span(numbers).subspan(1);
  const int first = std::ranges::count(listed, 0) > 0 ? 0 : 1;
  std::vector<int> forward(size);
  std::vector<int> inverse(size, -1);
  for (int facility = 0; facility < size; ++facility) {
    const std::int64_t location = listed[facility];
    if (location < first || location >= size + first || inverse[location - first] >= 0) {
      source.fail_file(
          fmt::format("expected each location from {} to {} once, found {} in place {}", first,
                      size + first - 1, location, facility + 1));
    }
    forward[facility] = static_cast<int>(location - first);
    inverse[forward[facility]] = facility;
  }
  if (instance.cost(forward) == stated) return {{stated, forward}, false};
  if (instance.cost(inverse) == stated) return {{stated, inverse}, true};
  source.fail_file(
      fmt::format("states the cost {}, but its permutation costs {} and the inverse {}", stated,
                  instance.cost(forward), instance.cost(inverse)));
}

std::string format_qap_solution(const QapAssignment& assignment) {
  std::string text = fmt::format("{} {}\n", assignment.location.size(), assignment.cost);
  for (const int location : assignment.location) text += fmt::format("{} ", location + 1);
  text.back() = '\n';
  return text;
}

}  // namespace fovea
