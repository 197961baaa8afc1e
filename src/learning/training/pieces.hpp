#pragma once

// The part of the data that a stage trains on, and the part of that which a start holds out.

#include <cstdint>
#include <span>
#include <vector>

#include "fovea/learning/evaluator.hpp"

namespace fovea::learning {

[[nodiscard]] std::size_t total_steps(std::span<const Record> records);

/// Steps `first` to `first + steps` of a record.
struct Piece {
  std::size_t record;
  std::size_t first;
  std::size_t steps;
  std::size_t state;  ///< Pieces have initial states of their own, unless their records share one.
};

/// All records whole if they have at most `budget` steps. Otherwise pieces from all over them,
/// of about that many steps together.
[[nodiscard]] std::vector<Piece> choose_pieces(std::span<const Record> records, std::size_t budget);

/// Which targets a start holds out: `share` of every stretch, at a place set by `phase`.
struct HoldOut {
  double share = 0;
  double phase = 0;

  [[nodiscard]] bool has(std::span<const Record> records, std::size_t record,
                         std::size_t point) const;
};

/// The pieces as records.
[[nodiscard]] std::vector<Record> cut_pieces(std::span<const Record> records,
                                             std::span<const Piece> pieces, const Layout& layout,
                                             std::size_t stages, HoldOut hold_out);

/// A record with up to `stride` steps merged into one, which ends on a target where it can. Inputs
/// keep their integral over each merged step.
[[nodiscard]] Record decimated(const Record& record, std::size_t stride, const Layout& layout,
                               const Scheme& scheme);

/// For each of the pieces' initial states, which of the records' it is; -1 inside a record.
[[nodiscard]] std::vector<std::int64_t> origins_of(std::span<const Record> records,
                                                   std::span<const Piece> pieces);

/// A network with the pieces' initial states in place of the records'. Those inside a record come
/// from a run through it. Collective.
[[nodiscard]] Network start_pieces(Evaluator& evaluator, std::span<const Record> records,
                                   std::span<const Piece> pieces, const Network& whole);

}  // namespace fovea::learning
