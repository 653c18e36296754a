#include "model_arguments.h"

#include "core/formats/model_file.h"
#include "networks/inputs/user_options.h"

namespace opsweep {

Arguments model_arguments() {
  using Takes = Argument::Takes;
  return {
      {"model", "The model file", Takes::one, true},
      {"--input-shape", "An input's shape, as NAME=1x3x224x224", Takes::many},
      {"--input",
       "A .npy, .npz, JPEG, PNG or raw file, as FILE or NAME=FILE. It gives open sizes too.",
       Takes::many},
      {"--node",
       "An override for a name, an operator or a glob: NODES=cpu, =accelerator, =int16 or =int8",
       Takes::many},
      {"--device",
       "The hardware model, whose driver has a say in placement (default: the target's own)"},
      {"--hb-config", "Take overrides and calibration settings from an hb_mapper YAML file"}};
}

ModelOptions read_model_options(const Given& given) {
  InputShapes shapes;
  for (const std::string& text : given.all("--input-shape")) {
    shapes.insert(parse_input_shape(text));
  }
  return model_options(given.text("--hb-config"), shapes, given.all("--node"));
}

Arguments hardware_arguments() {
  return {{"--set", "A setting of the hardware, as KEY=VALUE", Argument::Takes::many},
          {"--energy", "Report energy, from your picojoules: mac=PJ,sram_byte=PJ,dram_byte=PJ",
           Argument::Takes::list}};
}

SimulationOptions read_simulation_options(const Given& given) {
  return {.model = read_model_options(given),
          .samples = {.input_files = given.all("--input")},
          .device = {given.text("--device"), parse_settings(given.all("--set"), "--set")},
          .energy_costs = EnergyCosts::from(parse_settings(given.all("--energy"), "--energy")),
          .model_name = std::filesystem::path(given.text("model")).filename()};
}

}  // namespace opsweep
