#include "io/graph/arrays.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "core/random.hpp"
#include "fovea/core/comm.hpp"
#include "fovea/core/error.hpp"

namespace fovea {
namespace {

std::int64_t length_of(const Indices& indices) {
  return std::visit([](auto values) { return std::ssize(values); }, indices);
}

class ArrayListing {
 public:
  ArrayListing(MPI_Comm comm, const std::string& origin, const GraphArrays& arrays)
      : comm_(comm),
        origin_(origin),
        arrays_(arrays),
        nodes_(arrays.nodes),
        entries_(length_of(arrays.targets)),
        rows_(std::max<std::int64_t>(length_of(arrays.offsets) - 1, 0)),
        first_row_(sum_before(comm, rows_)),
        has_rows_(any_rank(comm, length_of(arrays.offsets) > 0)) {
    broadcast(comm, nodes_);
  }

  void check() const {
    const std::int64_t rows = all_sum(comm_, rows_);
    agree(comm_, [&] {
      if (nodes_ < 0 || nodes_ > most_nodes) fail(nodes_ < 0 ? "a negative size" : too_many_nodes);
      if (has_rows_ && rows != nodes_) fail(fmt::format("{} rows for {} nodes", rows, nodes_));
      check_lengths();
      std::visit([&](auto offsets) { check_offsets(offsets); }, arrays_.offsets);
      for (const Indices* ends : {&arrays_.sources, &arrays_.targets}) {
        std::visit([&](auto values) { check_range(values, nodes_, "node"); }, *ends);
      }
      check_range(arrays_.types, std::ssize(arrays_.type_names), "type");
      const auto odd =
          std::ranges::find_if(arrays_.weights, [](double w) { return !std::isfinite(w); });
      if (odd != arrays_.weights.end()) {
        fail(fmt::format("entry {} has the weight {}", odd - arrays_.weights.begin(), *odd));
      }
      check_names();
    });
  }

  [[nodiscard]] GraphListing list(const GraphReadOptions& options) const {
    std::optional<bool> directed = arrays_.directed;
    broadcast(comm_, directed);
    const bool halves = !directed && is_symmetric();
    const bool weighs = !options.weight.empty() ||
                        any_rank(comm_, std::ranges::any_of(arrays_.weights, [&](double weight) {
                                   return weight != 1 && !is_no_edge(weight);
                                 }));
    GraphListing listing(options.salt);
    listing.declared = {.format = has_rows_ ? GraphFormat::mtx : GraphFormat::edges,
                        .direction = halves || directed == false ? Stated::undirected
                                     : directed || has_rows_     ? Stated::directed
                                                                 : Stated::nothing,
                        .nodes = nodes_,
                        .first_number = 0};
    listing.labels = arrays_.names;
    listing.reserve(halves ? entries_ / 2 : entries_);
    for_each_entry([&](std::int64_t from, std::int64_t to, std::int64_t entry) {
      if (halves && from > to) return;
      listing.add_numbered(from, to);
      if (weighs && !arrays_.weights.empty()) listing.weigh(arrays_.weights[entry]);
      if (!arrays_.types.empty()) listing.set_type(arrays_.type_names[arrays_.types[entry]]);
    });
    listing.flush();
    settle_listing(comm_, origin_, 0, listing);
    return listing;
  }

 private:
  [[noreturn]] void fail(std::string_view cause) const { throw InputError(origin_, cause); }

  [[nodiscard]] bool is_no_edge(double weight) const { return has_rows_ && weight == 0; }

  void check_lengths() const {
    const auto require = [&](std::int64_t length, bool fits, std::string_view what) {
      if (!fits) fail(fmt::format("{} {} for {} targets", length, what, entries_));
    };
    const std::int64_t sources = length_of(arrays_.sources);
    require(sources, sources == (has_rows_ ? 0 : entries_), "sources");
    for (const auto& [length, what] : {std::pair(std::ssize(arrays_.weights), "weights"),
                                       std::pair(std::ssize(arrays_.types), "types")}) {
      require(length, length == 0 || length == entries_, what);
    }
  }

