#pragma once

// The part of the data that a stage trains on, and the part of that which a start holds out.

#include <span>
#include <vector>

#include "fovea/learning/evaluator.hpp"

namespace fovea::learning {

/// Steps `first` to `first + steps` of a record.
struct Piece {
  std::size_t record;
  std::size_t first;
  std::size_t steps;
};

/// All records whole if they have at most `budget` steps. Otherwise pieces from all over them,
/// of about that many steps together.
[[nodiscard]] std::vector<Piece> choose_pieces(std::span<const Record> records, std::size_t budget);

/// Which targets a start holds out: `share` of every stretch, at a place set by `phase`.
struct HoldOut {
  double share = 0;
  double phase = 0;
};

/// The pieces as records. Those that start inside their record have initial states of their own,
/// numbered on from `layout.initial_states`.
[[nodiscard]] std::vector<Record> cut_pieces(std::span<const Record> records,
                                             std::span<const Piece> pieces, const Layout& layout,
                                             std::size_t stages, HoldOut hold_out);

/// Gives `network` the records' `own_states` initial states and then those of the pieces, which it
/// finds by a run through their records. Collective.
void start_pieces(Evaluator& evaluator, std::span<const Record> records,
                  std::span<const Piece> pieces, std::size_t own_states, Network& network);

}  // namespace fovea::learning
