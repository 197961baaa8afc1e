// GraphML, Gephi's GEXF and Cytoscape's XGMML. All three list nodes and edges with attributes:
//
//     GraphML  <key id="d" attr.name="w"/>        <data key="d">2</data>
//     GEXF     <attribute id="d" title="w"/>      <attvalue for="d" value="2"/>
//     XGMML                                       <att name="w" value="2"/>

#include <expat.h>
#include <fmt/core.h>

#include <array>
#include <exception>
#include <map>
#include <memory>

#include "fovea/core/error.hpp"
#include "io/graph/attributes.hpp"
#include "io/graph/node_ids.hpp"
#include "io/graph/parsers.hpp"

namespace fovea {
namespace {

using XmlAttributes = const XML_Char**;

std::string_view attribute(XmlAttributes attributes, std::string_view name,
                           std::string_view otherwise = {}) {
  for (; *attributes != nullptr; attributes += 2) {
    if (name == attributes[0]) return attributes[1];
  }
  return otherwise;
}

class XmlGraphParser {
 public:
  XmlGraphParser(TextSource& source, const GraphReadOptions& options, GraphListing& listing)
      : source_(source), options_(options), listing_(listing), ids_(listing) {
    if (!xml_) throw std::bad_alloc();
    XML_SetUserData(xml_.get(), this);
    XML_SetElementHandler(xml_.get(),
                          callback<&XmlGraphParser::open, const XML_Char*, XmlAttributes>,
                          callback<&XmlGraphParser::close, const XML_Char*>);
    XML_SetCharacterDataHandler(xml_.get(),
                                callback<&XmlGraphParser::add_text, const XML_Char*, int>);
  }

  void parse() {
    constexpr int piece_bytes = 1 << 18;
    for (bool last = false; !last;) {
      auto* const piece = static_cast<char*>(XML_GetBuffer(xml_.get(), piece_bytes));
      if (piece == nullptr) throw std::bad_alloc();
      const auto size = static_cast<int>(source_.read({piece, piece_bytes}));
      last = size < piece_bytes;
      const XML_Status status = XML_ParseBuffer(xml_.get(), size, last ? 1 : 0);
      if (failure_) std::rethrow_exception(failure_);
      if (status != XML_STATUS_OK)
        fail(fmt::format("bad XML: {}", XML_ErrorString(XML_GetErrorCode(xml_.get()))));
      // Expat holds an unfinished tag whole, and scans it again with every piece.
      bytes_since_event_ += size;
      if (bytes_since_event_ > longest_tag) fail("a tag or comment is over 16 MiB long");
    }
    if (!has_graph_) source_.fail_file("expected a <graph>");
    ids_.finish(source_);
    listing_.settle_direction(directed_);
    if (listing_.list.weights.empty() && options_.weight.empty() && !unused_number_.empty()) {
      listing_.note(source_, "edges have no 'weight'; `weight` picks another attribute, such as " +
                                 excerpt(unused_number_));
    }
  }

 private:
  enum class Element { outside, root, key, graph, node, edge, text, drawing, ignored };
  /// Of an edge as in AttributeRole; of a node, the last one that is filled names it.
  using Values = std::array<std::string, 4>;
  enum NodeValue : std::size_t { shown_label = 1, node_name = 2 };
  static constexpr std::size_t longest_tag = std::size_t{16} << 20U;

  /// No exception may pass through expat.
  template <auto method, class... Arguments>
  static void callback(void* self, Arguments... arguments) {
    auto& parser = *static_cast<XmlGraphParser*>(self);
    if (parser.failure_) return;
    parser.bytes_since_event_ = 0;
    try {
      (parser.*method)(arguments...);
    } catch (...) {
      parser.failure_ = std::current_exception();
      XML_StopParser(parser.xml_.get(), XML_FALSE);
    }
  }

  void open(const XML_Char* qualified_name, XmlAttributes attributes) {
    if (open_.size() > deepest_nesting)
      fail(fmt::format("over {} elements are nested", deepest_nesting));
    std::string_view name = qualified_name;
    name.remove_prefix(name.find(':') + 1);
    open_.push_back(enter(open_.back(), name, attributes));
  }

