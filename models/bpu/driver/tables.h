#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include <mpfr.h>

#include "core/ops/node_view.h"
#include "core/registry.h"
#include "models/bpu/commands.h"

namespace opsweep::bpu {

/// Replaces a 192-bit number by a function of it.
using RealFunction = std::function<void(mpfr_ptr)>;

struct FunctionTable {
  LutCommand command;
  std::vector<int32_t> knots;
};

/// A table of a function over as many codes as `input`'s type has, starting at `first_code`, in
/// steps of `output_scale`.
FunctionTable tabulate(const RealFunction& function, const TensorType& input, int32_t first_code,
                       double output_scale);

/// A table of a function over [−16, 16), for 32-bit inputs and results with 16 bits of fraction.
FunctionTable tabulate_q16(const RealFunction& function);

/// A table that gives about 2^result_bits / x for any x but zero.
FunctionTable reciprocal_table(int result_bits);

/// Gives the function of its first input that a node computes.
using FunctionOf = std::function<RealFunction(const NodeView&)>;

/// The operators that are a table.
Registry<FunctionOf>& table_functions();

/// The table from a node's input codes to its output codes, if its operator is one.
std::optional<FunctionTable> table_of(const NodeView& node);

/// Enters operators in table_functions(), each with the lowering that looks its table up.
bool add_table_layers(std::initializer_list<std::pair<std::string, FunctionOf>> functions);

/// A function that has no attributes.
FunctionOf always(RealFunction function);

void sigmoid(mpfr_ptr x);

}  // namespace opsweep::bpu
