#include "io/graph/node_numbering.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "fovea/core/comm.hpp"
#include "fovea/io/tokenizer.hpp"
#include "io/names/name_directory.hpp"

namespace fovea {
namespace {

void renumber(LargeVector<Edge>& edges, const LargeVector<Node>& ids) {
  for (Edge& edge : edges) edge = {ids[edge.from], ids[edge.to]};
}

void enter_labels(GraphListing& listing) {
  LargeVector<Node> numbers(listing.labels.size());
  for (std::size_t k = 0; k < numbers.size(); ++k)
    listing.names.request(listing.labels[k], &numbers[k]);
  listing.names.flush();
  renumber(listing.list.edges, numbers);
}

/// Enters each number that this rank's edges use as a name, and a share of all the others.
void enter_numbers(MPI_Comm comm, GraphListing& listing) {
  const auto request = [&](Node number, Node* destination) {
    const fmt::format_int name(listing.declared.first_number + number);
    listing.names.request({name.data(), name.size()}, destination);
  };
  const Partition share = Partition::even(comm, static_cast<Node>(listing.declared.nodes));
  for (Node k = 0; k < share.owned(); ++k) request(share.first() + k, nullptr);
  // The table numbers names as it meets them, so those of the share need no look-up.
  for (Edge& edge : listing.list.edges) {
    for (Node* end : {&edge.from, &edge.to}) {
      if (share.owns(*end)) {
        *end -= share.first();
      } else {
        request(*end, end);
      }
    }
  }
  listing.names.flush();
}

/// The plain spelling of a whole number that `name` spells otherwise, as `1e+05` and `007` do.
std::optional<std::string> plain_spelling(std::string_view name) {
  constexpr double largest_exact = 0x1p53;
  const auto is_digit = [](char c) { return c >= '0' && c <= '9'; };
  if (name[0] > '9' || (name[0] != '0' && std::ranges::all_of(name, is_digit))) return std::nullopt;
  const auto value = to_real(name);
  if (!value || !(std::abs(*value) < largest_exact) || *value != std::floor(*value))
    return std::nullopt;
  std::string plain = std::to_string(static_cast<std::int64_t>(*value));
  return plain == name ? std::nullopt : std::optional(plain);
}

void note_two_spellings(const NameDirectory& directory, const std::string& path,
                        GraphListing& listing) {
  StringList odd;
  StringList plain;
  for (std::size_t place = 0; place < directory.sorted_keys.size(); ++place) {
    std::uint64_t storage = 0;
    const std::string_view name = directory.name(place, storage);
    if (const auto spelling = plain_spelling(name)) {
      odd.push_back(name);
      plain.push_back(*spelling);
    }
  }
  if (!any_rank(directory.comm, !odd.empty())) return;
  const std::vector<Node> nodes = find_names(directory, plain);
  const std::size_t first =
      std::ranges::find_if(nodes, [](Node n) { return n != no_node; }) - nodes.begin();
  const int nobody = size_of(directory.comm);
  const int teller =
      all_min(directory.comm, first < nodes.size() ? rank_of(directory.comm) : nobody);
  if (teller == nobody) return;
  std::string note;
  if (first < nodes.size()) {
    note = fmt::format("{}: {} and {} are the same number, but two nodes, since names are text",
                       path, excerpt(odd[first]), excerpt(plain[first]));
  }
  broadcast(directory.comm, note, teller);
  listing.notes.push_back(note);
}

}  // namespace

NodeNames number_nodes(MPI_Comm comm, const std::string& path, GraphListing& listing,
                       bool keep_numbering) {
  const Declaration& declared = listing.declared;
  const bool is_named = declared.nodes < 0;
  if (any_rank(comm, !listing.labels.empty())) {
    enter_labels(listing);
  } else if (!is_named) {
    if (keep_numbering) return {static_cast<Node>(declared.nodes), declared.first_number};
    enter_numbers(comm, listing);
  }
  LargeVector<Node> ids;
  auto directory = merge_names(comm, std::move(listing.names), ids);
  renumber(listing.list.edges, ids);
  if (is_named) note_two_spellings(*directory, path, listing);
  return NodeNames(std::move(directory));
}

}  // namespace fovea
