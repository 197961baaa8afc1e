#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <unistd.h>
#include <zlib.h>

#include <algorithm>
#include <cstdio>
#include <fstream>
#include <functional>
#include <numeric>
#include <set>
#include <sstream>
#include <string>

#include "fovea/core/comm.hpp"
#include "fovea/core/error.hpp"
#include "fovea/io/graph_file.hpp"

namespace fovea::samples {

/// A file that all ranks can read while it lives. Collective.
class SampleFile {
 public:
  explicit SampleFile(std::string_view content, const std::string& extension = "txt") {
    static int made = 0;
    path_ = testing::TempDir() + "fovea-" + std::to_string(getpid()) + "-" + std::to_string(++made);
    path_ += "." + extension;
    if (rank_of(MPI_COMM_WORLD) == 0) std::ofstream(path_, std::ios::binary) << content;
    broadcast(MPI_COMM_WORLD, path_);
  }
  ~SampleFile() {
    barrier(MPI_COMM_WORLD);
    if (rank_of(MPI_COMM_WORLD) == 0) std::remove(path_.c_str());
  }
  SampleFile(const SampleFile&) = delete;
  SampleFile& operator=(const SampleFile&) = delete;

  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] std::string content() const {
    std::ostringstream text;
    text << std::ifstream(path_, std::ios::binary).rdbuf();
    return text.str();
  }

 private:
  std::string path_;
};

inline std::string gzipped(const std::string& text) {
  const SampleFile file("");
  if (rank_of(MPI_COMM_WORLD) == 0) {
    gzFile out = gzopen(file.path().c_str(), "wb1");
    gzwrite(out, text.data(), text.size());
    gzclose(out);
  }
  barrier(MPI_COMM_WORLD);
  return file.content();
}

/// The message of the InputError that `action` throws.
inline std::string refusal_of(const std::function<void()>& action) {
  try {
    action();
  } catch (const InputError& error) {
    return error.what();
  }
  return "no error";
}

/// Even the smallest text is cut into one slice for each rank.
inline NamedGraph graph_from(std::string_view text, GraphReadOptions options = {},
                             const std::string& extension = "txt") {
  options.slice_threshold = 0;
  return read_graph(MPI_COMM_WORLD, SampleFile(text, extension).path(), options);
}

inline std::string graph_refusal(std::string_view text, const GraphReadOptions& options = {},
                                 const std::string& extension = "txt") {
  return refusal_of([&] { graph_from(text, options, extension); });
}

inline StringList all_names(const NamedGraph& named) {
  std::vector<Node> nodes(named.names.size());
  std::iota(nodes.begin(), nodes.end(), 0);
  return named.names.names_of(nodes);
}

/// The whole graph in sorted words: `a-b` or `a>b`, with `:weight` unless it is 1 and `/type` for
/// each type, and the bare name of a node without edges.
inline std::string spelled(const NamedGraph& named) {
  const Graph graph = replicate(named.graph);
  const StringList names = all_names(named);
  std::set<std::string> words;
  std::vector<bool> touched(names.size());
  for (Node row = 0; row < graph.nodes(); ++row) {
    for (auto k = graph.offsets[row]; k < graph.offsets[row + 1]; ++k) {
      const Node other = graph.neighbours[k];
      touched[row] = touched[other] = true;
      if (!graph.directed && names[other] < names[row]) continue;
      std::ostringstream word;
      word << names[row] << (graph.directed ? '>' : '-') << names[other];
      if (graph.weight(k) != 1) word << ':' << graph.weight(k);
      std::set<std::string> types;
      for (auto t = graph.typed() ? graph.types.offsets[k] : 0;
           graph.typed() && t < graph.types.offsets[k + 1]; ++t) {
        types.insert(graph.types.names[graph.types.types[t]]);
      }
      for (const std::string& type : types) word << '/' << type;
      words.insert(word.str());
    }
  }
  for (std::size_t node = 0; node < names.size(); ++node) {
    if (!touched[node]) words.emplace(names[node]);
  }
  std::string text;
  for (const std::string& word : words) text.append(text.empty() ? "" : " ").append(word);
  return text;
}

/// A file's text and what should come of it: the spelled graph, or part of a message.
struct Case {
  std::string text;
  std::string expected;
};

inline void expect_graphs(const std::vector<Case>& cases, const GraphReadOptions& options = {},
                          const std::string& extension = "txt") {
  for (const Case& sample : cases) {
    std::string found;
    const std::string refusal =
        refusal_of([&] { found = spelled(graph_from(sample.text, options, extension)); });
    EXPECT_EQ(found, sample.expected) << sample.text << "\n" << refusal;
  }
}

inline void expect_refusals(const std::vector<Case>& cases, const std::string& extension = "txt") {
  for (const Case& sample : cases) {
    EXPECT_THAT(graph_refusal(sample.text, {}, extension), testing::HasSubstr(sample.expected))
        << sample.text;
  }
}

inline void expect_notes(const std::vector<Case>& cases) {
  for (const Case& sample : cases) {
    EXPECT_THAT(graph_from(sample.text).facts.notes,
                testing::Contains(testing::HasSubstr(sample.expected)))
        << sample.text;
  }
}

}  // namespace fovea::samples
