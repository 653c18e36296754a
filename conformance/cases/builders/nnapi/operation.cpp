#include "conformance/cases/builders/nnapi/operation.h"

#include <algorithm>

namespace opsweep::nnapi {
namespace {

/// Attributes that only TFLite has, and those that builders take from knobs of other kinds.
std::vector<std::string> set_apart(const Operator& op) {
  std::vector<std::string> names{"scalars",
                                 "ellipsis_mask",
                                 "new_axis_mask",
                                 "axis",
                                 "begin_mask",
                                 "end_mask",
                                 "shrink_axis_mask",
                                 "cell_clip",
                                 "projection_clip",
                                 "hidden_scale",
                                 "hidden_zero_point",
                                 "epsilon",
                                 "slack"};
  if (op.family == "nnapi.FULLY_CONNECTED") {
    names.emplace_back("keep_dims");
  }
  return names;
}

std::optional<Encoding> prescribed_output(const Node& node, DType codes) {
  const auto lowest = static_cast<int32_t>(lowest_of(codes));
  if (node.op == "nnapi.LOGISTIC" || node.op == "nnapi.SOFTMAX") {
    return Encoding{codes, Quantisation{{0x1p-8F}, lowest}};
  }
  if (node.op == "nnapi.TANH" || node.op == "nnapi.L2_NORMALIZATION") {
    return Encoding{codes, Quantisation{{0x1p-7F}, lowest + 128}};
  }
  if (node.op == "nnapi.AVERAGE_POOL_2D" || node.op == "nnapi.MEAN") {
    return Encoding{.dtype = codes, .like = node.inputs[0]};
  }
  return std::nullopt;
}

void hold_to_nnapi(Draft& draft) {
  const NodeView node = draft.subject_view();
  for (size_t i = 0; i < node.input_count(); ++i) {
    Draft::require(!node.has_input(i) || node.rank(i) > 0 || node.op().operand(i).name == "value");
  }
  if (!draft.type().quantised) {
    return;
  }
  Draft::require(node.op().effect != Effect::computes || draft.choice("output_type") == "same");
  if (const std::optional<Encoding> encoding = prescribed_output(node.node(), draft.type().dtype)) {
    draft.encode(node.node().outputs[0], *encoding);
  }
}

}  // namespace

bool define_builder(const std::string& family, const Builder& builder) {
  const auto build = [inner = builder.build](Draft& draft) {
    inner(draft);
    hold_to_nnapi(draft);
  };
  const auto knobs = [own = builder.knobs](const Operator& op) {
    Knobs all = own(op);
    for (Knob& knob : attribute_knobs(op, set_apart(op))) {
      if (std::ranges::count(all, knob.name, &Knob::name) == 0) {
        all.push_back(std::move(knob));
      }
    }
    return all;
  };
  return builders().add({{"nnapi." + family, {knobs, build}}});
}

bool define_builder(const std::string& family, const Knobs& knobs, void (*build)(Draft&)) {
  return define_builder(family, {[knobs](const Operator&) { return knobs; }, build});
}

std::string add_operation(Draft& draft, std::vector<std::string> inputs, Attributes attributes) {
  std::vector<std::string> others = set_apart(draft.op());
  for (const auto& [name, value] : attributes) {
    others.push_back(name);
  }
  attributes.merge(read_attributes(draft, others));
  return draft.subject(std::move(inputs), std::move(attributes));
}

std::string image_input(Draft& draft, const Shape& channels_first) {
  const Shape& x = channels_first;
  return draft.input(draft.choice("layout") == "NHWC" ? Shape{x[0], x[2], x[3], x[1]} : x);
}

}  // namespace opsweep::nnapi
