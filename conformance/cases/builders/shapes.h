#pragma once

#include "conformance/cases/draft.h"

namespace opsweep {

/// The largest rank that a builder makes: one past the widest limit in any list.
constexpr int64_t largest_rank = 11;

/// `rank`, and the dimensions `d0`, `d1` and so on.
Knobs shape_knobs(int64_t initial_rank = 4, int64_t least_rank = 0);
Shape read_shape(Draft& draft);
std::string dimension_knob(size_t axis);

/// `axis`, and `negative_axis` to spell it from the end.
Knobs axis_knobs(int64_t initial);

struct SpelledAxis {
  size_t axis;
  int64_t attribute;
};

/// ONNX allows negative axes from opset 11.
SpelledAxis read_axis(Draft& draft, size_t rank);

/// `shape` with 1 along each axis whose bit is set in `mask`; bit 0 is the last axis.
Shape masked(Shape shape, int64_t mask);
/// A mask for `masked`.
Knob mask_knob(std::string name);

/// Drops the attributes that have their default values, unless the flag `spell_defaults` is set.
Attributes without_defaults(Draft& draft, Attributes attributes);

}  // namespace opsweep
