#pragma once

// A case as JSON and a block of bytes, with nothing lost. An exported model will not do for that:
// it has no vendor's layers and no quantised tensors.

#include "conformance/cases/case.h"
#include "core/json.h"

namespace opsweep {

/// dtype, shape and any quantisation.
Json describe_type(const TensorType& type);
TensorType read_type(const Json& json);

/// Appends the tensors' bytes to `data`.
Json store_case(const Case& test, std::string& data);
Case load_case(const std::string& id, const Json& stored, std::string_view data);

}  // namespace opsweep
