#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "fovea/io/tokenizer.hpp"
#include "io/graph/parsers.hpp"

namespace fovea {
namespace {

using Words = std::vector<std::string>;

/// The first few words of the opening lines, in lower case.
struct FirstLines {
  std::vector<Words> comments;  ///< Those above the first other line.
  std::vector<Words> lines;
  std::set<std::size_t> widths;  ///< Of `lines`, in words.
};

FirstLines split_first_lines(const TextSource& source) {
  constexpr std::size_t most_lines = 200;
  constexpr std::size_t most_words = 12;
  FirstLines start;
  TextSource text = source.preview();
  for (Tokenizer line(text); start.lines.size() < most_lines && line.next_line();) {
    const bool is_comment = line.rest().starts_with('#') || line.rest().starts_with('%');
    Words words;
    while (words.size() < most_words && line.has_word()) words.push_back(lower_case(line.word("")));
    if (is_comment && start.lines.empty()) start.comments.push_back(words);
    // DIMACS files may open with any number of comments.
    const bool is_remark = words[0] == "c" && start.lines.size() + 1 == most_lines;
    if (is_comment || (is_remark && start.lines[0][0] == "c")) continue;
    start.widths.insert(words.size());
    start.lines.push_back(std::move(words));
  }
  return start;
}

bool is_one_of(std::string_view word, std::initializer_list<std::string_view> choices) {
  return std::ranges::find(choices, word) != choices.end();
}

bool is_dimacs(const FirstLines& start) {
  const auto line = std::ranges::find_if(start.lines, [](auto& words) { return words[0] != "c"; });
  return line != start.lines.end() && line->size() >= 4 && (*line)[0] == "p" &&
         !to_real((*line)[1]) && to_integer((*line)[3]);
}

bool is_gml(const FirstLines& start) {
  constexpr std::size_t most_lines_before_graph = 10;
  std::string text;
  for (std::size_t k = 0; k < std::min(start.lines.size(), most_lines_before_graph); ++k) {
    for (const std::string& word : start.lines[k]) text += " " + word;
  }
  return text.find(" graph [") != std::string::npos || text.find(" graph[") != std::string::npos;
}

bool is_sif(const FirstLines& start) {
  const auto is_relation = [](const Words& words) {
    return words.size() > 2 &&
           is_one_of(words[1], {"pp", "pd", "pr", "rc", "cr", "gl", "pm", "mp"});
  };
  const auto fits = [&](const Words& words) { return words.size() == 1 || is_relation(words); };
  return std::ranges::all_of(start.lines, fits) && std::ranges::any_of(start.lines, is_relation);
}

std::optional<GraphFormat> by_comments(const FirstLines& start) {
  if (start.comments.empty()) return std::nullopt;
  const Words& first = start.comments[0];

  const std::string kind = first[0] == "%" && first.size() > 1 ? first[1] : first[0].substr(1);
  if (first[0][0] == '%' && is_one_of(kind, {"sym", "asym", "bip"})) return GraphFormat::konect;
  for (const Words& words : start.comments) {
    // networkx stamps its adjacency lists with the time, as in "# GMT Mon Jan 4 10:00:00 2027".
    if (words.size() == 7 && words[1] == "gmt") return GraphFormat::adjlist;
    if (std::ranges::count(words, "nodes:") > 0 && std::ranges::count(words, "edges:") > 0) {
      return GraphFormat::snap;
    }
  }
  return std::nullopt;
}

std::optional<GraphFormat> by_keywords(const FirstLines& start) {
  if (start.lines.empty()) return std::nullopt;
  const std::string& first = start.lines[0][0];
  for (const std::string_view tag : {"<?xml", "<graph", "<gexf", "<!--", "<!doctype"}) {
    if (first.starts_with(tag)) return GraphFormat::graphml;
  }
  if (first == "leda.graph") return GraphFormat::leda;
  if (is_one_of(first, {"*vertices", "*network", "*description"})) return GraphFormat::pajek;
  if (is_dimacs(start)) return GraphFormat::dimacs;
  if (is_gml(start)) return GraphFormat::gml;
  if (is_sif(start)) return GraphFormat::sif;
  return std::nullopt;
}

/// For files that nothing in their opening gives away, or that are damaged.
GraphFormat by_extension(const std::string& extension, const FirstLines& start) {
  if (extension == "sif") return GraphFormat::sif;
  if (extension == "adjlist") return GraphFormat::adjlist;
  if (extension == "lgl") return GraphFormat::lgl;
  if (extension == "gml") return GraphFormat::gml;
  // Without its banner, the size line of a matrix would pass for an edge.
  if (extension == "mtx" && !start.lines.empty() && start.lines[0].size() == 3 &&
      start.lines[0][0] == start.lines[0][1]) {
    return GraphFormat::mtx;
  }
  const bool is_numbered = !start.lines.empty() && to_integer(start.lines[0][0]);
  const bool is_ragged = start.widths.size() > 1;
  if (is_numbered && (extension == "metis" || (extension == "graph" && is_ragged))) {
    return GraphFormat::metis;
  }
  return GraphFormat::edges;
}

/// The name of a format that fovea does not read, and that could pass for an edge list.
std::optional<std::string_view> foreign_format(const TextSource& source) {
  const std::string extension = file_extension(source.path());
  if (extension == "tgf") return "the Trivial Graph Format";
  const FirstLines start = split_first_lines(source);
  if (start.lines.empty()) return std::nullopt;
  const std::string& first = start.lines[0][0];
  if (first.starts_with("nodedef>")) return "GUESS's GDF";
  if (first == "*node") return "NetDraw's VNA";
  if (first == "dl" && lower_case(source.ahead()).find("data:") != std::string::npos)
    return "UCINET's DL";
  const bool opens_alone = start.lines[0].size() == 1 && is_one_of(first, {"{", "["});
  if (opens_alone || first.starts_with("{\"") || first.starts_with("[{") || first.starts_with("[["))
    return "JSON";
  const auto opens_dot = [](const Words& words) {
    const std::string_view word = std::string_view(words[0]).substr(0, words[0].find('{'));
    return is_one_of(word, {"graph", "digraph", "strict"}) && words.back().ends_with('{');
  };
  if (std::ranges::any_of(start.lines, opens_dot)) return "Graphviz's DOT";
  return std::nullopt;
}

}  // namespace

void refuse_foreign_format(const TextSource& source) {
  if (const auto name = foreign_format(source)) {
    source.fail_file(
        fmt::format("this looks like {}, which fovea does not read: save the graph as an edge list "
                    "or as GraphML, or give `format=edges` if it is one",
                    *name));
  }
}

GraphFormat detect_graph_format(const TextSource& source) {
  if (is_petsc_binary(source.ahead())) return GraphFormat::petsc;
  // A banner that is out of place is an error, where an edge list would gain a false edge.
  constexpr std::size_t banner_bytes = 1024;
  if (lower_case(source.ahead().substr(0, banner_bytes)).find("%matrixmarket") !=
      std::string::npos) {
    return GraphFormat::mtx;
  }
  const FirstLines start = split_first_lines(source);
  if (const auto format = by_comments(start)) return *format;
  if (const auto format = by_keywords(start)) return *format;
  if (fits_metis(source)) return GraphFormat::metis;
  if (fits_gset(source)) return GraphFormat::gset;
  return by_extension(file_extension(source.path()), start);
}

}  // namespace fovea
