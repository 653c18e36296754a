#include "core/ops/nnapi/lstm.h"

#include <cmath>

#include "conformance/cases/builders/nnapi/operation.h"

namespace opsweep::nnapi::lstm {
namespace {

constexpr std::array gates{input_gate, forget_gate, cell_gate, output_gate};

/// NNAPI ties these operations' scales to each other, so each is given here and none is drawn.
class Operands {
 public:
  explicit Operands(Draft& draft) : draft_(draft) {}

  std::string input(const Shape& shape, DType codes, float scale, int32_t zero_point = 0) {
    return encoded(draft_.input(shape), codes, scale, zero_point);
  }
  std::string constant(const Shape& shape, DType codes, float scale, int32_t zero_point = 0) {
    return encoded(draft_.constant(shape), codes, scale, zero_point);
  }

  /// Adds the operation. Each result takes the type of one of the `states`.
  void finish(const std::vector<std::string>& inputs, Attributes attributes,
              const std::vector<size_t>& states) {
    draft_.subject(inputs, std::move(attributes), states.size());
    for (size_t i = 0; i < states.size() && draft_.type().quantised; ++i) {
      const std::string& state = inputs[states[i]];
      draft_.encode(draft_.subject_view().node().outputs[i], draft_.encodings().at(state));
    }
  }

 private:
  std::string encoded(std::string name, DType codes, float scale, int32_t zero_point) {
    if (draft_.type().quantised) {
      draft_.encode(name, {codes, Quantisation{{scale}, zero_point}});
    }
    return name;
  }

