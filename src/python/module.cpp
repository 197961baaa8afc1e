// fovea._core. Its functions are described in fovea/_core.pyi.

#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <numeric>

#include "cli/invocation.hpp"
#include "cli/program.hpp"
#include "cli/session.hpp"
#include "fovea/core/comm.hpp"
#include "fovea/core/error.hpp"
#include "fovea/core/session.hpp"
#include "fovea/io/output.hpp"
#include "fovea/learning/model.hpp"
#include "matching/real_qap.hpp"
#include "python/call.hpp"
#include "python/casts.hpp"
#include "python/columns.hpp"

namespace fovea::python {
namespace {

/// Never ended by a static destructor, which would also run in a forked child.
Session* module_session = nullptr;

std::string_view view_of(const nb::bytes& bytes) { return {bytes.c_str(), bytes.size()}; }
nb::bytes as_bytes(std::string_view text) { return nb::bytes(text.data(), text.size()); }

void translate_exception(const std::exception_ptr& thrown, void* /*state*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const nb::builtin_exception&) {
    throw;
  } catch (const std::runtime_error& error) {
    const cli::ExitStatus status = cli::status_of(error);
    PyErr_SetObject(status == cli::bad_input        ? PyExc_ValueError
                    : status == cli::status_stopped ? PyExc_KeyboardInterrupt
                                                    : PyExc_RuntimeError,
                    text_of(spell_options(error.what(), OptionSpelling::keyword)).ptr());
  }
}

nb::tuple run_request(nb::handle request, const nb::dict& contents, std::optional<MPI_Fint> comm,
                      Watch& watch) {
  const std::string command = bytes_of(request.attr("command"));
  const cli::Arguments arguments = arguments_of(request);
  MemoryFiles memory;
  for (const nb::handle name : request.attr("inputs")) memory.contents[bytes_of(name)];
  for (const nb::handle name : request.attr("outputs")) memory.contents[bytes_of(name)];
  for (const nb::handle path : request.attr("named")) memory.node_names[bytes_of(path)];
  MPI_Comm ranks = comm ? MPI_Comm_f2c(*comm) : MPI_COMM_SELF;
  std::optional<std::string> fault;
  try {
    for (const auto [name, content] : contents)
      memory.contents[bytes_of(name)] = content_of(content);
  } catch (const std::exception& error) {
    fault = error.what();
  }
  Messages messages;
  {
    const nb::gil_scoped_release released;
    agree(ranks, [&] {
      if (fault) throw InputError(*fault);
    });
    messages = call_command(ranks, command, arguments, watch);
    for (auto& [path, names] : memory.node_names) names = in_natural_order(names);
  }
  nb::dict outputs;
  for (const nb::handle name : request.attr("outputs")) {
    outputs[name] = as_bytes(std::get<std::string>(memory.contents[bytes_of(name)]));
  }
  nb::dict names;
  for (auto& [path, column] : memory.node_names) names[text_of(path)] = std::move(column);
  return nb::make_tuple(outputs, names, texts_of(messages.notes), texts_of(messages.warnings));
}

nb::list options_of(const std::string& command) {
  constexpr std::array roles{"setting", "input", "output"};
  const cli::Invocation defaults(command_named(command));
  nb::list options;
  for (const cli::Option& option : defaults.options().all()) {
    if (option.positional) continue;
    options.append(nb::make_tuple(option.name, option.help, option.choices, option.show(),
                                  option.arity, roles[static_cast<int>(option.role)]));
  }
  return options;
}

/// The `.sln` file of a permutation, for an instance given by its text or its path.
nb::bytes solution_text(nb::handle instance, nb::handle permutation) {
  nb::bytes text;
  TextSource source = nb::try_cast(instance, text) ? TextSource("the instance", view_of(text))
                                                   : TextSource(bytes_of(instance));
  const QapInstance problem = read_qap_instance(source);
  std::vector<int> all(problem.size);
  std::iota(all.begin(), all.end(), 0);
  const auto given = span_of<std::int64_t>(permutation);
  if (!std::ranges::is_permutation(given, all)) {
    throw InputError("`start` must give each location, counted from 0, to one facility");
  }
  const std::vector<int> location(given.begin(), given.end());
  return as_bytes(format_qap_solution({problem.cost(location), location}));
}

void define_running(nb::module_& module) {
  nb::class_<Watch>(module, "Watch")
      .def(nb::init())
      .def("cancel", &Watch::cancel)
      .def("progress", &Watch::progress);
  module.def("start", [](bool with_world) {
    if (module_session != nullptr) return;
    module_session = new Session({}, with_world ? MPI_COMM_WORLD : MPI_COMM_SELF);
  });
  module.def("finish", [] { delete std::exchange(module_session, nullptr); });
  module.def("has_mpi", [] {
    int started = 0;
    int ended = 0;
    MPI_Initialized(&started);
    MPI_Finalized(&ended);
    return started != 0 && ended == 0;
  });
  module.def("world",
             [] { return std::pair(MPI_Comm_c2f(MPI_COMM_WORLD), rank_of(MPI_COMM_WORLD)); });
  module.def("options", options_of);
  module.def("run", run_request, nb::arg(), nb::arg(), nb::arg().none(), nb::arg());
  module.def("program", [](const std::vector<nb::bytes>& arguments) {
    std::vector<std::string> words;
    words.reserve(arguments.size());
    for (const nb::bytes& word : arguments) words.emplace_back(view_of(word));
    return cli::run_program(words);
  });
}

void define_data(nb::module_& module) {
  nb::class_<StringList>(module, "Column")
      .def("__init__",
           [](StringList* self, nb::handle cells) { new (self) StringList(column_of(cells)); })
      .def("__reduce__",
           [](const StringList& self) {
             return nb::make_tuple(nb::type<StringList>(), nb::make_tuple(texts_of(self)));
           })
      .def("__len__", &StringList::size)
      .def("texts", [](const StringList& self) { return texts_of(self); })
      .def("numbers", [](const StringList& self) { return array_of(numbers_in(self)); })
      .def("places_in", [](const StringList& self, const StringList& names) {
        return array_of(places_in(self, names));
      });
  module.def("parse_csv", [](const nb::bytes& text) {
    MemoryTable table = parse_csv(view_of(text));
    nb::dict columns;
    for (std::size_t k = 0; k < table.header.size(); ++k) {
      columns[text_of(table.header[k])] = std::move(table.columns[k]);
    }
    return columns;
  });
  module.def("qaplib_text", [](int size, nb::handle flow, nb::handle distance, bool maximize) {
    const matching::RealQap problem{size, span_of<double>(flow), span_of<double>(distance),
                                    maximize};
    std::string text;
    {
      const nb::gil_scoped_release released;
      text = matching::format_qap_instance(matching::whole_instance(problem));
    }
    return as_bytes(text);
  });
  module.def("solution_text", solution_text);
  module.def("read_model", [](nb::handle path) {
    return as_bytes(to_json(learning::read_model(MPI_COMM_SELF, bytes_of(path))));
  });
  module.def("write_file", [](nb::handle path, const nb::bytes& content) {
    write_file(bytes_of(path), view_of(content));
  });
}

}  // namespace
}  // namespace fovea::python

NB_MODULE(_core, module) {
  nanobind::register_exception_translator(fovea::python::translate_exception);
  module.attr("__version__") = FOVEA_VERSION;
  module.attr("launcher") = FOVEA_LAUNCHER;
  fovea::python::define_running(module);
  fovea::python::define_data(module);
}
