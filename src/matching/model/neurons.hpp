#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "fovea/core/graph_assembly.hpp"
#include "fovea/matching/match.hpp"
#include "fovea/run/checkpoint.hpp"
#include "matching/evidence/beliefs.hpp"

namespace fovea::matching::fitted {

/// The stored neurons of this rank's rows, and the messages of belief propagation that give each
/// row one column and each column at most one row. With o = exp(field),
///
///     claim(i, a)    = o_ia / (rest_i + N + sum over b != a of o_ib discount(i, b))
///     discount(i, a) = 1 / (1 + sum over j != i of claim(j, a))
///     chance(i, a)   = o_ia discount(i, a) / (rest_i + sum over b of o_ib discount(i, b))
///
/// where `rest` stands for the neurons that are not stored, and N for having no partner. A chance
/// supposes that the row has one. Rows count from this rank's first.
class Neurons {
 public:
  struct Neuron {
    Node column = no_node;
    float odds = 0;
    float discount = 1;
    float claim = 0;
    float chance = 0;
  };
  struct Candidate : Neuron {
    float output = 0;
  };

  /// @param places How many neurons a row may store.
  /// @param pins Pairs that never move; the same on all ranks.
  Neurons(MPI_Comm comm, Partition rows, Node columns, int places, std::span<const Edge> pins);

  [[nodiscard]] const Partition& rows() const { return rows_; }
  [[nodiscard]] int places() const { return places_; }
  [[nodiscard]] std::span<Neuron> operator[](Node row) {
    return std::span(neurons_).subspan(first_place(row), heads_[row].count);
  }
  [[nodiscard]] std::span<const Neuron> operator[](Node row) const {
    return std::span(neurons_).subspan(first_place(row), heads_[row].count);
  }
  /// What the neighbours hear of each place's neuron: the state that follows `chance`.
  [[nodiscard]] std::span<float> outputs() { return outputs_; }
  [[nodiscard]] std::size_t first_place(Node row) const {
    return static_cast<std::size_t>(row) * places_;
  }
  [[nodiscard]] bool is_pinned(Node row) const { return heads_[row].is_pinned != 0; }
  [[nodiscard]] std::span<const char> pinned_columns() const { return pinned_columns_; }
  /// The sum of all columns' discounts, for a row without claims.
  [[nodiscard]] float free_columns() const;

  /// The row's stored neurons, then new ones for the rest of `columns`, which must begin with
  /// theirs.
  void list(Node row, std::span<const Node> columns, std::vector<Candidate>& candidates) const;
  /// Keeps the candidates that matter most, and lumps the others together. It reorders them.
  void store(Node row, std::span<Candidate> candidates);
  /// Lets the neighbours hear of a column, until the row is next stored.
  void suggest(Node row, Marginal belief);
  /// Passes messages between rows and columns, and updates the chances. Collective.
  void relax_prices(int passes);
  /// Sets N to the least at which the rows that then have a partner miss it among their stored
  /// neurons no more often than these rows do, which are known to have one. Collective.
  void fit_no_partner_odds(std::span<const Edge> held_out);
  /// Takes each neuron's output, times `trust`, for its chance. Pins stay certain.
  void adopt_outputs(float trust);

  /// What each row's neighbours hear.
  [[nodiscard]] std::vector<Beliefs::OfRow> beliefs() const;
  /// The number of rows whose likeliest column can be expected right. Collective.
  [[nodiscard]] double expected_right() const;
  /// Gives the columns to the rows in order of chance, that of having a partner included.
  /// Collective.
  [[nodiscard]] MatchResult round(int top) const;

  /// Collective.
  void save(CheckpointWriter& checkpoint, const std::string& name) const;
  void restore(const CheckpointReader& checkpoint, const std::string& name);

  /// The chance that a rival row has any partner. Below 1, no claim can price a column out.
  float partnered = 1;
  float no_partner_odds = 0;  ///< N

 private:
  /// Claims are added as whole numbers, so that their sums do not depend on the ranks. That leaves
  /// room for 2^19 of the largest on one column.
  static constexpr float claim_unit = 0x1p12F;
  static constexpr float largest_claim = 0x1p32F;

  struct Head {
    float rest = 1;
    std::int16_t count = 0;
    std::int16_t is_pinned = 0;
  };

  static std::int64_t in_units(float claim) {
    return static_cast<std::int64_t>(claim * claim_unit);
  }

  /// The divisor of the row's chances.
  [[nodiscard]] double total_odds(Node row) const;
  /// For a row that has no claim on it.
  [[nodiscard]] float discount(Node column) const {
    return 1 / (1 + static_cast<float>(claims_[column]) / claim_unit);
  }

  MPI_Comm comm_;
  Partition rows_;
  int places_;
  LargeVector<Head> heads_;
  LargeVector<Neuron> neurons_;
  LargeVector<float> outputs_;
  LargeVector<std::int64_t> claims_;  ///< On each column, from all ranks.
  std::vector<char> pinned_columns_;
};

/// Turns the fields of a row's candidates into odds, exp(field), within single precision.
/// @param fields Padded as features are. It is overwritten.
void set_odds(std::span<float> fields, std::span<Neurons::Candidate> candidates);

}  // namespace fovea::matching::fitted
