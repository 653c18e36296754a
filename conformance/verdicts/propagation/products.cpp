// A sum of products moves by no more than it does with every factor made positive and every error
// taken upwards.

#include <cmath>
#include <set>

#include "conformance/verdicts/propagation/step.h"

namespace opsweep {
namespace {

/// An operand as magnitudes. What is not finite is NaN, so that it opens the results that read it.
struct Magnitudes {
  Tensor value;
  Tensor radius;
  /// Their sum.
  Tensor most;
};

Magnitudes magnitudes_of(const Step& step, size_t input, DType type) {
  const Tensor& values = step.node.data(input);
  const Range* range = step.range(input);
  const std::vector<double> radius =
      range != nullptr ? range->span().reach_from(values) : std::vector<double>(values.size());
  const TensorType held{type, values.shape()};
  Magnitudes sizes{Tensor(held), Tensor(held), Tensor(held)};
  for (int64_t i = 0; i < values.size(); ++i) {
    const double size = std::abs(values.real(i));
    const bool is_finite = std::isfinite(size + radius[i]);
    sizes.value.set_real(i, is_finite ? size : NAN);
    sizes.radius.set_real(i, std::isfinite(radius[i]) ? radius[i] : NAN);
    sizes.most.set_real(i, is_finite ? size + radius[i] : NAN);
  }
  return sizes;
}

/// The node's result with its first inputs replaced, and its float attributes made positive.
std::vector<double> on_operands(const Step& step, const std::vector<Tensor>& operands) {
  Graph graph = step.with({});
  Node& node = graph.nodes[0];
  for (size_t i = 0; i < operands.size(); ++i) {
    node.inputs[i] = graph.add_constant("operand", operands[i]);
  }
  for (auto& [name, attribute] : node.attributes) {
    if (float* factor = std::get_if<float>(&attribute)) {
      *factor = std::abs(*factor);
    }
  }
  std::vector<double> result = evaluate_isolated(graph).reals();
  for (double& value : result) {
    value = std::isnan(value) ? HUGE_VAL : value;
  }
  return result;
}

/// |ab − a'b'| ≤ Δa·(|b| + Δb) + |a|·Δb, and so on for more factors. An input after the factors is
/// a bias.
void widen_by_factors(const Step& step, size_t factors, DType type, Span& span) {
  std::vector<Magnitudes> sizes;
  for (size_t i = 0; step.node.has_input(i); ++i) {
    sizes.push_back(magnitudes_of(step, i, type));
  }
  for (const size_t moved : step.inexact_inputs()) {
    std::vector<Tensor> operands;
    for (size_t i = 0; i < sizes.size(); ++i) {
      if (i == moved) {
        operands.push_back(sizes[i].radius);
      } else if (i >= factors || moved >= factors) {
        operands.emplace_back(sizes[i].value.type());
      } else {
        operands.push_back(i < moved ? sizes[i].value : sizes[i].most);
      }
    }
    span.widen(on_operands(step, operands));
  }
}

void widen_by_lanes(const Step& step, Span& span) {
  const Magnitudes sizes = magnitudes_of(step, 0, DType::float64);
  std::vector<double> reach = on_operands(step, {sizes.most});
  const std::vector<double> exact = on_operands(step, {sizes.value});
  for (size_t i = 0; i < reach.size(); ++i) {
    reach[i] -= std::isinf(reach[i]) ? 0 : exact[i];
  }
  span.widen(reach);
}

}  // namespace

std::optional<Span> span_of_product(const Step& step) {
  static const std::set<std::string> of_two{"Conv", "ConvTranspose", "Gemm", "MatMul"};
  const bool of_lanes = step.op() == "ReduceProd" || step.op() == "CumProd";
  if (of_lanes ? step.range(1) != nullptr : step.op() != "Einsum" && !of_two.contains(step.op())) {
    return std::nullopt;
  }
  Span span = Span::around(step.expected());
  if (of_lanes) {
    widen_by_lanes(step, span);
  } else {
    const DType type = step.expected().dtype();
    widen_by_factors(step, step.op() == "Einsum" ? step.node.input_count() : 2,
                     is_float(type) ? type : DType::float64, span);
  }
  return step.with_own_error(std::move(span));
}

}  // namespace opsweep
