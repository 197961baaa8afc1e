#pragma once

// Between Python's objects and the library's. All of it needs the GIL.

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "cli/arguments.hpp"
#include "io/memory_files.hpp"

namespace fovea::python {

namespace nb = nanobind;

/// A view that lasts as long as the array. None is empty, and anything else but a flat
/// array of T a TypeError.
template <class T>
[[nodiscard]] std::span<const T> span_of(nb::handle array) {
  if (array.is_none()) return {};
  nb::ndarray<const T, nb::ndim<1>, nb::c_contig, nb::device::cpu> view;
  if (!nb::try_cast(array, view, false)) throw nb::type_error("expected a flat array");
  return {view.data(), view.size()};
}

template <class T>
[[nodiscard]] nb::ndarray<nb::numpy, T> array_of(std::vector<T> values) {
  auto* kept = new std::vector<T>(std::move(values));
  const nb::capsule owner(kept, [](void* p) noexcept { delete static_cast<std::vector<T>*>(p); });
  return {kept->data(), {kept->size()}, owner};
}

// Bytes that are not UTF-8, as a path or a file's names may hold, survive the way there and back.
[[nodiscard]] std::string bytes_of(nb::handle text);
[[nodiscard]] nb::object text_of(std::string_view bytes);
[[nodiscard]] nb::list texts_of(const auto& strings) {
  nb::list texts;
  for (std::size_t k = 0; k < strings.size(); ++k) texts.append(text_of(strings[k]));
  return texts;
}

/// From a Column, a list of str, or an array of int64 or float64.
[[nodiscard]] StringList column_of(nb::handle cells);

/// From bytes, or `Table` or `GraphArrays` of fovea._request. Views last as long as `content`.
[[nodiscard]] MemoryFiles::Content content_of(nb::handle content);

/// From `Request` of fovea._request.
[[nodiscard]] cli::Arguments arguments_of(nb::handle request);

}  // namespace fovea::python
