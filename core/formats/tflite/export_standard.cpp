#include "core/formats/tflite/export_standard.h"

#include <algorithm>

#include "core/ops/slicing.h"
#include "core/ops/unary.h"

namespace opsweep::tflite {
namespace {

using Inputs = std::vector<std::string>;

void demand(bool condition, std::string_view lacking) {
  if (!condition) {
    throw InputError("TFLite has no {}", lacking);
  }
}

Node builtin_node(const NodeView& node, std::string name, Inputs inputs, Attributes fields = {}) {
  return {node.node().name, std::move(name), std::move(inputs), node.node().outputs,
          std::move(fields)};
}

std::string add_indices(Graph& into, Shape shape, const std::vector<int64_t>& values) {
  return into.add_constant("indices", Tensor::of_integers(DType::int32, std::move(shape), values));
}

Node as_unit_clamp(const NodeView& node, Graph& /*into*/) {
  const auto [low, high] = clip_bounds(node);
  demand(low == 0 && high == 1, "Clip of other bounds than 0 and 1");
  return builtin_node(node, "RELU_0_TO_1", {node.node().inputs[0]});
}

Node as_gelu(const NodeView& node, Graph& /*into*/) {
  return builtin_node(node, "GELU", node.node().inputs,
                      {{"approximate", node.text("approximate") == "tanh" ? 1 : 0}});
}

Node as_leaky_relu(const NodeView& node, Graph& /*into*/) {
  return builtin_node(node, "LEAKY_RELU", node.node().inputs,
                      {{"alpha", static_cast<float>(node.real("alpha"))}});
}

Node as_mirror_pad(const NodeView& node, Graph& into) {
  demand(node.text("mode") == "reflect", "operator for a Pad that does not reflect");
  std::vector<int64_t> amounts;
  for (const PadAxis& axis : padding_of(node)) {
    demand(std::min(axis.begin, axis.end) >= 0, "negative padding");
    amounts.insert(amounts.end(), {axis.begin, axis.end});
  }
  return builtin_node(node, "MIRROR_PAD",
                      {node.node().inputs[0], add_indices(into, {node.rank(0), 2}, amounts)},
                      {{"symmetric", 0}});
}

Node as_slice(const NodeView& node, Graph& into) {
  std::vector<int64_t> starts;
  for (const SliceAxis& axis : slicing_of(node)) {
    demand(axis.step == 1, "SLICE with steps");
    starts.push_back(axis.start);
  }
  return builtin_node(node, "SLICE",
                      {node.node().inputs[0], add_indices(into, {node.rank(0)}, starts),
                       add_indices(into, {node.rank(0)}, node.output().shape)});
}

Node as_split(const NodeView& node, Graph& into) {
  std::vector<int64_t> lengths;
  for (size_t i = 0; i < node.output_count(); ++i) {
    lengths.push_back(node.output(i).shape[node.axis()]);
  }
  const std::string& input = node.node().inputs[0];
  const std::string axis = add_indices(into, {}, {node.integer("axis")});
  const Attributes fields{{"count", std::ssize(lengths)}};
  if (!node.list("split", 1) && std::ranges::count(lengths, lengths[0]) == std::ssize(lengths)) {
    return builtin_node(node, "SPLIT", {axis, input}, fields);
  }
  return builtin_node(node, "SPLIT_V",
                      {input, add_indices(into, {std::ssize(lengths)}, lengths), axis}, fields);
}

Node as_pack(const NodeView& node, Graph& /*into*/) {
  return builtin_node(node, "PACK", node.node().inputs,
                      {{"count", std::ssize(node.node().inputs)}, {"axis", node.integer("axis")}});
}

Node as_unpack(const NodeView& node, Graph& /*into*/) {
  return builtin_node(node, "UNPACK", node.node().inputs,
                      {{"count", std::ssize(node.node().outputs)}, {"axis", node.integer("axis")}});
}

Node as_add_n(const NodeView& node, Graph& /*into*/) {
  demand(node.input_count() > 1, "ADD_N of one input");
  for (size_t i = 0; i < node.input_count(); ++i) {
    demand(node.shape(i) == node.output().shape, "ADD_N that broadcasts");
  }
  return builtin_node(node, "ADD_N", node.node().inputs);
}

Node as_broadcast_to(const NodeView& node, Graph& into) {
  const Shape& shape = node.output().shape;
  return builtin_node(node, "BROADCAST_TO",
                      {node.node().inputs[0], add_indices(into, {std::ssize(shape)}, shape)});
}

using Translation = std::function<Node(const NodeView&, Graph&)>;

Translation renamed_to(const char* name) {
  return
      [name](const NodeView& node, Graph&) { return builtin_node(node, name, node.node().inputs); };
}

const std::map<std::string, Translation> translations{
    {"Ceil", renamed_to("CEIL")},
    {"Clip", as_unit_clamp},
    {"Cos", renamed_to("COS")},
    {"Expand", as_broadcast_to},
    {"Gelu", as_gelu},
    {"LeakyRelu", as_leaky_relu},
    {"Pad", as_mirror_pad},
    {"Round", renamed_to("ROUND")},
    {"Sign", renamed_to("SIGN")},
    {"Slice", as_slice},
    {"Split", as_split},
    {"Sum", as_add_n},
    {"Where", renamed_to("SELECT_V2")},
    {"opsweep.Pack", as_pack},
    {"opsweep.SquaredDifference", renamed_to("SQUARED_DIFFERENCE")},
    {"opsweep.Unpack", as_unpack},
};

}  // namespace

Node standard_builtin(const NodeView& node, Graph& into) {
  const auto translation = translations.find(node.node().op);
  demand(translation != translations.end(), "operator for " + public_name(node.node().op));
  for (size_t i = 0; i < node.input_count(); ++i) {
    demand(!node.has_input(i) || node.op().operand(i).kind != OperandKind::parameter ||
               node.input(i).dtype == DType::boolean || (node.is_constant(i) && node.has_data(i)),
           fmt::format("{} that computes its {}", node.node().op, node.op().operand(i).name));
  }
  for (size_t i = 0; i < node.output_count(); ++i) {
    demand(node.has_output(i), "operator that leaves out an output");
  }
  return translation->second(node, into);
}

}  // namespace opsweep::tflite
