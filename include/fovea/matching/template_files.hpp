// What the search for a template writes. All that is here is collective.
#pragma once

#include <optional>
#include <span>
#include <string>

#include "fovea/io/graph_file.hpp"
#include "fovea/io/output.hpp"
#include "fovea/matching/match.hpp"

namespace fovea::matching {

/// Writes `a,b,confidence,solution` as `MatchOptions::on_fits` is given fits, whole or not at all.
class FitWriter {
 public:
  /// The graphs must outlive it. The file is opened when it is first needed.
  FitWriter(std::string path, const NamedGraph& a, const NamedGraph& b)
      : path_(std::move(path)), a_(a), b_(b) {}

  void add(std::span<const Node> fits, std::span<const float> confidence);
  void finish();

 private:
  std::string path_;
  const NamedGraph& a_;
  const NamedGraph& b_;
  std::optional<PartWriter> file_;
  StringList names_;
  std::int64_t written_ = 0;
};

/// Writes `source,target`, and `type` if the edges have one, under the template's names.
void write_missing_edges(const std::string& path, const NamedGraph& a, const TemplateFit& fit);

/// Puts into the run's report and summary how the template fits, and whether that is proved.
void summarise_fit(const NamedGraph& a, const TemplateFit& fit, Run& run);

}  // namespace fovea::matching
