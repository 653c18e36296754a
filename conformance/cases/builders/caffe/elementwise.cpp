#include "conformance/cases/builders/settings.h"
#include "core/ops/vendor_layer.h"

namespace opsweep {
namespace {

const Knobs argument_settings{Knob::choice("scale", {"1", "0.5", "1.3"}),
                              Knob::choice("shift", {"0", "0.75"})};

Knobs eltwise_knobs(const Operator& /*op*/) {
  return shape_knobs() +
         Knobs{Knob::choice("operation", {"Add", "Sub", "Mul", "Max", "WeightedSum"}),
               Knob::number("parts", 2, 2, 4, {3}), mask_knob("broadcast_a"),
               mask_knob("broadcast_b"), Knob::choice("constant", {"none", "b", "both"})};
}

void build_eltwise(Draft& draft) {
  const Shape full = read_shape(draft);
  const std::string& constant = draft.choice("constant");
  const std::string& operation = draft.choice("operation");
  Names inputs;
  for (const std::string letter : {"a", "b"}) {
    const Shape shape = masked(full, draft.at_most("broadcast_" + letter, (1 << full.size()) - 1));
    inputs.push_back(constant == letter || constant == "both" ? draft.constant(shape)
                                                              : draft.input(shape));
  }
  while (operation != "Sub" && std::ssize(inputs) < draft.number("parts")) {
    inputs.push_back(draft.input(full));
  }
  Attributes attributes{{"operation", operation == "Mul"   ? "PROD"
                                      : operation == "Max" ? "MAX"
                                                           : "SUM"}};
  if (operation == "Sub" || operation == "WeightedSum") {
    Reals coefficients = operation == "Sub" ? Reals{1, -1} : Reals{0.5, -1.5, 2, 1};
    coefficients.resize(inputs.size());
    attributes["coeff"] = coefficients;
  }
  draft.subject(inputs, without_defaults(draft, attributes));
}

Knobs scale_knobs(const Operator& /*op*/) {
  return shape_knobs(4, 1) + axis_knobs(1) +
         Knobs{Knob::number("num_axes", 1, -1, largest_rank, {-1, 0, 2}), Knob::flag("bias_term"),
               Knob::choice("constant", {"operand", "none", "both"})};
}

void build_scale(Draft& draft) {
  const Shape shape = read_shape(draft);
  const SpelledAxis axis = read_axis(draft, shape.size());
  const auto first = shape.begin() + static_cast<int64_t>(axis.axis);
  const int64_t count = draft.at_most("num_axes", shape.end() - first);
  const Shape covered(first, count < 0 ? shape.end() : first + count);
  const std::string& constant = draft.choice("constant");
  Names inputs{constant == "both" ? draft.constant(shape) : draft.input(shape),
               constant == "none" ? draft.input(covered) : draft.constant(covered)};
  Attributes attributes{{"axis", axis.attribute}, {"num_axes", count}};
  if (draft.has_attribute("bias_term") && draft.flag("bias_term")) {
    attributes["bias_term"] = 1;
    inputs.push_back(draft.constant(covered));
  }
  draft.subject(inputs, without_defaults(draft, attributes));
}

/// The input, and a blob with one value for each channel or one for all.
Names with_channel_blob(Draft& draft) {
  const Shape shape = read_shape(draft);
  return {draft.input(shape),
          draft.constant(draft.flag("channel_shared") ? Shape{} : Shape{shape[1]})};
}

Names batch_norm_inputs(Draft& draft) {
  const Shape shape = read_shape(draft);
  return {draft.input(shape), draft.constant({shape[1]}), draft.constant({shape[1]}),
          draft.flag("zero_factor") ? draft.literal(Tensor({draft.real_dtype(), {1}}))
                                    : draft.constant({1})};
}

Names image_input(Draft& draft) { return {draft.input(read_image(draft))}; }

const bool registered = builders().add({
    {"caffe.ReLU", unary_with_settings({Knob::real("negative_slope", {"0", "0.1", "-0.5", "2"})})},
    {"caffe.RReLU", unary_with_settings({Knob::choice("lower", {"0.125", "0"}),
                                         Knob::choice("upper", {"none", "0.75"})})},
    {"caffe.ELU", unary_with_settings({Knob::real("alpha", {"1", "0.3", "2"})})},
    {"caffe.Exp",
     unary_with_settings(argument_settings + Knobs{Knob::choice("base", {"-1", "2", "0.7"})})},
    {"caffe.Log",
     unary_with_settings(argument_settings + Knobs{Knob::choice("base", {"-1", "2", "10"})})},
    {"caffe.Power",
     unary_with_settings(argument_settings +
                         Knobs{Knob::real("power", {"2", "1", "0.5", "-1", "3", "0"})})},
    {"caffe.Threshold", unary_with_settings({Knob::choice("threshold", {"0", "0.5", "-1.3"})})},
    {"caffe.CReLU", unary_with_settings({Knob::choice("negative_slope", {"0", "0.1"}),
                                         Knob::choice("concat_axis", {"1", "0", "-1"})},
                                        2)},
    {"caffe.PReLU",
     with_settings(shape_knobs(4, 2), {Knob::flag("channel_shared")}, with_channel_blob)},
    {"caffe.Eltwise", {eltwise_knobs, build_eltwise}},
    {"caffe.Scale", {scale_knobs, build_scale}},
    {"caffe.BatchNorm",
     with_settings(shape_knobs(4, 2) + Knobs{Knob::flag("zero_factor")},
                   {Knob::flag("use_global_stats", true), Knob::real("eps", {"1e-5", "0.01"})},
                   batch_norm_inputs)},
    {"caffe.LRN",
     with_settings(image_knobs(),
                   {Knob::choice("local_size", {"5", "1", "3", "9"}),
                    Knob::real("alpha", {"1", "0.0001", "3"}),
                    Knob::real("beta", {"0.75", "0.5", "1.2"}), Knob::real("k", {"1", "2"}),
                    Knob::choice("norm_region", {"ACROSS_CHANNELS", "WITHIN_CHANNEL"})},
                   image_input)},
    {"caffe.MVN", with_settings(image_knobs(),
                                {Knob::flag("normalize_variance", true),
                                 Knob::flag("across_channels"), Knob::real("eps", {"1e-9", "0.1"})},
                                image_input)},
    {"caffe.Normalize", with_settings(shape_knobs(4, 2),
                                      {Knob::flag("across_spatial"), Knob::flag("channel_shared"),
                                       Knob::real("eps", {"1e-10", "0.1"})},
                                      with_channel_blob)},
    {"caffe.Reduction",
     unary_with_settings(
         {Knob::choice("operation",
                       {"SUM", "ASUM", "SUMSQ", "MEAN", "MAX", "LOGSUM", "MIN", "PROD"}),
          Knob::choice("axis", {"2", "0", "1", "3", "-1"}), Knob::choice("coeff", {"1", "-0.5"})},
         1)},
    {"caffe.ArgMax",
     unary_with_settings({Knob::choice("axis", {"1", "none", "0", "2", "-1"}),
                          Knob::number("top_k", 1, 1, 16, {2, 3}), Knob::flag("out_max_val")},
                         1)},
});

}  // namespace
}  // namespace opsweep
