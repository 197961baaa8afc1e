#include "learning/training/candidate.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "fovea/core/comm.hpp"

namespace fovea::learning {
namespace {

std::string entry(const std::string& name, const char* part) { return name + "." + part; }

std::string vector_entry(const std::string& name, std::size_t index) {
  return fmt::format("{}.memory.{}", name, index);
}

void count_initial_states(Network& network) {
  Layout& layout = network.layout;
  layout.initial_states = (network.parameters.size() - layout.initial_state(0)) / layout.neurons;
}

}  // namespace

void Candidate::restart(const Network& whole, Network staged,
                        std::vector<std::int64_t> staged_origins) {
  record_states = whole.get(Group::initial_state);
  origins = std::move(staged_origins);
  network = std::move(staged);
  best = network.parameters;
  memory.clear();
}

Network Candidate::best_whole() const {
  const Layout& layout = network.layout;
  Network whole;
  whole.layout = layout;
  whole.parameters.assign(best.data(), best.data() + layout.initial_state(0));
  whole.parameters.insert(whole.parameters.end(), record_states.begin(), record_states.end());
  count_initial_states(whole);
  for (std::size_t state = 0; state < origins.size(); ++state) {
    if (origins[state] < 0) continue;
    std::copy_n(&best[layout.initial_state(state)], layout.neurons,
                whole.initial_state(origins[state]).begin());
  }
  return whole;
}

void Candidate::share(MPI_Comm comm, int root) {
  broadcast(comm, progress, root);
  broadcast(comm, network.parameters, root);
  broadcast(comm, best, root);
  broadcast(comm, memory, root);
  broadcast(comm, fallback, root);
  broadcast(comm, record_states, root);
  broadcast(comm, origins, root);
  count_initial_states(network);
}

void Candidate::save(CheckpointWriter& out, const std::string& name,
                     const ParameterSplit* split) const {
  out.put(entry(name, "progress"), progress);
  out.put_array(entry(name, "parameters"), network.parameters);
  out.put_array(entry(name, "best"), best);
  if (split == nullptr) {
    out.put_array(entry(name, "memory"), memory);
  } else {
    for (std::size_t index = 0, count = split->vectors_in(memory); index < count; ++index) {
      out.put_slices(vector_entry(name, index),
                     std::span(memory).subspan(index * split->count(), split->count()));
    }
  }
  out.put_array(entry(name, "fallback"), fallback);
  out.put_array(entry(name, "record states"), record_states);
  out.put_array(entry(name, "origins"), origins);
}

Candidate Candidate::load(const CheckpointReader& in, const std::string& name,
                          const Layout& layout) {
  Candidate candidate{in.get<Progress>(entry(name, "progress")),
                      Network(layout),
                      in.get_array<double>(entry(name, "best")),
                      {},
                      in.get_array<double>(entry(name, "fallback")),
                      in.get_array<double>(entry(name, "record states")),
                      in.get_array<std::int64_t>(entry(name, "origins"))};
  candidate.network.parameters = in.get_array<double>(entry(name, "parameters"));
  count_initial_states(candidate.network);
  return candidate;
}

// It is one array, or if ranks have shared it, one for each of its vectors.
void Candidate::load_memory(const CheckpointReader& in, const std::string& name,
                            const ParameterSplit* split) {
  const auto append = [&](const std::string& array, std::size_t at) {
    const std::size_t count = split != nullptr ? split->count() : in.size<double>(array);
    memory.resize(memory.size() + count);
    in.read_slice(array, at + (split != nullptr ? split->first() : 0),
                  std::span(memory).last(count));
  };
  if (const std::string whole = entry(name, "memory"); in.has(whole)) {
    const std::size_t size = in.size<double>(whole);
    for (std::size_t at = 0; at < size; at += split != nullptr ? split->total() : size)
      append(whole, at);
  }
  for (std::size_t index = 0; in.has(vector_entry(name, index)); ++index)
    append(vector_entry(name, index), 0);
}

}  // namespace fovea::learning
