#pragma once

// A case's placement is planned before it has scales or data, and rules may name both. So each
// scale, zero point or property of a constant that a row's rules name gets a knob, which settles it
// in the draft. A row that names none has no such knobs.

#include <set>

#include "conformance/cases/draft.h"

namespace opsweep {

/// Each is called as its feature is: "output.scale".
Knobs content_knobs(const Target& target, const Row& row);

/// Applies the target's encodings and those knobs to a draft whose builder is done.
class Settling {
 public:
  explicit Settling(Draft& draft) : draft_(draft), node_(draft.subject_view()) {}

  void settle();

 private:
  using Kind = NamedContent::Kind;

  void apply_fixed_encodings();
  void settle_codes(const NamedContent& content);
  /// Returns the scale or the zero point that the word of a knob gives the tensor.
  double settle_code(Kind kind, const std::string& tensor, const std::string& word);
  double usual_code(Kind kind, const std::string& tensor);
  double ordinary_scale(const std::string& tensor) const;
  void settle_values(const std::string& operand);

  Draft& draft_;
  NodeView node_;
  std::map<std::pair<Kind, std::string>, double> settled_;
  /// A knob has undone something that the target fixes.
  bool disobeys_ = false;
};

}  // namespace opsweep
