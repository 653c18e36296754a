#include "core/ops/einsum.h"

#include "reference_ops/float/likely_error.h"
#include "reference_ops/float/products.h"
#include "reference_ops/float/tolerance.h"

namespace opsweep {
namespace {

/// Visits the terms of every output element in turn, with each input's offset.
std::vector<StridedWalk> walks_of(const Contraction& contraction) {
  Shape loops = contraction.kept;
  loops.insert(loops.end(), contraction.summed.begin(), contraction.summed.end());
  std::vector<StridedWalk> walks;
  for (const std::vector<int64_t>& strides : contraction.strides) {
    walks.emplace_back(loops, strides);
  }
  return walks;
}

void contract_integers(const NodeView& node, std::vector<StridedWalk> walks, int64_t terms,
                       Tensor& output) {
  std::vector<std::vector<int64_t>> inputs;
  for (size_t i = 0; i < walks.size(); ++i) {
    inputs.push_back(node.data(i).integers());
  }
  for (int64_t element = 0; element < output.size(); ++element) {
    uint64_t sum = 0;  // unsigned, so that overflow wraps
    for (int64_t term = 0; term < terms; ++term) {
      uint64_t product = 1;
      for (size_t i = 0; i < walks.size(); ++i) {
        product *= static_cast<uint64_t>(inputs[i][walks[i].next()]);
      }
      sum += product;
    }
    output.set_integer(element, static_cast<int64_t>(sum));
  }
}

/// Correctly rounded for up to three inputs, since binary64 holds a product of two. With more, it
/// is binary64 in order.
void contract_floats(const NodeView& node, std::vector<StridedWalk> walks, int64_t terms,
                     Tensor& output) {
  std::vector<std::vector<double>> inputs;
  for (size_t i = 0; i < walks.size(); ++i) {
    inputs.push_back(node.data(i).reals());
  }
  std::vector<double> first(terms);
  std::vector<double> rest(terms);
  const DType type = walks.size() <= 3 ? output.dtype() : DType::float64;
  for (int64_t element = 0; element < output.size(); ++element) {
    for (int64_t term = 0; term < terms; ++term) {
      first[term] = inputs[0][walks[0].next()];
      rest[term] = 1;
      for (size_t i = 1; i < walks.size(); ++i) {
        rest[term] *= inputs[i][walks[i].next()];
      }
    }
    output.set_real(element, rounded_dot(type, first, rest));
  }
}

void einsum(const NodeView& node, Outputs out) {
  const Contraction contraction = contraction_of(node);
  (is_float(out[0].dtype()) ? contract_floats : contract_integers)(
      node, walks_of(contraction), element_count(contraction.summed), out[0]);
}

const bool registered = float_kernels().add(
    {{"Einsum", {.run = einsum, .tolerance = sum_tolerance, .likely_error = likely_sum_error}}});

}  // namespace
}  // namespace opsweep
