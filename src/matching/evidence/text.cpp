#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>
#include <utility>

#include "fovea/core/graph_assembly.hpp"
#include "matching/evidence/embedded_clue.hpp"
#include "matching/evidence/random_code.hpp"

namespace fovea::matching::fitted {
namespace {

/// The letter pairs, letter triples and words of texts, hashed. Case, and the choice of blank,
/// underscore or hyphen between words, make no difference.
class Tokens {
 public:
  explicit Tokens(Node texts)
      : mask_(std::bit_ceil(16 * static_cast<std::uint32_t>(std::min(texts, 1 << 20)) + 1024) - 1) {
  }

  [[nodiscard]] std::size_t kinds() const { return mask_ + 1; }

  /// Each once. It lasts until the next call.
  std::span<const std::uint32_t> of(std::string_view text) {
    constexpr std::size_t longest_text = 4096;
    tokens_.clear();
    std::array<std::uint32_t, 3> letters{0, 0, ' '};
    std::uint64_t word = 0;
    const auto add = [&](std::uint32_t letter) {
      if (letter == ' ' && letters[2] == ' ') return;
      letters = {letters[1], letters[2], letter};
      const std::uint64_t two = mix(std::uint64_t{letters[1]} << 32 | letter);
      tokens_.push_back(two & mask_);
      if (letters[0] != 0) tokens_.push_back(mix(two + letters[0]) & mask_);
      if (letter == ' ') tokens_.push_back(word & mask_);
      word = letter == ' ' ? 0 : mix(word + letter);
    };
    for (std::size_t at = 0; at < std::min(text.size(), longest_text);) add(next_letter(text, at));
    add(' ');
    std::ranges::sort(tokens_);
    tokens_.erase(std::unique(tokens_.begin(), tokens_.end()), tokens_.end());
    return tokens_;
  }

 private:
  /// The bytes of one letter of UTF-8.
  static std::uint32_t next_letter(std::string_view text, std::size_t& at) {
    std::uint32_t letter = static_cast<unsigned char>(text[at++]);
    while (at < text.size() && (text[at] & 0xc0) == 0x80) {
      letter = letter << 8 | static_cast<unsigned char>(text[at++]);
    }
    if (letter >= 'A' && letter <= 'Z') return letter - 'A' + 'a';
    return letter <= ' ' || letter == '_' || letter == '-' ? ' ' : letter;
  }

  std::uint32_t mask_;
  std::vector<std::uint32_t> tokens_;
};

/// For each token that is not too common, the columns that have it.
class InvertedIndex {
 public:
  static constexpr std::int32_t longest_list = 512;

  /// Collective.
  InvertedIndex(const ClueContext& pair, const StringList& texts, Tokens& tokens)
      : frequency(tokens.kinds()), starts_(tokens.kinds() + 1) {
    MPI_Comm comm = pair.machine.comm;
    for (std::size_t row = 0; row < texts.size(); ++row) {
      for (const auto token : tokens.of(texts[row])) ++frequency[token];
    }
    all_reduce(comm, std::span(frequency), MPI_SUM);
    for (std::size_t token = 0; token < frequency.size(); ++token) {
      starts_[token + 1] =
          starts_[token] + (frequency[token] <= longest_list ? frequency[token] : 0);
    }
    const auto owners = Partition::even(comm, static_cast<Node>(tokens.kinds()));
    Outbox<Edge> outbox(owners.ranks());
    for (Node row = 0; row < std::ssize(texts); ++row) {
      for (const auto token : tokens.of(texts[row])) {
        if (frequency[token] > longest_list) continue;
        outbox[owners.owner(static_cast<Node>(token))].push_back(
            {static_cast<Node>(token), pair.b.rows.first() + row});
      }
    }
    const auto postings = exchange(comm, outbox);
    std::vector<Node> mine(postings.size());
    std::vector<std::int64_t> next = starts_;
    for (const auto [token, column] : postings)
      mine[next[token]++ - starts_[owners.first()]] = column;
    columns_.emplace(pair.machine, mine);
  }

