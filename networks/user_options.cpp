#include "networks/user_options.h"

#include "core/error.h"

namespace opsweep {
namespace {

NodeOverride parse_override(const std::string& text) {
  const size_t equals = text.rfind('=');
  const std::string wish = equals == std::string::npos ? "" : text.substr(equals + 1);
  NodeOverride result{text.substr(0, equals), "--node"};
  if (wish == "cpu" || wish == "accelerator") {
    result.accelerated = wish != "cpu";
  } else if (wish == "int16") {
    result.all_inputs_wide = result.wide_output = true;
  } else {
    throw InputError("--node '{}' is not NAME=cpu, NAME=accelerator or NAME=int16", text);
  }
  return result;
}

}  // namespace

ModelOptions model_options(const std::filesystem::path& hb_config, const InputShapes& input_shapes,
                           const std::vector<std::string>& overrides) {
  ModelOptions options = hb_config.empty() ? ModelOptions() : read_hb_config(hb_config);
  for (const auto& [name, shape] : input_shapes) {
    options.input_shapes[name] = shape;
  }
  for (const std::string& text : overrides) {
    options.overrides.push_back(parse_override(text));
  }
  return options;
}

}  // namespace opsweep
