#include "cli/match_many.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "fovea/core/error.hpp"
#include "fovea/matching/group_files.hpp"
#include "fovea/matching/knowledge_files.hpp"

namespace fovea::cli {
namespace {

std::vector<matching::Attributes> read_all_attributes(std::span<const NamedGraph> named,
                                                      const std::vector<std::string>& paths,
                                                      const std::vector<std::string>& same,
                                                      DecimalMark decimal,
                                                      std::vector<std::string>& notes) {
  std::vector<matching::Attributes> all;
  for (std::size_t k = 1; k < paths.size(); ++k) {
    auto [first, other] =
        matching::read_attributes(paths[0], paths[k], named[0], named[k], decimal, notes, same);
    if (all.empty()) all.push_back(std::move(first));
    if (other.value_names != all[0].value_names || other.text_names != all[0].text_names) {
      throw InputError(paths[k], "needs the same columns, of the same kinds, as " + paths[1]);
    }
    all.push_back(std::move(other));
  }
  return all;
}

}  // namespace

void match_many_files(std::span<const NamedGraph> named, const GroupFiles& files,
                      const std::vector<std::string>& same, DecimalMark decimal,
                      const matching::MatchOptions& options, Run& run) {
  std::vector<const Graph*> graphs;
  for (const NamedGraph& one : named) graphs.push_back(&one.graph);
  matching::GroupKnowledge knowledge;
  matching::Groups truth;
  {
    const auto timer = run.phase("read");
    std::vector<std::string> notes;
    if (!files.seeds.empty())
      knowledge.seeds = matching::read_groups(files.seeds, named, false, notes);
    if (!files.truth.empty()) truth = matching::read_groups(files.truth, named, true, notes);
    knowledge.attributes = read_all_attributes(named, files.attributes, same, decimal, notes);
    for (auto note = notes.begin(); note != notes.end(); ++note) {
      if (std::find(notes.begin(), note, *note) == note) run.warn(*note);
    }
  }
  if (!run.admit(matching::memory_to_match_many(graphs, options))) return;

  run.reserve(run.elapsed() * (files.consensus.empty() ? 1 : 2));
  const matching::GroupResult result = matching::match_many(graphs, knowledge, options, run);
  const auto timer = run.phase("write");
  matching::write_groups(files.output, named, result);
  if (!files.consensus.empty()) matching::write_consensus(files.consensus, graphs, result);
  matching::summarise_groups(result, run);
  if (truth.empty()) return;
  const double accuracy = matching::group_accuracy(result.groups, truth);
  run.figure("accuracy", accuracy);
  run.note(fmt::format("accuracy {:.4f}, over the true pairs of all pairs of graphs", accuracy));
}

}  // namespace fovea::cli
