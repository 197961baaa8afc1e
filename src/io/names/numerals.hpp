#pragma once

// Most files name their nodes by numerals: whole numbers in their plain spelling. These index an
// array, which spares each rank a hash table of nearly all names.

#include <fast_float/fast_float.h>
#include <mpi.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <span>

#include "fovea/core/comm.hpp"
#include "fovea/core/large_vector.hpp"
#include "fovea/core/partition.hpp"
#include "io/names/name_key.hpp"

namespace fovea {

/// The value of up to nine digits without a leading zero, and no_node for any other name.
[[nodiscard]] inline Node numeral_value(std::string_view name) {
  constexpr std::uint64_t eight_zeros = 0x3030303030303030;
  constexpr Node ninth_place = 100'000'000;
  if (name.empty() || name.size() > 9 || (name[0] == '0' && name.size() > 1)) return no_node;
  Node value = 0;
  if (name.size() == 9) {
    if (name[0] < '0' || name[0] > '9') return no_node;
    value = (name[0] - '0') * ninth_place;
    name.remove_prefix(1);
  }
  const std::size_t unused_bits = 64 - 8 * name.size();
  const std::uint64_t word =
      (NameKeys::short_word(name) ^ eight_zeros) << unused_bits ^ eight_zeros;
  if (!fast_float::is_made_of_eight_digits_fast(word)) return no_node;
  return value + static_cast<Node>(fast_float::parse_eight_digits_unrolled(word));
}

/// What the names of a two-sided graph's nodes start with.
inline constexpr std::array<std::string_view, 2> side_marks{"left:", "right:"};

/// Turns the values of numerals back into names.
class NumeralSpeller {
 public:
  /// @param two_sided A value is twice a number, plus its side.
  explicit NumeralSpeller(bool two_sided) : two_sided_(two_sided) {}

  /// The view lasts until the next call.
  [[nodiscard]] std::string_view operator()(Node value) {
    const std::string_view mark = two_sided_ ? side_marks[value % 2] : "";
    char* const digits = std::ranges::copy(mark, text_.data()).out;
    return {text_.data(),
            std::to_chars(digits, text_.data() + text_.size(), two_sided_ ? value / 2 : value).ptr};
  }

 private:
  bool two_sided_;
  std::array<char, 24> text_{};
};

/// The numerals below a bound that the ranks use. Each is held by one rank, which alone enters it
/// in the directory of names.
class NumeralSet {
 public:
  NumeralSet(MPI_Comm comm, Node bound) : comm_(comm), used_(bound / word_bits + 1) {}

  void use(Node value) {
    const auto place = static_cast<std::uint32_t>(value);
    used_[place / word_bits] |= std::uint64_t{1} << place % word_bits;
  }

  /// Collective; call it once, after all `use`. The numerals that this rank holds.
  [[nodiscard]] LargeVector<Node> deal();

  /// Collective. Tells each rank the nodes of the numerals that it uses.
  /// @param held_nodes Beside the result of `deal`.
  /// @param[out] nodes_end The node of `value` goes to `nodes_end[~value]`.
  void spread(std::span<const Node> held_nodes, Node* nodes_end) const;

 private:
  static constexpr int word_bits = 64;

  /// A word of `used_`. Ranks hold the words in turn, so any range of values is shared evenly.
  struct Word {
    std::uint64_t bits;
    std::size_t turn;
  };

  MPI_Comm comm_;
  LargeVector<std::uint64_t> used_;
  std::vector<std::uint64_t> held_;  ///< By turn.
  std::vector<Word> asked_;
  std::vector<std::int64_t> asked_by_rank_;
};

}  // namespace fovea
