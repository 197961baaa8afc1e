#include <fmt/core.h>

#include <algorithm>
#include <cmath>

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
    const auto ends_value = [](char c) { return c == ',' || c == ')' || c == '}'; };
    return text.substr(0, std::ranges::find_if(text, ends_value) - text.begin());
  }
  return std::nullopt;
}

bool starts_with_digit(std::string_view name) {
  return !name.empty() && name[0] >= '0' && name[0] <= '9';
}

class EdgeListParser {
 public:
  EdgeListParser(TextSource& source, const GraphReadOptions& options, GraphListing& listing)
      : source_(source),
        listing_(listing),
        is_konect_(listing.declared.format == GraphFormat::konect),
        guesses_(!options.header),
        opening_(read_opening(source, options.decimal,
                              is_konect_ ? std::optional(blanks) : options.separator)),
        weight_key_(fmt::format("'{}':", options.weight.empty() ? "weight" : options.weight)) {
    Declaration& declared = listing.declared;
    layout_ = find_edge_layout(source.path(), opening_, is_konect_ ? konect(options) : options);
    if (declared.format == GraphFormat::snap) read_snap_comments(opening_, declared);
    if (declared.format == GraphFormat::edges && opening_.separator != blanks &&
        opening_.separator != '\t') {
      declared.format = GraphFormat::csv;
    }
    if (layout_.ends.directed) declared.direction = Stated::directed;
    listing.notes = layout_.notes;
    listing.declared.opening_counts = opening_counts();
  }

  void parse() {
    opening_.skip_to(layout_.first_row, source_);
    source_.start_slice();
    listing_.reserve(source_.expected_lines());
    RecordReader records(source_, opening_.separator);
    while (records.next()) add_row(records.fields(), records.first_line());
    listing_.comments = {records.comments(), records.first_comment_line()};
    listing_.entries = std::ssize(listing_.list.edges);
  }

 private:
  /// The second number of the first row, if that row could be `n m` rather than an edge; else -1.
  [[nodiscard]] std::int64_t opening_counts() const {
    if (opening_.rows.size() < 3 || opening_.width != 2 || layout_.first_row > 0) return -1;
    const std::int64_t nodes = to_integer(opening_.cell(0, 0)).value_or(-1);
    for (std::size_t row = 1; row < opening_.rows.size(); ++row) {
      for (const std::string& cell : opening_.rows[row].cells) {
        if (to_integer(cell).value_or(INT64_MAX) > nodes) return -1;
      }
    }
    return to_integer(opening_.cell(0, 1)).value_or(-1);
  }

  /// Reads KONECT's two opening comments. Its fourth column is a time, never a weight.
  GraphReadOptions konect(GraphReadOptions options) {
    const auto& comments = opening_.comments;
    const std::string kind = comments.empty() ? "" : lower_case(comments[0]);
    listing_.declared.direction = kind.starts_with("asym") ? Stated::directed : Stated::undirected;
    if (comments.size() > 1) listing_.declared.entries = leading_count(comments[1]);
    listing_.declared.two_sided = kind.starts_with("bip");
    options.header = false;
    if (options.weight.empty() && opening_.width > 2) options.weight = std::to_string(3);
    return options;
  }

  void add_row(Fields fields, std::int64_t line) {
    const auto field = [&](std::size_t k) { return k < fields.size() ? fields[k] : ""; };
    const std::string_view from = field(layout_.ends.source);
    const std::string_view to = field(layout_.ends.target);
    if (layout_.heading.has(fields)) return listing_.headings.add(line);
    if (!(starts_with_digit(from) && starts_with_digit(to)) &&
        skips_as_footer(fields, from, to, line))
      return;
    if (from.empty() || to.empty()) return add_lone_node(fields, from, line);
    if (fields.size() > layout_.most_columns) check_width(fields);
    listing_.lines.add(listing_.list.edges.size(), line);
    if (listing_.declared.two_sided) {
      listing_.add_between_sides(from, to);
    } else {
      listing_.add_named(from, to);
    }
    if (layout_.weight) listing_.weigh(weight_in(field(*layout_.weight)));
    if (layout_.type) listing_.set_type(field(*layout_.type));
    if (layout_.has_attributes) weigh_by_attribute(fields);
  }

