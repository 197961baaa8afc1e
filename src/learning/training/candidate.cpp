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

/// Appends the elements of an array from `first` on, up to `end`.
void append_slice(const CheckpointReader& in, const std::string& array, std::size_t first,
                  std::size_t end, std::vector<double>& into) {
  into.resize(into.size() + end - first);
  in.read_slice(array, first, std::span(into).last(end - first));
}

/// Appends what a layout holds of the parameters that lie between `first` and `end` in an array.
void append_held(const CheckpointReader& in, const std::string& array, const Layout& layout,
                 std::size_t first, std::size_t end, std::vector<double>& into) {
  const std::size_t synapses = layout.synapses_before(layout.neurons);
  if (!layout.part || end - first < synapses) return append_slice(in, array, first, end, into);
  append_slice(in, array, first + layout.synapses_before(layout.part->first),
               first + layout.synapses_before(layout.part->end), into);
  append_slice(in, array, first + synapses, end, into);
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

// Arrays are stored whole, for any number of ranks to read.
void Candidate::save(CheckpointWriter& out, MPI_Comm team, const std::string& name,
                     const ParameterSplit* split) const {
  std::optional<ParameterSplit> own;
  if (network.layout.part) own.emplace(team, network.layout);
  const auto put_held = [&](const std::string& array, std::span<const double> values) {
    own&& values.size() == best.size() ? out.put_slices(array, own->part_of(values))
                                       : out.put_array(array, values);
  };
  out.put(entry(name, "progress"), progress);
  put_held(entry(name, "parameters"), network.parameters);
  put_held(entry(name, "best"), best);
  const std::span<const double> all = memory;
  if (split != nullptr) {
    for (std::size_t index = 0, count = split->vectors_in(all); index < count; ++index)
      out.put_slices(vector_entry(name, index),
                     all.subspan(index * split->count(), split->count()));
  } else if (!own) {
    out.put_array(entry(name, "memory"), memory);
  } else {
    for (std::size_t at = 0; at < all.size(); at += best.size())
      put_held(vector_entry(name, at / best.size()),
               all.subspan(at, std::min(best.size(), all.size() - at)));
  }
  out.put_array(entry(name, "fallback"), fallback);
  out.put_array(entry(name, "record states"), record_states);
  out.put_array(entry(name, "origins"), origins);
}

Candidate Candidate::load(const CheckpointReader& in, const std::string& name,
                          const Layout& layout) {
  const auto held = [&](const char* part) {
    std::vector<double> values;
    append_held(in, entry(name, part), layout, 0, in.size<double>(entry(name, part)), values);
    return values;
  };
  Candidate candidate{in.get<Progress>(entry(name, "progress")),
                      Network(layout),
                      held("best"),
                      {},
                      in.get_array<double>(entry(name, "fallback")),
                      in.get_array<double>(entry(name, "record states")),
                      in.get_array<std::int64_t>(entry(name, "origins"))};
  candidate.network.parameters = held("parameters");
  count_initial_states(candidate.network);
  return candidate;
}

// It is one array, or if ranks have shared it, one for each of its vectors.
void Candidate::load_memory(const CheckpointReader& in, const std::string& name,
                            const ParameterSplit* split) {
  const std::size_t length = split != nullptr ? split->total() : network.layout.whole().size();
  const auto append = [&](const std::string& array) {
    const std::size_t size = in.size<double>(array);
    for (std::size_t at = 0; at < size; at += length) {
      if (split == nullptr) {
        append_held(in, array, network.layout, at, std::min(at + length, size), memory);
      } else {
        append_slice(in, array, at + split->first(), at + split->first() + split->count(), memory);
      }
    }
  };
  if (in.has(entry(name, "memory"))) append(entry(name, "memory"));
  for (std::size_t index = 0; in.has(vector_entry(name, index)); ++index)
    append(vector_entry(name, index));
}

}  // namespace fovea::learning
