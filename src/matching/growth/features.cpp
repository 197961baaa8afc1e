#include "matching/growth/features.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "fovea/core/random.hpp"
#include "matching/growth/ball_shape.hpp"

namespace fovea::matching {
namespace {

constexpr int lanes = 8;
constexpr float per_unit_sent = 32;
constexpr float per_unit_stored = 4096;
constexpr std::int64_t links_ahead = 48;

/// What a node tells its neighbours: small, since they read it at random.
using Message = std::array<std::int8_t, lanes>;
using Means = std::array<float, lanes>;

Message packed(const Means& values) {
  Message message;
  for (int k = 0; k < lanes; ++k) {
    // Rounds by truncating a positive number, which vectorises.
    const float scaled = std::min(std::max(values[k] * per_unit_sent, -127.0F), 127.0F);
    message[k] = static_cast<std::int8_t>(static_cast<int>(scaled + 128.5F) - 128);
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
  FeatureSweep(const GraphSide& side, std::span<const std::int64_t> offsets,
               std::span<const Node> columns, std::span<const Mark> marks)
      : side_(side), offsets_(offsets), columns_(columns), marks_(marks) {
    const DegreeTable degrees(side.links.comm, offsets);
    for (int bin = 0; bin < std::ssize(degrees.counts()); ++bin) {
      Means& waves = waves_.emplace_back();
      for (int k = 0; k < lanes / 2; ++k) {
        const auto angle = static_cast<float>((k + 1) * std::numbers::pi) * degrees.quantile(bin);
        waves[k] = std::numbers::sqrt2_v<float> * std::cos(angle);
      }
    }
  }

  LargeVector<Features> run() {
    const Node rows = side_.links.rows.owned();
    features_.resize(rows);
    heard_.resize(side_.matrix.local_size());
    told_.resize(heard_.size());
    for (Node row = 0; row < rows; ++row) told_[row] = packed(waves_of(row));

    sweep(0, [&](Node row, Means& means) {
      if (!marks_.empty()) add_marks(row, means);
      const Means y = scores_of(means, degree(row));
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
      const Means w = scores_of(means, degree(row));
      return Means{w[0], w[1], w[3], w[0] * waves_of(row)[0], w[marks_.empty() ? 2 : 6]};
    });
    sweep(2, [&](Node row, Means& means) {
      means[5] = side_.links.has_loops && side_.links.loops[row] != 0 ? 1 : 0;
      means[6] = waves_of(row)[0];
      means[7] = waves_of(row)[1];
      return Means{};
    });
    if (side_.sight == Sight::far) add_ball_shapes();
    return std::move(features_);
  }

 private:
  [[nodiscard]] Node degree(Node row) const {
    return static_cast<Node>(offsets_[row + 1] - offsets_[row]);
  }
  [[nodiscard]] const Means& waves_of(Node row) const {
    return waves_[DegreeTable::bin_of(degree(row))];
  }

  /// One product of the matrix with the messages. `finish` may add to a row's means, which are
  /// stored as the features of this `depth`, and returns the row's next message.
  template <class Finish>
  void sweep(int depth, Finish finish) {
    heard_.swap(told_);
    side_.matrix.ghosts().all().refresh(std::span(heard_));
    const std::int64_t last = std::ssize(columns_) - 1;
    for (Node row = 0; row < std::ssize(features_); ++row) {
      Means means{};
      for (auto link = offsets_[row]; link < offsets_[row + 1]; ++link) {
        __builtin_prefetch(&heard_[columns_[std::min(link + links_ahead, last)]]);
        add_message(heard_[columns_[link]], means);
      }
      const float scale = 1 / (per_unit_sent * static_cast<float>(std::max(1, degree(row))));
      for (float& mean : means) mean *= scale;
      told_[row] = packed(finish(row, means));
      for (int k = 0; k < lanes; ++k) {
        features_[row].values[depth * lanes + k] =
            static_cast<std::int16_t>(static_cast<int>(means[k] * per_unit_stored));
      }
    }
  }

  /// They take the places of the features that spatial graphs have least use for.
  void add_ball_shapes() {
    constexpr std::array<int, BallShape::count> places{12, 13, 14, 15, 17, 18, 19, 20};
    BallShape measure(offsets_, columns_);
    for (Node row = 0; row < std::ssize(features_); ++row) {
      const auto shape = measure(row);
      for (int k = 0; k < BallShape::count; ++k) {
        features_[row].values[places[k]] = static_cast<std::int16_t>(shape[k] * per_unit_stored);
      }
    }
  }

  static void add_message(const Message& message, Means& sums) {
    for (int k = 0; k < lanes; ++k) sums[k] += static_cast<float>(message[k]);
  }

  void add_marks(Node row, Means& means) const {
    const auto score = [](int mark) {
      if (mark <= 0) return mark == 0 ? -1.5F : -2.5F;
      return std::clamp(static_cast<float>(mark - Mark::middle) / Mark::unit, -2.0F, 2.5F) + 0.5F;
    };
    const float share = 1 / static_cast<float>(std::max(1, degree(row)));
    for (auto link = offsets_[row]; link < offsets_[row + 1]; ++link) {
      const float out = score(marks_[link].out) * share;
      // Without direction the second weight says nothing new, but the first one's square does.
      const float in =
          side_.links.directed ? score(marks_[link].in) * share : (out * out / share - share) / 2;
      const float wave = static_cast<float>(heard_[columns_[link]][0]) / per_unit_sent;
      means[4] += out;
      means[5] += in;
      means[6] += out * wave;
      means[7] += in * wave;
    }
  }

  const GraphSide& side_;
  std::span<const std::int64_t> offsets_;
  std::span<const Node> columns_;
  std::span<const Mark> marks_;
  std::vector<Means> waves_;  ///< By degree bin: cosines of its quantile.
  LargeVector<Message> heard_;
  LargeVector<Message> told_;
  LargeVector<Features> features_;
};

}  // namespace

LargeVector<Features> features_of(const GraphSide& side) {
  return FeatureSweep(side, side.links.offsets, side.matrix.columns(), side.marks).run();
}

LargeVector<Features> features_of_thinned(const GraphSide& side, float kept) {
  const Links& links = side.links;
  const auto bound = static_cast<std::uint64_t>(kept * 0x1p32F);
  LargeVector<std::int64_t> offsets(links.offsets.size());
  LargeVector<Node> columns(links.neighbours.size());
  LargeVector<Mark> marks(side.marks.size());
  std::int64_t next = 0;
  for (Node row = 0; row < links.rows.owned(); ++row) {
    const auto node = static_cast<std::uint64_t>(links.rows.first() + row);
    for (auto link = links.offsets[row]; link < links.offsets[row + 1]; ++link) {
      const auto other = static_cast<std::uint64_t>(links.neighbours[link]);
      columns[next] = side.matrix.columns()[link];
      if (!marks.empty()) marks[next] = side.marks[link];
      next += mix((node + other) << 32 | (node ^ other)) >> 32 < bound ? 1 : 0;
    }
    offsets[row + 1] = next;
  }
  columns.resize(next);
  return FeatureSweep(side, offsets, columns, marks).run();
}

}  // namespace fovea::matching
