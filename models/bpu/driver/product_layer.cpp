#include "models/bpu/driver/product_layer.h"

#include <algorithm>
#include <cmath>

#include "models/bpu/driver/encoding.h"

namespace opsweep::bpu {

bool ends_subgraph(const NodeView& node) {
  const Graph& graph = node.graph();
  for (const Node* reader : graph.consumers(node.node().outputs[0])) {
    if (const NodeView view(graph, *reader); view.has_output(0) && view.output().quantisation) {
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

SumUnits::SumUnits(const NodeView& node, int64_t channels)
    : output_(node.output()),
      bias_(node.has_input(2) ? &node.data(2) : nullptr),
      beta_(node.has("beta") ? node.real("beta") : 1) {
  const double alpha = node.has("alpha") ? node.real("alpha") : 1;
  const float input_scale = node.input(0).quantisation.value().scale();
  const Quantisation& weights = node.input(1).quantisation.value();
  for (int64_t i = 0; i < channels; ++i) {
    units_.push_back(alpha * (input_scale * weights.scale(i)));
  }
}

int32_t SumUnits::bias(int64_t index, int64_t channel) const {
  const double ratio = beta_ * bias_->type().scale(channel) / units_[channel];
  return static_cast<int32_t>(
      std::llrint(std::clamp<double>(bias_->real(index) * ratio, INT32_MIN, INT32_MAX)));
}

std::vector<ChannelParameters> SumUnits::scales() const {
  std::vector<ChannelParameters> parameters(units_.size());
  for (int64_t i = 0; i < std::ssize(units_); ++i) {
    parameters[i].scale = encode_scale(units_[i] / output_.scale(i));
  }
  return parameters;
}

std::vector<ChannelParameters> SumUnits::parameters(int64_t step) const {
  std::vector<ChannelParameters> all = scales();
  for (int64_t i = 0; bias_ != nullptr && i < std::ssize(all); ++i) {
    all[i].bias = bias(i * step, i);
  }
  return all;
}

}  // namespace opsweep::bpu
