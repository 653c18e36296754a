#pragma once

// No builder says which of its sizes a model can leave open. They are found by drafting the case
// again with a knob changed: if the model is the same but for the sizes of its inputs and outputs,
// that knob is free.

#include "conformance/cases/case_space.h"

namespace opsweep {

/// A case, and the others that have its model.
class FreeSizes {
 public:
  /// Throws InputError if the parameters give no valid case.
  FreeSizes(CaseSpace& space, const Params& params);

  CaseSpace& space() const { return space_; }
  const Params& params() const { return draft_.params(); }
  const Draft& draft() const { return draft_; }

  /// The knobs that are sizes of this case.
  std::vector<std::string> extents() const;
  /// Throws InputError unless the name is that of a knob.
  size_t knob_named(const std::string& name) const;

  /// `from`, with the knob at the first of these values that changes an input's shape and keeps the
  /// model and its documented placement. Nothing if none does.
  std::optional<Params> changed(const Params& from, size_t knob,
                                std::initializer_list<int64_t> values) const;
  /// The same for the case itself, and a larger value.
  std::optional<Params> grown(size_t knob) const;

 private:
  CaseSpace& space_;
  Draft draft_;
  ProbePtr probe_;
  uint64_t model_;
};

/// Of what a builder's function may draw for a source, such as indices below a size.
uint64_t hash_of_fill(const Source& source, const TensorType& type);

}  // namespace opsweep
