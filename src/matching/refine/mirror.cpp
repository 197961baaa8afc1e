#include "matching/refine/mirror.hpp"

#include <algorithm>

#include "matching/refine/parts.hpp"
#include "matching/refine/softassign.hpp"
#include "matching/symmetry/score_difference.hpp"

namespace fovea::matching::refining {

bool is_one_solution(const Matching& some, const Matching& others) {
  return shared_share(some, others) >= agreement_within_solution;
}

bool mirrors_a_part(const Matching& some, const Matching& others) {
  return is_one_solution(some, others) && 3 * shared_share(some, others) < 2;
}

double shared_share(const Matching& some, const Matching& others) {
  double paired = 0;
  double shared = 0;
  for (std::size_t row = 0; row < some.size(); ++row) {
    if (some[row] == no_node) continue;
    ++paired;
    shared += some[row] == others[row] ? 1 : 0;
  }
  return shared / std::max(paired, 1.0);
}

std::vector<Matching> avoiding_matchings(const Workspace& space, const Plan& plan) {
  constexpr int most_images = 6;
  Pairing& pairing = *space.pairing;
  const Model& model = pairing.model();
  Softassign window(model);
  Random random(space.key);
  std::vector<Matching> images{pairing.matching()};
  Parts parts;
  const std::int64_t start = pairing.work();
  while (std::ssize(images) < most_images && pairing.work() - start <= plan.repair.work / 2) {
    window.rematch(pairing, {model.free_rows, model.free_columns}, random, images);
    space.sampler->begin(model.free_rows, model.free_columns, random());
    space.sampler->anneal(plan.polishing);
    images.push_back(pairing.matching());
    const Parts found = harvest(pairing);
    parts.insert(parts.end(), found.begin(), found.end());
  }
  adopt(pairing, parts);
  images.push_back(pairing.matching());
  pairing.return_to_base();
  std::ranges::stable_sort(images, std::greater{},
                           [&](const Matching& one) { return Pairing(model, one).score(); });
  return images;
}

}  // namespace fovea::matching::refining
