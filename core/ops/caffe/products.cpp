#include <algorithm>
#include <array>

#include "core/ops/caffe/layer.h"

namespace opsweep::caffe {
namespace {

int64_t inner_terms(const NodeView& node) {
  return element_count(node.shape(0), node.axis(), node.rank(0));
}

std::vector<Shape> inner_product_blobs(const NodeView& node) {
  const int64_t outputs = node.integer("num_output");
  const Shape weights = node.integer("transpose") != 0 ? Shape{inner_terms(node), outputs}
                                                       : Shape{outputs, inner_terms(node)};
  return node.integer("bias_term") != 0 ? std::vector{weights, {outputs}}
                                        : std::vector<Shape>{weights};
}

Names expand_inner_product(const NodeView& node, Parts& parts) {
  Shape shape(node.shape(0).begin(), node.shape(0).begin() + static_cast<int64_t>(node.axis()));
  const std::string rows = parts.reshape(parts.input(0), {element_count(shape), inner_terms(node)});
  const std::string product = parts.add("Gemm", {rows, parts.input(1), parts.input(2)},
                                        {{"transB", node.integer("transpose") != 0 ? 0 : 1}});
  shape.push_back(parts.shape(product)[1]);
  return {parts.reshape(product, shape)};
}

/// As a convolution, an inner product has a kernel as large as a four-dimensional input's planes.
Feature inner_kernel(const char* name, size_t axis) {
  return {name, "that size of the kernel, were it a convolution",
          [axis](const NodeView& node) {
            const bool has_planes = node.rank(0) == 4 && node.axis() == 1;
            return has_planes ? node.shape(0)[axis] : axis == 1 ? inner_terms(node) : 1;
          },
          1};
}

/// The standard MatMul's features, which need no more than the two inputs.
std::vector<Feature> matmul_features() {
  std::vector<Feature> features;
  const double any = Feature().least;
  for (const auto& [name, least] :
       std::initializer_list<std::pair<const char*, double>>{{"m", 1},
                                                             {"k", 1},
                                                             {"n", 1},
                                                             {"batch.largest", 1},
                                                             {"broadcast.mutual", any},
                                                             {"broadcast.a_mixed", any},
                                                             {"broadcast.b_kept_inside", any}}) {
    features.push_back(
        {name, "as for the standard MatMul",
         [name](const NodeView& node) {
           const Graph parts = parts_of(node);
           const NodeView product(parts, parts.nodes.front());
           return std::ranges::find(product.op().features, name, &Feature::name)->read(product);
         },
         least});
  }
  return features;
}

int64_t step_inputs(const NodeView& node) {
  node.require(node.rank(0) >= 2, "the input has rank {}, below 2", node.rank(0));
  return element_count(node.shape(0), 2, node.rank(0));
}

std::vector<Shape> lstm_blobs(const NodeView& node) {
  node.require(node.input_count() <= 2,
               "has a static input or an exposed state, which opsweep does not read");
  const int64_t hidden = node.integer("num_output");
  return {{4 * hidden, step_inputs(node)}, {4 * hidden}, {4 * hidden, hidden}};
}

/// Caffe's gates are i, f, o, g, and the standard's i, o, f, g.
std::string in_standard_order(Parts& parts, const std::string& name) {
  Value value = parts.graph().value(name);
  value.type.shape.insert(value.type.shape.begin(), 1);
  if (value.data) {
    const Tensor original = *value.data;
    Tensor& reordered = value.data.emplace(value.type);
    const int64_t gate = original.size() / 4;
    for (int64_t i = 0; i < original.size(); ++i) {
      reordered.copy_element(i, original, std::array{0, 2, 1, 3}.at(i / gate) * gate + i % gate);
    }
  }
  const std::string reordered = parts.graph().unused_name(name + "/reordered");
  parts.graph().values[reordered] = std::move(value);
  return reordered;
}

/// Each sequence runs unbroken from a zero state, as deployment tools take it to.
Names expand_lstm(const NodeView& node, Parts& parts) {
  const Shape steps{node.shape(0).at(0), node.shape(0).at(std::min<int64_t>(node.rank(0) - 1, 1)),
                    step_inputs(node)};
  if (node.has_data(1)) {
    const std::vector<double> continues = node.data(1).reals();
    node.require(std::ssize(continues) == steps[0] * steps[1] &&
                     std::count(continues.begin() + steps[1], continues.end(), 0.0) == 0,
                 "restarts a sequence after its first step, which opsweep does not compute");
  }
  node.require(node.is_constant(2) && node.is_constant(3) && node.is_constant(4),
               "needs constant blobs");
  const int64_t hidden = node.integer("num_output");
  const std::string bias = in_standard_order(parts, parts.input(3));
  const std::string both_biases = parts.derived({1, 8 * hidden}, {bias}, [&] {
    std::vector<double> values = parts.graph().value(bias).data->reals();
    values.resize(8 * hidden);
    return values;
  });
  const std::string states =
      parts.add("LSTM",
                {parts.reshape(parts.input(0), steps), in_standard_order(parts, parts.input(2)),
                 in_standard_order(parts, parts.input(4)), both_biases},
                {{"hidden_size", hidden}});
  return {parts.reshape(states, {steps[0], steps[1], hidden})};
}

const bool registered =
    define("InnerProduct", {"inner_product_param", 1, inner_product_blobs},
           {.operands = {{"input"},
                         {"weights", OperandKind::weights},
                         {"bias", OperandKind::bias, Arity::optional}},
            .attributes = {{"num_output"}, {"bias_term", 1}, {"axis", 1}, {"transpose", 0}},
            .features = {axis_feature(),
                         inner_kernel("kernel.c", 1),
                         inner_kernel("kernel.h", 2),
                         inner_kernel("kernel.w", 3),
                         {"kernel.n", "its outputs",
                          [](auto& node) { return node.integer("num_output"); }, 1}},
            .terms = inner_terms,
            .weight_axis = [](auto& node) { return node.integer("transpose") != 0 ? 1 : 0; }},
           expand_inner_product) &&
    define("MatMul", {},
           {.family = "matmul",
            .operands = {{"a"}, {"b", OperandKind::weights}},
            .features = matmul_features(),
            .terms = [](auto& node) { return node.shape(0).back(); },
            .weight_axis =
                [](auto& node) {
                  return node.rank(1) >= 2 ? static_cast<int>(node.rank(1)) - 1 : -1;
                }},
           [](auto&, Parts& parts) -> Names {
             return {parts.add("MatMul", {parts.input(0), parts.input(1)})};
           }) &&
    define("LSTM", {"recurrent_param", 2, lstm_blobs},
           {.operands = {{"input"},
                         {"continues", OperandKind::parameter, Arity::optional},
                         {.name = "w", .kind = OperandKind::weights, .domain = {-0.5, 0.5}},
                         {.name = "bias", .kind = OperandKind::parameter, .domain = {-0.5, 0.5}},
                         {.name = "r", .kind = OperandKind::weights, .domain = {-0.5, 0.5}}},
            .attributes = {{"num_output"}, {"expose_hidden", 0}},
            .features = {{"batch", "the number of sequences",
                          [](auto& node) { return node.shape(0)[1]; }, 1},
                         {"input_size", "the values in one step of one sequence", step_inputs, 1}},
            .terms = [](auto& node) { return step_inputs(node) + 4 * node.integer("num_output"); }},
           expand_lstm);

}  // namespace
}  // namespace opsweep::caffe
