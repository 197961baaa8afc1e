#pragma once

#include <petscvec.h>

#include <span>

#include "fovea/core/petsc.hpp"

namespace fovea {

using Vector = Handle<Vec, VecDestroy>;

/// Collective, as is the result's destruction.
[[nodiscard]] Vector make_vector(MPI_Comm comm, std::size_t owned);

/// This rank's values of a vector, readable while the view lives.
class ReadView : public std::span<const double> {
 public:
  explicit ReadView(Vec vector);
  ~ReadView();
  ReadView(const ReadView&) = delete;
  ReadView& operator=(const ReadView&) = delete;

 private:
  Vec vector_;
};

/// This rank's values of a vector, readable and writable while the view lives.
class WriteView : public std::span<double> {
 public:
  explicit WriteView(Vec vector);
  ~WriteView();
  WriteView(const WriteView&) = delete;
  WriteView& operator=(const WriteView&) = delete;

 private:
  Vec vector_;
};

}  // namespace fovea
