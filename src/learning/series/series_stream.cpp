// TextSource fills a large buffer before it gives a line, which a slow sensor would take hours to
// do. So lines are collected here, and each stretch is read as a small table under the same header.

#include <istream>

#include "fovea/core/comm.hpp"
#include "fovea/core/error.hpp"
#include "fovea/io/tokenizer.hpp"
#include "learning/series/series_file.hpp"
#include "learning/training/online.hpp"

namespace fovea::learning {
namespace {

constexpr std::size_t longest_stream_line = std::size_t{1} << 20U;

/// Where a line, counted from 1, starts in a text.
std::size_t start_of_line(std::string_view text, std::int64_t line) {
  std::size_t at = 0;
  while (--line > 0) at = text.find('\n', at) + 1;
  return at;
}

/// Adds `shift` to the line of an error that reads "name:line: cause".
[[noreturn]] void throw_shifted(const InputError& error, std::string_view name,
                                std::int64_t shift) {
  const std::string_view message = error.what();
  const std::size_t end = message.find(": ", name.size() + 1);
  if (message.starts_with(name) && end != std::string_view::npos) {
    if (const auto line = to_integer(message.substr(name.size() + 1, end - name.size() - 1))) {
      throw InputError(name, *line + shift, message.substr(end + 2));
    }
  }
  throw error;
}

}  // namespace

SeriesStream::SeriesStream(MPI_Comm comm, std::istream& input, std::string name,
                           SeriesOptions options)
    : comm_(comm), input_(input), name_(std::move(name)), options_(std::move(options)) {}

bool SeriesStream::read_line(std::string& line) {
  line.clear();
  for (int c = input_.rdbuf()->sbumpc(); c != EOF; c = input_.rdbuf()->sbumpc()) {
    if (c == '\r' && input_.rdbuf()->sgetc() == '\n') continue;
    if (c == '\n' || c == '\r') return true;
    if (line.size() == longest_stream_line) throw InputError(name_, "a line is longer than 1 MiB");
    line += static_cast<char>(c);
  }
  return !line.empty();
}

std::optional<SeriesFile> SeriesStream::read(std::size_t rows) {
  const bool is_first = header_lines_ == 0;
  std::string text = header_ + tail_;
  std::size_t count = 0;
  for (std::string line; count < rows + (is_first ? 1 : 0) && read_line(line);) {
    text += line + '\n';
    if (!trimmed(line).empty()) ++count;
  }
  if (count == 0 && !is_first) return std::nullopt;

  const std::int64_t shift = tail_line_ - header_lines_ - 1;
  SeriesFile file;
  try {
    TextSource source(name_, text);
    const Table table = read_table(source, {.decimal = options_.decimal});
    const std::int64_t first_line = add_table(table, options_, file, {shift, !is_first});
    if (is_first) {
      header_lines_ = first_line - 1;
      header_ = text.substr(0, start_of_line(text, first_line));
    }
    const std::int64_t last_line = table.line(table.rows() - 1);
    tail_ = text.substr(start_of_line(text, last_line));
    tail_line_ = last_line + shift;
  } catch (const InputError& error) {
    throw_shifted(error, name_, shift);
  }
  return file;
}

std::optional<SeriesFile> SeriesStream::next(std::size_t rows) {
  std::optional<SeriesFile> file;
  agree(comm_, [&] {
    if (rank_of(comm_) == 0) file = read(rows);
  });
  if (!any_rank(comm_, file.has_value())) return std::nullopt;
  if (!file) file.emplace();
  broadcast_series(comm_, file->series);
  return file;
}

}  // namespace fovea::learning
