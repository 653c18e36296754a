#include "core/ops/slicing.h"
#include "reference_ops/fixed/bpu/requantiser.h"
#include "reference_ops/quantisation.h"

namespace opsweep {
namespace {

/// Brings each quantised input to the output's scale, then moves the codes.
void move(const NodeView& node, const Arithmetic& arithmetic, Outputs out) {
  Graph codes{.opset = node.opset()};
  for (const std::string& name : node.node().inputs) {
    if (!name.empty()) {
      Value& input = codes.values[name] = node.graph().value(name);
      if (input.type.quantisation) {
        input.data = rescaled(input.data.value(), out[0].type(), arithmetic);
        input.type = input.data->type();
      }
    }
  }
  for (size_t i = 0; i < out.size(); ++i) {
    codes.values[node.node().outputs[i]].type = out[i].type();
  }
  float_kernel(node).run(NodeView(codes, node.node()), out);
}

/// The same, once the padding is a code too.
void pad(const NodeView& node, const Arithmetic& arithmetic, Outputs out) {
  const auto code = static_cast<double>(quantise(pad_value(node).real(0), out[0].type()));
  Graph graph = isolated(node);
  Node& padding = graph.nodes.front();
  graph.value(padding.inputs[0]) = node.graph().value(padding.inputs[0]);
  if (node.opset() < 11) {
    padding.attributes["value"] = static_cast<float>(code);
  } else {
    padding.inputs.resize(std::max<size_t>(padding.inputs.size(), 3));
    padding.inputs[2] = graph.add_constant("code", Tensor::of_reals(out[0].dtype(), {}, {code}));
  }
  move({graph, padding}, arithmetic, out);
}

const bool registered = fixed_kernels().add({{"bpu/*", move}, {"bpu/Pad", pad}});

}  // namespace
}  // namespace opsweep
