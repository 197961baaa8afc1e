#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "core/exact_sum.hpp"
#include "fovea/core/comm.hpp"
#include "fovea/core/error.hpp"
#include "io/graph/node_numbering.hpp"

namespace fovea {
namespace {

AssemblyOptions assembly_for(Stated stated, const GraphReadOptions& options) {
  AssemblyOptions assembly{.repeats = options.repeats.value_or(Repeats::sum),
                           .mirrors = Mirrors::one_edge,
                           .block = options.block};
  if (stated == Stated::undirected || stated == Stated::mirrored) return assembly;
  assembly.directed = options.directed.value_or(stated == Stated::directed);
  if (!options.directed) {
    assembly.mirrors =
        stated == Stated::nothing ? Mirrors::directed_if_unequal : Mirrors::directed_unless_all;
  }
  return assembly;
}

void apply_column_options(MPI_Comm comm, const std::string& path, const GraphReadOptions& options,
                          EdgeList& list) {
  if (options.weight == "none") release(list.weights);
  if (!options.weight.empty() && options.weight != "none" &&
      !any_rank(comm, !list.weights.empty())) {
    throw InputError(path,
                     "no edge has the weight " + excerpt(options.weight) + " that `weight` names");
  }
  if (options.type == "none") release(list.types);
  if (!options.type.empty() && options.type != "none" && !any_rank(comm, !list.types.empty())) {
    throw InputError(path, "no edge has the type " + excerpt(options.type) + " that `type` names");
  }
  if (options.repeats == Repeats::sum) list.weights.resize(list.edges.size(), 1);
}

double total_weight(const Graph& graph) {
  ExactSum sum;
  for (Node row = 0; row < graph.rows.owned(); ++row) {
    const Node last = graph.directed ? graph.nodes() : graph.rows.first() + row;
    for (auto k = graph.offsets[row]; k < graph.offsets[row + 1] && graph.neighbours[k] <= last;
         ++k) {
      sum.add(graph.weights[k]);
    }
  }
  return sum.total(graph.comm);
}

void count_facts(const Graph& graph, GraphFacts& facts) {
  const std::int64_t entries = all_sum<std::int64_t>(graph.comm, std::ssize(graph.neighbours));
  facts.directed = graph.directed;
  facts.weighted = graph.weighted;
  facts.types = std::ssize(graph.types.names);
  facts.nodes = graph.nodes();
  facts.edges = graph.directed ? entries : (entries + facts.self_loops) / 2;
  facts.total_weight = graph.weighted ? total_weight(graph) : static_cast<double>(facts.edges);
}

/// Turns what the assembly found into errors and notes. Every method is collective.
class AssemblyReport {
 public:
  AssemblyReport(const std::string& path, const GraphListing& listing, const EdgeCensus& census,
                 const GraphReadOptions& options, NamedGraph& result)
      : path_(path), listing_(listing), census_(census), options_(options), result_(result) {}

  void check_mirrors() const {
    const Declaration& declared = listing_.declared;
    const bool is_metis = declared.direction == Stated::mirrored;
    if (is_metis && census_.one_way.count > 0) {
      fail(fmt::format("the edge {} is missing from the line of its second node",
                       pair(census_.one_way)));
    }
    const bool is_triangle = listing_.lower.count > 0 && listing_.upper.count > 0;
    if (is_triangle && declared.direction == Stated::directed) {
      fail("a skew-symmetric matrix stores one triangle, but this has both; declare it 'general'");
    }
    if ((is_metis || is_triangle) && census_.unequal.count > 0) {
      fail(fmt::format("the graph is declared symmetric, but {} has two different weights",
                       pair(census_.unequal)));
    }
    // Writers differ on whether a loop is listed once or twice.
    const std::int64_t listed = listing_.entries;
    if (!is_metis || listed == 2 * declared.entries || result_.facts.edges == declared.entries)
      return;
    fail(fmt::format(
        "{} edges are declared, but {} found{}", declared.entries, listed / 2,
        listed == declared.entries ? ": the header must count each edge once, not twice" : ""));
  }

  void note_direction() {
    const Stated stated = listing_.declared.direction;
    if (stated == Stated::mirrored) return;
    if (result_.graph.directed) {
      if (stated != Stated::nothing || options_.directed) return;
      note(fmt::format(
          "read as directed, since {} different weights in the two directions, as {} does; "
          "`undirected` adds them up",
          pairs_have(census_.unequal), pair(census_.unequal)));
    } else if (census_.unequal.count > 0) {
      note(fmt::format(
          "{} different weights in the two directions, as {} does; {}", pairs_have(census_.unequal),
          pair(census_.unequal),
          options_.repeats == Repeats::keep_largest ? "kept the larger" : "added them up"));
    } else if (census_.mirrored.count > 0) {
      const bool decided = options_.directed || stated == Stated::undirected;
      note(fmt::format("{} of {} listed in both directions, and counted once{}",
                       census_.mirrored.count, counted(result_.facts.edges, "edge"),
                       decided ? "" : "; `directed` keeps direction"));
    }
  }

