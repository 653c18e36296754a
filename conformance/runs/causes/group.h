#pragma once

#include "conformance/runs/causes/learning.h"

namespace opsweep::causes {

/// Slight errors whose sizes lie further apart than this factor are taken for two faults'.
constexpr double slight_error_span = 50;

/// Nine in ten.
inline bool is_most(int64_t part, int64_t whole) { return 10 * part >= 9 * whole; }

/// Failures of one standing and symptom that may have one cause.
class Group {
 public:
  /// The contrast has at least one failure. Without a condition, nothing tells them from passes.
  Group(Contrast contrast, std::optional<Condition> own_condition);

  /// What the failures meet, and few passes do. It is empty if nearly every case fails.
  std::optional<Condition> condition;
  /// Nearly every case that meets the condition fails.
  bool is_clean = false;

  /// Keeps this one's condition.
  void absorb(const Group& other);

  /// One for each operator.
  const std::vector<Contrast>& contrasts() const { return contrasts_; }
  const std::vector<const Failure*>& failures() const { return failures_; }
  int64_t size() const { return std::ssize(failures_); }
  const Symptom& symptom() const { return failures_.front()->symptom; }
  Standing standing() const { return failures_.front()->standing; }
  bool has_operator(const std::string& name) const;
  bool has_only_graphs() const;
  /// Nearly all its failures have data at the ends of the type's range, or beyond.
  bool needs_edge_data() const;

  /// The commonest among its failures, if at least two have it. Otherwise empty.
  std::string fingerprint() const;

  /// The median of the errors' sizes.
  double typical_size() const { return sizes_[(sizes_.size() - 1) / 2]; }
  /// Most errors are of nearly that size.
  bool is_uniform() const;

  /// What the failures look like, beside another group's.
  enum class Likeness {
    /// Their errors are of different orders, or each of a size of its own.
    apart,
    /// One has a mark that the other lacks.
    different,
    undecided,
    alike,
  };
  Likeness likeness_to(const Group& other) const;

 private:
  double share_with(const std::string& mark) const;
  bool has_a_mark_unlike(const Group& other) const;

  std::vector<Contrast> contrasts_;
  std::vector<const Failure*> failures_;
  /// Sorted.
  std::vector<double> sizes_;
  std::map<std::string, int64_t> marks_;
};

}  // namespace opsweep::causes
