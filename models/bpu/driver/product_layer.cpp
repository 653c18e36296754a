#include "models/bpu/driver/product_layer.h"

#include <algorithm>
#include <cmath>

#include "models/bpu/driver/encoding.h"

namespace opsweep::bpu {

bool ends_subgraph(const NodeView& node) {
  const Graph& graph = node.graph();
  for (const Node* reader : graph.consumers(node.node().outputs[0])) {
    if (graph.value(reader->outputs[0]).type.quantisation) {
      return false;
    }
  }
  return true;
}

void admit_product(const Admission& admission, int64_t channels, int64_t filters) {
  const NodeView& node = admission.node();
  const TypeSet codes{DType::int8, DType::int16};
  const bool last = ends_subgraph(node);
  admission.codes(codes, last ? codes | TypeSet{DType::int32} : codes);
  admission.require(!node.has_input(2) || (node.is_constant(2) && node.input(2).quantisation),
                    "a constant, quantised bias");
  admission.at_most("input channels", channels, capacity::channels);
  admission.at_most("output channels", filters, last ? capacity::dimension : capacity::channels);
}

double sum_unit(const NodeView& node, int64_t channel) {
  const float unit = node.input(0).quantisation.value().scale() *
                     node.input(1).quantisation.value().scale(channel);
  return node.has("alpha") ? node.real("alpha") * unit : unit;
}

int32_t bias_in_units(const NodeView& node, int64_t index, int64_t channel) {
  const double beta = node.has("beta") ? node.real("beta") : 1;
  const double ratio = beta * node.input(2).scale(channel) / sum_unit(node, channel);
  return static_cast<int32_t>(
      std::llrint(std::clamp<double>(node.data(2).real(index) * ratio, INT32_MIN, INT32_MAX)));
}

std::vector<ChannelParameters> channel_scales(const NodeView& node, int64_t channels) {
  std::vector<ChannelParameters> parameters(channels);
  for (int64_t i = 0; i < channels; ++i) {
    parameters[i].scale = encode_scale(sum_unit(node, i) / node.output().scale(i));
  }
  return parameters;
}

}  // namespace opsweep::bpu
