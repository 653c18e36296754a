#include "core/ops/reduction.h"

#include <algorithm>
#include <numeric>

#include "core/ops/operands.h"

namespace opsweep {
namespace {

constexpr TypeSet summable = types::ieee | types::wide_integers;

std::vector<size_t> named_axes(const NodeView& node) {
  std::vector<size_t> axes =
      distinct_axes(node, node.list("axes", 1).value_or(Shape()), node.rank(0));
  std::ranges::sort(axes);
  return axes;
}

Shape reduced_shape(const NodeView& node) {
  const std::vector<size_t> axes = reduced_axes(node);
  Shape shape;
  for (size_t axis = 0; axis < node.shape(0).size(); ++axis) {
    if (!std::ranges::binary_search(axes, axis)) {
      shape.push_back(node.shape(0)[axis]);
    } else if (flag_of(node, "keepdims")) {
      shape.push_back(1);
    }
  }
  return shape;
}

int64_t reduced_size(const NodeView& node) {
  int64_t size = 1;
  for (const size_t axis : reduced_axes(node)) {
    size *= node.shape(0)[axis];
  }
  return size;
}

Feature reduced_size_feature() {
  return {"reduced_size", "how many elements go into one result", reduced_size, 1};
}

FeatureValue axes_feature(const NodeView& node) {
  const std::vector<size_t> axes = named_axes(node);
  return Shape(axes.begin(), axes.end());
}

/// `axes_as_input` is the opset at which the attribute became an input.
Operator reduction(Domain domain = {}, int axes_as_input = 18) {
  return {
      .family = "reduction",
      .versions = axes_as_input == 13 ? std::vector{1, 11, 13} : std::vector{1, 11, 13, 18},
      .operands = {{.name = "input", .domain = domain},
                   typed_parameter("axes_input", {DType::int64}, Arity::optional, axes_as_input)},
      .attributes = {{.name = "axes", .until = axes_as_input - 1},
                     {"keepdims", 1},
                     {.name = "noop_with_empty_axes", .initial = 0, .since = axes_as_input}},
      .types = {{summable}, {types::bfloat, 13}},
      .infer = [](auto& node) { return with_shape(node, reduced_shape(node)); },
      .features = {{"axes", "the axes that the node names, ascending from the outermost",
                    axes_feature, 0},
                   reduced_size_feature()},
      .terms = reduced_size,
      .upgrade =
          [axes_as_input](const NodeView& node, Graph& into) {
            return std::vector{into.opset >= axes_as_input && node.has("axes")
                                   ? with_lists_as_inputs(node, into, {"axes"})
                                   : node.node()};
          }};
}

Operator extreme_reduction() {
  Operator op = reduction();
  op.versions = {1, 11, 12, 13, 18, 20};
  op.types.insert(op.types.end(), {{{DType::int8, DType::uint8}, 12}, {types::boolean, 20}});
  op.effect = Effect::selects;
  return op;
}

/// Opset 28 withdrew its integers.
Operator logarithmic_reduction(Domain domain = {}) {
  Operator op = reduction(domain);
  op.versions.push_back(28);
  op.infer = [](const NodeView& node) {
    const DType type = node.input(0).real_dtype();
    node.require(node.opset() < 28 || is_float(type), "does not take {} from opset 28",
                 name_of(type));
    return with_shape(node, reduced_shape(node));
  };
  return op;
}

OutputTypes infer_arg_extreme(const NodeView& node) {
  node.require(reduced_size(node) > 0, "axis {} is empty", node.axis());
  return {{DType::int64, reduced_shape(node)}};
}

Operator arg_extreme() {
  return {.family = "arg_extreme",
          .versions = {1, 11, 12, 13},
          .operands = {{"input"}},
          .attributes = {{"axis", 0},
                         {"keepdims", 1},
                         {.name = "select_last_index", .initial = 0, .since = 12}},
          .types = {{types::ieee | types::integers}, {types::bfloat, 13}},
          .infer = infer_arg_extreme,
          .effect = Effect::selects,
          .features = {axis_feature(), reduced_size_feature()},
          .terms = reduced_size};
}

OutputTypes infer_top_k(const NodeView& node) {
  Shape shape = node.shape(0);
  const int64_t k = top_k_count(node);
  node.require(0 <= k && k <= shape[node.axis()], "k is {}, but axis {} has {} elements", k,
               node.axis(), shape[node.axis()]);
  shape[node.axis()] = k;
  return {{node.input(0).real_dtype(), shape}, {DType::int64, shape}};
}

std::vector<Node> upgrade_top_k(const NodeView& node, Graph& into) {
  Node upgraded = node.node();
  if (into.opset >= 10 && upgraded.attributes.erase("k") > 0) {
    upgraded.inputs.push_back(into.add_constant("k", Tensor::of_list({node.integer("k")})));
  }
  return {upgraded};
}

OutputTypes infer_cumulative(const NodeView& node) {
  node.require(node.input(1).elements() == 1, "the axis must be one value");
  if (node.has_data(1)) {
    cumulative_axis(node);  // throws if it is out of range
  }
  return like_input(node);
}

Operator cumulative(std::vector<int> versions, std::vector<TypesSince> types, Domain domain) {
  return {.family = "cumulative",
          .versions = std::move(versions),
          .operands = {{.name = "input", .domain = domain},
                       typed_parameter("axis_input", types::indices)},
          .attributes = {{"exclusive", 0}, {"reverse", 0}},
          .types = std::move(types),
          .infer = infer_cumulative,
          .features = {{"axis", "the axis, counted from the outermost",
                        [](auto& node) {
                          return node.has_data(1) ? FeatureValue(cumulative_axis(node))
                                                  : FeatureValue();
                        },
                        0}},
          .terms = [](auto& node) {
            return node.has_data(1) ? node.shape(0)[cumulative_axis(node)] : 1;
          }};
}

/// Its logarithms average zero, so long products stay in range.
constexpr Domain factors{0.7, 1.33};

const bool registered = operators().add({
    {"ReduceL1", reduction()},
    {"ReduceL2", reduction()},
    {"ReduceLogSum", logarithmic_reduction({0.125, 4})},
    {"ReduceLogSumExp", logarithmic_reduction()},
    {"ReduceMax", extreme_reduction()},
    {"ReduceMean", reduction()},
    {"ReduceMin", extreme_reduction()},
    {"ReduceProd", reduction(factors)},
    {"ReduceSum", reduction({}, 13)},
    {"ReduceSumSquare", reduction()},
    {"ArgMax", arg_extreme()},
    {"ArgMin", arg_extreme()},
    {"CumSum", cumulative({11, 14},
                          {{types::wide_integers | TypeSet{DType::float32, DType::float64}},
                           {summable | types::bfloat, 14}},
                          {})},
    {"LogCumSumExp",
     {.family = "running_log_sum",
      .versions = {29},
      .operands = {{"input"}},
      .attributes = {{"axis", 0}},
      .types = floats_with_bfloat_from(29),
      .infer =
          [](const NodeView& node) {
            node.axis();  // throws if it is out of range
            return like_input(node);
          },
      .features = {axis_feature()}}},
    {"CumProd", cumulative({26}, {{summable | types::bfloat}}, factors)},
    {"TopK",
     {.family = "top_k",
      .versions = {1, 10, 11, 24},
      .operands = {{"input"}, typed_parameter("k", {DType::int64}, Arity::required, 10)},
      .attributes = {{"axis", -1},
                     {.name = "k", .until = 9},
                     {.name = "largest", .initial = 1, .since = 11},
                     {.name = "sorted", .initial = 1, .since = 11}},
      .types = {{types::ieee}, {types::integers, 11}, {types::bfloat, 24}},
      .infer = infer_top_k,
      .effect = Effect::selects,
      .features = {axis_feature(), {"k", "how many elements it keeps", top_k_count, 1}},
      .upgrade = upgrade_top_k}},
});

}  // namespace

std::vector<size_t> reduced_axes(const NodeView& node) {
  if (node.find("axis") != nullptr) {
    return {node.axis()};
  }
  std::vector<size_t> axes = named_axes(node);
  if (axes.empty() && !flag_of(node, "noop_with_empty_axes")) {
    axes.resize(node.rank(0));
    std::iota(axes.begin(), axes.end(), 0);
  }
  return axes;
}

int64_t top_k_count(const NodeView& node) {
  if (node.opset() < 10) {
    return node.integer("k");
  }
  node.require(node.input(1).elements() == 1, "k must be one value");
  return node.data(1).integer(0);
}

size_t cumulative_axis(const NodeView& node) {
  return node.normalised_axis(node.data(1).integer(0), node.rank(0));
}

}  // namespace opsweep
