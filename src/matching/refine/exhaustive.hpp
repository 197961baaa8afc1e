#pragma once

#include "matching/refine/pairing.hpp"

namespace fovea::matching::refining {

/// If the problem is small enough, tries every way to give the smaller graph's nodes partners,
/// moves the pairing to the best of them unless it is as good already, and returns true.
bool solve_exhaustively(Pairing& pairing);

}  // namespace fovea::matching::refining
