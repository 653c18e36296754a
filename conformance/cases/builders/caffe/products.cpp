#include "conformance/cases/builders/settings.h"
#include "core/ops/vendor_layer.h"

namespace opsweep {
namespace {

const Knobs inner_product_settings{Knob::extent("num_output", 4, {1, 17, 33, 65}),
                                   Knob::flag("bias_term", true), Knob::flag("transpose")};

Knobs inner_product_knobs(const Operator& /*op*/) {
  return shape_knobs(4, 1) + axis_knobs(1) + inner_product_settings +
         Knobs{Knob::choice("next", {"none", "ReLU"})};
}

void build_inner_product(Draft& draft) {
  const Shape shape = read_shape(draft);
  const SpelledAxis axis = read_axis(draft, shape.size());
  const int64_t terms = element_count(shape, axis.axis, shape.size());
  const int64_t outputs = draft.number("num_output");
  Attributes attributes = read_settings(draft, inner_product_settings);
  attributes.merge(without_defaults(draft, {{"axis", axis.attribute}}));
  const std::string result = draft.subject(
      {draft.input(shape),
       draft.constant(draft.flag("transpose") ? Shape{terms, outputs} : Shape{outputs, terms}),
       draft.flag("bias_term") ? draft.constant({outputs}) : ""},
      attributes);
  if (draft.choice("next") == "ReLU") {
    draft.neighbour("caffe.ReLU", {result});
  }
}

Names lstm_inputs(Draft& draft) {
  const Shape steps{draft.number("steps"), draft.number("batch")};
  const int64_t inputs = draft.number("inputs");
  const int64_t hidden = draft.number("num_output");
  const auto unbroken = [batch = steps[1]](const TensorType& type, Random&) {
    Tensor continues(type);
    for (int64_t i = batch; i < continues.size(); ++i) {
      continues.set_real(i, 1);
    }
    return continues;
  };
  return {draft.input({steps[0], steps[1], inputs}),
          draft.generated({draft.real_dtype(), steps}, false, unbroken),
          draft.constant({4 * hidden, inputs}), draft.constant({4 * hidden}),
          draft.constant({4 * hidden, hidden})};
}

const bool registered = builders().add({
    {"caffe.InnerProduct", {inner_product_knobs, build_inner_product}},
    {"caffe.LSTM",
     with_settings({Knob::extent("steps", 3, {1, 8}), Knob::extent("batch", 1, {2, 3}),
                    Knob::extent("inputs", 5, {1, 33})},
                   {Knob::extent("num_output", 4, {1, 17})}, lstm_inputs)},
});

}  // namespace
}  // namespace opsweep
