#include "run/history.hpp"

#include <algorithm>

namespace fovea {

void History::add(Row row) {
  const auto track =
      std::ranges::find_if(tracks_, [&](const Track& t) { return t.last.phase == row.phase; });
  if (track == tracks_.end()) {
    tracks_.push_back({std::move(row)});
    return;
  }
  if (track->earlier++ % track->stride == 0) track->kept.push_back(std::move(track->last));
  track->last = std::move(row);
  if (track->kept.size() < most_rows_per_phase) return;
  for (std::size_t k = 1; k < most_rows_per_phase / 2; ++k) {
    track->kept[k] = std::move(track->kept[2 * k]);
  }
  track->kept.resize(most_rows_per_phase / 2);
  track->stride *= 2;
}

std::vector<History::Row> History::rows() const {
  std::vector<Row> all;
  for (const Track& track : tracks_) {
    all.insert(all.end(), track.kept.begin(), track.kept.end());
    all.push_back(track.last);
  }
  std::ranges::stable_sort(all, {}, &Row::seconds);
  return all;
}

const History::Row* History::latest(const std::string& phase) const {
  for (const Track& track : tracks_) {
    if (track.last.phase == phase) return &track.last;
  }
  return nullptr;
}

}  // namespace fovea
