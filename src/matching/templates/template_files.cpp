#include "fovea/matching/template_files.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <numeric>

#include "fovea/core/comm.hpp"
#include "fovea/io/csv.hpp"
#include "fovea/io/output.hpp"
#include "fovea/io/text_source.hpp"
#include "matching/files/match_line.hpp"

namespace fovea::matching {
namespace {

StringList names_of_all(const NamedGraph& named) {
  std::vector<Node> nodes(named.graph.nodes());
  std::iota(nodes.begin(), nodes.end(), 0);
  return named.names.names_of(nodes);
}

std::string missing_edges_text(const NamedGraph& a, const TemplateFit& fit) {
  constexpr std::size_t most_shown = 20;
  const StringList names = names_of_all(a);
  std::vector<std::string> shown;
  for (const TypedEdge& edge : fit.missing_edges) {
    if (shown.size() == most_shown) {
      shown.emplace_back("and more (`missing_edges` writes all)");
      break;
    }
    shown.push_back(fmt::format("{} {} {}{}", excerpt(names[edge.from]),
                                a.graph.directed ? "->" : "--", excerpt(names[edge.to]),
                                edge.type.empty() ? "" : " as " + excerpt(edge.type)));
  }
  return fmt::format("{}", fmt::join(shown, ", "));
}

void summarise_exact_fit(const TemplateFit& fit, Run& run) {
  if (fit.is_complete) {
    run.note(fmt::format("the template fits exactly, in {}; the search is complete",
                         counted(fit.fits.value_or(0), "way")));
  } else if (!fit.listed) {
    run.note(
        "the template fits exactly; the search for further fits is incomplete, so the confidences "
        "are estimates");
  } else {
    const std::string line = fmt::format("listed {} of {} exact fits; the list is incomplete",
                                         *fit.listed, fit.fits ? std::to_string(*fit.fits) : "the");
    run.timed_out() ? run.warn(line) : run.note(line);
  }
}

}  // namespace

void FitWriter::add(std::span<const Node> fits, std::span<const float> confidence) {
  MPI_Comm comm = a_.graph.comm;
  std::string text;
  if (!file_) {
    file_.emplace(comm, path_);
    names_ = names_of_all(a_);
    if (rank_of(comm) == 0) text = "a,b,confidence,solution\n";
  }
  const StringList partners = b_.names.names_of(fits);
  const std::int64_t count = std::ssize(fits) / std::ssize(names_);
  const std::int64_t before = written_ + sum_before(comm, count);
  written_ += all_sum(comm, count);
  std::size_t cell = 0;
  for (std::int64_t fit = 1; fit <= count; ++fit) {
    const std::string ending = fmt::format(",{}\n", before + fit);
    for (std::size_t node = 0; node < names_.size(); ++node, ++cell) {
      append_match_line(text, names_[node], partners[cell], confidence[cell], ending);
    }
  }
  file_->append(text);
}

void FitWriter::finish() {
  add({}, {});
  if (file_) file_->commit();
}

void write_missing_edges(const std::string& path, const NamedGraph& a, const TemplateFit& fit) {
  const StringList names = names_of_all(a);
  std::string text = a.graph.typed() ? "source,target,type\n" : "source,target\n";
  for (const TypedEdge& edge : fit.missing_edges) {
    append_csv_field(text, names[edge.from]);
    append_csv_field(text += ',', names[edge.to]);
    if (a.graph.typed()) append_csv_field(text += ',', edge.type);
    text += '\n';
  }
  write_parts(a.graph.comm, path, rank_of(a.graph.comm) == 0 ? text : "");
}

void summarise_fit(const NamedGraph& a, const TemplateFit& fit, Run& run) {
  run.figure("exact_fit", fit.is_exact);
  run.figure("search_complete", fit.is_complete);
  if (fit.fits) run.figure("fits", *fit.fits);
  if (fit.listed) run.figure("listed_fits", *fit.listed);
  if (fit.is_exact || !fit.listed)
    run.figure("missing_edges", std::int64_t{std::ssize(fit.missing_edges)});
  if (fit.is_exact) return summarise_exact_fit(fit, run);
  const std::string verdict =
      fit.fits ? "the template has no exact fit" : "no exact fit of the template was found";
  if (fit.listed) {
    return run.warn(fmt::format(
        "{}, so none is listed; the search is {}. Without `solutions`, the best fit is written",
        verdict, fit.is_complete ? "complete" : "incomplete"));
  }
  run.figure("added_edges", fit.added_edges);
  run.figure("other_labels", fit.other_labels);
  std::string flaws = "lacks " + counted(std::ssize(fit.missing_edges), "edge");
  if (fit.added_edges > 0) flaws += ", adds " + counted(fit.added_edges, "edge");
  if (fit.other_labels > 0) flaws += ", changes " + counted(fit.other_labels, "label");
  run.warn(fmt::format(
      "{}; this one {}. The search is {}", verdict, flaws,
      fit.is_complete ? "complete: no fit is better" : "incomplete: a better fit may exist"));
  if (!fit.missing_edges.empty()) run.note("missing edges: " + missing_edges_text(a, fit));
}

}  // namespace fovea::matching
