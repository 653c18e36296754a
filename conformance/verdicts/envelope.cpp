#include "conformance/verdicts/envelope.h"

#include <algorithm>
#include <cmath>

#include "core/float_format.h"
#include "core/ops/composite.h"
#include "reference_ops/float/summation.h"
#include "reference_ops/float/tolerance.h"
#include "reference_ops/quantisation.h"
#include "reference_ops/unrolling.h"

namespace opsweep {
namespace {

using Envelopes = std::map<std::string, Envelope>;

/// The least (direction −1) or greatest (+1) value that a correct intermediate result may have.
Tensor extreme_of(const Envelope& envelope, int direction) {
  Tensor values(envelope.expected.type());
  for (int64_t i = 0; i < values.size(); ++i) {
    const double bound = envelope.bounds.empty() ? 0 : envelope.bounds[i];
    values.set_real(i, envelope.expected.real(i) + (bound > 0 ? direction * bound : 0));
  }
  if (!envelope.type.quantisation) {
    return values;
  }
  Tensor codes = quantise(values, envelope.type);
  for (int64_t i = 0; i < codes.size(); ++i) {
    codes.set_real(i, codes.real(i) + direction * envelope.steps);
  }
  return dequantise(codes);
}

bool is_inexact(const Envelope& envelope) { return !envelope.bounds.empty() || envelope.steps > 0; }

/// How far an output can move as input `i` ranges over its envelope.
std::vector<double> reach_of(const NodeView& node, size_t i, const Envelope& input, size_t output,
                             const Tensor& expected) {
  const std::string& name = node.node().inputs[i];
  std::vector<double> reach(expected.size());
  for (const int direction : {-1, 1}) {
    Graph shifted = isolated(node);
    Tensor extreme = extreme_of(input, direction);
    // Weights of both signs would cancel a shift of all the elements, so a product is given the
    // shift alone, and its magnitudes are taken.
    const bool is_factor = node.op().weight_axis && i < 2 && node.node().inputs[1 - i] != name;
    if (is_factor && std::ranges::count(input.bounds, INFINITY) > 0) {
      return std::vector<double>(expected.size(), INFINITY);
    }
    if (is_factor) {
      for (int64_t j = 0; j < extreme.size(); ++j) {
        extreme.set_real(j, extreme.real(j) - input.expected.real(j));
      }
      if (node.has_input(2)) {
        shifted.value(node.node().inputs[2]).data = Tensor(node.input(2));
      }
    }
    shifted.value(name).data = extreme;
    const Tensor reached =
        is_factor ? on_magnitudes({shifted, shifted.nodes[0]}) : evaluate_isolated(shifted, output);
    for (int64_t j = 0; j < std::min(reached.size(), expected.size()); ++j) {
      const double apart = is_factor ? reached.real(j)
                           : reached.real(j) == expected.real(j)
                               ? 0
                               : reached.real(j) - expected.real(j);
      reach[j] = std::isnan(apart) ? INFINITY : std::max(reach[j], std::abs(apart));
    }
  }
  return reach;
}

/// A NaN counts as zero.
void widen(Envelope& envelope, const std::vector<double>& more) {
  envelope.bounds.resize(envelope.expected.size());
  for (size_t i = 0; i < more.size(); ++i) {
    envelope.bounds[i] += more[i] > 0 ? more[i] : 0;
  }
}

void drop_zero_bounds(Envelope& envelope) {
  if (std::ranges::none_of(envelope.bounds, [](double bound) { return bound > 0; })) {
    envelope.bounds.clear();
  }
}

void add_inherited_error(const NodeView& node, size_t output, const Envelopes& earlier,
                         Envelope& envelope) {
  for (size_t i = 0; i < node.input_count(); ++i) {
    if (const auto input = earlier.find(node.node().inputs[i]);
        input != earlier.end() && is_inexact(input->second)) {
      widen(envelope, reach_of(node, i, input->second, output, envelope.expected));
    }
  }
  drop_zero_bounds(envelope);
}

/// A result with many right values stays so through a node that only casts or reshapes it.
void inherit_objection(const NodeView& node, const Envelopes& earlier, Envelope& envelope) {
  static const std::set<std::string> keeping_order{"Cast", "Identity", "Reshape", "Squeeze",
                                                   "Unsqueeze"};
  const auto input =
      keeping_order.contains(node.node().op) ? earlier.find(node.node().inputs[0]) : earlier.end();
  if (input != earlier.end() && input->second.objection) {
    envelope.objection = [source = input->second](const Tensor& actual) {
      Tensor before(source.expected.type());
      before.set_reals(actual.reals());
      return source.objection(before);
    };
  }
}

std::vector<double> tolerance_of(const NodeView& node, size_t output, const Tensor& expected) {
  const FloatKernel& kernel = float_kernel(node);
  if (kernel.output_tolerance) {
    return kernel.output_tolerance(node, output, expected);
  }
  return kernel.tolerance && is_float(expected.dtype()) ? kernel.tolerance(node, expected)
                                                        : std::vector<double>();
}

/// A node that computes in a wider type has that type's bounds, and one rounding to its own.
void hold_to_precision(const NodeView& node, size_t output, const Tensor& expected, DType precision,
                       std::vector<double>& bounds) {
  if (bounds.empty() || !is_float(expected.dtype()) ||
      size_of(expected.dtype()) >= size_of(precision) || float_kernel(node).stores_steps) {
    return;
  }
  Graph wide = widened(node, precision);
  const Tensor precise = evaluate_isolated(wide, output);
  if (precise.dtype() != precision || precise.shape() != expected.shape()) {
    return;
  }
  const std::vector<double> finer = tolerance_of({wide, wide.nodes[0]}, output, precise);
  const FloatFormat format = format_of(expected.dtype());
  for (size_t i = 0; i < finer.size(); ++i) {
    if (const double value = expected.real(static_cast<int64_t>(i)); std::isfinite(value)) {
      bounds[i] = std::min(bounds[i], finer[i] + format.ulp(value));
    }
  }
}

/// What a device is held to.
struct Standard {
  std::optional<DType> accumulator;
  std::optional<DType> precision;
  /// The bounds are the likely errors, where a kernel has those.
  bool likely = false;
};

void add_own_error(const NodeView& node, size_t output, const Standard& standard,
                   Envelope& envelope) {
  const FloatKernel& kernel = float_kernel(node);
  const Tensor& expected = envelope.expected;
  const bool real = is_float(expected.dtype());
  std::vector<double> bounds = standard.likely && kernel.likely_error && real
                                   ? kernel.likely_error(node, output, expected)
                                   : tolerance_of(node, output, expected);
  if (standard.precision) {
    hold_to_precision(node, output, expected, *standard.precision, bounds);
  }
  if (!bounds.empty()) {
    widen(envelope, bounds);
  }
  if (kernel.objection) {
    envelope.objection = kernel.objection(node, output);
  }
  envelope.holds_sums = real && sums_terms(node.op());
  drop_zero_bounds(envelope);
}

/// Whether the output's codes are the inputs' own, so that nothing is rounded.
bool keeps_codes(const NodeView& node, const TensorType& output) {
  for (size_t i = 0; i < node.input_count(); ++i) {
    if (node.has_input(i) && node.input(i).quantisation &&
        node.input(i).quantisation != output.quantisation) {
      return false;
    }
  }
  return node.op().effect != Effect::computes;
}

std::vector<Envelope> envelopes_under(const Standard& standard, const Case& test) {
  const std::optional<DType> accumulator = standard.accumulator;
  const Graph graph = unrolled(test.graph, test.inputs, accumulator);
  const Graph real = accumulator ? evaluate_in_order(graph, test.inputs, *accumulator)
                                 : evaluate_float(graph, test.inputs);
  Envelopes envelopes;
  for (const Node& node : graph.nodes) {
    const NodeView view(real, node);
    for (size_t i = 0; i < node.outputs.size(); ++i) {
      if (!view.has_output(i)) {
        continue;
      }
      const std::string& name = node.outputs[i];
      Envelope envelope{graph.value(name).type, real.value(name).data.value()};
      envelope.type.shape = envelope.expected.shape();  // it may depend on the data
      add_inherited_error(view, i, envelopes, envelope);
      inherit_objection(view, envelopes, envelope);
      const bool stated = accumulator && envelope.bounds.empty() &&
                          (has_stated_order(view) || is_basic_arithmetic(view));
      if (!stated) {
        add_own_error(view, i, standard, envelope);
      }
      const bool exact = envelope.bounds.empty() && keeps_codes({graph, node}, envelope.type);
      envelope.steps = envelope.type.quantisation && !exact ? 1 : 0;
      envelope.copies_bits =
          stated || (view.op().effect == Effect::moves && envelope.bounds.empty());
      envelopes.emplace(name, std::move(envelope));
    }
  }
  std::vector<Envelope> outputs;
  for (const std::string& name : test.graph.outputs) {
    outputs.push_back(std::move(envelopes.at(name)));
  }
  return outputs;
}

}  // namespace

std::vector<Envelope> envelopes_of(const Case& test, std::optional<DType> accumulator) {
  std::vector<Envelope> envelopes = envelopes_under({accumulator, test.precision}, test);
  for (size_t i = 0; i < envelopes.size() && is_unpatterned(test.data); ++i) {
    if (is_float(envelopes[i].type.dtype) && !envelopes[i].bounds.empty()) {
      envelopes[i].likely_errors = std::async(std::launch::deferred, [=] {
        return envelopes_under({accumulator, test.precision, true}, test)[i].bounds;
      });
    }
  }
  return envelopes;
}

}  // namespace opsweep
