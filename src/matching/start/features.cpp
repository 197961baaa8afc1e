#include "matching/start/features.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>
#include <numeric>
#include <utility>

#include "core/random.hpp"
#include "matching/graph/degree_table.hpp"
#include "matching/start/ball_shape.hpp"

namespace fovea::matching {
namespace {

constexpr int lanes = 8;
constexpr float per_unit_sent = 32;
constexpr float per_unit_stored = 4096;
constexpr int sent_zero = 128;
constexpr int last_depth = 2;
constexpr std::int64_t links_ahead = 48;

using Message = FeatureFinder::Message;
using Means = std::array<float, lanes>;

Message packed(const Means& values) {
  Message message;
  for (int k = 0; k < lanes; ++k) {
    // Rounds by truncating a positive number, which vectorises.
    const float scaled = std::min(std::max(values[k] * per_unit_sent, -127.0F), 127.0F);
    message[k] = static_cast<std::uint8_t>(static_cast<int>(scaled + (sent_zero + 0.5F)));
  }
  return message;
}

/// Means as standard scores of a graph without structure, held in where there is some.
Means scores_of(Means means, Node degree) {
  const float root = std::sqrt(static_cast<float>(degree));
  for (float& mean : means) {
    mean *= root;
    mean /= std::sqrt(1 + mean * mean / 9);
  }
  return means;
}

class FeatureSweep {
 public:
  FeatureSweep(SharedArray<Message>& board, const Links& links, std::span<const Mark> marks,
               const ProfileOptions& options)
      : board_(board), heard_(board.values()), links_(links), marks_(marks), options_(options) {
    const DegreeTable degrees(links);
    for (int bin = 0; bin < std::ssize(degrees.counts()); ++bin) {
      Means& waves = waves_.emplace_back();
      for (int k = 0; k < lanes / 2; ++k) {
        const auto angle = static_cast<float>((k + 1) * std::numbers::pi) * degrees.quantile(bin);
        waves[k] = std::numbers::sqrt2_v<float> * std::cos(angle);
      }
    }
  }

  LargeVector<ProfileFeatures> run(std::span<const Node> chosen) {
    chosen_ = chosen;
    features_.resize(chosen.size());
    told_.resize(links_.rows.owned());
    for (Node row = 0; row < std::ssize(told_); ++row) told_[row] = packed(waves_of(row));

    sweep(0, [&](Node row, Means& means) {
      if (!marks_.empty()) add_marks(row, means);
      const Means y = scores_of(means, links_.degree(row));
      const Means& c = waves_of(row);
      const float spread = (y[0] * y[0] - 1) / std::numbers::sqrt2_v<float>;
      const bool plain = marks_.empty();
      return Means{y[0],
                   y[1],
                   y[2],
                   y[0] * c[0],
                   y[0] * c[1],
                   y[1] * c[0],
                   plain ? y[3] : y[4],
                   plain ? spread : y[5]};
    });
    sweep(1, [&](Node row, Means& means) {
      const Means w = scores_of(means, links_.degree(row));
      return Means{w[0], w[1], w[3], w[0] * waves_of(row)[0], w[marks_.empty() ? 2 : 6]};
    });
    sweep(last_depth, [&](Node row, Means& means) {
      means[5] = links_.loop(row) != 0 ? 1 : 0;
      means[6] = waves_of(row)[0];
      means[7] = waves_of(row)[1];
      return Means{};
    });
    if (options_.with_ball_shapes) add_ball_shapes();
    return std::move(features_);
  }

 private:
  [[nodiscard]] const Means& waves_of(Node row) const {
    return waves_[DegreeTable::bin_of(links_.degree(row))];
  }

  /// One product of the matrix with the messages. `finish` may add to a row's means, which are
  /// stored as the features of this `depth`, and returns the row's next message.
  template <class Finish>
  void sweep(int depth, Finish finish) {
    board_.assign(told_);
    std::size_t place = 0;
    for (Node row = 0; row < std::ssize(told_); ++row) {
      const bool is_chosen = place < chosen_.size() && chosen_[place] == row;
      if (!is_chosen && depth == last_depth) continue;
      Means means = mean_heard(row);
      told_[row] = packed(finish(row, means));
      if (!is_chosen) continue;
      for (int k = 0; k < lanes; ++k) {
        features_[place].values[depth * lanes + k] =
            static_cast<std::int16_t>(static_cast<int>(means[k] * per_unit_stored));
      }
      ++place;
    }
  }

