#include "conformance/runs/trial/worker_history.h"

#include <chrono>
#include <set>

#include <fmt/format.h>
#include <unistd.h>

namespace opsweep {
namespace {

namespace fs = std::filesystem;

constexpr const char* histories = "workers";

/// The newest first.
std::set<fs::path, std::greater<>> history_files(const fs::path& run) {
  std::error_code absent;
  return {fs::directory_iterator(run / histories, absent), fs::directory_iterator()};
}

}  // namespace

void HistoryWriter::add(const std::string& id) {
  if (run_.empty()) {
    return;
  }
  if (!file_.is_open()) {
    // The names sort by time, and differ between the shards of a run. A disk that is full stops
    // the run when its result is written.
    const std::chrono::nanoseconds now = std::chrono::system_clock::now().time_since_epoch();
    std::error_code ignored;
    fs::create_directories(run_ / histories, ignored);
    file_.open(run_ / histories / fmt::format("{}-{}.txt", now.count(), getpid()));
  }
  file_ << id << '\n' << std::flush;
}

std::optional<std::vector<std::string>> cases_before(const fs::path& run, const std::string& id) {
  // An interrupted case is run again by a later worker, whose result is the one that is kept.
  for (const fs::path& path : history_files(run)) {
    std::ifstream file(path);
    std::vector<std::string> before;
    for (std::string line; std::getline(file, line); before.push_back(line)) {
      if (line == id) {
        return before;
      }
    }
  }
  return std::nullopt;
}

void copy_worker_histories(const fs::path& run, const fs::path& merged) {
  for (const fs::path& path : history_files(run)) {
    fs::create_directories(merged / histories);
    fs::copy_file(path, merged / histories / path.filename(), fs::copy_options::overwrite_existing);
  }
}

}  // namespace opsweep
