#include <algorithm>

#include "conformance/cases/graphs/patterns/changes.h"

namespace opsweep::changes {
namespace {

/// Near enough to pass a careless comparison, and far enough to show in 8 bits.
double nudged(double number) {
  constexpr double step = 1.0 / 16;
  return number == 0 ? step : number * (1 + step);
}

bool is_real_constant(const Value& value) {
  return value.constant && value.type.dtype == DType::float32 && value.type.elements() > 0;
}

void set_constant(Value& value, const Shape& shape, const std::vector<double>& numbers) {
  value.type.shape = shape;
  value.data = Tensor::of_reals(DType::float32, shape, numbers);
}

/// The shape of the result, if the value is a constant that an elementwise node alone reads and
/// broadcasts against another operand.
std::optional<Shape> broadcast_to(const Graph& graph, const std::string& value) {
  const std::vector<const Node*> readers = graph.consumers(value);
  if (!is_real_constant(graph.value(value)) || readers.size() != 1) {
    return std::nullopt;
  }
  const NodeView node(graph, *readers[0]);
  if (node.input_count() < 2 || node.op().terms || node.op().function) {
    return std::nullopt;
  }
  std::optional<Shape> shape = Shape();
  for (size_t i = 0; shape && i < node.input_count(); ++i) {
    const bool is_data = node.has_input(i) && node.op().operand(i).kind == OperandKind::data;
    shape = is_data ? broadcast(*shape, node.shape(i)) : std::nullopt;
  }
  return shape == node.output().shape ? shape : std::nullopt;
}

bool is_only_data(const Graph& graph, const std::string& value) {
  return std::ranges::all_of(graph.consumers(value), [&](const Node* node) {
    const size_t i = std::ranges::find(node->inputs, value) - node->inputs.begin();
    return find_operator(node->op).operand(i).kind == OperandKind::data;
  });
}

}  // namespace

bool nudge(const Target& /*target*/, PatternGraph& pattern, const std::string& value) {
  if (Node* node = node_giving(pattern.graph, value)) {
    bool has_reals = false;
    for (auto& [name, attribute] : node->attributes) {
      if (auto* number = std::get_if<float>(&attribute)) {
        *number = static_cast<float>(nudged(*number));
        has_reals = true;
      }
    }
    return has_reals;
  }
  Value& constant = pattern.graph.value(value);
  if (!is_real_constant(constant) || !constant.data) {
    return false;
  }
  // Of several elements only the last, which a check of the first does not see.
  std::vector<double> numbers = constant.data->reals();
  numbers.back() = nudged(numbers.back());
  set_constant(constant, constant.type.shape, numbers);
  return true;
}

bool negate(const Target& /*target*/, PatternGraph& pattern, const std::string& value) {
  Value& constant = pattern.graph.value(value);
  if (!is_real_constant(constant) || !is_only_data(pattern.graph, value)) {
    return false;
  }
  if (!constant.data) {
    const auto range = pattern.ranges.find(value);
    if (range == pattern.ranges.end() || range->second.low == -range->second.high) {
      return false;
    }
    Domain& domain = range->second;
    domain = {-domain.high, -domain.low, domain.binding};
    return true;
  }
  std::vector<double> numbers = constant.data->reals();
  if (std::ranges::count(numbers, 0) == std::ssize(numbers)) {
    return false;
  }
  std::ranges::transform(numbers, numbers.begin(), std::negate());
  set_constant(constant, constant.type.shape, numbers);
  return true;
}

bool make_uneven(const Target& /*target*/, PatternGraph& pattern, const std::string& value) {
  Value& constant = pattern.graph.value(value);
  const std::optional<Shape> result = broadcast_to(pattern.graph, value);
  if (!result || result->empty() || result->back() == 1 || !constant.data ||
      constant.type.elements() != 1) {
    return false;
  }
  constexpr double apart = 0.5;
  const double first = constant.data->real(0);
  std::vector numbers(result->back(), first == 0 ? apart : first * (1 + apart));
  numbers.front() = first;
  set_constant(constant, {result->back()}, numbers);
  return true;
}

bool raise_rank(const Target& /*target*/, PatternGraph& pattern, const std::string& value) {
  Value& constant = pattern.graph.value(value);
  const std::optional<Shape> result = broadcast_to(pattern.graph, value);
  if (!result) {
    return false;
  }
  constant.type.shape = padded_to_rank(constant.type.shape, result->size() + 1);
  if (constant.data) {
    constant.data = constant.data->viewed_as(constant.type);
  }
  return true;
}

bool broadcast_elsewhere(const Target& /*target*/, PatternGraph& pattern,
                         const std::string& value) {
  Value& constant = pattern.graph.value(value);
  const std::optional<Shape> result = broadcast_to(pattern.graph, value);
  if (!result || result->size() < 2 || constant.data) {
    return false;
  }
  // Along the last axis, or along the one before if it ran along the last.
  const Shape& own = constant.type.shape;
  const bool runs_along_last = !own.empty() && own.back() > 1;
  constant.type.shape = runs_along_last ? Shape{result->end()[-2], 1} : Shape{result->back()};
  return true;
}

}  // namespace opsweep::changes
