#include "cli/invocation.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "cli/config.hpp"
#include "cli/petsc_options.hpp"
#include "cli/spelling.hpp"
#include "fovea/core/comm.hpp"
#include "fovea/core/error.hpp"
#include "fovea/io/output.hpp"
#include "fovea/io/tokenizer.hpp"
#include "io/memory_files.hpp"
#include "run/identity.hpp"

namespace fovea::cli {
namespace {

std::string label_of(const Option& option) {
  return option.positional ? option.name : option_name(option.name);
}

void enter_files(const Options& options, const std::vector<PetscOption>& petsc,
                 OutputGroup& files) {
  for (const PetscOption& option : petsc) {
    if (option.name.starts_with("-options_file")) files.add_input(option.value, option.name);
  }
  for (const Option::Role role : {Option::Role::input, Option::Role::output}) {
    const auto add =
        role == Option::Role::input ? &OutputGroup::add_input : &OutputGroup::add_output;
    for (const Option& option : options.all()) {
      if (option.role != role) continue;
      for (const std::string& path : option.show()) (files.*add)(path, label_of(option));
    }
  }
}

Figure figure_of(const Option& option, const Option::Words& words) {
  if (option.arity == 0) return words[0] == "true";
  if (!option.is_numeric || words[0].find_first_not_of("+-.0123456789e") != std::string::npos) {
    return join(words, ",");
  }
  if (words[0].find_first_of(".e") != std::string::npos) return parse_real(words[0]);
  return std::int64_t{std::stoll(words[0])};
}

std::vector<std::pair<std::string, Figure>> report_settings(const Options& options,
                                                            const std::vector<PetscOption>& petsc) {
  std::vector<std::pair<std::string, Figure>> settings;
  for (const Option& option : options.all()) {
    const Option::Words words = option.show();
    if (!words.empty()) settings.emplace_back(option.name, figure_of(option, words));
  }
  for (const PetscOption& option : petsc) settings.emplace_back(option.name, option.value);
  return settings;
}

}  // namespace

Invocation::Invocation(const CommandInfo& info) : info_(info), command_(info.make()) {
  command_->declare(options_);
  declare_shared();
}

void Invocation::declare_shared() {
  const std::size_t first_shared = options_.all().size();
  options_.group("Running");
  if (info_.kind != CommandKind::tool) {
    options_.output("report", report_, "write timings, memory, history and results as JSON");
  }
  if (info_.kind == CommandKind::solver) {
    options_
        .add("time-limit", "SECONDS", run_options_.time_limit,
             "finish within this time, with the best answer so far")
        .above(0);
    options_.output("checkpoint", run_options_.checkpoint,
                    "save here at intervals and on a signal; go on from here if it exists");
    options_
        .add("checkpoint-every", "SECONDS", run_options_.checkpoint_every,
             "time between saves; by default they take at most 2% of the run")
        .at_least(0);
    options_.flag("dry-run", run_options_.dry_run, "check the inputs and estimate the memory");
  }
  options_.file("config", config_, "read options from lines 'name = value'; the command line wins");
  options_.flag("dump-config", dump_config_, "print the options as a config file, and stop");
  options_.flag("quiet", run_options_.quiet, "print only warnings and errors");
  for (std::size_t k = first_shared; k < options_.all().size(); ++k) options_.all()[k].incidental();
}

void Invocation::parse(const std::vector<std::string>& words) {
  take(split_command_line(options_, words));
}

void Invocation::take(Arguments arguments) {
  const auto config = std::ranges::find(arguments.settings, "config", &Arguments::Setting::name);
  if (config != arguments.settings.end()) {
    merge_missing(arguments, read_config(options_, config->words.at(0)));
  }
  assign_arguments(options_, arguments);
  petsc_ = arguments.petsc;
  if (!dump_config_) check_required(options_);
  if (run_options_.checkpoint_every && !has_checkpoint()) {
    throw InputError("`checkpoint_every` needs `checkpoint=FILE`");
  }
}

std::string Invocation::config() const {
  return fmt::format("# Options for fovea {}\n{}", info_.name, write_config(options_, petsc_));
}

Identity Invocation::identity(MPI_Comm comm, const std::vector<PetscOption>& inherited) const {
  // Defaults are left out, so that a release with a new option still opens older checkpoints.
  const Invocation defaults(info_);
  auto unset = defaults.options_.all().begin();
  Identity facts{{"(command)", info_.name}};
  for (const Option& option : options_.all()) {
    const std::string label = spell_options(label_of(option), OptionSpelling::flag);
    facts[known_options] += label + " ";
    Option::Words words = option.show();
    if (words == (unset++)->show() || !option.shapes_result) continue;
    if (option.positional && command_->follows_stream()) continue;
    if (option.role == Option::Role::input) {
      for (std::string& word : words) {
        word = memory_file(word) != nullptr ? fingerprint_memory_file(comm, word)
                                            : fingerprint_file(comm, word);
      }
    }
    facts[label] = join(words, ", ");
  }
  for (const PetscOption& option : petsc_) {
    if (!only_observes(option)) facts[option.name] = option.value.empty() ? "set" : option.value;
  }
  std::string& environment = facts[petsc_environment];
  for (const PetscOption& option : inherited) {
    if (!only_observes(option)) environment += fmt::format("{} {} ", option.name, option.value);
  }
  environment = environment.empty() ? "empty" : trimmed(environment);
  return facts;
}

void Invocation::execute(MPI_Comm comm, RunOptions running) {
  OutputGroup files;
  agree(comm, [&] {
    if (rank_of(comm) == 0) enter_files(options_, petsc_, files);
  });
  std::vector<PetscOption> in_force = inherited_petsc_options(petsc_);
  if (has_checkpoint()) running.identity = identity(comm, in_force);
  Run run(comm, std::move(running));
  for (const PetscOption& option : in_force) {
    run.note(fmt::format("from PETSc's environment: {} {}", option.name, option.value));
  }
  run.figure("command", std::string(info_.name));
  command_->execute(run);
  warn_of_unread(petsc_, run);
  in_force.insert(in_force.end(), petsc_.begin(), petsc_.end());
  if (!report_.empty()) write_parts(comm, report_, run.report(report_settings(options_, in_force)));
  files.publish(comm);
}

}  // namespace fovea::cli
