#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "fovea/core/comm.hpp"
#include "fovea/core/error.hpp"
#include "fovea/energy/problem_file.hpp"
#include "fovea/io/image.hpp"
#include "io/memory_files.hpp"
#include "io/term_file.hpp"

namespace fovea {
namespace {

/// What a file's opening shows.
struct FormatSigns {
  ProblemFormat format = ProblemFormat::graph;
  VariableType type = VariableType::unstated;
};

std::string name_of(ProblemKind kind) {
  const auto names = problem_kind_names();
  return std::ranges::find(names, kind, &std::pair<std::string, ProblemKind>::second)->first;
}

FormatSigns signs_of(const TextSource& source, std::optional<ProblemKind> kind) {
  if (is_image(source.ahead()) && kind.value_or(ProblemKind::image) == ProblemKind::image) {
    return {ProblemFormat::image};
  }
  const GraphFormat graph = detect_graph_format(source);
  if (graph == GraphFormat::mtx || graph == GraphFormat::petsc) return {ProblemFormat::matrix};
  const TermOpening opening = inspect_terms(source);
  const std::string extension = file_extension(source.path());
  const bool may_be_qubo = kind.value_or(ProblemKind::qubo) == ProblemKind::qubo;
  FormatSigns signs{.type = opening.type};
  if (opening.format == TermFormat::qbsolv) {
    signs.format = ProblemFormat::qbsolv;
  } else if (opening.format == TermFormat::orlib && may_be_qubo) {
    signs.format = ProblemFormat::orlib;
  } else if (opening.format == TermFormat::gset && graph != GraphFormat::metis) {
    signs.format =
        extension == "sparse" && may_be_qubo ? ProblemFormat::biqmac : ProblemFormat::gset;
  } else if (opening.format == TermFormat::coo && graph != GraphFormat::metis &&
             graph != GraphFormat::konect) {
    signs.format = ProblemFormat::coo;
  }
  return signs;
}

FormatSigns inspect(MPI_Comm comm, const std::string& path, const ProblemReadOptions& options) {
  FormatSigns signs;
  agree(comm, [&] {
    if (rank_of(comm) != 0) return;
    std::error_code missing;
    if (memory_file(path) != nullptr && !std::holds_alternative<std::string>(*memory_file(path))) {
      signs.format = ProblemFormat::graph;
    } else if (!std::filesystem::is_other(path, missing)) {
      signs = signs_of(TextSource(path), options.kind);
    } else if (!options.format && options.kind != ProblemKind::image) {
      throw InputError(path, "a pipe can be read only once, so give its `format`");
    }
  });
  broadcast(comm, signs);
  return signs;
}

std::optional<ProblemKind> stated_kind(ProblemFormat format, VariableType type) {
  if (format == ProblemFormat::image) return ProblemKind::image;
  if (format == ProblemFormat::qbsolv || format == ProblemFormat::orlib ||
      format == ProblemFormat::biqmac || type == VariableType::binary) {
    return ProblemKind::qubo;
  }
  return type == VariableType::spin ? std::optional(ProblemKind::ising) : std::nullopt;
}

std::string_view choices_for(ProblemFormat format) {
  if (format == ProblemFormat::gset) {
    return "a file that opens with 'n m' may be a Gset graph or a Biq Mac matrix: give "
           "`as=maxcut`, `as=ising` or `as=qubo`";
  }
  if (format == ProblemFormat::coo) {
    return "there is no line '# vartype=SPIN' or '# vartype=BINARY': give `as=ising`, `as=qubo` or "
           "`as=maxcut`";
  }
  return "the file does not say which energy it holds: give `as=maxcut`, qubo, ising or hopfield";
}

bool has_edge_options(const GraphReadOptions& graph) {
  return graph.directed || graph.header || !graph.weight.empty() || graph.repeats ||
         graph.separator || !graph.columns.empty();
}

}  // namespace

std::vector<std::pair<std::string, ProblemKind>> problem_kind_names() {
  return {{"maxcut", ProblemKind::maxcut},
          {"qubo", ProblemKind::qubo},
          {"ising", ProblemKind::ising},
          {"hopfield", ProblemKind::hopfield},
          {"image", ProblemKind::image}};
}

ProblemReadOptions identify_problem(MPI_Comm comm, const std::string& path,
                                    ProblemReadOptions options) {
  const FormatSigns signs = inspect(comm, path, options);
  ProblemFormat format = options.format.value_or(signs.format);
  if (options.kind == ProblemKind::image) format = ProblemFormat::image;
  const auto stated = stated_kind(format, signs.type);
  if (!stated && !options.kind) throw InputError(path, choices_for(format));
  if (stated && options.kind && stated != options.kind) {
    throw InputError(path, fmt::format("the file holds a problem of the kind {}, but `as` is {}",
                                       name_of(*stated), name_of(*options.kind)));
  }
  if (stated) options.kind = stated;
  const bool is_graph =
      options.kind == ProblemKind::maxcut || options.kind == ProblemKind::hopfield;
  if (!options.format && format == ProblemFormat::gset && options.kind == ProblemKind::qubo) {
    throw InputError(path,
                     "does a line 'i j q' count twice, as in a symmetric matrix, or once? Give "
                     "`format=biqmac` for twice, or `format=gset` for once");
  }
  // A graph's reader knows that an edge listed both ways is one edge.
  if ((format == ProblemFormat::matrix && options.kind == ProblemKind::maxcut) ||
      (format == ProblemFormat::coo && (is_graph || !options.graph.columns.empty())) ||
      (format == ProblemFormat::gset && is_graph && has_edge_options(options.graph))) {
    format = ProblemFormat::graph;
  }
  options.format = format;
  return options;
}

}  // namespace fovea
