#include "networks/inputs/user_options.h"

#include <yaml-cpp/yaml.h>

#include "core/error.h"

namespace opsweep {
namespace {

NodeOverride parse_override(const std::string& text) {
  const size_t equals = text.rfind('=');
  const std::string wish = equals == std::string::npos ? "" : text.substr(equals + 1);
  NodeOverride result{.node = text.substr(0, equals),
                      .source = "--node",
                      .selects = NodeOverride::Selects::pattern};
  if (wish == "cpu" || wish == "accelerator") {
    result.accelerated = wish != "cpu";
  } else if (wish == "int16" || wish == "int8") {
    result.inputs = result.outputs = parse_dtype(wish);
  } else {
    throw InputError("--node '{}' is not NAME=cpu, NAME=accelerator, NAME=int16 or NAME=int8",
                     text);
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

void normalise_first_input(ModelOptions& options, const std::vector<double>& means,
                           const std::vector<double>& scales) {
  if (means.empty() && scales.empty()) {
    return;
  }
  options.preparations.resize(std::max<size_t>(options.preparations.size(), 1));
  InputPreparation& first = options.preparations[0];
  first.means = means.empty() ? first.means : means;
  first.scales = scales.empty() ? first.scales : scales;
}

std::string as_hb_config(const std::vector<NodeOverride>& overrides) {
  YAML::Emitter text;
  text << YAML::BeginMap << "model_parameters" << YAML::BeginMap << "node_info" << YAML::BeginMap;
  for (const NodeOverride& wish : overrides) {
    text << YAML::DoubleQuoted << wish.node << YAML::Flow << YAML::BeginMap;
    // Unquoted, YAML 1.1 would read ON as a boolean.
    if (wish.accelerated) {
      text << YAML::DoubleQuoted << "ON" << (*wish.accelerated ? "BPU" : "CPU");
    }
    if (wish.inputs) {
      text << "InputType" << std::string(name_of(*wish.inputs));
    }
    if (wish.outputs) {
      text << "OutputType" << std::string(name_of(*wish.outputs));
    }
    text << YAML::EndMap;
  }
  text << YAML::EndMap << YAML::EndMap << YAML::EndMap;
  return std::string(text.c_str()) + '\n';
}

std::string as_argument(const NodeOverride& wish) {
  const std::string_view side = wish.accelerated == true ? "accelerator" : "cpu";
  return fmt::format("{}={}", wish.node, wish.outputs ? name_of(*wish.outputs) : side);
}

}  // namespace opsweep
