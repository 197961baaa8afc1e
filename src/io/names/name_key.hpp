#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <string_view>

#include "core/random.hpp"

namespace fovea {

/// A salted 64-bit hash of names. For a name of up to eight bytes it is one-to-one, so that the
/// key is all that needs storing. Names hold no zero bytes.
class NameKeys {
 public:
  explicit NameKeys(std::uint64_t salt) : mask_(keyed_bits(salt)) {}

  [[nodiscard]] static bool is_short(std::string_view name) { return name.size() <= word_bytes; }

  [[nodiscard]] std::uint64_t operator()(std::string_view name) const {
    if (is_short(name)) return mix(short_word(name) ^ mask_);
    std::uint64_t key = mask_ + name.size() * golden_step;
    for (std::size_t k = 0; k + word_bytes < name.size(); k += word_bytes) {
      key = mix(key ^ load<std::uint64_t>(name, k));
    }
    return mix(key ^ load<std::uint64_t>(name, name.size() - word_bytes));
  }

  /// The short name that has this key, spelled out in `storage`.
  [[nodiscard]] std::string_view short_name(std::uint64_t key, std::uint64_t& storage) const {
    // The steps of mix(), undone from last to first.
    key = (key ^ (key >> 31) ^ (key >> 62)) * 0x319642b2d24d8ec3ULL;
    key = (key ^ (key >> 27) ^ (key >> 54)) * 0x96de1b173f119089ULL;
    storage = key ^ (key >> 30) ^ (key >> 60) ^ mask_;
    const std::size_t size = (std::bit_width(storage) + 7) / 8;
    return {reinterpret_cast<const char*>(&storage), size};
  }

  /// The bytes of a short name, the first one lowest.
  [[nodiscard]] static std::uint64_t short_word(std::string_view name) {
    if (name.size() >= 4) return load_both_ends<std::uint32_t>(name);
    if (name.size() >= 2) return load_both_ends<std::uint16_t>(name);
    return name.empty() ? 0 : load<std::uint8_t>(name, 0);
  }

 private:
  static constexpr std::size_t word_bytes = 8;

  template <class Word>
  static std::uint64_t load(std::string_view name, std::size_t at) {
    Word word = 0;
    std::memcpy(&word, name.data() + at, sizeof word);
    return word;
  }

  /// Two loads that may overlap, to avoid a loop over the bytes.
  template <class Half>
  static std::uint64_t load_both_ends(std::string_view name) {
    const std::size_t last = name.size() - sizeof(Half);
    return load<Half>(name, 0) | load<Half>(name, last) << (8 * last);
  }

  std::uint64_t mask_;
};

}  // namespace fovea
