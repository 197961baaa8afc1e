#include <fmt/core.h>

#include <cmath>
#include <numeric>

#include "fovea/io/tokenizer.hpp"
#include "io/decimal.hpp"
#include "io/graph/edge_layout.hpp"
#include "io/graph/parsers.hpp"

namespace fovea {
namespace {

using Fields = std::span<const std::string_view>;

/// The whole number that opens `text`, or -1.
std::int64_t leading_count(std::string_view text) {
  text = trimmed(text);
  return to_integer(text.substr(0, text.find_first_of(" \t"))).value_or(-1);
}

void read_snap_comments(const Opening& opening, Declaration& declared) {
  for (const std::string& comment : opening.comments) {
    const std::string text = lower_case(comment);
    if (text.starts_with("directed")) declared.direction = Stated::directed_unless_mirrored;
    if (text.starts_with("undirected")) declared.direction = Stated::undirected;
    constexpr std::string_view label = "edges:";
    if (const std::size_t at = text.find(label); at != std::string::npos) {
      declared.entries = leading_count(std::string_view(text).substr(at + label.size()));
    }
  }
}

/// The value under `key` in a dictionary such as `{'weight': 2.0}`, which the separator has cut up.
std::optional<std::string_view> attribute_value(Fields pieces, std::string_view key) {
  for (std::size_t k = 0; k < pieces.size(); ++k) {
    const std::size_t at = pieces[k].find(key);
    if (at == std::string_view::npos) continue;
    std::string_view text = pieces[k].substr(at + key.size());
    if (text.empty() && k + 1 < pieces.size()) text = pieces[k + 1];
    if (text.starts_with(' ')) text.remove_prefix(1);
    // NumPy's numbers print as np.float64(2.0).
    if (text.starts_with("np.")) text.remove_prefix(text.find('(') + 1);
    if (text.starts_with('\'')) text.remove_prefix(1);
    const auto ends_value = [](char c) { return c == ',' || c == ')' || c == '}' || c == '\''; };
    return text.substr(0, std::ranges::find_if(text, ends_value) - text.begin());
  }
  return std::nullopt;
}

bool starts_with_digit(std::string_view name) {
  return !name.empty() && name[0] >= '0' && name[0] <= '9';
}

/// Whether a row's first cell opens a footer, as `Total`, `Sum:` and `(12 rows)` do.
bool opens_summary(std::string_view first_cell) {
  const std::string word(first_cell.substr(0, first_cell.find_first_of(" :")));
  if (word.starts_with('(')) return to_integer(word.substr(1)).has_value();
  return find_key({word}, "total totals subtotal grand sum mean average summe").has_value();
}

class EdgeListParser {
 public:
  EdgeListParser(TextSource& source, const Opening& opening, const GraphReadOptions& options,
                 GraphListing& listing)
      : source_(source),
        opening_(opening),
        listing_(listing),
        guesses_(!options.header),
        weight_key_(fmt::format("'{}':", options.weight.empty() ? "weight" : options.weight)),
        type_key_(options.type.empty() ? "" : fmt::format("'{}':", options.type)) {
    Declaration& declared = listing.declared;
    layout_ = find_edge_layout(opening,
                               declared.format == GraphFormat::konect ? konect(options) : options);
    if (options.weight == "none") weight_key_.clear();
    if (declared.format == GraphFormat::snap) read_snap_comments(opening, declared);
    if (declared.format == GraphFormat::edges && opening.separator != blanks &&
        opening.separator != '\t') {
      declared.format = GraphFormat::csv;
    }
    if (layout_.ends.directed) declared.direction = Stated::directed;
    listing.notes = layout_.header.notes;
    inspect_names();
  }

  void parse() {
    if (is_dynamic_ && !source_.leads()) return;
    opening_.skip_to(layout_.header.first_row, source_);
    if (!is_dynamic_) source_.start_slice();
    listing_.reserve(source_.expected_lines());
    RecordReader records(source_, opening_.separator);
    records.expect(layout_.width, !layout_.header.names.empty() && !layout_.header.is_comment);
    while (records.next()) {
      if (records.fields().size() == 1 && blanks_separate_) records.split_at_blanks();
      add_row(records.fields(), records.first_line());
    }
    listing_.comments = {records.comments(), records.first_comment_line()};
    listing_.entries = std::ssize(listing_.list.edges);
    if (is_dynamic_) keep_last_events();
  }

