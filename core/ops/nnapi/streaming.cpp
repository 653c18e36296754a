// The layers that keep a state from call to call. Here the state is an input, and is not given out.

#include "core/ops/nnapi/lstm.h"
#include "core/ops/nnapi/operation.h"
#include "core/ops/operands.h"

namespace opsweep::nnapi {
namespace {

constexpr int64_t most_unrolled_steps = 1 << 12;

/// A layer of floats may store its weights as codes.
std::string in_real_layer(const NodeView& node, Parts& parts, size_t i) {
  if (!node.has_input(i) || node.input(0).quantisation || !node.input(i).quantisation) {
    return parts.input(i);
  }
  return parts.derived(node.shape(i), {parts.input(i)}, [&] {
    const Quantisation& codes = node.input(i).quantisation.value();
    const AxisSplit split = split_around(node.shape(i), codes.axis, codes.axis + 1);
    std::vector<double> values = node.data(i).reals();
    for (int64_t at = 0; at < std::ssize(values); ++at) {
      values[at] = (values[at] - codes.zero_point) * codes.scale(at / split.inner % split.length);
    }
    return values;
  });
}

std::string coded_like(Parts& parts, const std::string& name, const TensorType& type) {
  return held_as(parts, name, type.dtype, type.quantisation.value_or(Quantisation()));
}

/// An input of rank 2 is one step.
std::string sequence_lstm(const NodeView& node, Parts& parts) {
  node.require(node.rank(0) == 2 || node.rank(0) == 3, "the input has rank {}, not 2 or 3",
               node.rank(0));
  const bool is_coded = node.has("hidden_scale");
  node.require(!is_coded || node.text("activation") == "tanh", "has codes, and no tanh");
  Attributes attributes = node.node().attributes;
  attributes.erase("time_major");
  if (is_coded) {
    attributes.erase("activation");
  }
  Names inputs;
  for (size_t i = 0; i < node.input_count(); ++i) {
    inputs.push_back(in_real_layer(node, parts, i));
  }
  const auto step = [&](const std::string& x) {
    inputs[0] = x;
    const Names states = parts.add(is_coded ? "nnapi.QUANTIZED_LSTM" : "nnapi.LSTM", inputs,
                                   attributes, /*outputs=*/2);
    inputs[lstm::cell_state] = coded_like(parts, states[1], node.input(lstm::cell_state));
    inputs[lstm::output_state] = coded_like(parts, states[0], node.input(lstm::output_state));
    return states[0];
  };
  if (node.rank(0) == 2) {
    return step(parts.input(0));
  }
  const size_t time = flag_of(node, "time_major") ? 0 : 1;
  const Shape& shape = node.shape(0);
  node.require(0 < shape[time] && shape[time] <= most_unrolled_steps,
               "has {} steps, not from 1 to {}", shape[time], most_unrolled_steps);
  Names results;
  for (int64_t t = 0; t < shape[time]; ++t) {
    const std::string x = add_slice(parts, parts.input(0), time, t, t + 1);
    const std::string result = step(parts.reshape(x, {shape[1 - time], shape[2]}));
    Shape kept = parts.shape(result);
    kept.insert(kept.begin() + static_cast<ptrdiff_t>(time), 1);
    results.push_back(parts.reshape(result, kept));
  }
  return parts.add("Concat", results, {{"axis", static_cast<int64_t>(time)}});
}

/// Each filter keeps its last few products with the input, and weighs those. A unit sums `rank`
/// filters.
std::string svdf(const NodeView& node, Parts& parts) {
  enum Input { input, feature_weights, time_weights, bias, state };
  const int64_t rank = node.integer("rank");
  node.require(node.rank(input) == 2 && node.rank(time_weights) == 2 && rank > 0 &&
                   node.shape(time_weights)[0] % rank == 0,
               "needs matrices, and a rank that divides its filters");
  const int64_t batch = node.shape(input)[0];
  const int64_t filters = node.shape(time_weights)[0];
  const int64_t memory = node.shape(time_weights)[1];
  const std::string products = parts.add(
      "Gemm", {parts.input(input), in_real_layer(node, parts, feature_weights)}, {{"transB", 1}});
  std::string kept =
      parts.reshape(coded_like(parts, products, node.input(state)), {batch, filters, 1});
  if (memory > 1) {
    const std::string past = parts.reshape(parts.input(state), {batch, filters, memory});
    kept = parts.add("Concat", {add_slice(parts, past, 2, 1, memory), kept}, {{"axis", 2}});
  }
  const std::string weighed = parts.add("Mul", {kept, in_real_layer(node, parts, time_weights)});
  const std::string terms = parts.reshape(weighed, {batch, filters / rank, rank * memory});
  std::string sums =
      parts.reshape(add_reduction(parts, "ReduceSum", terms, 2, 3), {batch, filters / rank});
  if (node.has_input(bias)) {
    sums = parts.add("Add", {sums, parts.input(bias)});
  }
  return add_activation(parts, sums, node.text("activation"));
}

AttributeSpec state_activation(const std::string& initial) {
  return {"activation", initial, {"none", "relu", "relu1", "relu6", "tanh"}};
}

Operator sequence_lstm_operator() {
  Operator op = lstm::declaration({state_activation("tanh"),
                                   {"time_major", 0},
                                   {"intermediate_scales"},
                                   {"hidden_scale"},
                                   {"hidden_zero_point"}},
                                  floats);
  op.family = "gate_step";
  return op;
}

const bool registered =
    define("UNIDIRECTIONAL_SEQUENCE_LSTM", sequence_lstm_operator(), sequence_lstm) &&
    define("SVDF",
           {.family = "gate_step",
            .operands = {{"input"},
                         {"feature_weights", OperandKind::weights},
                         {"time_weights", OperandKind::weights},
                         {"bias", OperandKind::bias, Arity::optional},
                         {"state"}},
            .attributes = {{"rank", 1}, state_activation("none")}},
           svdf);

}  // namespace
}  // namespace opsweep::nnapi
