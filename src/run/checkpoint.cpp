#include "fovea/run/checkpoint.hpp"

#include <fmt/core.h>

#include <nlohmann/json.hpp>
#include <optional>

#include "fovea/core/atomic_file.hpp"
#include "fovea/core/comm.hpp"
#include "fovea/core/error.hpp"
#include "run/checkpoint_format.hpp"
#include "run/identity.hpp"

namespace fovea {
namespace {

/// Offset in the file and length in bytes, by name.
using Extents = std::map<std::string, std::pair<std::int64_t, std::int64_t>, std::less<>>;

constexpr std::int64_t header_bytes = sizeof(CheckpointHeader);

std::string to_text(const nlohmann::json& value) {
  return value.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

[[noreturn]] void refuse_checkpoint(const std::string& path, std::string_view reason) {
  throw InputError(
      path, fmt::format("{}. It is left as it is: remove it or name another checkpoint", reason));
}

CheckpointHeader read_checkpoint_header(const RandomAccessFile& file, const std::string& path) {
  const CheckpointHeader expected;
  CheckpointHeader header;
  const auto bytes = std::as_writable_bytes(std::span(&header, 1));
  file.read(0, bytes.first(std::min(file.size(), header_bytes)));
  if (header.magic != expected.magic) refuse_checkpoint(path, "this is not a fovea checkpoint");
  if (file.size() < header_bytes) {
    refuse_checkpoint(path, fmt::format("the checkpoint is truncated to {} bytes", file.size()));
  }
  if (header.version != expected.version) {
    refuse_checkpoint(path, fmt::format("the checkpoint has format {}, and this release reads {}",
                                        header.version, expected.version));
  }
  if (header.file_bytes != file.size()) {
    refuse_checkpoint(path, fmt::format("the checkpoint is {}: it has {} bytes instead of {}",
                                        file.size() < header.file_bytes ? "truncated" : "damaged",
                                        file.size(), header.file_bytes));
  }
  if (header.contents_offset < header_bytes || header.contents_offset > file.size()) {
    refuse_checkpoint(path, "the checkpoint is damaged: its header is wrong");
  }
  return header;
}

void check_extents(const std::string& path, const Extents& extents, std::int64_t end) {
  for (const auto& [name, extent] : extents) {
    const auto [offset, length] = extent;
    if (offset >= header_bytes && length >= 0 && length <= end - offset) continue;
    refuse_checkpoint(path, "the checkpoint is damaged: an array lies outside the file");
  }
}

bool is_exempt(const std::string& fact, const Identity& stored, const Identity& wanted) {
  if (fact == petsc_environment) return !stored.contains(fact);
  const auto known = wanted.find(known_options);
  return fact == known_options || (fact.starts_with("--") && known != wanted.end() &&
                                   known->second.find(fact + " ") == std::string::npos);
}

void check_identity(const std::string& path, const Identity& stored, const Identity& given) {
  // Compared as it would be stored, where bytes that are not UTF-8 are replaced.
  const auto wanted = nlohmann::json::parse(to_text(given)).get<Identity>();
  const auto value_in = [](const Identity& identity, const std::string& name) {
    return identity.contains(name) ? identity.at(name) : "not given";
  };
  for (const Identity* names : {&stored, &wanted}) {
    for (const auto& entry : *names) {
      const std::string then = value_in(stored, entry.first);
      const std::string now = value_in(wanted, entry.first);
      if (then == now || is_exempt(entry.first, stored, wanted)) continue;
      refuse_checkpoint(path, fmt::format("the checkpoint belongs to another run: {} was {} and "
                                          "is now {}",
                                          entry.first, then, now));
    }
  }
}

}  // namespace

struct CheckpointWriter::State {
  MPI_Comm comm;
  AtomicFile file;
  Identity identity;
  Extents extents{};
  Checksum body{};
};

CheckpointWriter::CheckpointWriter(MPI_Comm comm, const std::string& path, const Identity& identity)
    : state_(new State{comm, AtomicFile(comm, path), identity}) {}

CheckpointWriter::~CheckpointWriter() = default;

void CheckpointWriter::append(std::string_view name, std::span<const std::byte> bytes,
                              bool distributed) {
  State& state = *state_;
  if (state.extents.contains(name)) {
    throw std::logic_error(fmt::format("checkpoint array '{}' is written twice", name));
  }
  if (!distributed && rank_of(state.comm) != 0) bytes = {};
  const std::int64_t before = state.body.bytes;
  state.file.write_at(header_bytes + before + sum_before(state.comm, std::ssize(bytes)), bytes);
  Checksum mine;
  mine.add(bytes);
  state.body.add_ranks(state.comm, mine);
  state.extents.emplace(name, std::pair(header_bytes + before, state.body.bytes - before));
}

void CheckpointWriter::commit() {
  State& state = *state_;
  const std::int64_t contents_offset = header_bytes + state.body.bytes;
  put_array("", to_text({{"identity", state.identity}, {"arrays", state.extents}}));
  const CheckpointHeader header{.checksum = static_cast<std::uint32_t>(state.body.crc),
                                .file_bytes = header_bytes + state.body.bytes,
                                .contents_offset = contents_offset};
  if (rank_of(state.comm) == 0) state.file.write_at(0, std::as_bytes(std::span(&header, 1)));
  state.file.commit();
}

struct CheckpointReader::State {
  std::string path;
  std::optional<RandomAccessFile> file{};
  Extents extents{};
};

CheckpointReader::CheckpointReader(MPI_Comm comm, const std::string& path, const Identity& identity)
    : state_(new State{path}) {
  std::optional<RandomAccessFile>& file = state_->file;
  CheckpointHeader header;
  agree(comm, [&] { header = read_checkpoint_header(file.emplace(path), path); });
  if (file->checksum(comm, header_bytes).crc != header.checksum) {
    refuse_checkpoint(path, "the checkpoint is damaged: its checksum does not match");
  }
  agree(comm, [&] {
    std::string text(header.file_bytes - header.contents_offset, '\0');
    file->read(header.contents_offset, std::as_writable_bytes(std::span(text)));
    try {
      // A real number is left out, since one out of range has no conversion to a whole one.
      const auto keeps = [](int, auto, const auto& value) { return !value.is_number_float(); };
      const auto contents = nlohmann::json::parse(text, keeps);
      contents.at("arrays").get_to(state_->extents);
      check_identity(path, contents.at("identity").get<Identity>(), identity);
    } catch (const nlohmann::json::exception&) {
      refuse_checkpoint(path, "the checkpoint is damaged: its table of contents is unreadable");
    }
    check_extents(path, state_->extents, header.contents_offset);
  });
}

CheckpointReader::~CheckpointReader() = default;

bool CheckpointReader::has(std::string_view name) const { return state_->extents.contains(name); }

std::size_t CheckpointReader::byte_count(std::string_view name) const {
  const auto found = state_->extents.find(name);
  if (found == state_->extents.end()) {
    refuse_checkpoint(state_->path, fmt::format("the checkpoint lacks '{}'", name));
  }
  return found->second.second;
}

void CheckpointReader::read(std::string_view name, std::size_t offset,
                            std::span<std::byte> into) const {
  if (offset + into.size() > byte_count(name)) {
    throw std::out_of_range(fmt::format("{}: the array '{}' is too short", state_->path, name));
  }
  const std::int64_t start = state_->extents.find(name)->second.first;
  state_->file->read(start + static_cast<std::int64_t>(offset), into);
}

std::string CheckpointReader::get_text(std::string_view name) const {
  std::string text(byte_count(name), '\0');
  read_slice(name, 0, text);
  return text;
}

}  // namespace fovea
