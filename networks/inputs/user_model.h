#pragma once

#include "networks/inputs/sample_files.h"

namespace opsweep {

/// A model's file, or the bytes of an ONNX model.
using UserModel = std::variant<std::filesystem::path, std::string_view>;

/// Reads a model with its unknown nodes. The sizes that its file leaves open come from the options,
/// and failing that from the samples.
Graph read_user_model(const UserModel& model, const OwnOperators& own, const ModelOptions& options,
                      const SampleSources& samples);

}  // namespace opsweep
