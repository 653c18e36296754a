#include "model_arguments.h"

#include "core/formats/model_file.h"
#include "networks/user_options.h"

namespace opsweep {

Arguments model_arguments() {
  using Takes = Argument::Takes;
  return {{"model", "The model file", Takes::one, true},
          {"--input-shape", "An input's shape, as NAME=1x3x224x224", Takes::many},
          {"--node", "An override: NAME=cpu, NAME=accelerator or NAME=int16", Takes::many},
          {"--hb-config", "Take overrides and calibration settings from an hb_mapper YAML file"}};
}

ModelOptions read_model_options(const Given& given) {
  InputShapes shapes;
  for (const std::string& text : given.all("--input-shape")) {
    shapes.insert(parse_input_shape(text));
  }
  return model_options(given.text("--hb-config"), shapes, given.all("--node"));
}

}  // namespace opsweep
