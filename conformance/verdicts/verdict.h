#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "conformance/targets/placement.h"

namespace opsweep {

enum class Verdict { pass, fallback, fail, unsupported, skipped };

inline constexpr std::array all_verdicts{Verdict::pass, Verdict::fallback, Verdict::fail,
                                         Verdict::unsupported, Verdict::skipped};

std::string_view name_of(Verdict verdict);
std::optional<Verdict> parse_verdict(std::string_view name);

/// What --require asks for.
struct Requirements {
  /// Doing better than documented fails.
  bool limits = false;
  /// Not telling the placement fails.
  bool placement = false;
  /// Native results must match the target's arithmetic bit for bit, whatever the device declares.
  bool exact = false;
  /// A case that the device skips fails the run.
  bool all = false;

  /// Throws InputError for another name.
  static Requirements parse(const std::vector<std::string>& names);
  std::vector<std::string> names() const;
};

/// What is known of a case that neither crashed nor hung.
struct Observation {
  Placement documented;
  std::optional<Placement> placed;
  bool mismatch = false;
  bool placement_only = false;
};

struct Decision {
  Verdict verdict;
  std::string reason;

  bool operator==(const Decision&) const = default;
};

/// The verdict table of docs/verdicts.md.
Decision decide(const Observation& observed, const Requirements& required);

}  // namespace opsweep
