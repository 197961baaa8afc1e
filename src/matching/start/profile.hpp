#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "core/shared_array.hpp"
#include "matching/start/features.hpp"

namespace fovea::matching {

/// The combinations of a node's features that best survive noise.
struct alignas(32) Profile {
  static constexpr int size = 16;
  using Values = std::array<float, size>;
  std::array<std::int16_t, size> values{};
};

/// Compares one node's profile with others'.
struct ProfileProbe {
  static constexpr float tail = 16;  ///< Student's degrees of freedom.

  /// The log of how much likelier the node's profile is if `other` is its partner's.
  [[nodiscard]] float evidence(const Profile& other) const;

  Profile::Values target{};
  Profile::Values slope{};
  float best = 0;  ///< The evidence of a perfect fit.
};

/// How profiles vary between nodes, and between two views of one node.
class ProfileModel {
 public:
  /// Nodes of about one degree.
  struct Class {
    float degree = 1;
    Profile::Values mean{};
    Profile::Values precision{};    ///< Among the class's nodes.
    Profile::Values correlation{};  ///< Between two views.
    float sharpening = 0;           ///< What knowing one view says of the other, in nats.
  };

  ProfileModel() = default;
  ProfileModel(std::vector<Class> classes, std::vector<int> class_of_octave)
      : classes_(std::move(classes)), class_of_octave_(std::move(class_of_octave)) {}

  [[nodiscard]] ProfileProbe probe(const Profile& profile, Node degree) const;

 private:
  std::vector<Class> classes_{Class{}};
  std::vector<int> class_of_octave_{0};
};

class PreparedPair;

struct Profiles {
  LargeVector<Profile> a;  ///< Of this rank's rows.
  LargeVector<Profile> b;
  ProfileModel model;
};

/// Learns which features to trust, and how far, by comparing the denser graph with a copy of
/// itself in which each link survives with chance `kept`. Collective; both graphs must still be
/// partitioned.
[[nodiscard]] Profiles make_profiles(const PreparedPair& pair, float kept);

}  // namespace fovea::matching
