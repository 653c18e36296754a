#include "conformance/cases/graphs/assembly/graph_knobs.h"

#include "conformance/cases/graphs/assembly/palette.h"
#include "core/text.h"

namespace opsweep {

void set_input_shape(GraphKnobs& knobs, const Shape& shape) {
  if (shape == usual_graph_input) {
    knobs.erase("input");
  } else {
    knobs["input"] = fmt::to_string(fmt::join(shape, "x"));
  }
}

Shape input_shape_of(const GraphSpec& graph) {
  if (!graph.knobs.contains("input")) {
    return usual_graph_input;
  }
  const std::string& text = graph.knobs.at("input");
  Shape shape;
  for (const std::string& digits : split_at(text, 'x')) {
    shape.push_back(parse_number<int64_t>(digits).value_or(0));
    if (shape.back() < 1) {
      throw InputError("input of a graph is '{}', not a shape such as 1x8x6x12", text);
    }
  }
  return shape;
}

void set_opset(GraphKnobs& knobs, int opset, const std::vector<int>& opsets) {
  if (opset != opsets.front()) {
    knobs["opset"] = std::to_string(opset);
  }
}

int opset_of(const Target& target, const GraphSpec& graph) {
  return graph.knobs.contains("opset") ? static_cast<int>(graph.number("opset", 0))
                                       : graph_opsets(target).at(0);
}

}  // namespace opsweep