 private:
  void inspect_names() {
    const std::size_t first = layout_.header.first_row;
    int numbers = 0;
    std::int64_t largest = 0;
    blanks_separate_ = opening_.separator == '\t';
    for (std::size_t row = first; row < opening_.rows.size(); ++row) {
      const std::string_view from = opening_.cell(row, layout_.ends.source);
      const std::string_view to = opening_.cell(row, layout_.ends.target);
      if (!opening_.rows[row].repeats) numbers += looks_numeric(from) && looks_numeric(to) ? 1 : -1;
      if (!to.empty() && (from.find(' ') < from.size() || to.find(' ') < to.size()))
        blanks_separate_ = false;
      if (row > 0)
        largest = std::max(
            {largest, to_integer(from).value_or(INT64_MAX), to_integer(to).value_or(INT64_MAX)});
    }
    numbered_ = numbers > 0;
    // The first row may be `n m` rather than an edge.
    if (opening_.rows.size() > 2 && opening_.width == 2 && first == 0 &&
        largest <= leading_count(opening_.cell(0, 0))) {
      listing_.declared.opening_counts = leading_count(opening_.cell(0, 1));
    }
  }

  /// Reads KONECT's two opening comments. Its fourth column is a time, never a weight.
  GraphReadOptions konect(GraphReadOptions options) {
    const auto& comments = opening_.comments;
    const std::string kind = comments.empty() ? "" : lower_case(comments[0]);
    listing_.declared.direction = kind.starts_with("asym") ? Stated::directed : Stated::undirected;
    if (comments.size() > 1) listing_.declared.entries = leading_count(comments[1]);
    listing_.declared.two_sided = kind.starts_with("bip");
    is_dynamic_ = kind.find("dynamic") != std::string::npos && opening_.holds_values(2);
    if (options.columns.empty()) options.columns = {"1", "2"};
    if ((options.weight.empty() || is_dynamic_) && opening_.holds_values(2)) options.weight = "3";
    return options;
  }

  /// In KONECT's dynamic networks a weight of 1 adds an edge and -1 removes it. Its nodes stay.
  void keep_last_events() {
    listing_.flush();
    EdgeList events = std::exchange(listing_.list, {});
    const bool has_sides =
        listing_.declared.direction == Stated::directed || listing_.declared.two_sided;
    const auto pair_of = [&](std::size_t k) {
      const auto [from, to] = events.edges[k];
      return has_sides || from < to ? std::pair(from, to) : std::pair(to, from);
    };
    std::vector<std::size_t> order(events.edges.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, {},
                      [&](std::size_t k) { return std::tuple(pair_of(k), times_[k], k); });
    NumeralSpeller spell(listing_.declared.two_sided);
    for (std::size_t k = 0; k < order.size(); ++k) {
      if (k + 1 < order.size() && pair_of(order[k + 1]) == pair_of(order[k])) continue;
      const Edge edge = events.edges[order[k]];
      if (events.weights[order[k]] > 0) listing_.list.edges.push_back(edge);
      for (const Node end : {edge.from, edge.to}) {
        if (end < 0 && events.weights[order[k]] <= 0) listing_.names.request(spell(~end), nullptr);
      }
    }
    listing_.lines = {};
  }

  void add_row(Fields fields, std::int64_t line) {
    const auto field = [&](std::size_t k) { return k < fields.size() ? fields[k] : ""; };
    std::string_view from = field(layout_.ends.source);
    std::string_view to = field(layout_.ends.target);
    if (layout_.header.has(fields)) return listing_.headings.add(line);
    if (layout_.ends.source == layout_.ends.target)
      split_edge_name(field(layout_.type.value_or(0)), from, to);
    if (!(starts_with_digit(from) && starts_with_digit(to)) &&
        skips_as_footer(fields, from, to, line))
      return;
    if (fields.size() != layout_.width) check_width(fields, line);
    if (from.empty() || to.empty()) return add_lone_node(fields, from, line);
    listing_.lines.add(listing_.list.edges.size(), line);
    if (listing_.declared.two_sided) {
      listing_.add_between_sides(from, to);
    } else {
      listing_.add_named(from, to);
    }
    if (layout_.weight) listing_.weigh(weight_in(field(*layout_.weight)));
    if (layout_.type) listing_.set_type(field(*layout_.type));
    if (layout_.has_attributes) read_attributes(fields);
    if (is_dynamic_) times_.push_back(field(3).empty() ? 0 : weight_in(field(3)));
  }

  /// Cytoscape names an edge `source (interaction) target`.
  void split_edge_name(std::string_view interaction, std::string_view& from,
                       std::string_view& to) const {
    const std::string middle = fmt::format(" ({}) ", interaction);
    const std::size_t at = from.find(middle);
    if (at == std::string_view::npos)
      source_.fail("expected 'SOURCE" + middle + "TARGET', found " + excerpt(from) +
                   "; `columns` picks other ends");
    to.remove_prefix(at + middle.size());
    from = from.substr(0, at);
  }

