#include "run/report.hpp"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <numeric>

#include "fovea/core/comm.hpp"
#include "run/process.hpp"

namespace fovea {
namespace {

using ReportJson = nlohmann::ordered_json;

double to_microseconds(double seconds) {
  constexpr double per_second = 1e6;
  return std::round(seconds * per_second) / per_second;
}

void add_figures(ReportJson& object, const NamedFigures& figures) {
  for (const auto& figure : figures) {
    std::visit([&](const auto& value) { object[figure.first] = value; }, figure.second);
  }
}

ReportJson history_json(const History& history) {
  ReportJson rows = ReportJson::array();
  for (const History::Row& row : history.rows()) {
    ReportJson& out = rows.emplace_back();
    out["phase"] = row.phase;
    out["seconds"] = to_microseconds(row.seconds);
    out["round"] = row.round;
    for (const auto& [name, value] : row.samples) out[name] = value;
  }
  return rows;
}

ReportJson charts_json(const std::vector<Chart>& charts) {
  ReportJson all = ReportJson::array();
  for (const Chart& chart : charts) {
    ReportJson& out = all.emplace_back();
    out["title"] = chart.title;
    out["x_label"] = chart.x_label;
    out["y_label"] = chart.y_label;
    out["bars"] = chart.bars;
    out["x"] = chart.x;
    for (const auto& [name, values] : chart.curves) out["curves"][name] = values;
  }
  return all;
}

/// Collective. The names of the items that any rank has, in the order of rank 0.
std::vector<std::string> names_on_any_rank(MPI_Comm comm, const auto& items, auto name_of) {
  std::string mine;
  for (const auto& item : items) mine += std::invoke(name_of, item) + '\0';
  const std::vector<char> all = all_gather(comm, mine);
  std::vector<std::string> names;
  for (std::size_t at = 0; at < all.size();) {
    const std::string name = &all[at];
    at += name.size() + 1;
    if (std::ranges::count(names, name) == 0) names.push_back(name);
  }
  return names;
}

/// Collective. As in -log_view: the most calls and seconds of a rank, and the flops of all.
ReportJson events_json(MPI_Comm comm, EventCosts events) {
  ReportJson all = ReportJson::object();
  for (const std::string& name : names_on_any_rank(comm, events, &EventCosts::value_type::first)) {
    const EventCost& mine = events[name];
    all[name] = {{"calls", std::llround(all_max(comm, mine.calls))},
                 {"seconds", to_microseconds(all_max(comm, mine.seconds))},
                 {"flops", all_sum(comm, mine.flops)}};
  }
  return all;
}

ReportJson spread(const std::vector<Cost>& ranks, double Cost::*field) {
  std::vector<double> values(ranks.size());
  std::ranges::transform(ranks, values.begin(), field);
  const double mean = std::reduce(values.begin(), values.end()) / static_cast<double>(ranks.size());
  return {{"min", to_microseconds(std::ranges::min(values))},
          {"mean", to_microseconds(mean)},
          {"max", to_microseconds(std::ranges::max(values))}};
}

std::int64_t total_of(const std::vector<Cost>& ranks, double Cost::*field) {
  std::int64_t total = 0;
  for (const Cost& cost : ranks) total += std::llround(cost.*field);
  return total;
}

/// Collective. Fills in the phases, and returns each rank's cost over all of them.
std::vector<Cost> add_phases(MPI_Comm comm, const std::vector<Phases::Entry>& phases,
                             ReportJson& seconds) {
  std::vector<Cost> totals(size_of(comm));
  double solving = 0;
  auto names = names_on_any_rank(comm, phases, &Phases::Entry::name);
  std::rotate(names.begin(), names.begin() + 1, names.end());  // "other" goes last.
  for (const std::string& name : names) {
    const auto found = std::ranges::find(phases, name, &Phases::Entry::name);
    const Phases::Entry mine = found == phases.end() ? Phases::Entry{} : *found;
    const std::vector<Cost> ranks = gather_each(comm, mine.cost);
    ReportJson& phase = seconds["phases"][name] = spread(ranks, &Cost::seconds);
    phase["compute"] = spread(ranks, &Cost::compute);
    phase["bytes_sent"] = total_of(ranks, &Cost::bytes);
    phase["messages"] = total_of(ranks, &Cost::messages);
    phase["events"] = events_json(comm, mine.events);
    for (std::size_t rank = 0; rank < ranks.size(); ++rank) totals[rank].add(ranks[rank]);
    if (name != "start" && name != "read" && name != "write") solving += mine.cost.seconds;
  }
  seconds["solve"] = to_microseconds(all_max(comm, solving));
  return totals;
}

ReportJson per_rank_json(MPI_Comm comm, const std::vector<Cost>& totals, double private_peak) {
  ReportJson columns;
  for (const Cost& cost : totals) {
    columns["compute_seconds"].push_back(to_microseconds(cost.compute));
    columns["mpi_seconds"].push_back(to_microseconds(cost.waiting));
    columns["bytes_sent"].push_back(std::llround(cost.bytes));
    columns["messages"].push_back(std::llround(cost.messages));
  }
  columns["peak_memory_bytes"] = gather_each(comm, std::llround(peak_memory()));
  columns["private_memory_bytes"] = gather_each(comm, std::llround(private_peak));
  return columns;
}

std::string dump_json(const ReportJson& value, int indent) {
  return value.dump(indent, ' ', false, ReportJson::error_handler_t::replace);
}

}  // namespace

std::string make_report(MPI_Comm comm, Journal& journal, const NamedFigures& settings,
                        double total_seconds) {
  ReportJson seconds{{"total", to_microseconds(total_seconds)}, {"solve", 0}};
  const std::vector<Cost> totals = add_phases(comm, journal.phases.entries(), seconds);
  ReportJson report{{"report_format", report_format}, {"version", FOVEA_VERSION}};
  add_figures(report, journal.figures);
  report["ranks"] = size_of(comm);
  const Placement placement = placement_of(comm);
  report["hosts"] = placement.hosts;
  report["cores"] = placement.cores;
  report["converged"] = journal.converged;
  report["timed_out"] = journal.timed_out;
  report["resumed"] = journal.resumed;
  report["checkpoints"] = journal.checkpoints;
  report["rounds"] = journal.rounds;
  report["updates"] = all_sum(comm, journal.updates);
  report["peak_memory_bytes"] = std::llround(all_max(comm, peak_memory()));
  report["bytes_sent"] = total_of(totals, &Cost::bytes);
  report["messages"] = total_of(totals, &Cost::messages);
  report["seconds"] = seconds;
  add_figures(report["options"] = ReportJson::object(), settings);
  report["per_rank"] = per_rank_json(comm, totals, journal.phases.private_peak());
  report["history"] = history_json(journal.history);
  report["charts"] = charts_json(journal.charts);
  return rank_of(comm) == 0 ? dump_json(report, 1) + "\n" : "";
}

void save_journal(MPI_Comm comm, const Journal& journal, CheckpointWriter& out) {
  out.put("run.rounds", journal.rounds);
  out.put("run.updates", all_sum(comm, journal.updates));
  out.put_array("run.history", dump_json(history_json(journal.history), -1));
}

void load_journal(MPI_Comm comm, const CheckpointReader& in, Journal& journal) {
  journal.resumed = true;
  journal.rounds = in.get<std::int64_t>("run.rounds");
  if (rank_of(comm) != 0) return;
  journal.updates = in.get<std::int64_t>("run.updates");
  const ReportJson rows = ReportJson::parse(in.get_text("run.history"));
  for (ReportJson saved : rows) {
    // Earlier runs lie before this one's zero of time.
    History::Row row{saved["phase"], saved["seconds"], saved["round"]};
    row.seconds -= rows.back()["seconds"].get<double>();
    for (const char* key : {"phase", "seconds", "round"}) saved.erase(key);
    for (const auto& item : saved.items()) {
      if (item.value().is_number()) row.samples.emplace_back(item.key(), item.value());
    }
    journal.history.add(std::move(row));
  }
}

}  // namespace fovea
