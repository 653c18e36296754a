#include "core/ops/operator.h"

#include <algorithm>

#include "core/ops/early_opsets.h"
#include "core/ops/own_operator.h"
#include "core/ops/unknown_operator.h"

namespace opsweep {
namespace {

void check_kind(const NodeView& node, const Operand& operand, const TensorType& type) {
  const auto has_come = [&](std::optional<int> since) { return since && *since <= node.opset(); };
  node.require(
      type.sequence_length.has_value() == operand.is_sequence || has_come(operand.sequences_since),
      "input '{}' must be a {}", operand.name, operand.is_sequence ? "sequence" : "tensor");
  node.require(!type.is_optional || has_come(operand.optionals_since),
               "input '{}' cannot be an optional", operand.name);
}

void check_operands(const NodeView& node) {
  const Operator& op = node.op();
  const bool variadic = !op.operands.empty() && op.operands.back().arity == Arity::variadic;
  node.require(variadic || node.input_count() <= op.operands.size(),
               "takes at most {} inputs, not {}", op.operands.size(), node.input_count());
  const TypeSet allowed = op.types_at(node.opset());
  std::optional<DType> shared;
  for (size_t i = 0; i < std::max(op.operands.size(), node.input_count()); ++i) {
    const Operand& operand = op.operand(i);
    if (!node.has_input(i)) {
      const bool empty_tail = operand.arity == Arity::variadic && i >= node.input_count() &&
                              op.operands[0].arity == Arity::optional;
      node.require(operand.arity == Arity::optional || operand.since > node.opset() || empty_tail,
                   "needs its input '{}'", operand.name);
      continue;
    }
    node.require(operand.since <= node.opset(), "has no input '{}' before opset {}", operand.name,
                 operand.since);
    check_kind(node, operand, node.input(i));
    const DType type = node.input(i).real_dtype();
    if (operand.own_types) {
      node.require(operand.own_types->contains(type), "input '{}' cannot be {}", operand.name,
                   name_of(type));
    } else if (operand.kind != OperandKind::parameter) {
      node.require(allowed.contains(type), "does not take {} at opset {}", name_of(type),
                   node.opset());
      node.require(shared.value_or(type) == type, "mixes {} and {}", name_of(shared.value_or(type)),
                   name_of(type));
      shared = type;
    }
  }
}

void check_attributes(const NodeView& node) {
  for (const auto& [name, value] : node.node().attributes) {
    const AttributeSpec* spec = node.op().attribute(name, node.opset());
    node.require(spec != nullptr, "has no attribute '{}' at opset {}", name, node.opset());
    if (!spec->choices.empty()) {
      const std::string& word = node.text(name);
      node.require(std::ranges::find(spec->choices, word) != spec->choices.end(),
                   "{} is '{}', not one of {}", name, word, fmt::join(spec->choices, ", "));
    }
  }
}

}  // namespace

TypeSet Operator::types_at(int opset) const {
  TypeSet result;
  for (const TypesSince& entry : types) {
    result = entry.since <= opset ? result | entry.types : result;
  }
  return result;
}

const Operand& Operator::operand(size_t index) const {
  return operands.at(std::min(index, operands.size() - 1));
}

const AttributeSpec* Operator::attribute(std::string_view name, int opset) const {
  const auto found = std::ranges::find_if(attributes, [&](const AttributeSpec& spec) {
    return spec.name == name && spec.since <= opset && opset <= spec.until;
  });
  return found == attributes.end() ? nullptr : &*found;
}

Registry<Operator>& operators() {
  static Registry<Operator> registry;
  return registry;
}

const Operator* known_operator(std::string_view name) {
  const Operator* op = operators().find(name);
  if (op != nullptr) {
    return op;
  }
  return is_unknown(name) ? &unknown_operator() : find_own_operator(name);
}

const Operator& find_operator(std::string_view name) {
  const Operator* op = known_operator(name);
  if (op == nullptr) {
    throw InputError("unknown operator '{}'{}", name, suggestion(name, operators().names()));
  }
  return *op;
}

void check_declaration(const NodeView& node) {
  const int since = node.op().versions.front();
  node.require(since <= std::max(node.opset(), first_settled_opset),
               "needs opset {} or later, not {}", since, node.opset());
  node.require(node.output_count() > 0, "has no outputs");
  check_operands(node);
  check_attributes(node);
}

Sizes sizes_of_inputs(const NodeView& node) {
  Sizes sizes = Sizes::exact;
  for (size_t i = 0; i < node.input_count(); ++i) {
    if (node.has_input(i)) {
      sizes = std::max(sizes, node.input(i).sizes);
    }
  }
  return sizes;
}

OutputTypes infer_outputs(const NodeView& node) {
  check_declaration(node);
  OutputTypes types = node.op().infer(node);
  node.require(node.output_count() <= types.size(), "gives at most {} outputs, not {}",
               types.size(), node.output_count());
  types.resize(node.output_count());
  const Sizes inherited = node.op().states_sizes ? Sizes::exact : sizes_of_inputs(node);
  for (TensorType& type : types) {
    type.sizes = std::max(type.sizes, inherited);
    element_count(type.shape);  // throws for a size that is negative or overflows
  }
  return types;
}

void define_outputs(Graph& graph, const Node& node) {
  OutputTypes types = infer_outputs(NodeView(graph, node));
  for (size_t i = 0; i < types.size(); ++i) {
    if (!node.outputs[i].empty()) {
      graph.values[node.outputs[i]] = {.type = std::move(types[i])};
    }
  }
}

OutputTypes with_shape(const NodeView& node, Shape shape) {
  return {{node.input(0).real_dtype(), std::move(shape)}};
}

OutputTypes like_input(const NodeView& node) { return with_shape(node, node.shape(0)); }

}  // namespace opsweep
