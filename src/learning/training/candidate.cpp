#include "learning/training/candidate.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "fovea/core/comm.hpp"

namespace fovea::learning {
namespace {

std::string entry(std::size_t index, const char* part) {
  return fmt::format("learn.search.{}.{}", index, part);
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

void Candidate::save(CheckpointWriter& out, std::size_t index) const {
  out.put(entry(index, "progress"), progress);
  out.put_array(entry(index, "parameters"), network.parameters);
  out.put_array(entry(index, "best"), best);
  out.put_array(entry(index, "memory"), memory);
  out.put_array(entry(index, "fallback"), fallback);
  out.put_array(entry(index, "record states"), record_states);
  out.put_array(entry(index, "origins"), origins);
}

Candidate Candidate::load(const CheckpointReader& in, std::size_t index, const Layout& layout) {
  Candidate candidate{in.get<Progress>(entry(index, "progress")),
                      Network(layout),
                      in.get_array<double>(entry(index, "best")),
                      in.get_array<double>(entry(index, "memory")),
                      in.get_array<double>(entry(index, "fallback")),
                      in.get_array<double>(entry(index, "record states")),
                      in.get_array<std::int64_t>(entry(index, "origins"))};
  candidate.network.parameters = in.get_array<double>(entry(index, "parameters"));
  count_initial_states(candidate.network);
  return candidate;
}

}  // namespace fovea::learning
