#include "conformance/comparison/envelope.h"

#include <algorithm>
#include <cmath>

#include "core/ops/composite.h"
#include "reference_ops/float/kernel.h"
#include "reference_ops/quantisation.h"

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

void add_inherited_error(const NodeView& node, size_t output, const Envelopes& earlier,
                         Envelope& envelope) {
  for (const int direction : {-1, 1}) {
    Graph shifted = isolated(node);
    bool inherits = false;
    for (const std::string& name : node.node().inputs) {
      if (const auto input = earlier.find(name);
          input != earlier.end() && is_inexact(input->second)) {
        shifted.value(name).data = extreme_of(input->second, direction);
        inherits = true;
      }
    }
    if (!inherits) {
      return;
    }
    const Tensor reached = evaluate_isolated(shifted, output);
    envelope.bounds.resize(reached.size());
    for (int64_t i = 0; i < reached.size(); ++i) {
      const double apart = std::abs(reached.real(i) - envelope.expected.real(i));
      envelope.bounds[i] = std::isnan(apart) ? INFINITY : std::max(envelope.bounds[i], apart);
    }
  }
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

}  // namespace

std::vector<Envelope> envelopes_of(const Case& test) {
  const Graph graph = expand_composites(test.graph, is_made_of_parts);
  const Graph real = evaluate_float(graph, test.inputs);
  Envelopes envelopes;
  for (const Node& node : graph.nodes) {
    const NodeView view(real, node);
    for (size_t i = 0; i < node.outputs.size(); ++i) {
      if (!view.has_output(i)) {
        continue;
      }
      const std::string& name = node.outputs[i];
      Envelope envelope{graph.value(name).type, real.value(name).data.value()};
      if (is_float(envelope.expected.dtype())) {
        add_inherited_error(view, i, envelopes, envelope);
        if (const Tolerance& tolerance = float_kernel(view).tolerance) {
          const std::vector<double> own = tolerance(view, envelope.expected);
          envelope.bounds.resize(own.size());
          std::ranges::transform(own, envelope.bounds, envelope.bounds.begin(), std::plus());
        }
      }
      if (std::ranges::none_of(envelope.bounds, [](double bound) { return bound > 0; })) {
        envelope.bounds.clear();
      }
      const bool exact = envelope.bounds.empty() && keeps_codes({graph, node}, envelope.type);
      envelope.steps = envelope.type.quantisation && !exact ? 1 : 0;
      envelope.copies_bits = view.op().effect == Effect::moves && envelope.bounds.empty();
      envelopes.emplace(name, std::move(envelope));
    }
  }
  std::vector<Envelope> outputs;
  for (const std::string& name : test.graph.outputs) {
    outputs.push_back(std::move(envelopes.at(name)));
  }
  return outputs;
}

}  // namespace opsweep