  [[nodiscard]] Means mean_heard(Node row) const {
    using Bytes [[gnu::vector_size(lanes)]] = std::uint8_t;
    using Sums [[gnu::vector_size(2 * lanes)]] = std::uint16_t;
    constexpr std::int64_t links_per_sum = 256;
    const std::int64_t last = std::ssize(links_.neighbours) - 1;
    Means means{};
    for (auto first = links_.offsets[row]; first < links_.offsets[row + 1];
         first += links_per_sum) {
      const auto end = std::min(first + links_per_sum, links_.offsets[row + 1]);
      Sums sums{};
      for (auto link = first; link < end; ++link) {
        __builtin_prefetch(&heard_[links_.neighbours[std::min(link + links_ahead, last)]]);
        sums +=
            __builtin_convertvector(std::bit_cast<Bytes>(heard_[links_.neighbours[link]]), Sums);
      }
      const auto zero = static_cast<int>(end - first) * sent_zero;
      const auto totals = std::bit_cast<std::array<std::uint16_t, lanes>>(sums);
      for (int k = 0; k < lanes; ++k) means[k] += static_cast<float>(totals[k] - zero);
    }
    const float scale = 1 / (per_unit_sent * static_cast<float>(std::max(1, links_.degree(row))));
    for (float& mean : means) mean *= scale;
    return means;
  }

  /// They take the places of the features that spatial graphs have least use for.
  void add_ball_shapes() {
    constexpr std::array<int, BallShape::count> places{12, 13, 14, 15, 17, 18, 19, 20};
    constexpr std::size_t rows_between_checks = 1024;
    BallShape measure(links_);
    LargeVector<Node> place_due(told_.size(), no_node);
    for (Node place = 0; place < std::ssize(chosen_); ++place) place_due[chosen_[place]] = place;
    std::size_t measured = 0;
    const auto add_shape = [&](Node row) {
      const Node place = std::exchange(place_due[row], no_node);
      if (place == no_node) return;
      const auto shape = measure(row);
      for (int k = 0; k < BallShape::count; ++k) {
        features_[place].values[places[k]] = static_cast<std::int16_t>(shape[k] * per_unit_stored);
      }
      ++measured;
    };
    for (const Node row : chosen_) {
      if (place_due[row] == no_node) continue;
      if (measured >= rows_between_checks) {
        if (options_.must_stop()) return;
        measured = 0;
      }
      add_shape(row);
      // The balls of the nodes in a ball overlap, and so are mostly in the cache.
      for (const Node near : std::vector(measure.ball().begin(), measure.ball().end())) {
        add_shape(near);
      }
    }
  }

  void add_marks(Node row, Means& means) const {
    const auto score = [](int mark) {
      if (mark == 0) return -1.5F;
      return std::clamp(static_cast<float>(mark - Mark::middle) / Mark::unit, -2.0F, 2.5F) + 0.5F;
    };
    const float share = 1 / static_cast<float>(std::max(1, links_.degree(row)));
    for (auto link = links_.offsets[row]; link < links_.offsets[row + 1]; ++link) {
      const float out = score(marks_[link].out) * share;
      // Without direction the second weight says nothing new, but the first one's square does.
      const float in =
          links_.directed ? score(marks_[link].in) * share : (out * out / share - share) / 2;
      const float wave =
          static_cast<float>(heard_[links_.neighbours[link]][0] - sent_zero) / per_unit_sent;
      means[4] += out;
      means[5] += in;
      means[6] += out * wave;
      means[7] += in * wave;
    }
  }

  SharedArray<Message>& board_;
  std::span<const Message> heard_;
  const Links links_;
  std::span<const Mark> marks_;
  const ProfileOptions& options_;
  std::vector<Means> waves_;  ///< By degree bin: cosines of its quantile.
  std::span<const Node> chosen_;
  LargeVector<Message> told_;
  LargeVector<ProfileFeatures> features_;
};

}  // namespace

LargeVector<ProfileFeatures> FeatureFinder::of(const Links& links, std::span<const Mark> marks) {
  LargeVector<Node> all(links.size());
  std::iota(all.begin(), all.end(), 0);
  return FeatureSweep(board_, links, marks, options_).run(all);
}

LargeVector<ProfileFeatures> FeatureFinder::of_thinned(const Links& links,
                                                       std::span<const Mark> marks, float kept,
                                                       std::span<const Node> rows) {
  const auto bound = static_cast<std::uint64_t>(kept * 0x1p32F);
  LinkArrays left{.loops = {links.loops.begin(), links.loops.end()}};
  left.offsets.resize(links.offsets.size());
  left.neighbours.resize(links.neighbours.size());
  LargeVector<Mark> marks_left(marks.size());
  std::int64_t next = 0;
  for (Node row = 0; row < links.size(); ++row) {
    const auto node = static_cast<std::uint64_t>(links.rows.first() + row);
    for (auto link = links.offsets[row]; link < links.offsets[row + 1]; ++link) {
      const auto other = static_cast<std::uint64_t>(links.neighbours[link]);
      left.neighbours[next] = links.neighbours[link];
      if (!marks.empty()) marks_left[next] = marks[link];
      next += mix((node + other) << 32 | (node ^ other)) >> 32 < bound ? 1 : 0;
    }
    left.offsets[row + 1] = next;
  }
  left.neighbours.resize(next);
  Links thinned = links;
  thinned.assign(std::move(left));
  return FeatureSweep(board_, thinned, marks_left, options_).run(rows);
}

}  // namespace fovea::matching
