#pragma once

#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <sstream>
#include <string>

#include "fovea/core/comm.hpp"

namespace fovea {

/// A file name in a fresh folder, the same on all ranks. Every method is collective.
class ScratchPath {
 public:
  ScratchPath() {
    int process = getpid();
    broadcast(MPI_COMM_WORLD, process);
    folder_ = std::filesystem::temp_directory_path() / ("fovea-run-" + std::to_string(process));
    on_first_rank([&] { std::filesystem::create_directories(folder_); });
  }
  ~ScratchPath() {
    on_first_rank([&] { std::filesystem::remove_all(folder_); });
  }

  [[nodiscard]] std::string path() const { return folder_ / "saved"; }

  [[nodiscard]] std::string content() const {
    std::ostringstream text;
    barrier(MPI_COMM_WORLD);
    text << std::ifstream(path()).rdbuf();
    return text.str();
  }

  void overwrite(const std::string& content, const std::string& suffix = "") const {
    on_first_rank([&] { std::ofstream(path() + suffix) << content; });
  }

  [[nodiscard]] std::ptrdiff_t files() const {
    barrier(MPI_COMM_WORLD);
    return std::distance(std::filesystem::directory_iterator(folder_), {});
  }

 private:
  template <class Action>
  static void on_first_rank(Action action) {
    barrier(MPI_COMM_WORLD);
    if (rank_of(MPI_COMM_WORLD) == 0) action();
    barrier(MPI_COMM_WORLD);
  }

  std::filesystem::path folder_;
};

}  // namespace fovea
