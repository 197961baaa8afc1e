#pragma once

// Strings travel between ranks each followed by a zero byte, which no text that was read holds.

#include <string>
#include <string_view>
#include <vector>

#include "fovea/core/comm.hpp"

namespace fovea {

inline void pack_string(std::vector<char>& packed, std::string_view text) {
  packed.insert(packed.end(), text.begin(), text.end());
  packed.push_back('\0');
}

/// The string at `next`, which moves past it.
[[nodiscard]] inline std::string_view unpack_string(const char*& next) {
  const std::string_view text = *next == '\0' ? std::string_view() : std::string_view(next);
  next += text.size() + 1;
  return text;
}

/// Collective. Gives every rank the strings of rank 0.
inline void broadcast_strings(MPI_Comm comm, std::vector<std::string>& strings) {
  std::vector<char> packed;
  for (const std::string& text : strings) pack_string(packed, text);
  broadcast(comm, packed);
  strings.clear();
  for (const char* next = packed.data(); next != packed.data() + packed.size();) {
    strings.emplace_back(unpack_string(next));
  }
}

}  // namespace fovea
