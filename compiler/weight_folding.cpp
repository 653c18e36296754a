#include <algorithm>
#include <cmath>
#include <optional>

#include "compiler/rewrites.h"
#include "core/indexed_graph.h"
#include "core/ops/binary.h"

namespace opsweep {
namespace {

const Fault fold_past_reader(
    "npu", "folding_ignores_second_reader",
    "The compiler folds a node into the weights before it, though another reads their result.",
    {.op = "BatchNormalization", .reach = Reach::graph});
const Fault unscaled_bias("npu", "folding_leaves_bias_unscaled",
                          "The compiler folds a factor into the weights, and not into the bias.",
                          {.op = "BatchNormalization", .reach = Reach::graph});

/// factor × x + offset, for each channel.
struct Affine {
  std::vector<double> factors;
  std::vector<double> offsets;
};

bool has_real_constants_from(const NodeView& node, size_t first) {
  for (size_t i = first; i < node.input_count(); ++i) {
    if (node.has_input(i) && (!node.is_constant(i) || node.input(i).dtype != DType::float32)) {
      return false;
    }
  }
  return true;
}

bool has_all_constants(const NodeView& node) {
  for (size_t i = 0; i < node.input_count(); ++i) {
    if (node.has_input(i) && node.is_constant(i) && !node.has_data(i)) {
      return false;
    }
  }
  return true;
}

/// Whether a constant of this shape has one value for all of the output, or one for each channel.
bool varies_by_channel_alone(const Shape& constant, const Shape& output) {
  return constant.size() <= output.size() &&
         padded_to_rank(constant, output.size())[1] == element_count(constant);
}

bool takes_affine(const NodeView& node) {
  const std::string& op = node.node().op;
  if (op == "Gemm") {
    return node.rank(0) == 2 && has_real_constants_from(node, 1) && node.real("beta") == 1 &&
           (!node.has_input(2) || varies_by_channel_alone(node.shape(2), node.output().shape));
  }
  return (op == "Conv" || (op == "ConvTranspose" && node.integer("group") == 1)) &&
         has_real_constants_from(node, 1);
}

size_t constant_side(const NodeView& binary) { return binary.is_constant(0) ? 0 : 1; }

bool is_affine(const NodeView& node, const TensorType& input) {
  const std::string& op = node.node().op;
  if (op == "BatchNormalization") {
    return !node.has_output(1) && !node.has_output(2) && has_real_constants_from(node, 1) &&
           node.input(1).elements() == input.shape[1] &&
           !(node.has("training_mode") && node.integer("training_mode") != 0);
  }
  if (op != "Add" && op != "Mul" && op != "Sub" && op != "Div") {
    return false;
  }
  const size_t side = constant_side(node);
  return node.is_constant(side) && node.input(side).dtype == DType::float32 &&
         (side == 1 || op == "Add" || op == "Mul") && node.output().shape == input.shape &&
         varies_by_channel_alone(aligned_shape(node, side), input.shape);
}

Affine affine_of(const NodeView& node, int64_t channels) {
  const std::string& op = node.node().op;
  Affine affine{std::vector<double>(channels, 1), std::vector<double>(channels, 0)};
  for (int64_t c = 0; c < channels; ++c) {
    if (op == "BatchNormalization") {
      affine.factors[c] =
          node.data(1).real(c) / std::sqrt(node.data(4).real(c) + node.real("epsilon"));
      affine.offsets[c] = node.data(2).real(c) - node.data(3).real(c) * affine.factors[c];
      continue;
    }
    const Tensor& constant = node.data(constant_side(node));
    const double value = constant.real(c % constant.size());
    if (op == "Add" || op == "Sub") {
      affine.offsets[c] = op == "Add" ? value : -value;
    } else {
      affine.factors[c] = op == "Mul" ? value : 1 / value;
    }
  }
  return affine;
}

void fold(Graph& graph, Node& product, const NodeView& follower, const ActiveFault& fault) {
  const NodeView view(graph, product);
  const int64_t channels = view.output().shape[1];
  Value weights{view.input(1), true};
  Value bias{{DType::float32, {channels}}, true};
  if (has_all_constants(view) && has_all_constants(follower)) {
    const Affine affine = affine_of(follower, channels);
    const int64_t inner = row_major_strides(view.shape(1))[view.op().weight_axis(view)];
    const auto* from = view.data(1).data<float>();
    auto* to = weights.data.emplace(weights.type).data<float>();
    for (int64_t i = 0, count = view.input(1).elements(); i < count; ++i) {
      to[i] = static_cast<float>(from[i] * affine.factors[i / inner % channels]);
    }
    Tensor& sums = bias.data.emplace(bias.type);
    for (int64_t c = 0; c < channels; ++c) {
      const double before = view.has_input(2) ? view.data(2).real(c % view.data(2).size()) : 0;
      sums.set_real(c,
                    before * fault.either(unscaled_bias, affine.factors[c], 1) + affine.offsets[c]);
    }
  }
  product.outputs[0] = follower.node().outputs[0];
  product.inputs = {product.inputs[0], graph.unused_name(product.outputs[0] + "/weights"),
                    graph.unused_name(product.outputs[0] + "/bias")};
  graph.values[product.inputs[1]] = std::move(weights);
  graph.values[product.inputs[2]] = std::move(bias);
}

}  // namespace

Removals fold_into_weights(Graph& graph, const std::function<bool(const Node&)>& may_fold,
                           const ActiveFault& fault) {
  const IndexedGraph index(graph);
  const Links& links = index.links();
  Removals removals;
  Renaming replaced;
  for (Node& product : graph.nodes) {
    const NodeView view(graph, product);
    while (takes_affine(view) && !view.output().quantisation &&
           view.output().sizes != Sizes::unranked) {
      const Node* follower = links.sole_reader(product.outputs[0]);
      fault.inject(fold_past_reader, [&] {
        const std::vector<const Node*>& readers = links.readers(product.outputs[0]);
        follower = readers.size() > 1 ? readers.front() : follower;
      });
      if (follower == nullptr || !is_affine({graph, *follower}, view.output()) ||
          !may_fold(*follower)) {
        break;
      }
      fault.inject(fold_past_reader, [&] { replaced[product.outputs[0]] = follower->outputs[0]; });
      fold(graph, product, {graph, *follower}, fault);
      removals[follower->name] = "folded into " + product.name;
    }
  }
  erase_nodes(graph, removals, replaced);
  return removals;
}

}  // namespace opsweep
