#pragma once

// The operands of a condition as it sees them, for those who measure a part of a rule.

#include <optional>

#include "conformance/targets/rules/expression.h"

namespace opsweep {

/// Rounded to float32 if the comparison is made in that.
FeatureValue as_compared(const Expression& atom, FeatureValue value);

/// What `in`, `all` and `any` go through. Nothing if the node lacks the list.
std::optional<std::vector<FeatureValue>> items_in(const Expression& list, const Facts& facts);

}  // namespace opsweep
