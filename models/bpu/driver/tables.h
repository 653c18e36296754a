#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include <mpfr.h>

#include "core/tensor.h"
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

/// A table that gives about 2^result_bits / x for any positive x.
FunctionTable reciprocal_table(int result_bits);

}  // namespace opsweep::bpu
