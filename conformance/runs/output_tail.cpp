#include "conformance/runs/output_tail.h"

#include <algorithm>
#include <array>
#include <utility>

#include <fcntl.h>
#include <sys/ioctl.h>
#include <unistd.h>

namespace opsweep {
namespace {

/// A backtrace follows the message that explains it.
constexpr size_t first_bytes_kept = 512;
constexpr size_t last_bytes_kept = 3584;
constexpr std::string_view gap = "\n[...]\n";

}  // namespace

OutputTail::OutputTail() {
  std::array<int, 2> ends{-1, -1};
  const bool made = pipe2(ends.data(), O_CLOEXEC) == 0;
  read_end_.emplace(made ? ends[0] : -1);
  write_end_.emplace(ends[1]);
}

void OutputTail::drain() {
  int waiting = 0;
  if (ioctl(read_end(), FIONREAD, &waiting) != 0 || waiting == 0) {
    return;
  }
  std::string bytes(waiting, '\0');
  bytes.resize(std::max<ssize_t>(read(read_end(), bytes.data(), bytes.size()), 0));
  tail_ += bytes;
  if (tail_.size() > first_bytes_kept + last_bytes_kept) {
    tail_.replace(first_bytes_kept, tail_.size() - first_bytes_kept - last_bytes_kept + gap.size(),
                  gap);
  }
}

std::string OutputTail::take() {
  drain();
  return std::exchange(tail_, {});
}

}  // namespace opsweep
