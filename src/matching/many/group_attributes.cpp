#include "matching/many/group_attributes.hpp"

#include "fovea/core/comm.hpp"
#include "fovea/core/error.hpp"
#include "io/string_exchange.hpp"

namespace fovea::matching {
namespace {

StringList strings_of_all_ranks(MPI_Comm comm, const StringList& mine) {
  std::vector<char> packed;
  for (std::size_t k = 0; k < mine.size(); ++k) pack_string(packed, mine[k]);
  packed = all_gather(comm, packed);
  StringList all;
  for (const char* next = packed.data(); next != packed.data() + packed.size();) {
    all.push_back(unpack_string(next));
  }
  return all;
}

}  // namespace

GroupAttributes::GroupAttributes(std::span<const Graph* const> graphs,
                                 std::span<const Attributes> owned)
    : owned_(owned) {
  MPI_Comm comm = graphs.front()->comm;
  bool is_sound = owned.empty() || owned.size() == graphs.size();
  for (std::size_t k = 0; k < owned.size() && is_sound; ++k) {
    Attributes& whole = whole_.emplace_back(owned[k]);
    whole.values = all_gather(comm, whole.values);
    whole.classes = strings_of_all_ranks(comm, whole.classes);
    const auto nodes = static_cast<std::size_t>(graphs[k]->nodes());
    is_sound = whole.is_category == whole_[0].is_category &&
               whole.texts.size() == whole_[0].texts.size() &&
               whole.values.size() == nodes * whole.is_category.size() &&
               whole.classes.size() == (whole_[0].classes.empty() ? 0 : nodes);
    for (StringList& texts : whole.texts) {
      texts = strings_of_all_ranks(comm, texts);
      is_sound = is_sound && texts.size() == nodes;
    }
  }
  if (!is_sound)
    throw InputError("the attributes need the same columns, of the same kinds, for all graphs");
}

void GroupAttributes::describe(std::size_t graph, const Groups& groups, const Groups& seeds,
                               std::span<const Node> ids, const Partition& rows,
                               Knowledge& knowledge) const {
  if (owned_.empty()) return;
  std::vector<std::pair<const Attributes*, Node>> members(rows.owned());
  const auto enter = [&](std::size_t k, std::span<const Node> of_nodes) {
    for (Node node = 0; node < std::ssize(of_nodes); ++node) {
      const Node id = of_nodes[node] == no_node ? no_node : ids[of_nodes[node]];
      if (rows.owns(id)) members[id - rows.first()] = {&whole_[k], node};
    }
  };
  // A seed's group may have no other member yet.
  if (!seeds.empty()) enter(graph, seeds[graph]);
  for (std::size_t k = 0; k < groups.size(); ++k) {
    if (k != graph) enter(k, groups[k]);
  }
  const Attributes& own = knowledge.attributes_a = owned_[graph];
  Attributes& shared = knowledge.attributes_b = {.is_category = own.is_category,
                                                 .texts = std::vector<StringList>(own.texts.size()),
                                                 .value_names = own.value_names,
                                                 .text_names = own.text_names};
  const std::size_t width = own.is_category.size();
  for (const auto& [of, node] : members) {
    const auto values = std::span(of->values).subspan(node * width, width);
    shared.values.insert(shared.values.end(), values.begin(), values.end());
    for (std::size_t k = 0; k < own.texts.size(); ++k)
      shared.texts[k].push_back(of->texts[k][node]);
    if (!of->classes.empty()) shared.classes.push_back(of->classes[node]);
  }
}

}  // namespace fovea::matching
