#include "run/saved_report.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cmath>
#include <fstream>
#include <nlohmann/json.hpp>
#include <sstream>
#include <system_error>

#include "fovea/core/error.hpp"
#include "run/report.hpp"

namespace fovea {
namespace {

using SavedJson = nlohmann::ordered_json;

/// The item whose `key` is `name`, which is added if there is none.
template <class Item>
Item& find_or_add(std::vector<Item>& items, std::string Item::*key, const std::string& name) {
  const auto found = std::ranges::find(items, name, key);
  return found != items.end() ? *found : items.emplace_back(Item{name});
}

bool spans_decades(const Panel& panel) {
  constexpr double smallest_ratio = 100;
  double least = INFINITY;
  double most = 0;
  for (const Curve& curve : panel.curves) {
    for (const double y : curve.y) {
      if (y == 0 && panel.style == Panel::Style::histogram) continue;  // An empty bin.
      least = std::min(least, y);
      most = std::max(most, y);
    }
  }
  return least > 0 && most > smallest_ratio * least;
}

/// What a plot calls a quantity of the history: its title, and that of its axis.
Panel history_panel(const std::string& key) {
  constexpr auto known = std::to_array<std::array<const char*, 3>>({
      {"sure", "Progress of the matching", "nodes with a confident partner"},
      {"score", "Quality of the matching", "score, in conserved edges"},
      {"window", "Window of attention", "neurons being updated"},
      {"misfit", "Best fit of the template so far", "disagreements with the template"},
      {"cost", "Best assignment so far", "cost"},
      {"energy", "Progress of the relaxation", "energy, or weight of the cut"},
      {"loss", "Fit to the training data", "loss"},
      {"held_out", "Fit to the held-out data", "loss"},
  });
  Panel panel{.title = key, .x_label = "time since the start (s)", .y_label = key};
  for (const auto& [name, title, axis] : known) {
    if (key == name) panel = {.title = title, .x_label = panel.x_label, .y_label = axis};
  }
  return panel;
}

std::vector<Panel> history_panels(const SavedJson& history) {
  std::vector<Panel> panels;
  for (const SavedJson& row : history) {
    for (const auto& item : row.items()) {
      if (item.key() == "seconds" || item.key() == "round" || !item.value().is_number()) continue;
      const Panel empty = history_panel(item.key());
      Panel& panel = find_or_add(panels, &Panel::title, empty.title);
      if (panel.curves.empty()) panel = empty;
      Curve& curve = find_or_add(panel.curves, &Curve::name, row.at("phase").get<std::string>());
      curve.x.push_back(row.at("seconds"));
      curve.y.push_back(item.value());
    }
  }
  for (Panel& panel : panels) panel.log_y = spans_decades(panel);
  return panels;
}

Panel chart_panel(const SavedJson& chart) {
  Panel panel{chart.at("title"), chart.at("x_label")};
  panel.y_label = chart.value("y_label", "");
  const SavedJson curves = chart.value("curves", SavedJson::object());
  for (const auto& item : curves.items()) {
    Curve& curve = panel.curves.emplace_back(Curve{item.key(), chart.at("x")});
    for (const SavedJson& y : item.value()) curve.y.push_back(y.is_null() ? NAN : y.get<double>());
  }
  if (chart.at("bars").get<bool>()) {
    panel.style = Panel::Style::histogram;
    if (panel.y_label.empty()) panel.y_label = "nodes";
    panel.log_y = spans_decades(panel);
    panel.from_zero = !panel.log_y;
  }
  return panel;
}

SavedReport saved_report(const SavedJson& json) {
  SavedReport report{
      .command = json.value("command", "run"),
      .ranks = json.at("ranks").is_number_integer() ? json.at("ranks").get<int>() : 0,
      .partial = json.value("resumed", false) || json.value("timed_out", false),
      .seconds = json.at("seconds").at("total"),
      .solve_seconds = json.at("seconds").at("solve"),
      .peak_memory_bytes = json.at("peak_memory_bytes"),
      .bytes_sent = json.at("bytes_sent"),
      .messages = json.at("messages"),
      .compute_seconds = json.at("per_rank").at("compute_seconds"),
      .panels = history_panels(json.at("history"))};
  report.mpi_seconds = json.at("per_rank").value("mpi_seconds", std::vector<double>{});
  report.shares_cores = json.value("cores", report.ranks) < report.ranks;
  const SavedJson options = json.value("options", SavedJson::object());
  for (const auto& option : options.items()) {
    const bool is_positional = option.key()[0] >= 'A' && option.key()[0] <= 'Z';
    if (!is_positional || !option.value().is_string()) continue;
    report.problem += (report.problem.empty() ? "" : ", ") + option.value().get<std::string>();
  }
  for (const auto& phase : json.at("seconds").at("phases").items()) {
    report.phases.emplace_back(phase.key(), phase.value().at("mean"));
  }
  for (const SavedJson& chart : json.at("charts")) report.panels.push_back(chart_panel(chart));
  return report;
}

}  // namespace

SavedReport parse_report(const std::string& json, const std::string& name) {
  constexpr int deepest_nesting = 16;
  const auto limit_depth = [&](int depth, SavedJson::parse_event_t /*event*/, SavedJson& /*item*/) {
    if (depth > deepest_nesting) throw InputError(name, "is nested too deeply to be a report");
    return true;
  };
  try {
    const SavedJson parsed = SavedJson::parse(json, limit_depth);
    if (parsed.at("report_format") > report_format) {
      throw InputError(name, "this report comes from a later release");
    }
    SavedReport report = saved_report(parsed);
    if (report.ranks < 1 || std::ssize(report.compute_seconds) != report.ranks ||
        report.seconds <= 0) {
      throw InputError(name, "the report's ranks and times do not agree");
    }
    return report;
  } catch (const SavedJson::exception& error) {
    const std::string_view cause = error.what();
    throw InputError(name, fmt::format("is not a file that `report` wrote:{}",
                                       cause.substr(cause.find(']') + 1)));
  }
}

SavedReport read_report(const std::string& path) {
  const std::ifstream file(path);
  if (!file) throw InputError(path, "cannot read: " + std::generic_category().message(errno));
  std::ostringstream text;
  text << file.rdbuf();
  return parse_report(text.str(), path);
}

Picture run_picture(const SavedReport& report) {
  Panel time{.title = "Where the time went",
             .x_label = "phase",
             .curves = {{}},
             .style = Panel::Style::stacks,
             .from_zero = true,
             .y_label = "time (s)"};
  for (const auto& [name, seconds] : report.phases) {
    time.ticks.push_back(name);
    time.curves[0].y.push_back(seconds);
  }
  Picture picture{fmt::format("fovea {} on {} rank{}, {:.3g} s", report.command, report.ranks,
                              report.ranks == 1 ? "" : "s", report.seconds),
                  report.panels};
  picture.panels.push_back(time);
  return picture;
}

}  // namespace fovea
