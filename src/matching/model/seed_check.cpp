#include "matching/model/seed_check.hpp"

#include <fmt/core.h>

#include "matching/model/agreement.hpp"

namespace fovea::matching {

void warn_of_contradicted_seeds(const Task& task, const MatchResult& result, bool is_copy) {
  const std::vector<Edge> seeds = gather_anchors(task.a, task.knowledge.seeds);
  if (seeds.empty()) return;
  std::vector<Node> others = sure_partners(result, confident);
  const Agreement of_seeds(task, seeds, others);
  if (of_seeds.can_tell() && !of_seeds.beats_chance()) {
    task.run.figure("contradicted_seeds", std::ssize(seeds));
    task.run.warn(
        "the graphs contradict the seeds, which conserve no more edges than random pairs do; they "
        "are kept as given");
    return;
  }
  if (!is_copy) return;
  for (std::size_t row = 0; row < task.knowledge.seeds.size(); ++row) {
    if (task.knowledge.seeds[row] != no_node) others[row] = no_node;
  }
  const std::int64_t contradicted = of_seeds.contradicted(Agreement(task, others).kept());
  if (contradicted == 0) return;
  task.run.figure("contradicted_seeds", contradicted);
  task.run.warn(
      fmt::format("the graphs contradict {} of the {} seeds, which conserve none of their edges; "
                  "they are kept as given",
                  contradicted, seeds.size()));
}

}  // namespace fovea::matching
