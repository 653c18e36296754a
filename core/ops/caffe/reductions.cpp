#include "core/formats/onnx_types.h"
#include "core/ops/caffe/layer.h"

namespace opsweep::caffe {
namespace {

const std::map<std::string, std::string> reductions{
    {"SUM", "ReduceSum"},   {"ASUM", "ReduceL1"},  {"SUMSQ", "ReduceSumSquare"},
    {"MEAN", "ReduceMean"}, {"MAX", "ReduceMax"},  {"LOGSUM", "ReduceLogSum"},
    {"MIN", "ReduceMin"},   {"PROD", "ReduceProd"}};

Names expand_reduction(const NodeView& node, Parts& parts) {
  const std::string reduced = add_reduction(parts, reductions.at(node.text("operation")),
                                            parts.input(0), node.axis(), node.rank(0));
  const Shape kept(node.shape(0).begin(),
                   node.shape(0).begin() + static_cast<int64_t>(node.axis()));
  return {parts.reshape(add_affine(parts, reduced, node.real("coeff"), 0), kept)};
}

/// Indices alone are int64. Caffe gives the last of equal values first.
Names expand_arg_max(const NodeView& node, Parts& parts) {
  const int64_t count = node.integer("top_k");
  const bool with_values = node.integer("out_max_val") != 0;
  const bool flat = !node.has("axis");
  node.require(node.rank(0) >= 1, "the input is a scalar");
  const int64_t batch = node.shape(0)[0];
  const std::string input =
      flat
          ? parts.reshape(parts.input(0), {batch, 1, element_count(node.shape(0), 1, node.rank(0))})
          : parts.input(0);
  const int64_t axis = flat ? 2 : static_cast<int64_t>(node.axis());
  std::string result;
  if (count == 1 && !with_values) {
    result = parts.add("ArgMax", {input}, {{"axis", axis}, {"select_last_index", 1}});
  } else {
    const std::string last = parts.list({parts.shape(input)[axis] - 1});
    const std::string reversed = parts.add(
        "Slice", {input, last, parts.list({INT64_MIN}), parts.list({axis}), parts.list({-1})});
    const Names top = parts.add("TopK", {reversed, parts.list({count})}, {{"axis", axis}}, 2);
    result = with_values && !flat ? top[0] : parts.add("Sub", {last, top[1]});
    if (with_values && flat) {
      const int64_t code = onnx_type(node.input(0).real_dtype());
      result =
          parts.add("Concat", {parts.add("Cast", {result}, {{"to", code}}), top[0]}, {{"axis", 1}});
    }
  }
  Shape shape = parts.shape(result);
  shape.resize(std::max<size_t>(shape.size(), node.rank(0)), 1);
  return {parts.reshape(result, shape)};
}

const bool registered =
    define("Reduction", {"reduction_param"},
           {.attributes = {{"operation",
                            "SUM",
                            {"SUM", "ASUM", "SUMSQ", "MEAN", "MAX", "LOGSUM", "MIN", "PROD"}},
                           {"axis", 0},
                           {"coeff", 1.0F}}},
           expand_reduction) &&
    define(
        "ArgMax", {"argmax_param"},
        {.attributes = {{"top_k", 1}, {"out_max_val", 0}, {"axis"}},
         .features =
             {{"axis", "the axis, counted from the outermost, or -1 for all but the batch",
               [](auto& node) { return node.has("axis") ? static_cast<int64_t>(node.axis()) : -1; },
               -1},
              {"top_k", "how many it picks", [](auto& node) { return node.integer("top_k"); }, 1}}},
        expand_arg_max) &&
    define("Softmax", {"softmax_param"},
           {.family = "softmax", .attributes = {{"axis", 1}}, .features = {axis_feature()}},
           [](auto& node, Parts& parts) -> Names {
             return {parts.add("Softmax", {parts.input(0)}, {{"axis", node.integer("axis")}})};
           });

}  // namespace
}  // namespace opsweep::caffe
