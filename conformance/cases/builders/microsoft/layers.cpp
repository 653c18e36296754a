// The Gelus with a bias, the norms, and the embedding that ends in one.

#include "conformance/cases/builders/microsoft/encodings.h"

namespace opsweep::microsoft {
namespace {

Knobs lane_knobs() {
  return {Knob::real("epsilon", {"1e-5", "1e-12", "0.01", "1"}),
          Knob::flag("constant_parameters", true)};
}

std::string lane_values(Draft& draft, const Shape& shape) {
  return draft.flag("constant_parameters") ? draft.constant(shape) : draft.input(shape);
}

Attributes read_epsilon(Draft& draft, Attributes attributes = {}) {
  attributes["epsilon"] = std::stof(draft.choice("epsilon"));
  return without_defaults(draft, std::move(attributes));
}

void build_biased_gelu(Draft& draft) {
  const Shape shape = read_shape(draft);
  const bool has_bias = draft.op().operand(1).arity == Arity::required || draft.flag("bias");
  draft.subject({draft.input(shape), has_bias ? lane_values(draft, {shape.back()}) : ""});
}

void build_plain_norm(Draft& draft) {
  const Shape shape = read_shape(draft);
  const SpelledAxis axis = read_axis(draft, shape.size());
  const Shape lane(shape.begin() + static_cast<ptrdiff_t>(axis.axis), shape.end());
  const size_t operands = draft.op().operands.size();
  draft.subject({draft.input(shape), lane_values(draft, lane),
                 operands > 2 && draft.flag("bias") ? lane_values(draft, lane) : ""},
                read_epsilon(draft, {{"axis", axis.attribute}}),
                draft.flag("statistics") ? operands : 1);
}

Knobs token_knobs() {
  return {Knob::extent("batch", 2, {1, 3}), Knob::extent("tokens", 3, {1, 7, 33}),
          Knob::extent("hidden", 24, {2, 5, 17, 64, 384, 1030})};
}

Knobs skip_norm_knobs(const Operator& /*op*/) {
  return token_knobs() + lane_knobs() +
         Knobs{Knob::choice("skip", {"full", "one_sample", "no_batch"}),
               Knob::flag("batched", true), Knob::flag("beta", true), Knob::flag("bias"),
               Knob::choice("outputs", {"result", "sum", "all"})};
}

void build_skip_norm(Draft& draft) {
  const int64_t hidden = draft.number("hidden");
  Shape shape{draft.number("tokens"), hidden};
  Shape skip = shape;
  if (draft.flag("batched")) {
    shape.insert(shape.begin(), draft.number("batch"));
    if (const std::string& kind = draft.choice("skip"); kind != "no_batch") {
      skip.insert(skip.begin(), kind == "full" ? shape[0] : 1);
    }
  }
  Names inputs{draft.input(shape), draft.input(skip), lane_values(draft, {hidden})};
  while (inputs.size() < draft.op().operands.size()) {
    const bool is_present = draft.flag(draft.op().operand(inputs.size()).name);
    inputs.push_back(is_present ? lane_values(draft, {hidden}) : "");
  }
  const std::string& outputs = draft.choice("outputs");
  draft.subject(inputs, read_epsilon(draft), outputs == "result" ? 1 : 4);
  if (outputs == "sum") {
    draft.omit_output(2);
  }
  // The schema does not say what the mean of a norm without one is.
  const bool centres = inputs.size() > 4;
  if (outputs == "sum" || (outputs == "all" && !centres)) {
    draft.omit_output(1);
  }
}

Knobs embedding_knobs(const Operator& /*op*/) {
  return token_knobs() + lane_knobs() +
         Knobs{Knob::extent("words", 11, {1, 300}), Knob::flag("segments", true),
               Knob::flag("mask", true), Knob::choice("positions", {"counted", "given", "shared"}),
               Knob::flag("sum")};
}

/// Ones for each sample's words, of which there is at least one, and then zeros.
std::string right_padded_mask(Draft& draft, const Shape& shape) {
  return draft.generated({DType::int32, shape}, false, [](const TensorType& type, Random& random) {
    Tensor mask(type);
    const int64_t length = type.shape[1];
    for (int64_t first = 0; first < mask.size(); first += length) {
      for (int64_t words = random.integer(1, length); words > 0; --words) {
        mask.set_integer(first + words - 1, 1);
      }
    }
    return mask;
  });
}

void build_embedding(Draft& draft) {
  constexpr int64_t segment_kinds = 2;
  const Shape tokens{draft.number("batch"), draft.number("tokens")};
  const int64_t hidden = draft.number("hidden");
  const int64_t places = tokens[1] + 3;
  const bool segments = draft.flag("segments");
  const auto ids = [&](const Shape& shape, int64_t count) {
    return drawn(draft, {DType::int32, shape}, false, 0, count - 1);
  };
  Names inputs{ids(tokens, draft.number("words")),
               segments ? ids(tokens, segment_kinds) : "",
               draft.constant({draft.number("words"), hidden}),
               draft.constant({places, hidden}),
               segments ? draft.constant({segment_kinds, hidden}) : "",
               draft.constant({hidden}),
               draft.constant({hidden}),
               draft.flag("mask") ? right_padded_mask(draft, tokens) : ""};
  const bool coded = !is_float(draft.real_dtype());
  if (coded) {
    const Names tables(inputs.begin() + 2, inputs.end() - 1);
    double scale = 0.031;
    for (const std::string& table : tables) {
      inputs.push_back(table.empty() ? "" : scales_near(draft, scale *= 0.8));
    }
    for (const std::string& table : tables) {
      inputs.push_back(table.empty() ? "" : zero_points_of(draft, draft.type().dtype));
    }
  } else if (const std::string& positions = draft.choice("positions"); positions != "counted") {
    inputs.push_back(ids({positions == "given" ? tokens[0] : 1, tokens[1]}, places));
  }
  draft.subject(inputs, read_epsilon(draft), !coded && draft.flag("sum") ? 3 : 2);
}

const bool registered = builders().add({
    {key_of("BiasGelu"),
     {[](auto&) {
        return shape_knobs(4, 1) +
               Knobs{Knob::flag("bias", true), Knob::flag("constant_parameters", true)};
      },
      build_biased_gelu}},
    {key_of("LayerNormalization"),
     {[](auto&) {
        return shape_knobs(4, 1) + axis_knobs(3) + lane_knobs() +
               Knobs{Knob::flag("bias", true), Knob::flag("statistics")};
      },
      build_plain_norm}},
    {key_of("SkipLayerNormalization"), {skip_norm_knobs, build_skip_norm}},
    {key_of("EmbedLayerNormalization"), {embedding_knobs, build_embedding}},
});

}  // namespace
}  // namespace opsweep::microsoft
