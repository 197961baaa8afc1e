#include "python/casts.hpp"

#include <nanobind/stl/optional.h>

#include "python/columns.hpp"

namespace fovea::python {
namespace {

template <class T>
bool holds(nb::handle array) {
  nb::ndarray<nb::ro> view;
  return nb::try_cast(array, view, false) && view.dtype() == nb::dtype<T>();
}

Indices indices_of(nb::handle array) {
  if (holds<std::int32_t>(array)) return span_of<std::int32_t>(array);
  return span_of<std::int64_t>(array);
}

std::vector<std::string> strings_of(nb::handle texts) {
  std::vector<std::string> strings;
  for (const nb::handle text : texts) strings.push_back(bytes_of(text));
  return strings;
}

}  // namespace

std::string bytes_of(nb::handle text) {
  PyObject* encoded = PyUnicode_AsEncodedString(text.ptr(), "utf-8", "surrogateescape");
  if (encoded == nullptr) throw nb::python_error();
  const auto bytes = nb::steal<nb::bytes>(encoded);
  std::string_view view(bytes.c_str(), bytes.size());
  if (view.find('\0') != std::string_view::npos) throw nb::value_error("text holds a zero byte");
  return std::string(view);
}

nb::object text_of(std::string_view bytes) {
  PyObject* text = PyUnicode_DecodeUTF8(bytes.data(), std::ssize(bytes), "surrogateescape");
  if (text == nullptr) throw nb::python_error();
  return nb::steal(text);
}

StringList column_of(nb::handle cells) {
  if (nb::isinstance<StringList>(cells)) return nb::cast<StringList>(cells);
  if (!nb::isinstance<nb::list>(cells)) {
    return holds<double>(cells) ? spelled(span_of<double>(cells))
                                : spelled(span_of<std::int64_t>(cells));
  }
  StringList column;
  for (const nb::handle cell : cells) column.push_back(bytes_of(cell));
  return column;
}

MemoryFiles::Content content_of(nb::handle content) {
  if (nb::bytes bytes; nb::try_cast(content, bytes))
    return std::string(bytes.c_str(), bytes.size());
  if (nb::hasattr(content, "header")) {
    MemoryTable table{.header = strings_of(content.attr("header"))};
    for (const nb::handle cells : content.attr("columns"))
      table.columns.push_back(column_of(cells));
    return table;
  }
  return GraphArrays{.nodes = nb::cast<std::int64_t>(content.attr("nodes")),
                     .offsets = indices_of(content.attr("offsets")),
                     .sources = indices_of(content.attr("sources")),
                     .targets = indices_of(content.attr("targets")),
                     .weights = span_of<double>(content.attr("weights")),
                     .types = span_of<EdgeType>(content.attr("types")),
                     .type_names = column_of(content.attr("type_names")),
                     .names = column_of(content.attr("names")),
                     .directed = nb::cast<std::optional<bool>>(content.attr("directed"))};
}

cli::Arguments arguments_of(nb::handle request) {
  cli::Arguments arguments{.files = strings_of(request.attr("files"))};
  for (const auto [name, words] : nb::cast<nb::dict>(request.attr("settings"))) {
    arguments.settings.push_back({bytes_of(name), strings_of(words)});
  }
  for (const auto [name, value] : nb::cast<nb::dict>(request.attr("petsc"))) {
    arguments.petsc.push_back({bytes_of(name), bytes_of(value)});
  }
  return arguments;
}

}  // namespace fovea::python