  void check_offsets(auto offsets) const {
    const bool fit = offsets.empty() ? !has_rows_ || entries_ == 0
                                     : offsets.front() >= 0 && offsets.back() <= entries_ &&
                                           std::ranges::is_sorted(offsets);
    if (!fit) fail(fmt::format("the offsets must rise, from 0 to at most {}", entries_));
  }

  void check_range(auto values, std::int64_t count, std::string_view what) const {
    const auto odd = std::ranges::find_if(values, [&](auto k) { return k < 0 || k >= count; });
    if (odd == values.end()) return;
    fail(fmt::format("entry {} names {} {}, but there are {}, counted from 0", odd - values.begin(),
                     what, *odd, count));
  }

  void check_names() const {
    const StringList& names = arrays_.names;
    if (names.empty()) return;
    if (std::ssize(names) != nodes_)
      fail(fmt::format("{} names for {} nodes", names.size(), nodes_));
    NameTable distinct(0);
    for (std::size_t node = 0; node < names.size(); ++node) {
      if (names[node].empty() || names[node].find('\0') != std::string_view::npos) {
        fail("a name may be neither empty nor hold a zero byte");
      }
      distinct.request(names[node], nullptr);
    }
    distinct.flush();
    if (distinct.size() != nodes_) fail("two nodes have the same name");
  }

  template <class Visit>
  void for_each_entry(Visit visit) const {
    const auto by_rows = [&](auto offsets, auto targets) {
      for (std::int64_t row = 0; row < rows_; ++row) {
        for (std::int64_t entry = offsets[row]; entry < offsets[row + 1]; ++entry) {
          if (!arrays_.weights.empty() && is_no_edge(arrays_.weights[entry])) continue;
          visit(first_row_ + row, targets[entry], entry);
        }
      }
    };
    const auto by_edges = [&](auto sources, auto targets) {
      for (std::int64_t entry = 0; entry < entries_; ++entry) {
        visit(sources[entry], targets[entry], entry);
      }
    };
    if (has_rows_) return std::visit(by_rows, arrays_.offsets, arrays_.targets);
    std::visit(by_edges, arrays_.sources, arrays_.targets);
  }

  /// Whether the hashes of the entries on the two sides of the diagonal have the same sum. That
  /// takes one pass and no memory, and errs once in 2^64.
  [[nodiscard]] bool is_symmetric() const {
    std::uint64_t balance = 0;
    for_each_entry([&](std::int64_t from, std::int64_t to, std::int64_t entry) {
      const double weight = arrays_.weights.empty() ? 1 : arrays_.weights[entry];
      const std::uint64_t type = arrays_.types.empty() ? 0 : arrays_.types[entry];
      const std::uint64_t pair = mix(std::min(from, to) << 32 | std::max(from, to));
      const std::uint64_t hash = mix(mix(pair + type) ^ std::bit_cast<std::uint64_t>(weight));
      balance += hash * static_cast<std::uint64_t>(int{from < to} - int{to < from});
    });
    return all_sum(comm_, balance) == 0;
  }

  MPI_Comm comm_;
  const std::string& origin_;
  const GraphArrays& arrays_;
  std::int64_t nodes_;
  std::int64_t entries_;
  std::int64_t rows_;
  std::int64_t first_row_;
  bool has_rows_;
};

}  // namespace

GraphListing list_arrays(MPI_Comm comm, const std::string& origin, const GraphArrays& arrays,
                         const GraphReadOptions& options) {
  const ArrayListing listing(comm, origin, arrays);
  listing.check();
  return listing.list(options);
}

NamedGraph make_graph(MPI_Comm comm, const GraphArrays& arrays, const GraphReadOptions& options) {
  const std::string origin = "the graph's arrays";
  return finish_graph(comm, origin, list_arrays(comm, origin, arrays, options), options);
}

}  // namespace fovea