  Element enter(Element parent, std::string_view name, XmlAttributes attributes) {
    if (parent == Element::node || parent == Element::edge)
      return enter_value(parent, name, attributes);
    if (parent == Element::graph && name == "edge") return enter_edge(attributes);
    if (parent == Element::graph && name == "node") return enter_node(attributes);
    if (name == "hyperedge") fail("hyperedges are not supported");
    if (parent == Element::drawing)
      return name == "NodeLabel" && values_[shown_label].empty() ? text_into(values_[shown_label])
                                                                 : parent;
    if (parent == Element::key && name == "default") return text_into(defaults_[last_role_]);
    if (parent == Element::outside) return enter_root(name, attributes);
    if (parent != Element::root && parent != Element::graph) return Element::ignored;
    if (name == "graph") return enter_graph(attributes);
    if (name == "key" || name == "attribute") return enter_key(attributes);
    if (name == "attributes") key_owner_ = attribute(attributes, "class");
    return name == "nodes" || name == "edges" || name == "attributes" ? parent : Element::ignored;
  }

  Element enter_root(std::string_view name, XmlAttributes attributes) {
    if (name != "graphml" && name != "gexf" && name != "graph")
      fail("expected GraphML, GEXF or XGMML, found " + excerpt(name));
    listing_.declared.format = name == "graphml" ? GraphFormat::graphml
                               : name == "gexf"  ? GraphFormat::gexf
                                                 : GraphFormat::xgmml;
    return name == "graph" ? enter_graph(attributes) : Element::root;
  }

  Element enter_graph(XmlAttributes attributes) {
    if (std::exchange(has_graph_, true)) fail("the file holds several graphs");
    directed_ = attribute(attributes, "edgedefault", attribute(attributes, "defaultedgetype")) ==
                    "directed" ||
                attribute(attributes, "directed") == "1";
    return Element::graph;
  }

  /// Gephi's key `label` is what its users see, while networkx's attribute of that name is data.
  Element enter_key(XmlAttributes attributes) {
    const std::string_view owner = attribute(attributes, "for", key_owner_);
    const std::string id(attribute(attributes, "id"));
    const std::string_view name =
        attribute(attributes, "attr.name", attribute(attributes, "title", id));
    if (owner == "graph") return Element::ignored;
    if (owner != "edge")
      node_keys_[id] = id == "label" ? shown_label : role_of(Element::node, name);
    if (owner == "node") return Element::ignored;
    last_role_ = edge_keys_[id] = role_of(Element::edge, name);
    const std::string_view kind = attribute(attributes, "attr.type", attribute(attributes, "type"));
    if (last_role_ == 0 && kind != "string" && kind != "boolean" && !kind.empty() &&
        !is_bookkeeping(std::string(name)))
      unused_number_ = name;
    return Element::key;
  }

  [[nodiscard]] std::size_t role_of(Element owner, std::string_view name) const {
    if (owner == Element::edge)
      return static_cast<std::size_t>(edge_attribute_role(options_, name));
    return column_key(name) == "name" ? std::size_t{node_name} : 0;
  }

  Element enter_node(XmlAttributes attributes) {
    node_id_ = required(attributes, "id");
    values_ = {};
    values_[shown_label] = attribute(attributes, "label");
    return Element::node;
  }

  Element enter_edge(XmlAttributes attributes) {
    bool directed = directed_;
    for (std::size_t role = 1; role < values_.size(); ++role) values_[role] = defaults_[role];
    for (XmlAttributes next = attributes; *next != nullptr; next += 2) {
      const std::string_view name = next[0];
      const std::string_view value = next[1];
      if (name == "type" || name.ends_with("directed"))
        directed = value == "directed" || value == "true" || value == "1";
      if (name == "weight" || name == "kind" || name == options_.type)
        values_[role_of(Element::edge, name)] = value;
    }
    listing_.lines.add(listing_.list.edges.size(), line());
    listing_.add_mixed(0, 0, directed);
    ids_.set_ends(required(attributes, "source"), required(attributes, "target"));
    return Element::edge;
  }

