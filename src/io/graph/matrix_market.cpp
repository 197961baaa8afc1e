#include <fmt/core.h>

#include "io/graph/numbered_lines.hpp"
#include "io/graph/parsers.hpp"

namespace fovea {
namespace {

enum class Symmetry { general, symmetric, skew };

class MatrixMarketParser {
 public:
  MatrixMarketParser(TextSource& source, GraphListing& listing)
      : source_(source), words_(source, "%"), listing_(listing), declared_(listing.declared) {}

  void parse() {
    read_banner();
    read_size_line();
    // The place of an array's value follows from all values before it, so one rank reads them.
    if (dense_ && source_.leads()) read_array();
    if (!dense_) read_coordinates();
  }

 private:
  void read_banner() {
    Tokenizer banner(source_);
    banner.next_line();
    if (!lower_case(banner.peek()).ends_with("%matrixmarket")) {
      banner.fail("expected a line '%%MatrixMarket matrix ...', found " + excerpt(banner.rest()));
    }
    banner.word("");
    const auto one_of = [&](std::string_view choices) {
      std::string word = lower_case(banner.word(choices));
      if (fmt::format("|{}|", choices).find(fmt::format("|{}|", word)) == std::string::npos) {
        banner.fail(fmt::format("expected {} in the banner, found {}", choices, excerpt(word)));
      }
      return word;
    };
    one_of("matrix");
    dense_ = one_of("coordinate|array") == "array";
    pattern_ = one_of(dense_ ? "real|double|integer" : "real|double|integer|pattern") == "pattern";
    const std::string symmetry = one_of("general|symmetric|skew-symmetric|hermitian");
    if (symmetry == "general") {
      declared_.direction = Stated::directed_unless_mirrored;
    } else {
      symmetry_ = symmetry == "skew-symmetric" ? Symmetry::skew : Symmetry::symmetric;
      declared_.direction = symmetry_ == Symmetry::skew ? Stated::directed : Stated::undirected;
    }
  }

  void read_size_line() {
    words_.next_line();
    const std::int64_t rows = read_node_count(words_, "a row count");
    const std::int64_t columns = read_node_count(words_, "a column count");
    if (symmetry_ != Symmetry::general && rows != columns) {
      words_.fail(fmt::format("a {} x {} matrix cannot be symmetric", rows, columns));
    }
    const std::int64_t triangle = rows * (symmetry_ == Symmetry::skew ? rows - 1 : rows + 1) / 2;
    const std::int64_t values = symmetry_ == Symmetry::general ? rows * columns : triangle;
    declared_.entries = dense_ ? values : words_.integer("an entry count", 0);
    words_.end_line();
    source_.require_room(declared_.entries, dense_ ? std::ssize("1") : std::ssize("1 1"),
                         "entries");
    listing_.declare_nodes(source_, std::max(rows, columns), declared_.entries);
    declared_.nodes = rows;
    declared_.columns = columns;
  }

  void read_coordinates() {
    source_.start_slice();
    listing_.reserve(source_.expected_lines() * (symmetry_ == Symmetry::skew ? 2 : 1));
    while (words_.next_line()) {
      const std::int64_t row = words_.integer("a row", 1, declared_.nodes) - 1;
      const std::int64_t column = words_.integer("a column", 1, declared_.columns) - 1;
      add(row, column, pattern_ ? 1 : words_.real("a value"));
      words_.end_line();
    }
  }

  void read_array() {
    const auto top_of = [&](std::int64_t column) -> std::int64_t {
      if (symmetry_ == Symmetry::general) return 0;
      return symmetry_ == Symmetry::skew ? column + 1 : column;
    };
    std::int64_t column = 0;
    for (std::int64_t row = top_of(0); words_.seek_word();) {
      const double value = words_.real("a value");
      if (listing_.entries >= declared_.entries) {
        ++listing_.entries;  // only counted, for the message
        continue;
      }
      add(row, column, value);
      if (++row == declared_.nodes) row = top_of(++column);
    }
  }

  void add(std::int64_t row, std::int64_t column, double value) {
    ++listing_.entries;
    if (value == 0) {
      if (!dense_) listing_.zeros.add(source_.lines_read());
      return;
    }
    const bool skew = symmetry_ == Symmetry::skew;
    if (skew && row == column) words_.fail("a skew-symmetric matrix has no diagonal entries");
    if (!dense_ && !skew) listing_.lines.add(listing_.list.edges.size(), source_.lines_read());
    if (symmetry_ != Symmetry::general && row != column) {
      (row > column ? listing_.lower : listing_.upper).add(source_.lines_read());
    }
    listing_.add_numbered(row, column);
    if (!pattern_) listing_.weigh(value);
    if (skew) listing_.mirror(listing_.list.edges.size() - 1, -1);
  }

  TextSource& source_;
  Tokenizer words_;
  GraphListing& listing_;
  Declaration& declared_;
  bool dense_ = false;
  bool pattern_ = false;
  Symmetry symmetry_ = Symmetry::general;
};

}  // namespace

void parse_matrix_market(TextSource& source, const GraphReadOptions& /*options*/,
                         GraphListing& listing) {
  MatrixMarketParser(source, listing).parse();
}

}  // namespace fovea
