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

const bool registered = fixed_kernels().add({{"bpu/*", move}, {"bpu/Pad", move}});

}  // namespace
}  // namespace opsweep
