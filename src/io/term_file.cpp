#include "io/term_file.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <vector>

#include "fovea/core/comm.hpp"
#include "fovea/core/error.hpp"
#include "fovea/io/line_index.hpp"
#include "fovea/io/tokenizer.hpp"
#include "io/repetition.hpp"

namespace fovea {
namespace {

constexpr std::int64_t most_variables = std::numeric_limits<Node>::max() - 1;
constexpr std::int64_t shortest_term = 5;  // bytes
constexpr const char* term_comments = "#%c";

enum class LineShape { count, sizes, term, qubo_header, other };

LineShape shape_of(Tokenizer& words) {
  if (words.peek() == "p") {
    words.word("p");
    return lower_case(words.peek()) == "qubo" ? LineShape::qubo_header : LineShape::other;
  }
  for (const LineShape shape : {LineShape::count, LineShape::sizes}) {
    const std::string_view word = words.word("a number");
    const auto number = to_integer(word);
    const bool is_label = number && *number >= 0 && word == std::to_string(*number);
    if (!is_label || *number > most_variables) return LineShape::other;
    if (!words.has_word()) return shape;
  }
  const bool is_weight = to_real(words.word("a weight")).has_value();
  return is_weight && !words.has_word() ? LineShape::term : LineShape::other;
}

VariableType stated_type(std::string_view comment) {
  const std::string text = lower_case(comment);
  const std::size_t key = text.find("vartype");
  if (key == std::string::npos) return VariableType::unstated;
  if (text.find("spin", key) != std::string::npos) return VariableType::spin;
  return text.find("binary", key) != std::string::npos ? VariableType::binary
                                                       : VariableType::unstated;
}

/// The constant of a comment such as `# ObjectiveOffset 10` or `c offset = 10`.
double stated_offset(TextSource opening) {
  for (Tokenizer words(opening, "", "#%=:"); words.next_line();) {
    if (words.peek() == "c") words.word("");
    if (!words.has_word() || !lower_case(words.word("")).ends_with("offset")) continue;
    if (to_real(words.peek())) return words.real("an offset");
  }
  return 0;
}

/// What a file declares before its terms.
struct TermHeader {
  Node variables = 0;
  int instances = 1;
  std::int64_t terms = -1;
  std::int64_t diagonals = -1;
  double offset = 0;
};

class TermReader {
 public:
  TermReader(TermFormat format, int instance) : format_(format), instance_(instance) {}

  void read(TextSource& source) {
    Tokenizer words(source, format_ == TermFormat::qbsolv ? term_comments : "#%");
    if (lower_case(source.ahead()).find("offset") != std::string::npos)
      header.offset = stated_offset(source.preview());
    if (format_ == TermFormat::orlib) return read_instances(words);
    if (format_ == TermFormat::gset) read_sizes(words);
    if (format_ == TermFormat::qbsolv) read_qubo_header(words);
    source.start_slice();
    terms.edges.reserve(source.expected_lines());
    terms.weights.reserve(source.expected_lines());
    while (words.next_line()) read_term(words);
  }

  [[nodiscard]] int first_label() const {
    return format_ == TermFormat::gset || format_ == TermFormat::orlib ? 1 : 0;
  }

  TermHeader header;
  EdgeList terms;
  LineIndex lines;  ///< Of qbsolv's terms.

 private:
  static void next_header(Tokenizer& words, std::string_view what) {
    if (!words.next_line()) words.source().fail_file(fmt::format("the file ends before {}", what));
  }

  void read_sizes(Tokenizer& words) {
    next_header(words, "the numbers of variables and terms");
    header.variables = static_cast<Node>(words.integer("a number of variables", 1, most_variables));
    header.terms = words.integer("a number of terms", 0);
    words.end_line();
    words.source().require_room(header.terms, shortest_term, "terms");
  }

  void read_qubo_header(Tokenizer& words) {
    constexpr auto most_couplers = std::numeric_limits<std::int64_t>::max() / 64;
    next_header(words, "the line 'p qubo'");
    if (shape_of(words) != LineShape::qubo_header) words.fail("expected a line 'p qubo ...'");
    words.word("qubo");
    words.word("a topology");
    header.variables = static_cast<Node>(words.integer("a number of variables", 1, most_variables));
    header.diagonals = words.integer("a number of diagonal terms", 0, header.variables);
    header.terms = header.diagonals + words.integer("a number of couplers", 0, most_couplers);
    words.end_line();
    words.source().require_room(header.terms, shortest_term, "terms");
  }