  Draft& draft_;
};

Knobs size_knobs() {
  return {Knob::extent("batch", 2, {1, 3}), Knob::extent("inputs", 5, {1, 17, 33}),
          Knob::extent("cells", 4, {3, 16, 33})};
}

Knobs clip_knobs() {
  return {Knob::choice("cell_clip", {"none", "0.75"}),
          Knob::choice("projection_clip", {"none", "0.5"})};
}

Knobs full_knobs() {
  return size_knobs() + clip_knobs() +
         Knobs{Knob::flag("coupled_gates"),
               Knob::flag("peephole"),
               Knob::flag("layer_norm"),
               Knob::choice("projection", {"none", "weights", "weights_and_bias"}),
               Knob::extent("outputs", 3, {1, 17}),
               Knob::number("cell_fraction_bits", 13, 9, 15, {9, 11, 15})};
}

constexpr float input_scale = 0.0083F;
constexpr float state_scale = 0.0091F;
constexpr float hidden_scale = 0.0074F;
constexpr float weight_scale = 0.0079F;
constexpr float norm_scale = 1.0F / 32767;

void add_gate(Draft& draft, Operands& operands, Gate gate, int64_t outputs,
              std::vector<std::string>& inputs) {
  const int64_t cells = draft.number("cells");
  // Unequal, so that gates that were mixed up show.
  const float scale = weight_scale * (1 + static_cast<float>(gate) / 8);
  inputs[input_weights + gate] =
      operands.constant({cells, draft.number("inputs")}, DType::int8, scale);
  inputs[recurrent_weights + gate] =
      operands.constant({cells, outputs}, DType::int8, 1.25F * scale);
  if (gate != cell_gate && draft.flag("peephole")) {
    inputs[peephole(gate)] = operands.constant({cells}, DType::int16, norm_scale);
  }
  const bool normalised = draft.flag("layer_norm");
  inputs[biases + gate] = operands.constant({cells}, DType::int32,
                                            normalised ? norm_scale / 1024 : input_scale * scale);
  if (normalised) {
    inputs[norm_weights + gate] = operands.constant({cells}, DType::int16, norm_scale);
  }
}

void build_full(Draft& draft) {
  Operands operands(draft);
  const DType codes = draft.type().dtype;
  const int32_t middle = codes == DType::uint8 ? 128 : 0;
  const int64_t batch = draft.number("batch");
  const int64_t cells = draft.number("cells");
  const std::string& projection = draft.choice("projection");
  const int64_t outputs = projection == "none" ? cells : draft.number("outputs");
  const auto point =
      static_cast<int>(draft.type().quantised ? draft.number("cell_fraction_bits") : 0);
  std::vector<std::string> inputs(input_count);
  inputs[0] = operands.input({batch, draft.number("inputs")}, codes, input_scale, middle - 5);
  inputs[output_state] = operands.input({batch, outputs}, codes, state_scale, middle + 9);
  inputs[cell_state] = operands.input({batch, cells}, DType::int16, std::ldexp(1.0F, -point));
  for (const Gate gate : gates) {
    if (gate != input_gate || !draft.flag("coupled_gates")) {
      add_gate(draft, operands, gate, outputs, inputs);
    }
  }
  if (projection != "none") {
    inputs[projection_weights] = operands.constant({outputs, cells}, DType::int8, weight_scale);
  }
  if (projection == "weights_and_bias") {
    inputs[projection_bias] =
        operands.constant({outputs}, DType::int32, hidden_scale * weight_scale);
  }
  Attributes attributes = read_settings(draft, clip_knobs());
  if (draft.has_attribute("activation")) {
    attributes["activation"] = draft.choice("activation");
  } else {
    attributes["hidden_scale"] = projection == "none" ? state_scale : hidden_scale;
    attributes["hidden_zero_point"] = projection == "none" ? 9 : -3;
    if (draft.flag("layer_norm")) {
      attributes["intermediate_scales"] = std::vector{0.0021F, 0.0017F, 0.0025F, 0.0019F};
    }
  }
  operands.finish(inputs, attributes, {output_state, cell_state, output_state});
}

void build_basic(Draft& draft) {
  Operands operands(draft);
  const DType codes = draft.type().dtype;
  const int32_t middle = codes == DType::uint8 ? 128 : 0;
  const int64_t batch = draft.number("batch");
  const int64_t cells = draft.number("cells");
  std::vector inputs{operands.input({batch, draft.number("inputs")}, codes, 0x1p-7F, middle)};
  for (const int64_t columns : {draft.number("inputs"), cells}) {
    for (size_t gate = 0; gate < gates.size(); ++gate) {
      inputs.push_back(operands.constant({cells, columns}, codes, weight_scale, middle - 7));
    }
  }
  for (size_t gate = 0; gate < gates.size(); ++gate) {
    inputs.push_back(operands.constant({cells}, DType::int32, 0x1p-7F * weight_scale));
  }
  inputs.push_back(operands.input({batch, cells}, DType::int16, 0x1p-11F));
  inputs.push_back(operands.input({batch, cells}, codes, 0x1p-7F, middle));
  operands.finish(inputs, {}, {basic::cell_state, basic::output_state});
}

/// One of the steps that have a fixed-point definition of their own.
void build_gate_step(Draft& draft) {
  Operands operands(draft);
  const int64_t cells = draft.number("cells");
  std::vector inputs{operands.input({draft.number("batch"), cells}, DType::int16, 0x1p-12F)};
  const bool normalises = draft.op().operands.size() > 1;
  if (normalises) {
    inputs.push_back(operands.constant({cells}, DType::int16, norm_scale));
    inputs.push_back(operands.constant({cells}, DType::int32, norm_scale / 1024));
  }
  const std::string result = draft.subject(inputs);
  if (draft.type().quantised) {
    draft.encode(result, {DType::int16, Quantisation{{normalises ? 0x1p-12F : 0x1p-15F}}});
  }
}

const bool registered = define_builder("lstm", full_knobs(), build_full) &&
                        define_builder("QUANTIZED_16BIT_LSTM", size_knobs(), build_basic) &&
                        define_builder("gate_step", size_knobs(), build_gate_step);

}  // namespace
}  // namespace opsweep::nnapi::lstm
