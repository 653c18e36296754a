#pragma once

#include "conformance/cases/draft.h"

namespace opsweep {

/// A knob, under its name, for each attribute that is a switch, a word or a float with a default.
/// `others` are the attributes that the builder sets itself.
Knobs attribute_knobs(const Operator& op, const std::vector<std::string>& others = {});

/// What those knobs say, for the attributes that exist at the case's opset.
Attributes read_attributes(Draft& draft, const std::vector<std::string>& others = {});

}  // namespace opsweep
