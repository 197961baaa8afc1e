#include "energy/generate.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "core/random.hpp"
#include "fovea/core/comm.hpp"
#include "fovea/core/error.hpp"
#include "fovea/io/output.hpp"

namespace fovea {
namespace {

constexpr double gaussian_digits = 1e6;

Node variables_of(const EnergyRecipe& recipe) { return Grid(recipe.sides, 1).cells(); }

double draw_coefficient(const EnergyRecipe& recipe, std::uint64_t key) {
  if (recipe.couplings == CouplingLaw::unit) return 1;
  if (recipe.couplings == CouplingLaw::sign) return key % 2 == 0 ? 1 : -1;
  return std::round(Random(key).normal() * gaussian_digits) / gaussian_digits;
}

double field_size(const EnergyRecipe& recipe) {
  return recipe.fields.value_or(recipe.kind == ProblemKind::maxcut ? 0 : 1);
}

double field_of(const EnergyRecipe& recipe, Node variable) {
  return field_size(recipe) * draw_coefficient(recipe, keyed_bits(recipe.seed, variable, variable));
}

template <class Visit>
void for_each_lattice_partner(const EnergyRecipe& recipe, Node cell, Visit visit) {
  Node stride = 1;
  for (const Node side : recipe.sides) {
    const Node place = cell / stride % side;
    if (place + 1 < side) {
      visit(cell + stride);
    } else if (!recipe.open && side > 2) {
      visit(cell - place * stride);
    }
    stride *= side;
  }
}

/// A pair belongs to the variable from which the other is the nearer way round a ring, so that all
/// have equal work. Geometric gaps pick each pair with the same chance.
template <class Visit>
void for_each_random_partner(const EnergyRecipe& recipe, Node variable, Visit visit) {
  const Node total = variables_of(recipe);
  const double chance = std::min(1.0, recipe.degree / std::max(1, total - 1));
  const bool takes_opposite = total % 2 == 0 && variable < total / 2;
  const Node reach = (total - 1) / 2 + (takes_opposite ? 1 : 0);
  Random random(keyed_bits(recipe.seed, variable));
  const auto gap = [&] { return 1 + std::floor(std::log(random.uniform()) / std::log1p(-chance)); };
  double distance = gap();
  while (distance <= reach) {
    visit(static_cast<Node>((variable + static_cast<std::int64_t>(distance)) % total));
    distance += gap();
  }
}

template <class Number>
void append_number(std::string& text, Number number, char after) {
  std::array<char, 32> digits{};
  text.append(digits.data(), std::to_chars(digits.begin(), digits.end(), number).ptr);
  text += after;
}

std::string energy_header(const EnergyRecipe& recipe, std::int64_t linear, std::int64_t couplings) {
  const Node total = variables_of(recipe);
  if (recipe.kind == ProblemKind::maxcut) return fmt::format("{} {}\n", total, couplings);
  if (recipe.kind == ProblemKind::ising) return "# vartype=SPIN\n";
  if (recipe.kind == ProblemKind::qubo) {
    return fmt::format("p qubo 0 {} {} {}\n", total, linear, couplings);
  }
  return fmt::format("%%MatrixMarket matrix coordinate real symmetric\n{0} {0} {1}\n", total,
                     couplings);
}

}  // namespace

MemoryNeed memory_to_write(const EnergyRecipe& recipe) {
  constexpr double bytes_per_line = 30;
  const double variables = variables_of(recipe);
  const double couplings = recipe.model == EnergyModel::lattice
                               ? Grid(recipe.sides, 1).dimensions()
                               : std::min(recipe.degree, variables) / 2;
  return {.divided = bytes_per_line * variables * (couplings + 1)};
}

void write_energy(MPI_Comm comm, const std::string& path, const EnergyRecipe& recipe) {
  if (recipe.kind == ProblemKind::image) throw InputError("images cannot be generated");
  if (recipe.kind == ProblemKind::maxcut && field_size(recipe) != 0) {
    throw InputError("a cut has no `fields`; use `as=ising`");
  }
  const bool is_matrix = recipe.kind == ProblemKind::hopfield;
  const bool from_one = is_matrix || recipe.kind == ProblemKind::maxcut;
  const Partition share = Partition::even(comm, variables_of(recipe));
  std::string text;
  text.reserve(static_cast<std::size_t>(memory_to_write(recipe).divided / size_of(comm)));
  const auto append_term = [&](Node i, Node j, double value) {
    append_number(text, (is_matrix ? std::max(i, j) : std::min(i, j)) + (from_one ? 1 : 0), ' ');
    append_number(text, (is_matrix ? std::min(i, j) : std::max(i, j)) + (from_one ? 1 : 0), ' ');
    append_number(text, value + 0.0, '\n');
  };
  std::int64_t couplings = 0;
  for (Node i = share.first(); i < share.first() + share.owned(); ++i) {
    // Even a field of 0 is listed, since COO has no other way to name a lone variable.
    if (!from_one) append_term(i, i, field_of(recipe, i));
    const auto couple = [&](Node j) {
      append_term(i, j, recipe.scale * draw_coefficient(recipe, keyed_bits(recipe.seed, i, j)));
      ++couplings;
    };
    if (recipe.model == EnergyModel::lattice) {
      for_each_lattice_partner(recipe, i, couple);
    } else {
      for_each_random_partner(recipe, i, couple);
    }
  }
  const std::string header = energy_header(recipe, share.total(), all_sum(comm, couplings));
  if (rank_of(comm) == 0) text.insert(0, header);
  write_parts(comm, path, text);
}

void write_energy_bias(MPI_Comm comm, const std::string& path, const EnergyRecipe& recipe) {
  const Partition share = Partition::even(comm, variables_of(recipe));
  std::string text = rank_of(comm) == 0 ? "node,value\n" : "";
  for (Node i = share.first(); i < share.first() + share.owned(); ++i) {
    append_number(text, i + 1, ',');
    append_number(text, field_of(recipe, i) + 0.0, '\n');
  }
  write_parts(comm, path, text);
}

}  // namespace fovea
