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

/// What stands behind a verdict. docs/verdicts.md explains each.
enum class Reason {
  none,
  mismatch,
  crash,
  timeout,
  refused,
  unexpected_fallback,
  beyond_limits,
  placement_unknown,
  unreadable_output,
  placement_only,
  cannot_run,
  cannot_place,
  /// The case ran, but its comparison could not have told a wrong output from the right one.
  weak,
  /// The case has something that the device has not declared that it takes, so it was not sent.
  withheld,
  /// The run's --budget was spent before the case had its turn.
  out_of_time,
  /// Under --repeat, it failed in some of its runs and not in others.
  flaky,
  /// The outputs were right, but the device changed an input.
  wrote_inputs,
};

/// Those for which a case may fail.
inline constexpr std::array failure_reasons{Reason::mismatch,
                                            Reason::crash,
                                            Reason::timeout,
                                            Reason::refused,
                                            Reason::unexpected_fallback,
                                            Reason::beyond_limits,
                                            Reason::placement_unknown,
                                            Reason::unreadable_output,
                                            Reason::flaky,
                                            Reason::wrote_inputs};

/// Empty for `none`.
std::string_view name_of(Reason reason);
std::optional<Reason> parse_reason(std::string_view name);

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
  Verdict verdict = Verdict::skipped;
  Reason reason = Reason::none;

  bool operator==(const Decision&) const = default;
};

/// The verdict table of docs/verdicts.md.
Decision decide(const Observation& observed, const Requirements& required);

}  // namespace opsweep
