#include "core/ops/nnapi/lstm.h"

#include <array>

#include "core/ops/nnapi/operation.h"
#include "core/ops/operands.h"

namespace opsweep::nnapi::lstm {
namespace {

const Quantisation q12{{0x1p-12F}};
const Quantisation q15{{0x1p-15F}};

constexpr float epsilon = 1e-8F;
constexpr std::array gate_names{"input", "forget", "cell", "output"};

/// Adds the parts of one time step. If that is quantised, each part's result has codes.
class Step {
 public:
  Step(const NodeView& node, Parts& parts, size_t cell)
      : node_(node), parts_(parts), cell_(cell), quantised_(node.input(0).quantisation) {
    for (size_t i = 0; i < node.input_count(); ++i) {
      node.require(!node.has_input(i) || node.input(i).quantisation.has_value() == quantised_,
                   "mixes codes and floats");
    }
    node.require(node.rank(0) == 2 && node.rank(cell) == 2, "needs an input and states of rank 2");
  }

  std::string add(const std::string& op, Names inputs, const Quantisation& codes,
                  Attributes attributes = {}) {
    return held_as(parts_, parts_.add(op, std::move(inputs), std::move(attributes)), DType::int16,
                   codes);
  }

  /// A part whose result has the type of one of the step's inputs.
  std::string like(size_t input, const std::string& name) {
    return held_as(parts_, name, node_.input(input).dtype, codes_of(input));
  }

  Quantisation codes_of(size_t input) const {
    return node_.input(input).quantisation.value_or(Quantisation());
  }

  /// rows × weightsᵀ + bias
  std::string product(const std::string& rows, size_t weights, const std::string& bias = "") {
    node_.require(node_.rank(weights) == 2, "input {} has rank {}, not 2", weights,
                  node_.rank(weights));
    return bias.empty()
               ? parts_.add("MatMul", {rows, parts_.transpose(parts_.input(weights), {1, 0})})
               : parts_.add("Gemm", {rows, parts_.input(weights), bias}, {{"transB", 1}});
  }

  std::string activated(const std::string& input, const std::string& activation) {
    if (!quantised_) {
      return add_activation(parts_, input, activation);
    }
    return add(activation == "tanh" ? "nnapi.GATE_TANH" : "nnapi.GATE_LOGISTIC", {input}, q15);
  }

  std::string complement(const std::string& gate) {
    if (!quantised_) {
      return parts_.add("Sub", {parts_.scalar(1), gate});
    }
    Tensor one({DType::int16, {}, q15});
    one.set_integer(0, INT16_MAX);
    return add("Sub", {parts_.constant(std::move(one)), gate}, q15);
  }

  std::string next_cell(const std::string& forget, const std::string& input,
                        const std::string& update) {
    const std::string kept = like(cell_, parts_.add("Mul", {forget, parts_.input(cell_)}));
    const std::string added = like(cell_, parts_.add("Mul", {input, update}));
    return like(cell_, parts_.add("Add", {kept, added}));
  }

  /// A limit of 0 means none.
  std::string clipped(const std::string& values, const char* attribute, size_t state) {
    const double limit = node_.real(attribute);
    node_.require(limit >= 0, "{} is negative", attribute);
    return limit == 0
               ? values
               : like(state,
                      parts_.add("Clip", {values, parts_.scalar(-limit), parts_.scalar(limit)}));
  }

  std::string gate(Gate which, const std::string& cell, const std::string& activation) {
    const bool normalised = node_.has_input(norm_weights + which);
    const std::string bias = parts_.input(biases + which);
    require_shape(node_, biases + which, {node_.shape(cell_)[1]});
    node_.require(!bias.empty(), "its {} gate has no bias", gate_names.at(which));
    const Quantisation codes = quantised_ && normalised ? intermediate_codes(which) : q12;
    const auto held = [&](const std::string& name) {
      return held_as(parts_, name, DType::int16, codes);
    };
    const std::string direct =
        held(product(parts_.input(0), input_weights + which, normalised ? "" : bias));
    const std::string recurrent =
        held(product(parts_.input(output_state), recurrent_weights + which));
    std::string sum = add("Add", {direct, recurrent}, codes);
    if (which != cell_gate && node_.has_input(peephole(which))) {
      sum = add("Add", {sum, add("Mul", {cell, parts_.input(peephole(which))}, codes)}, codes);
    }
    if (normalised) {
      sum = normalise(sum, parts_.input(norm_weights + which), bias);
    }
    return activated(sum, activation);
  }