  void note_repeats() {
    if (census_.repeats.count == 0) return;
    const char* action = "each counts once; `repeats=sum` makes the counts weights";
    if (result_.graph.weighted) {
      action = options_.repeats == Repeats::keep_largest
                   ? "kept the largest weight"
                   : "added the weights up; `repeats=max` keeps the largest";
    }
    std::vector<std::int64_t> mine;
    for (const std::size_t place : census_.repeat_places) {
      if (!listing_.lines.empty()) mine.push_back(listing_.lines[place]);
    }
    const auto lines = all_gather(result_.graph.comm, mine);
    note(fmt::format("{}, such as {}: {}", counted(census_.repeats.count, "repeated edge"),
                     pair(census_.repeats), action),
         lines.size() > 1 ? lines[1] : 0);
  }

  void note_skipped() {
    const auto tell = [&](const Count& count, std::string_view noun, std::string_view text) {
      if (count.count > 0)
        note(fmt::format("{}, the first here, {}", counted(count.count, noun), text), count.line);
    };
    tell(listing_.lone_nodes, "line", "with one name only: each makes a node and no edge");
    tell(listing_.comments, "line", "skipped as comments for starting with # or %");
    tell(listing_.headings, "line", "skipped for repeating the header or a title");
    tell(listing_.summaries, "line",
         "skipped as totals or remarks; `header=yes` or `header=no` keeps them");
    tell(listing_.odd_edges, "line", "unlike the others but read as edges; a # in front skips one");
    tell(listing_.zeros, "stored zero", "left out");
  }

 private:
  [[nodiscard]] std::string pair(const EdgeCensus::Finding& finding) const {
    const StringList names =
        result_.names.names_of(std::array{finding.example.from, finding.example.to});
    return fmt::format("{} - {}", excerpt(names[0]), excerpt(names[1]));
  }

  static std::string pairs_have(const EdgeCensus::Finding& finding) {
    return counted(finding.count, "pair") + (finding.count == 1 ? " has" : " have");
  }

  void note(std::string_view text, std::int64_t line = 0) {
    result_.facts.notes.push_back(
        fmt::format("{}{}: {}", path_, line > 0 ? fmt::format(":{}", line) : "", text));
  }

  [[noreturn]] void fail(std::string_view cause) const { throw InputError(path_, cause); }

  const std::string& path_;
  const GraphListing& listing_;
  const EdgeCensus& census_;
  const GraphReadOptions& options_;
  NamedGraph& result_;
};

}  // namespace

NamedGraph finish_graph(MPI_Comm comm, const std::string& path, GraphListing listing,
                        const GraphReadOptions& options) {
  const Declaration& declared = listing.declared;
  if (declared.columns >= 0 && declared.columns != declared.nodes) {
    throw InputError(path, fmt::format("a graph needs a square matrix, but this one is {} x {}",
                                       declared.nodes, declared.columns));
  }
  apply_column_options(comm, path, options, listing.list);
  number_types(comm, path, listing);
  NamedGraph result;
  result.names = number_nodes(comm, path, listing, options.keep_numbering);
  EdgeCensus census;
  result.graph = assemble_graph(comm, result.names.size(), std::move(listing.list),
                                assembly_for(declared.direction, options), &census);
  if (!options.keep_numbering) result.graph.salt = options.salt;
  result.facts = {.format = declared.format,
                  .self_loops = census.loops,
                  .repeats = census.repeats.count,
                  .mirrors = result.graph.directed ? 0 : census.mirrored.count,
                  .notes = listing.notes};
  const auto is_finite = [](double weight) { return std::isfinite(weight); };
  if (any_rank(comm, !std::ranges::all_of(result.graph.weights, is_finite))) {
    throw InputError(path, "the weights of an edge add up to no finite number");
  }
  count_facts(result.graph, result.facts);

  AssemblyReport report(path, listing, census, options, result);
  report.check_mirrors();
  report.note_direction();
  report.note_repeats();
  report.note_skipped();
  if (options.directed == true && !result.graph.directed) {
    // The rows of an undirected graph already hold each edge as two arcs.
    result.graph.directed = true;
    count_facts(result.graph, result.facts);
  }
  return result;
}

}  // namespace fovea
