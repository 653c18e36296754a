#pragma once

#include <atomic>
#include <functional>
#include <future>
#include <thread>
#include <vector>

namespace opsweep {

/// Calls `work` with each index below `count`, on all cores. It rethrows what a call throws.
inline void for_each_in_parallel(size_t count, const std::function<void(size_t)>& work) {
  std::atomic<size_t> next = 0;
  const auto take_turns = [&] {
    for (size_t index = next++; index < count; index = next++) {
      work(index);
    }
  };
  std::vector<std::future<void>> others;
  for (size_t i = 1; i < std::min<size_t>(count, std::thread::hardware_concurrency()); ++i) {
    others.push_back(std::async(std::launch::async, take_turns));
  }
  take_turns();
  for (std::future<void>& other : others) {
    other.get();
  }
}

}  // namespace opsweep
