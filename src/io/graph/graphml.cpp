#include <expat.h>
#include <fmt/core.h>

#include <algorithm>
#include <exception>
#include <map>
#include <memory>

#include "fovea/core/error.hpp"
#include "fovea/io/tokenizer.hpp"
#include "io/graph/mixed_edges.hpp"
#include "io/graph/node_ids.hpp"
#include "io/graph/parsers.hpp"
#include "io/graph/weight_text.hpp"

namespace fovea {
namespace {

using Attributes = const XML_Char**;

std::string_view attribute(Attributes attributes, std::string_view name) {
  for (; *attributes != nullptr; attributes += 2) {
    if (name == attributes[0]) return attributes[1];
  }
  return {};
}

class GraphmlParser {
 public:
  GraphmlParser(TextSource& source, const GraphReadOptions& options, GraphListing& listing)
      : source_(source), options_(options), listing_(listing), edges_(listing), ids_(listing) {
    if (!xml_) throw std::bad_alloc();
    XML_SetUserData(xml_.get(), this);
    XML_SetElementHandler(xml_.get(), callback<&GraphmlParser::open, const XML_Char*, Attributes>,
                          callback<&GraphmlParser::close, const XML_Char*>);
    XML_SetCharacterDataHandler(xml_.get(),
                                callback<&GraphmlParser::add_text, const XML_Char*, int>);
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
      if (status != XML_STATUS_OK) {
        fail(fmt::format("bad XML: {}", XML_ErrorString(XML_GetErrorCode(xml_.get()))));
      }
      // Expat holds an unfinished tag whole, and scans it again with every piece.
      bytes_since_event_ += size;
      if (bytes_since_event_ > longest_tag) fail("a tag or comment is over 16 MiB long");
    }
    if (!has_graph_) source_.fail_file("expected a <graph> inside <graphml>");
    ids_.finish(source_);
    edges_.settle_direction();
    if (listing_.list.edges.empty() && directed_) listing_.declared.direction = Stated::directed;
  }

 private:
  enum class Element { outside, root, key, key_default, graph, node, edge, label, weight, ignored };
  static constexpr std::size_t longest_tag = std::size_t{16} << 20U;

  /// networkx declares an attribute once for each type of value that it has.
  struct Key {
    std::vector<std::string> ids;
    std::string fallback;
  };

  /// No exception may pass through expat.
  template <auto method, class... Arguments>
  static void callback(void* self, Arguments... arguments) {
    auto& parser = *static_cast<GraphmlParser*>(self);
    if (parser.failure_) return;
    parser.bytes_since_event_ = 0;
    try {
      (parser.*method)(arguments...);
    } catch (...) {
      parser.failure_ = std::current_exception();
      XML_StopParser(parser.xml_.get(), XML_FALSE);
    }
  }

  void open(const XML_Char* qualified_name, Attributes attributes) {
    if (open_.size() > deepest_nesting)
      fail(fmt::format("over {} elements are nested", deepest_nesting));
    std::string_view name = qualified_name;
    name.remove_prefix(name.find(':') + 1);
    open_.push_back(enter(open_.back(), name, attributes));
  }

  Element enter(Element parent, std::string_view name, Attributes attributes) {
    const bool in_item = parent == Element::node || parent == Element::edge;
    if (parent == Element::graph && name == "edge") return enter_edge(attributes);
    if (parent == Element::graph && name == "node") return enter_node(attributes);
    if (in_item && name == "data") return enter_data(parent, attribute(attributes, "key"));
    if (in_item && name == "graph") fail("nested graphs are not supported");
    if (name == "hyperedge") fail("hyperedges are not supported");
    if (parent == Element::root && name == "key") return enter_key(attributes);
    if (parent == Element::root && name == "graph") return enter_graph(attributes);
    if (parent == Element::key && name == "default") {
      last_edge_key_->fallback.clear();
      return Element::key_default;
    }
    if (parent != Element::outside) return Element::ignored;
    if (name != "graphml") fail("expected <graphml>, found " + excerpt(name));
    return Element::root;
  }

