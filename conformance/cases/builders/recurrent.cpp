#include "core/ops/recurrent.h"

#include <algorithm>
#include <cmath>

#include "conformance/cases/builders/shapes.h"

namespace opsweep {
namespace {

Knobs recurrent_knobs(const Operator& /*op*/) {
  return {Knob::extent("steps", 3, {1, 2, 9}),
          Knob::extent("batch", 1, {2, 3}),
          Knob::extent("input_size", 5, {1, 17, 33}),
          Knob::extent("hidden_size", 4, {1, 17, 33}),
          Knob::choice("direction", {"forward", "reverse", "bidirectional"}),
          Knob::choice("outputs", {"all", "sequence", "state", "sequence_and_state"}),
          Knob::choice("lengths", {"none", "full", "ragged"}),
          Knob::choice("activation", {"default", "Relu", "HardSigmoid", "ScaledTanh", "Softsign",
                                      "LeakyRelu", "Elu", "Softplus", "Affine"}),
          Knob::flag("bias", true),
          Knob::flag("initial_h"),
          Knob::flag("initial_c"),
          Knob::flag("peepholes"),
          Knob::choice("fed_weights", {"none", "all", "w", "r", "bias", "peepholes"}),
          Knob::flag("constant_state"),
          Knob::flag("clip"),
          Knob::flag("layout"),
          Knob::flag("linear_before_reset"),
          Knob::flag("input_forget")};
}

/// The choice replaces the function of the candidate state, and so leaves the gates in [0, 1].
void add_activations(Draft& draft, int64_t gates, int64_t directions, Attributes& attributes) {
  const std::string& choice = draft.choice("activation");
  if (choice == "default" && !draft.flag("spell_defaults")) {
    return;
  }
  std::vector<std::string> names;
  for (int64_t direction = 0; direction < directions; ++direction) {
    names.insert(names.end(), gates > 1 ? 1 : 0, "Sigmoid");
    names.push_back(choice == "default" ? "Tanh" : choice);
    names.insert(names.end(), gates == 4 ? 1 : 0, "Tanh");
  }
  attributes["activations"] = names;
  const bool takes_beta = choice == "HardSigmoid" || choice == "ScaledTanh" || choice == "Affine";
  if (takes_beta || choice == "LeakyRelu" || choice == "Elu") {
    attributes["activation_alpha"] = std::vector<float>(directions, 0.3F);
  }
  if (takes_beta) {
    attributes["activation_beta"] = std::vector<float>(directions, 0.6F);
  }
}

std::string add_lengths(Draft& draft, int64_t batch) {
  const std::string& kind = draft.choice("lengths");
  if (kind == "none") {
    return "";
  }
  Draft::require(batch <= 1 << 16);  // the lengths are part of the graph
  const int64_t steps = draft.at_least("steps", kind == "ragged" ? 2 : 1);
  std::vector<int64_t> lengths(batch, steps);
  for (int64_t i = 0; i < batch && kind == "ragged"; ++i) {
    lengths[i] = 1 + (steps - 2 + i) % steps;
  }
  return draft.literal(Tensor::of_integers(DType::int32, {batch}, lengths));
}

/// Weights shrink as the sums grow. Otherwise the gates would saturate and hide errors, and the
/// recurrence would amplify roundings.
Domain weight_domain(int64_t terms) {
  const double reach = std::min(0.5, 1 / std::sqrt(static_cast<double>(terms)));
  return {-reach, reach};
}

void build_recurrent(Draft& draft) {
  const bool has_cell = draft.has_attribute("input_forget");
  const int64_t gates = has_cell ? 4 : draft.has_attribute("linear_before_reset") ? 3 : 1;
  const int64_t directions = draft.choice("direction") == "bidirectional" ? 2 : 1;
  const int64_t hidden = draft.number("hidden_size");
  const int64_t width = draft.number("input_size");
  const int64_t batch = draft.number("batch");
  Attributes attributes{{"hidden_size", hidden}, {"direction", draft.choice("direction")}};
  for (const char* flag : {"layout", "linear_before_reset", "input_forget"}) {
    if (draft.has_attribute(flag)) {
      attributes[flag] = draft.number(flag);
    }
  }
  if (draft.flag("clip")) {
    attributes["clip"] = 0.75F;
  }
  add_activations(draft, gates, directions, attributes);
  const bool batch_first = draft.has_attribute("layout") && draft.flag("layout");
  const auto operand = [&](const char* constant_flag, const Shape& shape) {
    return draft.flag(constant_flag) ? draft.constant(shape) : draft.input(shape);
  };
  const auto weights = [&](const char* name, const Shape& shape) {
    const std::string& fed = draft.choice("fed_weights");
    return fed == "all" || fed == name ? draft.input(shape) : draft.constant(shape);
  };
  const auto state = [&](const char* flag) {
    return draft.flag(flag)
               ? operand("constant_state", batch_first ? Shape{batch, directions, hidden}
                                                       : Shape{directions, batch, hidden})
               : "";
  };
  const std::string lengths = add_lengths(draft, batch);
  const int64_t steps = draft.number("steps");
  const std::vector<std::string> inputs{
      draft.input(batch_first ? Shape{batch, steps, width} : Shape{steps, batch, width}),
      weights("w", {directions, gates * hidden, width}),
      weights("r", {directions, gates * hidden, hidden}),
      draft.flag("bias") ? weights("bias", {directions, 2 * gates * hidden}) : "",
      lengths,
      state("initial_h"),
      has_cell ? state("initial_c") : "",
      has_cell && draft.flag("peepholes") ? weights("peepholes", {directions, 3 * hidden}) : ""};
  const std::string& outputs = draft.choice("outputs");
  if (draft.has_attribute("output_sequence") && outputs != "state") {
    attributes["output_sequence"] = 1;
  }
  draft.subject(inputs, without_defaults(draft, attributes),
                outputs == "sequence"          ? 1
                : outputs == "all" && has_cell ? 3
                                               : 2);
  if (outputs == "state") {
    draft.omit_output(0);
  }
  draft.set_domain(inputs[recurrent_input::w], weight_domain(width));
  draft.set_domain(inputs[recurrent_input::r], weight_domain(hidden));
}

const bool registered = builders().add({{"recurrent", {recurrent_knobs, build_recurrent}}});

}  // namespace
}  // namespace opsweep
