#include "core/ops/node_view.h"

#include "core/ops/operator.h"
#include "core/ops/typing.h"

namespace opsweep {

NodeView::NodeView(const Graph& graph, const Node& node)
    : graph_(&graph), node_(&node), op_(&find_operator(node.op)) {}

void NodeView::fail(fmt::string_view format, fmt::format_args args) const {
  throw InputError("{} ({}): {}", node_->name, public_name(node_->op), fmt::vformat(format, args));
}

const Value& NodeView::input_value(size_t i) const {
  require(has_input(i), "input {} is missing", i);
  return graph_->value(node_->inputs[i]);
}

bool NodeView::is_feature_map(size_t i) const {
  return has_input(i) && !is_constant(i) && op_->operand(i).kind != OperandKind::parameter;
}

const Tensor& NodeView::data(size_t i) const {
  const Value& value = input_value(i);
  if (!value.data) {
    throw NotYetKnown("{} ({}): input '{}' must be known before execution", node_->name, node_->op,
                      node_->inputs[i]);
  }
  return *value.data;
}

double NodeView::scalar_or(size_t i, double absent) const {
  if (!has_input(i)) {
    return absent;
  }
  require(input(i).elements() == 1, "input '{}' must hold one value", node_->inputs[i]);
  return data(i).real(0);
}

const Attribute* NodeView::find(std::string_view name) const {
  if (const auto given = node_->attributes.find(name); given != node_->attributes.end()) {
    return &given->second;
  }
  const AttributeSpec* spec = op_->attribute(name, opset());
  return spec != nullptr && spec->initial ? &*spec->initial : nullptr;
}

template <class T>
const T& NodeView::attribute(std::string_view name, std::string_view kind) const {
  const Attribute* found = find(name);
  require(found != nullptr, "needs the attribute '{}'", name);
  require(std::holds_alternative<T>(*found), "attribute '{}' must be {}", name, kind);
  return std::get<T>(*found);
}

int64_t NodeView::integer(std::string_view name) const {
  return attribute<int64_t>(name, "an integer");
}

double NodeView::real(std::string_view name) const { return attribute<float>(name, "a float"); }

const std::string& NodeView::text(std::string_view name) const {
  return attribute<std::string>(name, "a string");
}

const std::vector<int64_t>& NodeView::integers(std::string_view name) const {
  return attribute<std::vector<int64_t>>(name, "a list of integers");
}

const std::vector<float>& NodeView::reals(std::string_view name) const {
  return attribute<std::vector<float>>(name, "a list of floats");
}

const std::vector<std::string>& NodeView::texts(std::string_view name) const {
  return attribute<std::vector<std::string>>(name, "a list of strings");
}

const Tensor& NodeView::tensor(std::string_view name) const {
  return attribute<Tensor>(name, "a tensor");
}

const Graph& NodeView::subgraph(std::string_view name) const {
  return *attribute<Subgraph>(name, "a graph").graph;
}

std::optional<std::vector<int64_t>> NodeView::list(std::string_view name, size_t i) const {
  if (has_input(i)) {
    return data(i).integers();
  }
  return has(name) ? std::optional(integers(name)) : std::nullopt;
}

size_t NodeView::normalised_axis(int64_t axis, int64_t rank) const {
  require(-rank <= axis && axis < rank, "axis {} is outside a tensor of rank {}", axis, rank);
  return axis < 0 ? axis + rank : axis;
}

}  // namespace opsweep
