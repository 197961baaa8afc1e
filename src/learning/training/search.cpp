#include "learning/training/search.hpp"

#include <fmt/core.h>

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

void Search::share(MPI_Comm comm, int root) {
  broadcast(comm, progress, root);
  broadcast(comm, network.parameters, root);
  broadcast(comm, best, root);
  broadcast(comm, memory, root);
  broadcast(comm, fallback, root);
  count_initial_states(network);
}

void Search::save(CheckpointWriter& out, std::size_t index) const {
  out.put(entry(index, "progress"), progress);
  out.put_array(entry(index, "parameters"), network.parameters);
  out.put_array(entry(index, "best"), best);
  out.put_array(entry(index, "memory"), memory);
  out.put_array(entry(index, "fallback"), fallback);
}

Search Search::load(const CheckpointReader& in, std::size_t index, const Layout& layout) {
  Search search{in.get<Progress>(entry(index, "progress")), Network(layout),
                in.get_array<double>(entry(index, "best")),
                in.get_array<double>(entry(index, "memory")),
                in.get_array<double>(entry(index, "fallback"))};
  search.network.parameters = in.get_array<double>(entry(index, "parameters"));
  count_initial_states(search.network);
  return search;
}

}  // namespace fovea::learning
