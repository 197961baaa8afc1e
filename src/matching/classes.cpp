#include "matching/classes.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "core/random.hpp"
#include "fovea/core/error.hpp"
#include "fovea/io/text_source.hpp"

namespace fovea::matching {
namespace {

struct ClassSize {
  std::uint64_t key = 0;
  std::int64_t in_a = 0;
  std::int64_t in_b = 0;
};

/// The sizes of some of the classes; each class is on one rank.
std::vector<ClassSize> class_sizes(MPI_Comm comm, const Knowledge& knowledge) {
  std::map<std::uint64_t, ClassSize> sizes;
  for (const std::uint64_t key : class_keys(knowledge.attributes_a)) ++sizes[key].in_a;
  for (const std::uint64_t key : class_keys(knowledge.attributes_b)) ++sizes[key].in_b;
  Outbox<ClassSize> outbox(size_of(comm));
  for (const auto& [key, size] : sizes)
    outbox[key % outbox.size()].push_back({key, size.in_a, size.in_b});
  sizes.clear();
  for (const ClassSize& part : exchange(comm, outbox)) {
    ClassSize& size = sizes[part.key];
    size = {part.key, size.in_a + part.in_a, size.in_b + part.in_b};
  }
  std::vector<ClassSize> owned;
  owned.reserve(sizes.size());
  for (const auto& [key, size] : sizes) owned.push_back(size);
  return owned;
}

/// On all ranks.
std::string name_of_class(MPI_Comm comm, const Knowledge& knowledge, std::uint64_t key) {
  std::string name;
  int teller = size_of(comm);
  for (const StringList* classes :
       {&knowledge.attributes_a.classes, &knowledge.attributes_b.classes}) {
    for (std::size_t row = 0; row < classes->size() && teller == size_of(comm); ++row) {
      if (key_of_text((*classes)[row]) != key) continue;
      name = (*classes)[row];
      teller = rank_of(comm);
    }
  }
  broadcast(comm, name, all_min(comm, teller));
  return excerpt(name);
}

/// The class of each column that this rank asks for; 0 for `no_node`.
std::vector<std::uint64_t> classes_of(const Graph& b, std::span<const std::uint64_t> owned,
                                      std::span<const Node> columns) {
  return ask(
      b.comm, columns,
      [&](Node column) { return column == no_node ? rank_of(b.comm) : b.rows.owner(column); },
      [&](Node column) { return column == no_node ? 0 : owned[column - b.rows.first()]; });
}

void check_pairs(const Graph& b, const Knowledge& knowledge, std::span<const Node> partners,
                 std::string_view what) {
  struct Breach {
    std::uint64_t of_row;
    std::uint64_t of_column;
  };
  const auto of_rows = class_keys(knowledge.attributes_a);
  const auto of_partners = classes_of(b, class_keys(knowledge.attributes_b), partners);
  std::vector<Breach> breaches;
  for (std::size_t row = 0; row < partners.size() && breaches.empty(); ++row) {
    if (partners[row] == no_node || of_rows[row] == of_partners[row]) continue;
    breaches.push_back({of_rows[row], of_partners[row]});
  }
  breaches = all_gather(b.comm, breaches);
  if (breaches.empty()) return;
  const std::string first = name_of_class(b.comm, knowledge, breaches[0].of_row);
  throw InputError(fmt::format("{} a node of the class {} with one of {}, which `same` forbids",
                               what, first,
                               name_of_class(b.comm, knowledge, breaches[0].of_column)));
}

}  // namespace

std::uint64_t key_of_text(std::string_view text) {
  std::uint64_t key = golden_step;
  for (const char letter : text) key = mix(key + static_cast<unsigned char>(letter));
  return key;
}

std::vector<std::uint64_t> class_keys(const Attributes& attributes) {
  std::vector<std::uint64_t> keys(attributes.classes.size());
  for (std::size_t row = 0; row < keys.size(); ++row)
    keys[row] = key_of_text(attributes.classes[row]);
  return keys;
}

bool has_classes(MPI_Comm comm, const Attributes& attributes) {
  return any_rank(comm, !attributes.classes.empty());
}

void check_classes(const Graph& a, const Graph& b, const Knowledge& knowledge, bool is_template,
                   Run& run) {
  MPI_Comm comm = a.comm;
  if (!has_classes(comm, knowledge.attributes_a) && !has_classes(comm, knowledge.attributes_b))
    return;
  if (any_rank(comm, std::ssize(knowledge.attributes_a.classes) != a.rows.owned() ||
                         std::ssize(knowledge.attributes_b.classes) != b.rows.owned())) {
    throw InputError("every node of both graphs needs a class");
  }
  check_pairs(b, knowledge, knowledge.seeds, "the seeds pair");
  check_pairs(b, knowledge, knowledge.start, "the start pairs");

  const auto excess = [&](const ClassSize& size) {
    return std::pair(a.nodes() <= b.nodes() ? size.in_a - size.in_b : size.in_b - size.in_a,
                     size.key);
  };
  ClassSize worst;
  std::int64_t pairs = 0;
  for (const ClassSize& size : class_sizes(comm, knowledge)) {
    worst = std::ranges::max(worst, size, {}, excess);
    pairs += std::min(size.in_a, size.in_b);
  }
  worst = std::ranges::max(gather_each(comm, worst), {}, excess);
  pairs = all_sum(comm, pairs);
  if (excess(worst).first <= 0) return;
  const std::string sizes = fmt::format(
      "the class {} has {} in the first graph and {} in the second",
      name_of_class(comm, knowledge, worst.key), counted(worst.in_a, "node"), worst.in_b);
  if (is_template || pairs == 0) throw InputError("no matching can meet `same`: " + sizes);
  run.warn(fmt::format("`same` allows only {}: {}", counted(pairs, "pair"), sizes));
}

void enforce_classes(const Graph& b, const Knowledge& knowledge, MatchResult& result) {
  if (!has_classes(b.comm, knowledge.attributes_a)) return;
  const auto of_rows = class_keys(knowledge.attributes_a);
  const auto of_columns = class_keys(knowledge.attributes_b);
  const auto enforce = [&](std::vector<Node>& partners, std::vector<float>& confidence) {
    const auto of_partners = classes_of(b, of_columns, partners);
    for (std::size_t row = 0; row < partners.size(); ++row) {
      if (of_partners[row] == of_rows[row]) continue;
      partners[row] = no_node;
      confidence[row] = 0;
    }
  };
  enforce(result.partners, result.confidence);
  for (Rival& rival : result.rivals) enforce(rival.partners, rival.confidence);

  std::vector<Node> others(result.alternatives.size());
  std::ranges::transform(result.alternatives, others.begin(), &Alternative::column);
  const auto of_others = classes_of(b, of_columns, others);
  std::size_t kept = 0;
  for (std::size_t k = 0; k < others.size(); ++k) {
    const Alternative one = result.alternatives[k];
    if (of_others[k] == of_rows[one.row]) result.alternatives[kept++] = one;
  }
  result.alternatives.resize(kept);
}

}  // namespace fovea::matching
