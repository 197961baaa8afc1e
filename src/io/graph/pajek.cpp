#include <fmt/core.h>

#include <map>

#include "io/graph/numbered_lines.hpp"
#include "io/graph/parsers.hpp"

namespace fovea {
namespace {

class PajekParser {
 public:
  PajekParser(TextSource& source, GraphListing& listing)
      : source_(source), words_(source, "%"), listing_(listing) {}

  void parse() {
    listing_.reserve(source_.expected_lines());
    while (section_ != Section::past_network && words_.next_line()) {
      if (words_.rest().starts_with('*')) {
        start_section();
      } else {
        read_line();
      }
    }
    end_section();
    if (listing_.declared.nodes < 0) source_.fail_file("expected a line '*Vertices N'");
    listing_.declare_nodes(source_, listing_.declared.nodes,
                           std::ssize(listing_.list.edges) + std::ssize(labelled_));
    listing_.settle_direction();
    name_nodes();
  }

 private:
  enum class Section { none, vertices, pairs, lists, matrix, past_network };

  void add_edge(std::int64_t from, std::int64_t to) {
    listing_.add_mixed(from, to, directed_);
    if (!relation_.empty())
      listing_.set_type(relation_names_.try_emplace(relation_, relation_).first->second);
  }

  void start_section() {
    end_section();
    const std::string keyword = lower_case(words_.word(""));
    if (keyword == "*description" || (keyword == "*network" && listing_.declared.nodes < 0)) return;
    if (keyword == "*vertices" && listing_.declared.nodes < 0) {
      section_ = Section::vertices;
      listing_.declared.nodes = read_node_count(words_, "a node count");
      if (words_.has_word()) first_mode_ = words_.integer("a count", 0, listing_.declared.nodes);
      return;
    }
    if (listing_.declared.nodes < 0) words_.fail("expected *Vertices, found " + excerpt(keyword));
    directed_ = keyword.starts_with("*arcs") || (keyword == "*matrix" && first_mode_ == 0);
    section_relation_ = words_.peek().starts_with(':') ? words_.word("").substr(1) : "";
    if (!section_relation_.empty() && words_.has_word())
      relation_names_[section_relation_] = read_name();
    if (keyword == "*partition" || keyword == "*vector" || keyword == "*permutation" ||
        keyword == "*cluster") {
      section_ = Section::past_network;  // the rest of a project file
    } else if (keyword == "*edges" || keyword == "*arcs") {
      section_ = Section::pairs;
    } else if (keyword == "*edgeslist" || keyword == "*arcslist") {
      section_ = Section::lists;
    } else if (keyword == "*matrix") {
      section_ = Section::matrix;
      cells_ = 0;
    } else {
      words_.fail("expected *Edges, *Arcs, their lists or *Matrix, found " + excerpt(keyword));
    }
  }

  /// With two modes, a matrix has a row for each node of the first and a column for the others.
  [[nodiscard]] std::int64_t matrix_columns() const {
    return listing_.declared.nodes - first_mode_;
  }
  [[nodiscard]] std::int64_t matrix_cells() const {
    return (first_mode_ > 0 ? first_mode_ : listing_.declared.nodes) * matrix_columns();
  }

  void end_section() const {
    if (section_ != Section::matrix || cells_ == matrix_cells()) return;
    words_.fail(fmt::format("the matrix needs {} values, but has {}", matrix_cells(), cells_));
  }

  void read_line() {
    if (section_ == Section::none)
      words_.fail("expected *Vertices, found " + excerpt(words_.rest()));
    relation_ = section_relation_;
    if (const std::string_view first = words_.peek(); first.ends_with(':')) {
      relation_ = words_.word("").substr(0, first.size() - 1);
    }
    if (section_ == Section::matrix) return read_matrix_values();
    const std::int64_t node = read_node(words_, listing_);
    if (section_ == Section::vertices) {
      labelled_.push_back(static_cast<Node>(node));
      return labels_.push_back(read_name());
    }
    if (section_ == Section::lists) {
      while (words_.has_word()) add_edge(node, read_node(words_, listing_));
      return;
    }
    add_edge(node, read_node(words_, listing_));
    // Drawing data, which starts with a letter, may follow with or without a weight.
    const std::string_view next = words_.peek();
    const bool is_drawing = next.empty() || (next[0] >= 'A' && !to_real(next));
    if (!is_drawing) listing_.weigh(words_.real("a weight"));
  }

  void read_matrix_values() {
    for (; words_.has_word(); ++cells_) {
      const double value = words_.real("a value");
      if (value == 0 || cells_ >= matrix_cells()) continue;
      add_edge(cells_ / matrix_columns(), first_mode_ + cells_ % matrix_columns());
      listing_.weigh(value);
    }
  }

  [[nodiscard]] std::string_view read_name() const {
    if (!words_.rest().starts_with('"')) return words_.peek();
    const std::size_t end = words_.rest().find('"', 1);
    if (end == std::string_view::npos) words_.fail("a quote is never closed");
    return words_.rest().substr(1, end - 1);
  }

  void name_nodes() {
    if (labelled_.empty()) return;
    std::vector<std::int64_t> place(listing_.declared.nodes, -1);
    for (std::size_t k = 0; k < labelled_.size(); ++k) {
      if (!labels_[k].empty()) place[labelled_[k]] = static_cast<std::int64_t>(k);
    }
    StringList names;
    for (std::size_t node = 0; node < place.size(); ++node) {
      names.push_back(place[node] < 0 ? std::to_string(node + 1) : labels_[place[node]]);
    }
    listing_.label(source_, std::move(names));
  }

  TextSource& source_;
  Tokenizer words_;
  GraphListing& listing_;
  Section section_ = Section::none;
  bool directed_ = false;
  std::string section_relation_;  ///< Its number, from `*Arcs :2 "name"`.
  std::string relation_;          ///< Of the line, which may open with `2:`.
  std::map<std::string, std::string> relation_names_;
  std::int64_t first_mode_ = 0;
  std::int64_t cells_ = 0;
  std::vector<Node> labelled_;
  StringList labels_;  ///< Beside `labelled_`.
};

}  // namespace

void parse_pajek(TextSource& source, const GraphReadOptions& /*options*/, GraphListing& listing) {
  PajekParser(source, listing).parse();
}

}  // namespace fovea
