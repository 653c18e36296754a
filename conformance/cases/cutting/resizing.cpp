// No operator says which of its sizes must agree. So the ties are found by trial: the sizes that
// are multiples of the lowered one may follow it, and shape inference says which set of them must.

#include "conformance/cases/cutting/resizing.h"

#include <algorithm>
#include <bit>
#include <numeric>

#include "core/links.h"
#include "core/ops/operator.h"

namespace opsweep {
namespace {

using Kind = SizeHolder::Kind;
using Integers = std::vector<int64_t>;

/// A longer tensor is no list of sizes, and no shape function reads it.
constexpr int64_t longest_size_list = 16;
/// Every subset of so many followers is tried.
constexpr size_t most_followers = 9;

bool lists_sizes(const NodeView& node, size_t i) {
  const TensorType& type = node.input(i);
  return node.op().operand(i).kind == OperandKind::parameter && node.is_constant(i) &&
         node.has_data(i) && !type.quantisation && type.elements() <= longest_size_list &&
         (type.dtype == DType::int64 || type.dtype == DType::int32);
}

TensorType with_smaller_shape(TensorType type, const Shape& shape) {
  if (type.quantisation && type.quantisation->per_channel() && shape != type.shape) {
    Quantisation& codes = *type.quantisation;
    const auto channels = static_cast<size_t>(shape.at(codes.axis));
    if (codes.in_blocks() || channels > codes.scales.size()) {
      throw InputError("the scales of {} do not fit {}", to_string(type), to_string(shape));
    }
    codes.scales.resize(channels);
    codes.zero_points.resize(std::min(codes.zero_points.size(), channels));
  }
  type.shape = shape;
  return type;
}

void crop_value(Value& value, const Shape& shape, bool with_data) {
  const auto fits = [](int64_t size, int64_t most) {
    return size == most || (size > 0 && size < most);
  };
  if (!std::ranges::equal(shape, value.type.shape, fits)) {
    throw InputError("{} is no part of {}", to_string(shape), to_string(value.type.shape));
  }
  value.type = with_smaller_shape(value.type, shape);
  if (value.data && (with_data || value.type.elements() <= longest_size_list)) {
    value.data = cropped(*value.data, shape);
  } else {
    value.data.reset();
  }
}

void set_size_attribute(Graph& graph, const SizeHolder& holder, const Integers& sizes) {
  const auto node = std::ranges::find(graph.nodes, holder.name, &Node::name);
  if (node == graph.nodes.end() || !node->attributes.contains(holder.attribute) || sizes.empty()) {
    throw InputError("there is no node '{}' with the attribute '{}'", holder.name,
                     holder.attribute);
  }
  Attribute& attribute = node->attributes.at(holder.attribute);
  attribute = std::holds_alternative<int64_t>(attribute) ? Attribute(sizes[0]) : Attribute(sizes);
}

void follow_inputs(Graph& graph, const Node& node) {
  const NodeView view(graph, node);
  view.require(!view.op().data_dependent_shape && !view.op().structural,
               "its sizes depend on its data");
  const OutputTypes types = infer_outputs(view);
  for (size_t i = 0; i < types.size(); ++i) {
    if (view.has_output(i)) {
      Value& result = graph.value(node.outputs[i]);
      view.require(types[i].dtype == result.type.real_dtype(), "its type would change");
      view.require(types[i].elements() > 0 || result.type.elements() == 0, "it would be empty");
      result = {with_smaller_shape(result.type, types[i].shape), result.constant};
    }
  }
}

void apply_sizes(Graph& graph, const GraphSizes& sizes, bool with_data) {
  for (const auto& [holder, numbers] : sizes) {
    if (holder.kind == Kind::attribute) {
      set_size_attribute(graph, holder, numbers);
      continue;
    }
    Value& value = graph.value(holder.name);
    if (holder.kind == Kind::shape) {
      crop_value(value, numbers, with_data);
    } else if (value.type.elements() == std::ssize(numbers)) {
      value.data = Tensor::of_integers(value.type.dtype, value.type.shape, numbers);
    } else {
      throw InputError("'{}' does not hold {} values", holder.name, numbers.size());
    }
  }
  for (const Node& node : graph.nodes) {
    follow_inputs(graph, node);
  }
}

bool takes_sizes(Graph graph, const GraphSizes& sizes) {
  try {
    apply_sizes(graph, sizes, false);
    return true;
  } catch (const InputError&) {
    return false;
  }
}

struct TiedSize {
  SizeHolder holder;
  size_t index;
};

/// The sizes that equal the leader's come before its multiples.
std::vector<TiedSize> followers_of(const GraphSizes& sizes, const TiedSize& leader) {
  const int64_t size = sizes.at(leader.holder).at(leader.index);
  std::vector<TiedSize> followers;
  for (const auto& [holder, numbers] : sizes) {
    for (size_t i = 0; i < numbers.size(); ++i) {
      if (numbers[i] > 0 && numbers[i] % size == 0 &&
          (holder != leader.holder || i != leader.index)) {
        followers.push_back({holder, i});
      }
    }
  }
  std::ranges::stable_partition(
      followers, [&](const TiedSize& one) { return sizes.at(one.holder)[one.index] == size; });
  return followers;
}

}  // namespace

GraphSizes sizes_in(const Graph& graph) {
  const Links links(graph);
  GraphSizes sizes;
  for (const Node& node : graph.nodes) {
    const NodeView view(graph, node);
    for (size_t i = 0; i < view.input_count(); ++i) {
      if (!view.has_input(i) || links.producer(node.inputs[i]) != nullptr) {
        continue;
      }
      if (lists_sizes(view, i)) {
        sizes[{Kind::values, node.inputs[i]}] = view.data(i).integers();
      } else {
        sizes[{Kind::shape, node.inputs[i]}] = view.shape(i);
      }
    }
    for (const auto& [name, attribute] : node.attributes) {
      if (const auto* number = std::get_if<int64_t>(&attribute)) {
        sizes[{Kind::attribute, node.name, name}] = {*number};
      } else if (const auto* list = std::get_if<Integers>(&attribute)) {
        sizes[{Kind::attribute, node.name, name}] = *list;
      }
    }
  }
  return sizes;
}

Graph resized(Graph graph, const GraphSizes& sizes) {
  if (!sizes.empty()) {
    apply_sizes(graph, sizes, true);
  }
  return graph;
}

std::optional<GraphSizes> with_axis_lowered(const Graph& graph, const GraphSizes& sizes,
                                            const SizeHolder& holder, size_t axis, int64_t size) {
  GraphSizes present = sizes;
  present.merge(sizes_in(graph));
  const int64_t former = present.at(holder).at(axis);
  const std::vector<TiedSize> followers = followers_of(present, {holder, axis});
  const auto attempt = [&](const std::function<bool(size_t)>& follows) {
    GraphSizes lowered = sizes;
    const auto lower = [&](const TiedSize& one) {
      int64_t& number =
          lowered.emplace(one.holder, present.at(one.holder)).first->second[one.index];
      number = number / former * size;
    };
    lower({holder, axis});
    for (size_t i = 0; i < followers.size(); ++i) {
      if (follows(i)) {
        lower(followers[i]);
      }
    }
    return takes_sizes(graph, lowered) ? std::optional(lowered) : std::nullopt;
  };
  std::vector<unsigned> subsets(size_t{1} << std::min(followers.size(), most_followers));
  std::iota(subsets.begin(), subsets.end(), 0U);
  std::ranges::stable_sort(subsets, {}, [](unsigned subset) { return std::popcount(subset); });
  for (const unsigned subset : subsets) {
    if (auto found =
            attempt([&](size_t i) { return i < most_followers && (subset >> i) % 2 == 1; })) {
      return found;
    }
  }
  // A large graph has too many followers for that, and may take the change of all its equal sizes.
  return attempt(
      [&](size_t i) { return present.at(followers[i].holder)[followers[i].index] == former; });
}

Tensor cropped(const Tensor& tensor, const Shape& shape) {
  if (shape == tensor.shape()) {
    return tensor;
  }
  Tensor corner(with_smaller_shape(tensor.type(), shape));
  StridedWalk walk(shape, row_major_strides(tensor.shape()));
  for (int64_t i = 0; i < corner.size(); ++i) {
    corner.copy_element(i, tensor, walk.next());
  }
  return corner;
}

}  // namespace opsweep
