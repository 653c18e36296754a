#pragma once

#include <map>
#include <string>
#include <vector>

namespace opsweep {

struct RunDescription;

/// What a run's results were made on: how the device described itself, and the user's labels. Each
/// has one value unless the run is mixed. An empty value stands for none.
struct Origin {
  using Values = std::vector<std::string>;

  /// Empty until a device has started.
  Values descriptions;
  std::map<std::string, Values> labels;

  static Origin of(const RunDescription& run);
  /// Sets the run's `device_description` and `labels`, and `mixed` if it is.
  void record_in(RunDescription& run) const;

  /// Takes in the values of another part of the run. Returns the first that is new, as "the label
  /// firmware is '2', not '1'", or nothing.
  std::string add(const Origin& part);
};

}  // namespace opsweep
