#pragma once

#include "conformance/cases/usage/free_sizes.h"
#include "core/formats/onnx_writer.h"

namespace opsweep {

constexpr int size_step_count = 4;

/// The parameters that an open model is run with: its own; all these knobs larger, so that buffers
/// must grow; all smaller, so that old values lie beyond the new; and some larger, some at 1.
std::vector<Params> size_steps(const FreeSizes& free_sizes, const std::vector<std::string>& knobs);

/// The axes that differ between those steps. Those that always agree share a symbol, which is the
/// knob's name if they equal it.
OpenAxes open_axes_of(const FreeSizes& free_sizes, const std::vector<std::string>& knobs);

}  // namespace opsweep