 private:
  std::string normalise(const std::string& sum, const std::string& weights,
                        const std::string& bias) {
    if (quantised_) {
      // Up to three terms were rounded to the sum's step.
      const auto slack = static_cast<float>(3 * parts_.type(sum).scale());
      return add("nnapi.GATE_NORM", {sum, weights, bias}, q12, {{"slack", slack}});
    }
    const std::string standard = in_float32(parts_, sum, [&](const std::string& x) {
      const std::string centred =
          parts_.add("Sub", {x, add_reduction(parts_, "ReduceMean", x, 1, 2)});
      const std::string variance =
          add_reduction(parts_, "ReduceMean", parts_.add("Mul", {centred, centred}), 1, 2);
      const std::string guarded = parts_.add("Add", {variance, factor_for(parts_, x, epsilon)});
      return parts_.add("Div", {centred, parts_.add("Sqrt", {guarded})});
    });
    return parts_.add("Add", {parts_.add("Mul", {standard, weights}), bias});
  }

  Quantisation intermediate_codes(Gate which) const {
    const Reals& scales = node_.reals("intermediate_scales");
    node_.require(scales.size() == 4 && scales[which] > 0,
                  "needs a positive intermediate scale for each gate");
    return {{scales[which]}};
  }

  const NodeView& node_;
  Parts& parts_;
  size_t cell_;
  bool quantised_;
};

/// Without a projection, Android gives out the hidden state's codes whatever the output's scale.
std::string output_of(const NodeView& node, Parts& parts, Step& step, std::string hidden) {
  const Quantisation wanted = step.codes_of(output_state);
  Quantisation codes = wanted;
  if (node.input(0).quantisation && node.has("hidden_scale")) {
    const int64_t zero_point = node.integer("hidden_zero_point");
    node.require(node.real("hidden_scale") > 0 && INT8_MIN <= zero_point && zero_point <= INT8_MAX,
                 "its hidden state's scale or zero point is out of range");
    codes = {{static_cast<float>(node.real("hidden_scale"))}, static_cast<int32_t>(zero_point)};
  }
  held_as(parts, hidden, node.input(0).dtype, codes);
  if (node.has_input(projection_weights)) {
    const std::string projected =
        step.product(hidden, projection_weights, parts.input(projection_bias));
    return step.clipped(step.like(output_state, projected), "projection_clip", output_state);
  }
  return codes == wanted
             ? hidden
             : parts.add("Mul",
                         {hidden, factor_for(parts, hidden, wanted.scale() / codes.scale())});
}

/// Without an input gate's weights, that gate is the forget gate's complement.
Names expand(const NodeView& node, Parts& parts) {
  Step step(node, parts, cell_state);
  const std::string activation = node.has("activation") ? node.text("activation") : "tanh";
  const std::string before = parts.input(cell_state);
  const std::string forget = step.gate(forget_gate, before, "sigmoid");
  const std::string input = node.has_input(input_weights) ? step.gate(input_gate, before, "sigmoid")
                                                          : step.complement(forget);
  const std::string cell =
      step.clipped(step.next_cell(forget, input, step.gate(cell_gate, before, activation)),
                   "cell_clip", cell_state);
  const std::string gate = step.gate(output_gate, cell, "sigmoid");
  const std::string output =
      output_of(node, parts, step, parts.add("Mul", {gate, step.activated(cell, activation)}));
  node.require(parts.shape(cell) == node.shape(cell_state) &&
                   parts.shape(output) == node.shape(output_state),
               "its weights do not fit its states");
  return {output, cell, output};
}

/// Android puts the recurrent weights before the input's, but the input before the last output. Its
/// published examples depend on that.
Names expand_basic(const NodeView& node, Parts& parts) {
  Step step(node, parts, basic::cell_state);
  const Attributes side_by_side{{"axis", 1}};
  const std::string rows =
      parts.add("Concat", {parts.input(0), parts.input(basic::output_state)}, side_by_side);
  const auto gate = [&](Gate which, const char* activation) {
    const std::string weights = parts.add(
        "Concat", {parts.input(recurrent_weights + which), parts.input(input_weights + which)},
        side_by_side);
    return step.activated(
        step.add("Gemm", {rows, weights, parts.input(basic::biases + which)}, q12, {{"transB", 1}}),
        activation);
  };
  const std::string input = gate(input_gate, "sigmoid");
  const std::string forget = gate(forget_gate, "sigmoid");
  const std::string cell = step.next_cell(forget, input, gate(cell_gate, "tanh"));
  const std::string output = gate(output_gate, "sigmoid");
  return {cell, parts.add("Mul", {output, step.activated(cell, "tanh")})};
}

constexpr Domain unit{-1, 1};

void add_for_gates(std::vector<Operand>& operands, std::string_view stem, OperandKind kind,
                   Arity first, Arity others = Arity::required) {
  for (const std::string_view gate : gate_names) {
    if (stem != "peephole" || gate != "cell") {
      operands.push_back(
          {fmt::format("{}_{}", gate, stem), kind, gate == "input" ? first : others, 1, unit});
    }
  }
}

Operator basic_operator() {
  std::vector<Operand> operands{{.name = "input", .domain = unit}};
  add_for_gates(operands, "weights", OperandKind::weights, Arity::required);
  add_for_gates(operands, "recurrent_weights", OperandKind::weights, Arity::required);
  add_for_gates(operands, "bias", OperandKind::bias, Arity::required);
  operands.insert(operands.end(), {{"cell_state"}, {.name = "output_state", .domain = unit}});
  return {.operands = operands, .types = {{{DType::float32}}}};
}

bool define_gate_function(const std::string& name, const std::string& op) {
  return define(name, {.family = "gate_step", .types = {{{DType::float32}}}, .infer = like_input},
                [op](auto&, Parts& parts) { return parts.add(op, {parts.input(0)}); });
}

const bool registered =
    define_with_results(
        "LSTM",
        declaration({{"activation", "tanh", {"tanh", "none", "relu", "relu6", "sigmoid"}}}, floats),
        expand) &&
    define_with_results("QUANTIZED_LSTM",
                        declaration({{"intermediate_scales", Reals(4, 0x1p-12F)},
                                     {"hidden_scale", 0x1p-7F},
                                     {"hidden_zero_point", 0}},
                                    {DType::float32}),
                        expand) &&
    define_with_results("QUANTIZED_16BIT_LSTM", basic_operator(), expand_basic) &&
    define_gate_function("GATE_LOGISTIC", "Sigmoid") && define_gate_function("GATE_TANH", "Tanh") &&
    define("GATE_NORM",
           {.family = "gate_step",
            .operands = {{"input"}, {"weights", OperandKind::weights}, {"bias", OperandKind::bias}},
            // How far an input may be from its exact value, which bears only on the tolerance.
            .attributes = {{"slack", 0x1p-12F}}},
           [](const NodeView& node, Parts& parts) {
             node.require(node.rank(0) == 2, "the input has rank {}, not 2", node.rank(0));
             require_shape(node, 1, {node.shape(0)[1]});
             require_shape(node, 2, {node.shape(0)[1]});
             return parts.add("LayerNormalization", node.node().inputs, {{"epsilon", epsilon}});
           });

}  // namespace

Operator declaration(std::vector<AttributeSpec> attributes, TypeSet types) {
  using enum OperandKind;
  using enum Arity;
  std::vector<Operand> operands{{.name = "input", .domain = unit}};
  add_for_gates(operands, "weights", weights, optional);
  add_for_gates(operands, "recurrent_weights", weights, optional);
  add_for_gates(operands, "peephole", weights, optional, optional);
  add_for_gates(operands, "bias", bias, optional);
  operands.insert(operands.end(), {{"projection_weights", weights, optional, 1, unit},
                                   {"projection_bias", bias, optional, 1, unit},
                                   {.name = "output_state", .domain = unit},
                                   {.name = "cell_state", .domain = {-2, 2}}});
  add_for_gates(operands, "norm_weights", weights, optional, optional);
  attributes.insert(attributes.end(), {{"cell_clip", 0.0F}, {"projection_clip", 0.0F}});
  return {.family = "lstm", .operands = operands, .attributes = attributes, .types = {{types}}};
}

}  // namespace opsweep::nnapi::lstm
