#include "core/ops/softmax.h"
#include "reference_ops/stepwise/kernel.h"
#include "reference_ops/stepwise/steps.h"

namespace opsweep::stepwise {
namespace {

float gate(float x) { return 1 / (1 + rounded_exp(-x)); }

void sigmoid(const NodeView& node, const Arithmetic& /*arithmetic*/, Outputs out) {
  for (int64_t i = 0; i < out[0].size(); ++i) {
    out[0].set_real(i, gate(float_at(node.data(0), i)));
  }
}

void swish(const NodeView& node, const Arithmetic& /*arithmetic*/, Outputs out) {
  const auto alpha = static_cast<float>(node.real("alpha"));
  for (int64_t i = 0; i < out[0].size(); ++i) {
    const float x = float_at(node.data(0), i);
    out[0].set_real(i, x * gate(alpha * x));
  }
}

void softmax(const NodeView& node, const Arithmetic& /*arithmetic*/, Outputs out) {
  const auto [outer, length, inner] = softmax_split(node);
  std::vector<float> row(length);
  for (int64_t lane = 0; lane < outer * inner; ++lane) {
    const int64_t first = lane / inner * length * inner + lane % inner;
    for (int64_t i = 0; i < length; ++i) {
      row[i] = float_at(node.data(0), first + i * inner);
    }
    take_softmax(row);
    for (int64_t i = 0; i < length; ++i) {
      out[0].set_real(first + i * inner, row[i]);
    }
  }
}

const bool registered =
    stepwise_kernels().add({{"Sigmoid", sigmoid}, {"Softmax", softmax}, {"Swish", swish}});

}  // namespace
}  // namespace opsweep::stepwise