  /// Counts a row that may be a footer, and says whether it surely is one.
  bool skips_as_footer(Fields fields, std::string_view from, std::string_view to,
                       std::int64_t line) {
    if (!numbered_ && !to.empty() && !starts_with_digit(to)) return false;
    const bool is_summary = !starts_with_digit(fields[0]) && opens_summary(fields[0]);
    const bool is_remark =
        numbered_ && to.empty() && from.find(' ') < from.size() && !starts_with_digit(from);
    const bool has_no_target = to.empty() && filled_width(fields) > 1;
    if (guesses_ && (is_remark || (is_summary && (numbered_ || has_no_target)))) {
      listing_.summaries.add(line);
      return true;
    }
    for (const std::string_view name : {from, to}) {
      if (!guesses_ || !numbered_ || name.empty() || !is_missing_value(name)) continue;
      source_.fail(fmt::format("a node is missing: found {} (`header={}` makes it a name)",
                               excerpt(name), layout_.header.rows.empty() ? "no" : "yes"));
    }
    const bool is_odd = numbered_ ? !looks_numeric(from) || !looks_numeric(to) : is_summary;
    if (is_odd && !to.empty()) listing_.odd_edges.add(line);
    return false;
  }

  void add_lone_node(Fields fields, std::string_view name, std::int64_t line) {
    const bool has_weight =
        layout_.weight && *layout_.weight < fields.size() && !fields[*layout_.weight].empty();
    if (name.empty() || has_weight) source_.fail("expected two node names, found an empty cell");
    // Such a line would otherwise turn an edge into one node with a strange name.
    const bool has_separator = name.find_first_of(",;\t") < name.size() ||
                               looks_numeric(name.substr(0, name.find(' '))) != looks_numeric(name);
    if (starts_with_digit(name) && name.find("\u00A0") < name.size()) {
      source_.fail(excerpt(name) + " holds a no-break space, which separates nothing");
    }
    if (fields.size() == 1 && has_separator && opening_.width > 1) {
      source_.fail(fmt::format("{} does not use the separator of the other lines", excerpt(name)));
    }
    listing_.names.request(name, nullptr);
    listing_.lone_nodes.add(line);
  }

  void check_width(Fields fields, std::int64_t line) {
    if (fields.size() < layout_.width) {
      listing_.short_rows.add(line);
      if (source_.ended_in_line()) listing_.cut_rows.add(line);
    } else if (filled_width(fields) > layout_.width && !layout_.has_attributes &&
               !weight_key_.empty()) {
      source_.fail(fmt::format("expected {} columns like the other lines, found {} more: {}",
                               layout_.width, filled_width(fields) - layout_.width,
                               excerpt(fields[layout_.width])));
    }
  }

  [[nodiscard]] double weight_in(std::string_view text) const {
    const auto weight = to_decimal(text, opening_.decimal);
    if (weight && std::isfinite(*weight)) return *weight;
    source_.fail(fmt::format("weight: {}{}", why_no_number(text),
                             looks_numeric(text) ? "" : " (`weight=none` ignores weights)"));
  }

  void read_attributes(Fields fields) {
    if (fields.size() < 3) return;
    if (!fields[2].starts_with('{') || !fields.back().ends_with('}')) {
      source_.fail("expected attributes in braces, found " + excerpt(fields[2]));
    }
    const auto value = [&](auto& key) {
      return key.empty() ? std::nullopt : attribute_value(fields.subspan(2), key);
    };
    if (const auto text = value(weight_key_)) listing_.weigh(weight_in(*text));
    if (const auto text = value(type_key_)) listing_.set_type(*text);
  }

  TextSource& source_;
  const Opening& opening_;
  GraphListing& listing_;
  bool guesses_;            ///< Which rows are no edges.
  std::string weight_key_;  ///< Empty if weights are ignored.
  std::string type_key_;
  EdgeLayout layout_;
  bool numbered_ = false;         ///< Most edges join two numbers.
  bool blanks_separate_ = false;  ///< In a line without the tabs of the others, as no name has any.
  bool is_dynamic_ = false;
  std::vector<double> times_;  ///< Of a dynamic network's events.
};

}  // namespace

void parse_edge_list(TextSource& source, const GraphReadOptions& options, GraphListing& listing) {
  const bool is_konect = listing.declared.format == GraphFormat::konect;
  const Opening opening(source, options.decimal,
                        is_konect ? std::optional(blanks) : options.separator);
  if (!parse_matrix_table(source, opening, options, listing))
    EdgeListParser(source, opening, options, listing).parse();
}

}  // namespace fovea
