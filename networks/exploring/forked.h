#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>
#include <span>
#include <type_traits>
#include <vector>

namespace opsweep {

using FillRecord = std::function<void(size_t index, std::span<std::byte> record)>;

/// Fills so many records of equal size in `all`, in up to `workers` forked processes. An error in
/// one ends the work, and is thrown here.
void fill_in_processes(std::span<std::byte> all, size_t count, size_t workers,
                       const FillRecord& fill);

/// `work` of each index below `count`. Threads will not do: a process has one SystemC kernel.
template <class Result>
std::vector<Result> map_in_processes(size_t count, size_t workers,
                                     const std::function<Result(size_t)>& work) {
  static_assert(std::is_trivially_copyable_v<Result>);
  std::vector<Result> results(count);
  fill_in_processes(std::as_writable_bytes(std::span(results)), count, workers,
                    [&](size_t index, std::span<std::byte> record) {
                      const Result result = work(index);
                      std::ranges::copy(std::as_bytes(std::span(&result, 1)), record.begin());
                    });
  return results;
}

}  // namespace opsweep
