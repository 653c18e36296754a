#pragma once

#include "conformance/cases/builders/shapes.h"

namespace opsweep {

/// A set of axes as a mask whose bit 0 is the last axis, and `negative_axis` to spell them from the
/// end.
Knobs axis_set_knobs(std::string name, int64_t initial);

/// In ascending order.
std::vector<size_t> read_axis_set(Draft& draft, std::string_view knob, size_t rank);

/// The axes as an attribute or input lists them. ONNX allows negative ones from opset 11.
std::vector<int64_t> spell_axes(Draft& draft, const std::vector<size_t>& axes, size_t rank);

/// Passes a list as an attribute if the opset has one of that name, and else as the next input.
void pass_list(Draft& draft, const std::string& name, const std::vector<int64_t>& values,
               std::vector<std::string>& inputs, Attributes& attributes,
               DType dtype = DType::int64);

}  // namespace opsweep