  Element enter_value(Element owner, std::string_view name, XmlAttributes attributes) {
    if (name == "graph" || name == "nodes" || name == "node")
      fail("nested graphs are not supported");
    if (name == "attvalues") return owner;
    const auto& keys = owner == Element::node ? node_keys_ : edge_keys_;
    const auto key = keys.find(attribute(attributes, name == "data" ? "key" : "for"));
    std::size_t role = name == "att"       ? role_of(owner, attribute(attributes, "name"))
                       : key == keys.end() ? 0
                                           : key->second;
    // yEd keeps a node's label in its drawing.
    if (name == "data" && role == 0)
      return owner == Element::node ? Element::drawing : Element::ignored;
    if (name == "data") return text_into(values_[role]);
    if (name == "attvalue" && owner == Element::node) role = 0;
    values_[role] = attribute(attributes, "value");
    return Element::ignored;
  }

  Element text_into(std::string& value) {
    text_ = &value;
    value.clear();
    return Element::text;
  }

  void add_text(const XML_Char* text, int size) {
    if (open_.back() != Element::text) return;
    text_->append(text, size);
    if (text_->size() > longest_tag) fail("a value is over 16 MiB long");
  }

  void close(const XML_Char* /*name*/) {
    const Element element = open_.back();
    open_.pop_back();
    if (element == open_.back()) return;
    if (element == Element::node) {
      const std::string& label = values_[values_[node_name].empty() ? shown_label : node_name];
      // yEd follows the text with a line end if the label has elements of its own.
      ids_.add_node(node_id_, std::string_view(label).substr(0, label.find_last_not_of(" \n") + 1),
                    line());
    }
    if (element != Element::edge) return;
    const auto value = [&](AttributeRole role) -> const std::string& {
      return values_[static_cast<std::size_t>(role)];
    };
    weigh_by_text(
        listing_,
        value(value(AttributeRole::weight).empty() ? AttributeRole::value : AttributeRole::weight),
        [&](auto cause) { fail(cause); });
    if (!value(AttributeRole::type).empty()) listing_.set_type(value(AttributeRole::type));
  }

  std::string_view required(XmlAttributes attributes, std::string_view name) const {
    const std::string_view value = attribute(attributes, name);
    if (value.empty()) fail(fmt::format("expected the attribute '{}'", name));
    return value;
  }

  [[nodiscard]] std::int64_t line() const {
    return static_cast<std::int64_t>(XML_GetCurrentLineNumber(xml_.get()));
  }
  [[noreturn]] void fail(std::string_view cause) const {
    throw InputError(source_.path(), line(), cause);
  }

  TextSource& source_;
  const GraphReadOptions& options_;
  GraphListing& listing_;
  NodeIds ids_;
  // Expat loads nothing external, and limits the growth of entities itself.
  std::unique_ptr<XML_ParserStruct, decltype(&XML_ParserFree)> xml_{
      XML_ParserCreate(source_.was_utf16() ? "UTF-8" : nullptr), XML_ParserFree};
  std::exception_ptr failure_;
  std::size_t bytes_since_event_ = 0;
  std::vector<Element> open_{Element::outside};

  std::map<std::string, std::size_t, std::less<>> node_keys_;  ///< Places in `Values`, by id.
  std::map<std::string, std::size_t, std::less<>> edge_keys_;
  std::string key_owner_;
  std::size_t last_role_ = 0;
  std::string unused_number_;
  bool has_graph_ = false;
  bool directed_ = false;
  std::string node_id_;
  Values defaults_;
  Values values_;  ///< Of the open node or edge.
  std::string* text_ = nullptr;
};

}  // namespace

void parse_xml(TextSource& source, const GraphReadOptions& options, GraphListing& listing) {
  XmlGraphParser(source, options, listing).parse();
}

}  // namespace fovea
