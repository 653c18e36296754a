#include "conformance/runs/run_folder.h"

#include <cstring>
#include <fstream>

#include <fcntl.h>
#include <fmt/chrono.h>
#include <unistd.h>

#include "core/error.h"
#include "core/streamed_file.h"

namespace opsweep {
namespace {

namespace fs = std::filesystem;

bool make_folder(const fs::path& path) {
  std::error_code error;
  if (fs::exists(path, error) && !fs::is_directory(path)) {
    throw InputError("{} is not a folder", path.string());
  }
  const bool made = fs::create_directories(path, error);
  if (error) {
    throw InputError("cannot make {}: {}", path.string(), error.message());
  }
  return made;
}

int open_to_append(const fs::path& path) {
  const int file = open(path.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
  if (file < 0) {
    throw InputError("cannot write {}: {}", path.string(), std::strerror(errno));
  }
  return file;
}

bool holds_a_run(const fs::path& path) {
  const fs::path results = path / "results.jsonl";
  return fs::exists(path / "run.json") || fs::exists(path / "summary.json") ||
         (fs::exists(results) && !fs::is_empty(results));
}

fs::path make_new_folder(const std::string& target) {
  const std::string stem =
      fmt::format("runs/{}-{:%Y%m%d-%H%M%S}", fs::path(target).filename().string(),
                  fmt::gmtime(std::time(nullptr)));
  fs::path folder = stem;
  for (int number = 2; !make_folder(folder); ++number) {
    folder = fmt::format("{}-{}", stem, number);
  }
  return folder;
}

}  // namespace

RunFolder::RunFolder(const fs::path& path, bool resume, const std::string& target)
    : path_(path.empty() ? make_new_folder(target) : path),
      made_(path.empty() || make_folder(path)) {
  const auto refuse_other_run = [&] {
    held_a_run_ = holds_a_run(path_);
    if (held_a_run_ && !resume) {
      throw InputError("{} already holds a run; choose another folder{}", path_.string(),
                       fs::exists(path_ / "summary.json") ? "" : ", or finish it with --resume");
    }
  };
  refuse_other_run();
  // Workers do not inherit this kind of lock, so it ends with the process however that ends. A
  // file system without locks gives another error, and goes unguarded.
  lock_.emplace(open_to_append(path_ / ".lock"));
  if (lockf(lock_->get(), F_TLOCK, 0) != 0 && (errno == EACCES || errno == EAGAIN)) {
    throw InputError("{} is in use by a run that is still going", path_.string());
  }
  refuse_other_run();
  results_.emplace(open_to_append(path_ / "results.jsonl"));
}

RunFolder::~RunFolder() {
  std::error_code ignored;
  fs::remove(path_ / ".lock", ignored);
  if (!held_a_run_ && size_ == 0 && !fs::exists(path_ / "summary.json", ignored)) {
    for (const char* name : {"results.jsonl", "run.json"}) {
      fs::remove(path_ / name, ignored);
    }
    if (made_) {
      fs::remove(path_, ignored);
    }
  }
}

void RunFolder::drop_torn_line() {
  std::ifstream file(path_ / "results.jsonl", std::ios::binary);
  for (std::string line; std::getline(file, line) && !file.eof();) {
    size_ += std::ssize(line) + 1;
  }
  fs::resize_file(path_ / "results.jsonl", size_);
}

int64_t RunFolder::append(const std::string& line) {
  const std::string bytes = line + '\n';
  for (size_t written = 0; written < bytes.size();) {
    const ssize_t count = write(results_->get(), &bytes[written], bytes.size() - written);
    if (count < 0 && errno != EINTR) {
      throw Error("cannot write {}: {}", (path_ / "results.jsonl").string(), std::strerror(errno));
    }
    written += std::max<ssize_t>(count, 0);
  }
  size_ += std::ssize(bytes);
  return size_ - std::ssize(bytes);
}

void RunFolder::arrange(const std::vector<int64_t>& offsets) {
  std::ifstream lines(path_ / "results.jsonl", std::ios::binary);
  stream_file(path_ / "results.jsonl", [&](std::ostream& arranged) {
    int64_t next = 0;
    std::string line;
    for (const int64_t offset : offsets) {
      if (!std::getline(offset == next ? lines : lines.seekg(offset), line)) {
        throw Error("cannot read {} back", (path_ / "results.jsonl").string());
      }
      arranged << line << '\n';
      next = offset + std::ssize(line) + 1;
    }
  });
}

}  // namespace opsweep