  /// Counts a row that may be a footer, and says whether it surely is one.
  bool skips_as_footer(Fields fields, std::string_view from, std::string_view to,
                       std::int64_t line) {
    if (!layout_.numbered && !to.empty() && !starts_with_digit(to)) return false;
    const bool is_summary = opens_summary(fields[0]);
    const bool is_remark = layout_.numbered && to.empty() &&
                           from.find(' ') != std::string_view::npos && !starts_with_digit(from);
    const bool has_no_target = to.empty() && filled_width(fields) > 1;
    if (guesses_ && (is_remark || (is_summary && (layout_.numbered || has_no_target)))) {
      listing_.summaries.add(line);
      return true;
    }
    for (const std::string_view name : {from, to}) {
      if (!guesses_ || !layout_.numbered || name.empty() || !is_missing_value(name)) continue;
      source_.fail(fmt::format("a node is missing: found {} (--header yes or no makes it a name)",
                               excerpt(name)));
    }
    const bool is_odd = layout_.numbered ? !looks_numeric(from) || !looks_numeric(to) : is_summary;
    if (is_odd && !to.empty()) listing_.odd_edges.add(line);
    return false;
  }

  void add_lone_node(Fields fields, std::string_view name, std::int64_t line) {
    const bool has_weight =
        layout_.weight && *layout_.weight < fields.size() && !fields[*layout_.weight].empty();
    if (name.empty() || has_weight) source_.fail("expected two node names, found an empty cell");
    // Such a line would otherwise turn an edge into one node with a strange name.
    const bool has_separator = name.find_first_of(",;\t") != std::string_view::npos ||
                               looks_numeric(name.substr(0, name.find(' '))) != looks_numeric(name);
    if (starts_with_digit(name) && name.find("\u00A0") != std::string_view::npos) {
      source_.fail(excerpt(name) + " holds a no-break space, which separates nothing");
    }
    if (fields.size() == 1 && has_separator && opening_.width > 1) {
      source_.fail(fmt::format("{} does not use the separator of the other lines", excerpt(name)));
    }
    listing_.names.request(name, nullptr);
    listing_.lone_nodes.add(line);
  }

  void check_width(Fields fields) const {
    if (filled_width(fields) <= layout_.most_columns) return;
    source_.fail(fmt::format("expected {} columns like the other lines, found {} more: {}",
                             layout_.most_columns, filled_width(fields) - layout_.most_columns,
                             excerpt(fields[layout_.most_columns])));
  }

  [[nodiscard]] double weight_in(std::string_view text) const {
    const auto weight = to_decimal(text, opening_.decimal);
    if (weight && std::isfinite(*weight)) return *weight;
    source_.fail(fmt::format("weight: {}{}", why_no_number(text),
                             looks_numeric(text) ? "" : " (--weight none ignores weights)"));
  }

  void weigh_by_attribute(Fields fields) {
    if (fields.size() < 3) return;
    if (!fields[2].starts_with('{') || !fields.back().ends_with('}')) {
      source_.fail("expected attributes in braces, found " + excerpt(fields[2]));
    }
    if (const auto text = attribute_value(fields.subspan(2), weight_key_)) {
      listing_.weigh(weight_in(*text));
    }
  }

  TextSource& source_;
  GraphListing& listing_;
  bool is_konect_;
  bool guesses_;  ///< Which rows are no edges.
  Opening opening_;
  std::string weight_key_;
  EdgeLayout layout_;
};

}  // namespace

void parse_edge_list(TextSource& source, const GraphReadOptions& options, GraphListing& listing) {
  EdgeListParser(source, options, listing).parse();
}

}  // namespace fovea
