#pragma once

#include <string>
#include <string_view>

#include "fovea/io/tokenizer.hpp"

namespace fovea {

/// Splits GML into brackets, bare words and strings.
class GmlLexer {
 public:
  enum class Token { end, open, close, word, string };

  explicit GmlLexer(TextSource& source) : words_(source, "#") {}

  Token next();

  /// Of the last word or string, with entities decoded. It lasts until the next token.
  [[nodiscard]] std::string_view text() const { return text_; }

 private:
  void read_string();

  Tokenizer words_;
  std::string_view text_;
  std::string decoded_;
};

}  // namespace fovea
