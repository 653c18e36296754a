#pragma once

#include "compiler/model_options.h"

namespace opsweep {

/// Reads the YAML file of the vendor's hb_mapper. Throws InputError with the line and the cause.
ModelOptions read_hb_config(const std::filesystem::path& path);

/// The options of an hb_mapper file, if one is named, with the user's own on top. An override is
/// "NODES=cpu", "=accelerator", "=int16" or "=int8".
ModelOptions model_options(const std::filesystem::path& hb_config, const InputShapes& input_shapes,
                           const std::vector<std::string>& overrides);

/// Lets the first input be (x − mean) × scale. An empty list leaves the configuration's.
void normalise_first_input(ModelOptions& options, const std::vector<double>& means,
                           const std::vector<double>& scales);

/// The `node_info` of an hb_mapper file that asks for the same.
std::string as_hb_config(const std::vector<NodeOverride>& overrides);
/// As `model_options` reads it.
std::string as_argument(const NodeOverride& wish);

}  // namespace opsweep