  [[nodiscard]] std::span<const Node> operator[](std::uint32_t token) const {
    return columns_->values().subspan(starts_[token], starts_[token + 1] - starts_[token]);
  }

  std::vector<std::int32_t> frequency;

 private:
  std::vector<std::int64_t> starts_;
  std::optional<SharedArray<Node>> columns_;
};

/// A text's vector holds its tokens, each weighted by the log of its rarity in both graphs.
class TextClue final : public EmbeddedClue {
 public:
  TextClue(const ClueContext& pair, const StringList& a, const StringList& b)
      : EmbeddedClue(
            pair, affordable_width(512, std::max(pair.a.rows.total(), pair.b.rows.total()) / 4)) {
    Tokens tokens(pair.b.rows.total());
    const InvertedIndex index(pair, b, tokens);
    std::vector<std::int32_t> in_a(tokens.kinds());
    for (std::size_t row = 0; row < a.size(); ++row) {
      for (const auto token : tokens.of(a[row])) ++in_a[token];
    }
    all_reduce(pair.machine.comm, std::span(in_a), MPI_SUM);
    const float texts =
        static_cast<float>(pair.a.rows.total()) + static_cast<float>(pair.b.rows.total());
    std::vector<float> rarity(tokens.kinds());
    for (std::size_t token = 0; token < rarity.size(); ++token) {
      const std::int32_t frequency = in_a[token] + index.frequency[token];
      if (frequency > 0) rarity[token] = std::log((texts + 1) / static_cast<float>(frequency));
    }
    const auto embed = [&](const StringList& side, Embedding& embedding) {
      embedding.assign([&](Node row, std::span<float> entries) {
        for (const auto token : tokens.of(side[row]))
          add_random_code(token, rarity[token], entries);
      });
    };
    embed(a, nodes.a);
    embed(b, nodes.b);

    std::vector<float> shared(pair.b.rows.total());
    std::vector<Hits> hits;
    hits.reserve(a.size());
    for (Node row = 0; row < std::ssize(a); ++row) {
      hits.push_back(search(pair.a.rows.first() + row, tokens.of(a[row]), index, rarity, shared));
    }
    set_hits(pair.machine, hits, pair.b.rows.total());
  }

  [[nodiscard]] std::string name() const override { return "text"; }

 private:
  /// Reads the lists of the row's rarest tokens, and compares the columns that share the most.
  /// @param shared Zeros, one for each column, and left so.
  [[nodiscard]] Hits search(Node row, std::span<const std::uint32_t> tokens,
                            const InvertedIndex& index, std::span<const float> rarity,
                            std::span<float> shared) const {
    constexpr std::size_t most_read = 2 * InvertedIndex::longest_list;
    constexpr std::size_t compared = 48;
    std::vector<std::pair<std::size_t, std::uint32_t>> by_length;
    for (const auto token : tokens) by_length.emplace_back(index[token].size(), token);
    std::ranges::sort(by_length);
    std::vector<Node> columns;
    std::size_t read = 0;
    for (const auto& [length, token] : by_length) {
      if ((read += length) > most_read) break;
      for (const Node column : index[token]) {
        if (shared[column] == 0) columns.push_back(column);
        shared[column] += rarity[token];
      }
    }
    BestOf best;
    best.start(compared);
    for (const Node column : columns) best.offer(column, std::exchange(shared[column], 0));
    const auto finalists = best.finish();
    columns.clear();
    for (const Scored& one : finalists) columns.push_back(one.column);
    std::array<float, compared> cosines{};
    nodes.compare(row, columns, cosines.data());
    for (std::size_t k = 0; k < finalists.size(); ++k) finalists[k].score = cosines[k];
    return best_hits(finalists);
  }
};

}  // namespace

std::unique_ptr<Clue> make_text_clue(const ClueContext& pair, const StringList& a,
                                     const StringList& b) {
  return std::make_unique<TextClue>(pair, a, b);
}

}  // namespace fovea::matching::fitted
