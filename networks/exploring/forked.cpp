#include "networks/exploring/forked.h"

#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <memory>

#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/error.h"

namespace opsweep {
namespace {

/// The start of the memory that the processes share. The records follow it.
struct Progress {
  std::atomic<size_t> next = 0;
  std::atomic<size_t> done = 0;
  std::atomic<bool> failed = false;
  /// These are written by the first that fails.
  bool is_input_error = false;
  std::array<char, 2048> message{};
};

[[noreturn]] void work_in_child(Progress& progress, std::span<std::byte> records, size_t count,
                                const FillRecord& fill) {
  // The parent may be Python, whose handler would only note the interrupt.
  std::signal(SIGINT, SIG_DFL);
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  const size_t size = records.size() / count;
  try {
    for (size_t index = progress.next++; index < count && !progress.failed;
         index = progress.next++) {
      fill(index, records.subspan(index * size, size));
      ++progress.done;
    }
  } catch (const std::exception& error) {
    if (!progress.failed.exchange(true)) {
      progress.is_input_error = dynamic_cast<const InputError*>(&error) != nullptr;
      std::string_view(error.what()).copy(progress.message.data(), progress.message.size() - 1);
    }
  }
  _exit(0);
}

}  // namespace

void fill_in_processes(std::span<std::byte> all, size_t count, size_t workers,
                       const FillRecord& fill) {
  const size_t size = sizeof(Progress) + all.size();
  void* mapped = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (mapped == MAP_FAILED) {
    throw Error("cannot share {} bytes with workers: {}", size, std::strerror(errno));
  }
  const std::shared_ptr<void> unmap(mapped, [size](void* first) { munmap(first, size); });
  Progress& progress = *new (mapped) Progress;
  const std::span records(static_cast<std::byte*>(mapped) + sizeof(Progress), all.size());

  std::vector<pid_t> children;
  while (children.size() < std::min(workers, count)) {
    const pid_t child = fork();
    if (child == 0) {
      work_in_child(progress, records, count, fill);
    }
    if (child < 0) {
      break;  // those that started do all the work
    }
    children.push_back(child);
  }
  for (const pid_t child : children) {
    while (waitpid(child, nullptr, 0) < 0 && errno == EINTR) {
    }
  }
  if (progress.failed && progress.is_input_error) {
    throw InputError("{}", progress.message.data());
  }
  if (progress.failed) {
    throw Error("{}", progress.message.data());
  }
  if (progress.done != count) {
    throw Error("a worker was killed or could not start, so only {} of {} simulations ended",
                progress.done.load(), count);
  }
  std::ranges::copy(records, all.begin());
}

}  // namespace opsweep
