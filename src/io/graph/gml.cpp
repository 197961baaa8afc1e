#include <fmt/core.h>

#include <map>

#include "io/graph/attributes.hpp"
#include "io/graph/gml_lexer.hpp"
#include "io/graph/node_ids.hpp"
#include "io/graph/parsers.hpp"

namespace fovea {
namespace {

class GmlParser {
 public:
  GmlParser(TextSource& source, const GraphReadOptions& options, GraphListing& listing)
      : source_(source), lexer_(source), options_(options), listing_(listing), ids_(listing) {}

  void parse() {
    bool has_graph = false;
    while (next_key(Token::end)) {
      if (key_ != "graph") {
        skip_value();
        continue;
      }
      if (std::exchange(has_graph, true)) source_.fail("the file holds several graphs");
      read_graph_list();
    }
    if (!has_graph) source_.fail_file("expected 'graph [ ... ]'");
    ids_.finish(source_);
  }

 private:
  using Token = GmlLexer::Token;

  /// False at `last`, the token that ends the current list.
  bool next_key(Token last = Token::close) {
    const Token token = lexer_.next();
    if (token == last) return false;
    if (token != Token::word)
      fail_expecting(last == Token::close ? "a key or ']'" : "a key", token);
    key_ = lexer_.text();
    return true;
  }

  std::string_view read_scalar() {
    const Token token = lexer_.next();
    if (token != Token::word && token != Token::string) {
      fail_expecting("a value for " + excerpt(key_), token);
    }
    return lexer_.text();
  }

  void open_list() {
    if (const Token token = lexer_.next(); token != Token::open) fail_expecting("'['", token);
  }

  void skip_value() {
    int depth = 0;
    do {
      const Token token = lexer_.next();
      if (token == Token::end || (token == Token::close && depth == 0)) {
        fail_expecting(depth == 0 ? "a value for " + excerpt(key_) : "']'", token);
      }
      if (token == Token::open) ++depth;
      if (token == Token::close) --depth;
      if (depth > deepest_nesting)
        source_.fail(fmt::format("over {} lists are nested", deepest_nesting));
    } while (depth > 0);
  }

  void read_graph_list() {
    listing_.declared.direction = Stated::undirected;
    open_list();
    while (next_key()) {
      if (is_key("edge")) {
        read_edge_list();
      } else if (is_key("node")) {
        read_node_list();
      } else if (is_key("directed")) {
        if (read_scalar() == "1") listing_.declared.direction = Stated::directed;
      } else {
        skip_value();
      }
    }
  }

  void read_node_list() {
    std::string id;
    std::string label;
    std::string name;  // where igraph keeps names
    open_list();
    while (next_key()) {
      if (is_key("id")) {
        id = read_scalar();
      } else if (is_key("label")) {
        label = read_scalar();
      } else if (is_key("name")) {
        name = read_scalar();
      } else {
        skip_value();
      }
    }
    if (id.empty()) source_.fail("a node has no id");
    ids_.add_node(id, label.empty() ? name : label, source_.line());
  }

  void read_edge_list() {
    std::string from;
    std::string to;
    std::string weight;
    std::string type;
    open_list();
    listing_.lines.add(listing_.list.edges.size(), source_.line());
    while (next_key()) {
      if (is_key("source")) {
        from = read_scalar();
      } else if (is_key("target")) {
        to = read_scalar();
      } else if (const AttributeRole role = key_role(); role == AttributeRole::type) {
        type = read_scalar();
      } else if (role == AttributeRole::weight ||
                 (role == AttributeRole::value && weight.empty())) {
        weight = read_scalar();
      } else {
        skip_value();
      }
    }
    if (from.empty() || to.empty()) source_.fail("an edge needs a source and a target");
    listing_.add_numbered(0, 0);
    ids_.set_ends(from, to);
    weigh_by_text(listing_, weight, [&](auto cause) { source_.fail(cause); });
    if (!type.empty()) listing_.set_type(type);
  }

  AttributeRole key_role() {
    const auto [entry, is_new] = roles_.try_emplace(key_);
    return is_new ? entry->second = edge_attribute_role(options_, key_) : entry->second;
  }

  [[nodiscard]] bool is_key(std::string_view key) const { return key_ == key; }

  [[noreturn]] void fail_expecting(std::string_view what, Token found) const {
    source_.fail(fmt::format("expected {}, found {}", what,
                             found == Token::end ? "the end of the file" : excerpt(lexer_.text())));
  }

  TextSource& source_;
  GmlLexer lexer_;
  const GraphReadOptions& options_;
  GraphListing& listing_;
  NodeIds ids_;
  std::string key_;
  std::map<std::string, AttributeRole> roles_;
};

}  // namespace

void parse_gml(TextSource& source, const GraphReadOptions& options, GraphListing& listing) {
  GmlParser(source, options, listing).parse();
}

}  // namespace fovea