  Element enter_key(Attributes attributes) {
    const std::string_view owner = attribute(attributes, "for");
    const std::string_view id = attribute(attributes, "id");
    const std::string_view given = attribute(attributes, "attr.name");
    const std::string name = column_key(given.empty() ? id : given);
    if (owner != "edge" && owner != "graph") node_keys_[name].ids.emplace_back(id);
    if (owner == "node" || owner == "graph") return Element::ignored;
    last_edge_key_ = &edge_keys_[name];
    last_edge_key_->ids.emplace_back(id);
    return Element::key;
  }

  Element enter_graph(Attributes attributes) {
    if (std::exchange(has_graph_, true)) fail("the file holds several graphs");
    directed_ = attribute(attributes, "edgedefault") == "directed";
    label_key_ = node_keys_["name"];
    if (options_.weight == "none") return Element::graph;
    const std::string fallback = edge_keys_.contains("weight") ? "weight" : "value";
    const auto key =
        edge_keys_.find(options_.weight.empty() ? fallback : column_key(options_.weight));
    if (key != edge_keys_.end()) {
      weight_key_ = key->second;
    } else if (!options_.weight.empty()) {
      fail("--weight " + excerpt(options_.weight) + " is no attribute of edges");
    } else if (!edge_keys_.empty()) {
      listing_.note(source_, "edges have no 'weight'; --weight picks another attribute, such as " +
                                 excerpt(edge_keys_.begin()->first));
    }
    return Element::graph;
  }

  Element enter_node(Attributes attributes) {
    node_id_ = required(attributes, "id");
    text_.clear();
    return Element::node;
  }

  Element enter_edge(Attributes attributes) {
    const std::string_view own = attribute(attributes, "directed");
    listing_.lines.add(listing_.list.edges.size(), line());
    edges_.add(0, 0, own.empty() ? directed_ : own == "true" || own == "1");
    ids_.set_ends(required(attributes, "source"), required(attributes, "target"));
    text_ = weight_key_.fallback;
    return Element::edge;
  }

  Element enter_data(Element parent, std::string_view key) {
    const bool of_node = parent == Element::node;
    const auto& ids = (of_node ? label_key_ : weight_key_).ids;
    if (std::ranges::find(ids, key) == ids.end()) return Element::ignored;
    text_.clear();
    return of_node ? Element::label : Element::weight;
  }

  void add_text(const XML_Char* text, int size) {
    const Element element = open_.back();
    if (element == Element::key_default) last_edge_key_->fallback.append(text, size);
    if (element == Element::label || element == Element::weight) text_.append(text, size);
  }

  void close(const XML_Char* /*name*/) {
    const Element element = open_.back();
    open_.pop_back();
    if (element == Element::node) ids_.add_node(node_id_, text_, line());
    if (element != Element::edge) return;
    std::erase_if(text_, [](char c) { return c == '\n' || c == '\r'; });
    if (trimmed(text_).empty()) return;
    const auto weight = to_weight(text_);
    if (!weight) fail(no_weight_in(text_));
    listing_.weigh(*weight);
  }

  std::string_view required(Attributes attributes, std::string_view name) const {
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
  MixedEdges edges_;
  NodeIds ids_;
  // Expat loads nothing external, and limits the growth of entities itself.
  std::unique_ptr<XML_ParserStruct, decltype(&XML_ParserFree)> xml_{XML_ParserCreate(nullptr),
                                                                    XML_ParserFree};
  std::exception_ptr failure_;
  std::size_t bytes_since_event_ = 0;
  std::vector<Element> open_{Element::outside};

  std::map<std::string, Key> node_keys_;  ///< By name.
  std::map<std::string, Key> edge_keys_;
  Key* last_edge_key_ = nullptr;
  Key label_key_;
  Key weight_key_;
  bool has_graph_ = false;
  bool directed_ = false;
  std::string node_id_;
  std::string text_;  ///< The label of the open node, or the weight of the open edge.
};

}  // namespace

void parse_graphml(TextSource& source, const GraphReadOptions& options, GraphListing& listing) {
  GraphmlParser(source, options, listing).parse();
}

}  // namespace fovea
