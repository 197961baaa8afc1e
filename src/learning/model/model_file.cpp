#include <fmt/core.h>
#include <zlib.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <nlohmann/json.hpp>
#include <stdexcept>

#include "fovea/core/comm.hpp"
#include "fovea/core/error.hpp"
#include "fovea/io/text_source.hpp"
#include "fovea/learning/model.hpp"
#include "learning/series/units.hpp"

namespace fovea::learning {
namespace {

using Json = nlohmann::json;

constexpr const char* model_format = "fovea-model";
constexpr std::size_t model_version = 2;

/// Covers every number that shapes a prediction, so that a changed digit is noticed.
std::string checksum_of(const Model& model) {
  uLong sum = 0;
  const auto add = [&sum](const auto& values) {
    const auto bytes = std::as_bytes(std::span(values));
    if (!bytes.empty())
      sum = crc32_z(sum, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
  };
  for (const auto* channels : {&model.inputs, &model.outputs}) {
    for (const Channel& channel : *channels) add(std::array{channel.mean, channel.scale});
  }
  const Timing& timing = model.timing;
  add(std::array{timing.unit, timing.interval, timing.longest_step,
                 timing.hold_inputs ? 1.0 : 0.0});
  add(model.scheme.name);
  for (const Member& member : model.members) {
    for (const NamedGroup& named : all_groups) add(member.network.get(named.group));
    add(member.typical_states);
    add(std::array{member.noise});
    if (const auto& connections = member.network.layout.connections) {
      add(connections->offsets);
      add(connections->sources);
    }
  }
  // What version 1 lacks adds nothing where it is absent.
  for (const Channel& input : model.inputs) {
    if (input.dead_time > 0) add(std::array{input.dead_time});
  }
  for (const Calibration& calibration : model.calibration) {
    add(std::array{calibration.error});
    add(calibration.quantiles);
  }
  if (model.highest_power > 0) add(std::array{model.highest_power});
  return fmt::format("{:08x}", sum);
}

/// An object with a line for each key, which keeps long arrays out of a reader's way.
class ObjectText {
 public:
  explicit ObjectText(std::size_t indent) : indent_(indent) {}

  void add_text(std::string_view key, std::string_view value) {
    text_ += fmt::format("{}\n{:{}}\"{}\": ", text_.empty() ? "{" : ",", "", indent_ + 2, key);
    text_ += value;
  }
  void add(std::string_view key, const Json& value) {
    add_text(key, value.dump(-1, ' ', false, Json::error_handler_t::replace));
  }
  void add_groups(const Layout& layout, std::span<const double> values) {
    if (!all_finite(values)) throw std::invalid_argument("a number to be written is not finite");
    for (const NamedGroup& named : all_groups)
      add(named.name, extract(layout, named.group, values));
  }
  [[nodiscard]] std::string finish() const {
    return fmt::format("{}\n{:{}}}}", text_, "", indent_);
  }

 private:
  std::size_t indent_;
  std::string text_;
};

Json channels_json(const std::vector<Channel>& channels) {
  Json list = Json::array();
  for (const Channel& channel : channels) {
    Json item{{"name", channel.name}, {"mean", channel.mean}, {"scale", channel.scale}};
    if (!channel.unit.empty()) item["unit"] = channel.unit;
    if (std::isfinite(channel.lowest)) item["lowest"] = channel.lowest;
    if (std::isfinite(channel.highest)) item["highest"] = channel.highest;
    if (channel.dead_time > 0) item["dead_time"] = channel.dead_time;
    list.push_back(std::move(item));
  }
  return list;
}

Json timing_json(const Timing& timing) {
  Json object{{"column", timing.column},
              {"unit", timing.unit},
              {"interval", timing.interval},
              {"longest_step", timing.longest_step},
              {"hold_inputs", timing.hold_inputs}};
  if (!timing.unit_name.empty()) object["unit_name"] = timing.unit_name;
  if (timing.dates) object["dates"] = *timing.dates;
  return object;
}

std::string member_text(const Member& member) {
  const Layout& layout = member.network.layout;
  ObjectText object(2);
  object.add("neurons", layout.neurons);
  object.add("activation", layout.activation == Activation::tanh ? "tanh" : "identity");
  if (layout.connections) {
    object.add("row_starts", layout.connections->offsets);
    object.add("sources", layout.connections->sources);
  }
  object.add_groups(layout, member.network.parameters);
  object.add("typical_states", member.typical_states);
  object.add("noise", member.noise);
  if (!member.lowest_state.empty()) {
    object.add("lowest_state", member.lowest_state);
    object.add("highest_state", member.highest_state);
  }
  return object.finish();
}

/// The cause of damage, without the file's name.
struct ModelFormatError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

void expect(bool holds, std::string_view key, std::string_view what) {
  if (!holds) throw ModelFormatError(fmt::format("\"{}\" must be {}", key, what));
}

const Json& field(const Json& object, const char* key) {
  if (!object.is_object() || !object.contains(key))
    throw ModelFormatError(fmt::format("\"{}\" is missing", key));
  return object[key];
}

double number_field(const Json& object, const char* key) {
  expect(field(object, key).is_number(), key, "a number");
  return object[key].get<double>();
}

double positive_field(const Json& object, const char* key) {
  expect(number_field(object, key) > 0, key, "positive");
  return object[key].get<double>();
}

std::string text_field(const Json& object, const char* key) {
  expect(field(object, key).is_string(), key, "text");
  return object[key].get<std::string>();
}

bool flag_field(const Json& object, const char* key) {
  expect(field(object, key).is_boolean(), key, "true or false");
  return object[key].get<bool>();
}

const Json& list_field(const Json& object, const char* key) {
  expect(field(object, key).is_array(), key, "a list");
  return object[key];
}

/// Whole numbers must not exceed `largest`.
template <class T>
std::vector<T> numbers_field(const Json& object, const char* key, std::size_t largest = 0) {
  std::vector<T> values;
  for (const Json& item : list_field(object, key)) {
    if constexpr (std::is_integral_v<T>) {
      expect(item.is_number_unsigned() && item.get<std::size_t>() <= largest, key,
             "a list of whole numbers that fit the network");
    } else {
      expect(item.is_number(), key, "a flat list of numbers");
    }
    values.push_back(item.get<T>());
  }
  return values;
}

std::vector<Channel> parse_channels(const Json& root, const char* key) {
  std::vector<Channel> channels;
  for (const Json& item : list_field(root, key)) {
    Channel channel{text_field(item, "name"), number_field(item, "mean"),
                    positive_field(item, "scale")};
    channel.unit = item.contains("unit") ? text_field(item, "unit") : unit_in_name(channel.name);
    if (item.contains("lowest")) channel.lowest = number_field(item, "lowest");
    if (item.contains("highest")) channel.highest = number_field(item, "highest");
    if (item.contains("dead_time")) channel.dead_time = number_field(item, "dead_time");
    expect(channel.dead_time >= 0, "dead_time", "0 or more");
    channels.push_back(std::move(channel));
  }
  return channels;
}

Timing parse_timing(const Json& object) {
  Timing timing{text_field(object, "column"), positive_field(object, "unit"),
                positive_field(object, "interval"), positive_field(object, "longest_step"),
                flag_field(object, "hold_inputs")};
  if (object.contains("unit_name")) timing.unit_name = text_field(object, "unit_name");
  if (object.contains("dates")) timing.dates = flag_field(object, "dates");
  return timing;
}

Layout parse_layout(const Json& object, const Model& model) {
  Layout layout{list_field(object, "decays").size(), model.inputs.size(), model.outputs.size()};
  expect(positive_field(object, "neurons") == static_cast<double>(layout.neurons), "neurons",
         "the length of \"decays\"");
  const std::string activation = text_field(object, "activation");
  expect(activation == "tanh" || activation == "identity", "activation", "tanh or identity");
  layout.activation = activation == "tanh" ? Activation::tanh : Activation::identity;
  if (object.contains("sources")) {
    auto sources = numbers_field<std::int32_t>(object, "sources", layout.neurons - 1);
    auto offsets = numbers_field<std::size_t>(object, "row_starts", sources.size());
    expect(offsets.size() == layout.neurons + 1 && offsets.front() == 0 &&
               offsets.back() == sources.size() && std::ranges::is_sorted(offsets),
           "row_starts", "a rising list from 0 to the length of \"sources\"");
    for (std::size_t n = 0; n < layout.neurons; ++n) {
      const std::span row(sources.data() + offsets[n], sources.data() + offsets[n + 1]);
      expect(std::ranges::adjacent_find(row, std::greater_equal()) == row.end(), "sources",
             "rising within each row");
    }
    layout.connections =
        std::make_shared<Connections>(Connections{std::move(offsets), std::move(sources)});
  }
  return layout;
}

Member parse_member(const Json& object, const Model& model) {
  const Layout layout = parse_layout(object, model);
  // All sizes are checked before the network is allocated, so none can exceed the file's.
  for (const NamedGroup& named : all_groups) {
    const std::size_t size = layout.size_of(named.group);
    expect(list_field(object, named.name).size() == size, named.name,
           fmt::format("a flat list of {} numbers", size));
  }
  Member member{Network(layout)};
  for (const NamedGroup& named : all_groups) {
    member.network.set(named.group, numbers_field<double>(object, named.name));
  }
  if (object.contains("typical_states")) {
    constexpr std::size_t most_typical_states = 1000;
    member.typical_states = numbers_field<double>(object, "typical_states");
    expect(member.typical_states.size() % layout.neurons == 0 &&
               member.typical_states.size() <= most_typical_states * layout.neurons,
           "typical_states", "at most 1000 whole states");
  }
  if (object.contains("noise")) member.noise = number_field(object, "noise");
  if (object.contains("lowest_state")) {
    member.lowest_state = numbers_field<double>(object, "lowest_state");
    member.highest_state = numbers_field<double>(object, "highest_state");
    expect(member.lowest_state.size() == layout.neurons, "lowest_state", "one state");
    expect(member.highest_state.size() == layout.neurons, "highest_state", "one state");
  }
  return member;
}

std::vector<Calibration> parse_calibration(const Json& root, std::size_t outputs) {
  std::vector<Calibration> all;
  if (!root.contains("calibration")) return all;
  for (const Json& item : list_field(root, "calibration")) {
    all.push_back({positive_field(item, "error"), numbers_field<double>(item, "quantiles")});
    const std::vector<double>& quantiles = all.back().quantiles;
    expect(quantiles.size() == Calibration::percentiles && quantiles.front() >= 0 &&
               std::ranges::is_sorted(quantiles),
           "quantiles", "99 rising numbers");
  }
  expect(all.size() == outputs, "calibration", "as long as \"outputs\"");
  return all;
}

Model parse_contents(const Json& root) {
  Model model{parse_channels(root, "inputs"), parse_channels(root, "outputs"),
              parse_timing(field(root, "time"))};
  try {
    model.scheme = make_scheme(text_field(root, "scheme"));
  } catch (const InputError& error) {
    throw ModelFormatError(error.what());
  }
  for (const Json& item : list_field(root, "networks"))
    model.members.push_back(parse_member(item, model));
  expect(!model.outputs.empty(), "outputs", "a list of at least one");
  expect(!model.members.empty(), "networks", "a list of at least one");
  model.calibration = parse_calibration(root, model.outputs.size());
  if (root.contains("highest_power")) model.highest_power = positive_field(root, "highest_power");
  if (root.contains("checksum") && text_field(root, "checksum") != checksum_of(model)) {
    throw ModelFormatError(
        "its numbers do not match its \"checksum\" (delete that if you edited them)");
  }
  return model;
}

Json parse_json(std::string_view text, const std::string& name) {
  constexpr const char* cause = "damaged, or not a model: it is not whole JSON";
  try {
    return Json::parse(text);
  } catch (const Json::parse_error& error) {
    throw InputError(name, 1 + std::ranges::count(text.substr(0, error.byte - 1), '\n'), cause);
  } catch (const Json::out_of_range&) {
    throw InputError(name, "damaged model: a number is too large");
  }
}

}  // namespace

std::string to_json(const Model& model) {
  ObjectText object(0);
  object.add("format", model_format);
  object.add("version", model_version);
  object.add("checksum", checksum_of(model));
  object.add("inputs", channels_json(model.inputs));
  object.add("outputs", channels_json(model.outputs));
  object.add("time", timing_json(model.timing));
  object.add("scheme", model.scheme.name);
  Json calibration = Json::array();
  for (const auto& [error, quantiles] : model.calibration) {
    calibration.push_back({{"error", error}, {"quantiles", quantiles}});
  }
  if (!calibration.empty()) object.add("calibration", calibration);
  if (model.highest_power > 0) object.add("highest_power", model.highest_power);
  std::string networks;
  for (const Member& member : model.members) {
    networks += (networks.empty() ? "[" : ", ") + member_text(member);
  }
  object.add_text("networks", networks + "]");
  return object.finish() + "\n";
}

std::string gradient_to_json(const Layout& layout, double loss, std::span<const double> gradient) {
  ObjectText object(0);
  object.add("loss", loss);
  object.add_groups(layout, gradient);
  return object.finish() + "\n";
}

Model parse_model(std::string_view text, const std::string& name) {
  const Json root = parse_json(text, name);
  if (!root.is_object() || !root.contains("format") || root["format"] != model_format) {
    throw InputError(name, fmt::format(R"(not a model: it lacks "format": "{}")", model_format));
  }
  try {
    const double version = positive_field(root, "version");
    if (version > model_version) {
      throw InputError(name, fmt::format("the model has format version {:g}, but this release of "
                                         "fovea reads up to version {}; use a later one",
                                         version, model_version));
    }
    return parse_contents(root);
  } catch (const ModelFormatError& error) {
    throw InputError(name, fmt::format("damaged model: {}", error.what()));
  }
}

Model read_model(MPI_Comm comm, const std::string& path) {
  std::string text;
  agree(comm, [&] {
    if (rank_of(comm) == 0) text = TextSource(path).read_rest();
  });
  broadcast(comm, text);
  return parse_model(text, path);
}

}  // namespace fovea::learning
