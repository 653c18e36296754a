#include "reference_ops/float/products.h"
#include "reference_ops/float/tolerance.h"
#include "reference_ops/patches.h"

namespace opsweep {
namespace {

void conv(const NodeView& node, Outputs out) {
  // The bias is one more term of the sum, so that the whole is rounded once.
  const int64_t bias_terms = node.has_input(2) ? 1 : 0;
  const int64_t terms = node.op().terms(node);
  const int64_t width = terms + bias_terms;
  const Tensor& weights = node.data(1);
  std::vector<double> filters;
  for (int64_t filter = 0; filter < weights.shape()[0]; ++filter) {
    for (int64_t term = 0; term < terms; ++term) {
      filters.push_back(weights.real(filter * terms + term));
    }
    if (node.has_input(2)) {
      filters.push_back(node.data(2).real(filter));
    }
  }
  const Tensor& input = node.data(0);
  const auto multiply = [&](Patches<double>& patches) {
    for (int64_t row = 0; row < patches.count * bias_terms; ++row) {
      patches.rows[row * width + terms] = 1;
    }
    const std::vector<double> results =
        rounded_products(input.dtype(), {patches.rows.data(), patches.count, width},
                         {filters.data() + patches.first_filter * width, patches.filters, width});
    for (int64_t i = 0; i < std::ssize(results); ++i) {
      out[0].set_real(patches.output_index(i / patches.filters, i % patches.filters), results[i]);
    }
  };
  for_each_patches<double>(node, bias_terms, [&](int64_t i) { return input.real(i); }, multiply);
}

const bool registered = float_kernels().add({{"Conv", {conv, sum_tolerance}}});

}  // namespace
}  // namespace opsweep
