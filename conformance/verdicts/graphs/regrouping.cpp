#include "conformance/verdicts/graphs/regrouping.h"

#include <algorithm>
#include <cmath>

#include "core/float_format.h"
#include "core/ops/normalisation.h"
#include "reference_ops/float/tolerance.h"

namespace opsweep {
namespace {

bool is_addition(const std::string& op) { return op == "Add" || op == "Sub" || op == "Sum"; }

/// The relative error of one term of a sum, which passes through all the others' roundings if the
/// accumulator starts with it.
double error_among(DType type, int64_t terms, bool likely) {
  const double worst = summation_error(type, terms + 1);
  const double average = std::sqrt(static_cast<double>(terms)) * format_of(type).ulp(1) / 2;
  return likely ? std::clamp(average, summation_error(type, 2), worst) : worst;
}

/// Such as a mask. They add exactly in any order.
bool has_only_small_integers(const Step& step) {
  const double largest =
      1 / format_of(step.expected().dtype()).ulp(1) / static_cast<double>(step.node.input_count());
  for (size_t i = 0; i < step.node.input_count(); ++i) {
    const Tensor& values = step.node.data(i);
    for (int64_t j = 0; j < values.size(); ++j) {
      if (const double value = values.real(j);
          value != std::floor(value) || std::abs(value) > largest) {
        return false;
      }
    }
  }
  return step.inexact_inputs().empty();
}

/// What is not finite has no error of this kind.
std::vector<double> scaled_magnitudes(const Tensor& values, double factor) {
  std::vector<double> scaled = values.reals();
  for (double& value : scaled) {
    value = std::isfinite(value) ? std::abs(value) * factor : 0;
  }
  return scaled;
}

/// A sum of small integers has no error of its own, until a factor is folded into its weights.
std::vector<double> of_whole_products(const Step& step) {
  const Tensor& weights = step.node.data(1);
  for (int64_t i = 0; i < weights.size(); ++i) {
    if (weights.real(i) != std::floor(weights.real(i))) {
      return {};
    }
  }
  return scaled_magnitudes(
      on_magnitudes(step.node),
      summation_error(step.expected().dtype(), step.node.op().terms(step.node)));
}

bool is_product(const NodeView& node) { return node.op().weight_axis && node.op().terms; }

}  // namespace

int64_t Regrouping::terms_in(const std::string& name) const {
  const auto found = terms_.find(name);
  return found == terms_.end() ? 1 : found->second;
}

std::vector<double> Regrouping::of_addition(const Step& step, bool likely) const {
  if (has_only_small_integers(step)) {
    return {};
  }
  const std::vector<std::string>& inputs = step.node.node().inputs;
  Graph graph = step.with({});
  Node& sum = graph.nodes[0];
  sum.op = sum.op == "Sub" ? "Add" : sum.op;
  for (size_t i = 0; i < inputs.size(); ++i) {
    int64_t others = 1;
    for (size_t j = 0; j < inputs.size(); ++j) {
      others = std::max(others, j == i ? 1 : terms_in(inputs[j]));
    }
    const Tensor& values = step.node.data(i);
    const std::vector<double> errors =
        scaled_magnitudes(values, error_among(step.expected().dtype(), others, likely));
    sum.inputs[i] =
        graph.add_constant("errors", Tensor::of_reals(DType::float64, values.shape(), errors));
  }
  return evaluate_isolated(graph).reals();
}

std::vector<double> Regrouping::of_batch_norm(const Step& step, bool likely) const {
  const NodeView& node = step.node;
  if (normalises_by_batch(node)) {
    return {};
  }
  const Tensor& x = node.data(0);
  const int64_t channels = node.input(1).elements();
  const int64_t inner = x.size() / (x.shape()[0] * channels);
  const double of_factor = summation_error(x.dtype(), 2);
  const double of_offset = error_among(x.dtype(), terms_in(node.node().inputs[0]), likely);
  std::vector<double> errors = scaled_magnitudes(x, of_factor);
  for (int64_t run = 0; run < x.size() / inner; ++run) {
    const int64_t c = run % channels;
    const double factor =
        std::abs(node.data(1).real(c)) / std::sqrt(node.data(4).real(c) + node.real("epsilon"));
    const double offset = std::abs(node.data(3).real(c)) * factor + std::abs(node.data(2).real(c));
    for (double& error : std::span(errors).subspan(run * inner, inner)) {
      error = error * factor + offset * of_offset;
    }
  }
  return errors;
}

std::vector<double> Regrouping::of_factor(const Step& step) const {
  const Tensor& result = step.expected();
  const std::vector<std::string>& inputs = step.node.node().inputs;
  std::vector<double> errors = scaled_magnitudes(result, summation_error(result.dtype(), 2));
  const bool squares = step.op() == "Pow" || (step.op() == "Mul" && inputs[0] == inputs[1]);
  if (const auto centred = centred_.find(inputs[0]); squares && centred != centred_.end()) {
    const auto& [name, terms] = centred->second;
    const Tensor& x = step.node.graph().value(name).data.value();
    // E[x²] has the error of one sum, and E[x]² of two.
    const double relative = 3 * summation_error(result.dtype(), terms);
    for (int64_t i = 0; x.shape() == result.shape() && i < x.size(); ++i) {
      errors[i] += relative * x.real(i) * x.real(i);
    }
  }
  return errors;
}

std::vector<double> Regrouping::error_of(const Step& step, bool likely) const {
  const std::string& op = step.op();
  if (step.output > 0 || !is_float(step.expected().dtype()) || step.expected().size() == 0) {
    return {};
  }
  if (is_addition(op)) {
    return of_addition(step, likely);
  }
  if (op == "Mul" || op == "Div" || op == "Pow") {
    return of_factor(step);
  }
  if (op == "BatchNormalization") {
    return of_batch_norm(step, likely);
  }
  return is_product(step.node) && is_float(step.node.input(0).dtype) ? of_whole_products(step)
                                                                     : std::vector<double>();
}

void Regrouping::note(const NodeView& node) {
  if (!node.has_output(0)) {
    return;
  }
  const std::string& op = node.node().op;
  const std::vector<std::string>& inputs = node.node().inputs;
  const std::string& result = node.node().outputs[0];
  if (is_product(node)) {
    terms_[result] = node.op().terms(node);
  } else if (is_addition(op) || op == "Mul" || op == "Div" || op == "Neg" ||
             op == "BatchNormalization" || node.op().effect == Effect::moves) {
    for (const std::string& input : inputs) {
      terms_[result] = std::max(terms_in(result), terms_in(input));
    }
  }
  if (op == "ReduceMean" || op == "GlobalAveragePool") {
    means_[result] = node.op().terms(node);
  }
  if (op == "Sub" && means_.contains(inputs[1])) {
    centred_[result] = {inputs[0], means_.at(inputs[1])};
  }
}

}  // namespace opsweep