  /// The ranks cannot share these out, since only counting tells where an instance starts.
  void read_instances(Tokenizer& words) {
    next_header(words, "the number of instances");
    header.instances = static_cast<int>(words.integer("a number of instances", 1, most_variables));
    words.end_line();
    if (instance_ > header.instances) {
      words.fail(fmt::format("`instance` is {}, but the file has {}", instance_, header.instances));
    }
    for (int instance = 1; instance <= instance_; ++instance) {
      terms = {};
      read_sizes(words);
      while (std::ssize(terms.edges) < header.terms && words.next_line()) read_term(words);
    }
    while (instance_ == header.instances && words.next_line()) read_term(words);
  }

  void read_term(Tokenizer& words) {
    const int first = first_label();
    const std::int64_t last = format_ == TermFormat::coo ? most_variables : header.variables - 1;
    const auto i = static_cast<Node>(words.integer("a variable", first, first + last) - first);
    const auto j = static_cast<Node>(words.integer("a variable", first, first + last) - first);
    const double weight = words.real("a coefficient");
    words.end_line();
    if (format_ == TermFormat::coo) header.variables = std::max({header.variables, i + 1, j + 1});
    if (format_ == TermFormat::qbsolv) {
      if (i > j) words.fail(fmt::format("a coupler must have i < j, but this is {} {}", i, j));
      lines.add(terms.edges.size(), words.source().lines_read());
    }
    terms.edges.push_back({i, j});
    terms.weights.push_back(weight);
  }

  TermFormat format_;
  int instance_;
};

void check_count(MPI_Comm comm, const std::string& path, std::string_view what,
                 std::int64_t declared, std::int64_t mine) {
  const std::int64_t found = all_sum(comm, mine);
  if (declared < 0 || found == declared) return;
  throw InputError(
      path, fmt::format("the header declares {} {}, but there are {}", declared, what, found));
}

void check_no_repeats(MPI_Comm comm, const std::string& path, const TermReader& reader) {
  std::vector<Listing> listings;
  listings.reserve(reader.terms.edges.size());
  for (const Edge& edge : reader.terms.edges) {
    listings.push_back(
        {static_cast<std::uint64_t>(edge.from) << 32 | edge.to, reader.lines[listings.size()]});
  }
  if (const auto again = first_repetition(comm, listings)) {
    throw InputError(path, again->line,
                     fmt::format("this term is also on line {}; a .qubo file gives each once",
                                 again->earlier_line));
  }
}

}  // namespace

TermOpening inspect_terms(const TextSource& source) {
  constexpr std::size_t lines_inspected = 1000;
  TextSource preview = source.preview();
  Tokenizer words(preview);
  TermOpening opening;
  std::vector<LineShape> shapes;
  bool lettered = false;  // it has lines that only qbsolv takes for comments
  while (shapes.size() < lines_inspected && words.next_line()) {
    const char mark = words.rest().front();
    if (std::string_view(term_comments).find(mark) == std::string_view::npos) {
      shapes.push_back(shape_of(words));
    } else if (opening.type == VariableType::unstated) {
      opening.type = stated_type(words.rest());
    }
    lettered |= mark == 'c';
  }
  const auto is = [&](std::size_t k, LineShape shape) {
    return k < shapes.size() && shapes[k] == shape;
  };
  const auto terms = static_cast<std::size_t>(std::ranges::count(shapes, LineShape::term));
  if (is(0, LineShape::qubo_header)) {
    opening.format = TermFormat::qbsolv;
  } else if (lettered || terms == 0) {
    opening.format = std::nullopt;
  } else if (is(0, LineShape::count) && is(1, LineShape::sizes)) {
    opening.format = TermFormat::orlib;
  } else if (is(0, LineShape::sizes) && terms + 1 == shapes.size()) {
    opening.format = TermFormat::gset;
  } else if (terms == shapes.size() && (terms != 3 || opening.type != VariableType::unstated)) {
    // Three terms may be a matrix, which the reader of tables finds out.
    opening.format = TermFormat::coo;
  }
  return opening;
}

TermFile read_terms(MPI_Comm comm, const std::string& path, TermFormat format, int instance,
                    std::int64_t slice_threshold) {
  TermReader reader(format, instance);
  if (format == TermFormat::orlib) slice_threshold = std::numeric_limits<std::int64_t>::max();
  const std::int64_t lines_before = read_in_slices(
      comm, path, [&](TextSource& source) { reader.read(source); },
      [&] { reader = TermReader(format, instance); }, slice_threshold);
  TermHeader header = reader.header;
  broadcast(comm, header);
  const auto& edges = reader.terms.edges;
  check_count(comm, path, "terms", header.terms, std::ssize(edges));
  if (format == TermFormat::qbsolv) {
    check_count(comm, path, "diagonal terms", header.diagonals,
                std::ranges::count_if(edges, [](Edge edge) { return edge.from == edge.to; }));
    reader.lines.shift(lines_before);
    check_no_repeats(comm, path, reader);
  }
  return {all_max(comm, reader.header.variables), reader.first_label(), header.instances,
          std::move(reader.terms), header.offset};
}

}  // namespace fovea
