#pragma once

#include "compiler/model_options.h"

namespace opsweep {

/// Reads the YAML file of the vendor's hb_mapper. Throws InputError with the line and the cause.
ModelOptions read_hb_config(const std::filesystem::path& path);

/// The options of an hb_mapper file, if one is named, with the user's own on top. An override is
/// "NAME=cpu", "NAME=accelerator" or "NAME=int16".
ModelOptions model_options(const std::filesystem::path& hb_config, const InputShapes& input_shapes,
                           const std::vector<std::string>& overrides);

}  // namespace opsweep
