#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

namespace opsweep {

/// While it lives, collects the integers that this thread's fixed-point kernels derive from scales
/// and not from data. Hardware has to be loaded with the same ones.
class SetUpLog {
 public:
  using Lists = std::map<std::string, std::vector<int64_t>>;

  SetUpLog();
  SetUpLog(const SetUpLog&) = delete;
  SetUpLog& operator=(const SetUpLog&) = delete;
  ~SetUpLog();

  const Lists& lists() const { return lists_; }

  /// These append to a list of the open log, if there is one.
  static void note(const char* name, std::span<const int64_t> values);
  static void note(const char* name, int64_t value) { note(name, {&value, 1}); }

 private:
  Lists lists_;
};

}  // namespace opsweep
