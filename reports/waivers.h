#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "conformance/json.h"

namespace opsweep {

struct StoredRun;

/// Failures that a team knows of, and that do not fail its runs.
struct Waiver {
  /// A glob over case ids.
  std::string pattern;
  std::string reason;
  /// The last day on which it holds, as 2027-01-31; empty if it has none.
  std::string expires;
  /// The results' `reason` that it is limited to, if any.
  std::string failure;
  bool expired = false;
  /// Text that a result's `message` must contain.
  std::string message;

  bool names(const Json& result) const;
  bool fits(const Json& failed) const;
};

using Waivers = std::vector<Waiver>;

/// Throws InputError with the file, line and cause.
Waivers parse_waivers(std::string_view text, const std::string& file);

/// The first that fits and has not expired, or null.
const Waiver* waiver_for(const Waivers& waivers, const Json& failed);

/// A summary's `waivers`: each with the failures that it fits, and why it is stale if it is.
Json describe_waivers(const Waivers& waivers, const StoredRun& run);
Waivers waivers_of_summary(const Json& summary);

}  // namespace opsweep
