#include "core/graph.h"

#include <algorithm>
#include <set>
#include <utility>

#include "core/error.h"
#include "core/indexed_graph.h"

namespace opsweep {
namespace {

bool contains(const std::vector<std::string>& names, std::string_view name) {
  return std::ranges::find(names, name) != names.end();
}

}  // namespace

std::vector<const Graph*> Node::bodies() const {
  std::vector<const Graph*> graphs;
  for (const auto& attribute : attributes) {
    if (const auto* body = std::get_if<Subgraph>(&attribute.second)) {
      graphs.push_back(body->graph.get());
    }
  }
  return graphs;
}

std::vector<std::string> Node::captures() const {
  std::vector<std::string> names;
  for (const Graph* body : bodies()) {
    std::set<std::string> settled(names.begin(), names.end());
    const auto offer = [&](const std::string& used) {
      if (!body->values.contains(used) && settled.insert(used).second) {
        names.push_back(used);
      }
    };
    for (const Node& node : body->nodes) {
      std::ranges::for_each(node.reads(), offer);
      settled.insert(node.outputs.begin(), node.outputs.end());
    }
    std::ranges::for_each(body->outputs, offer);
  }
  return names;
}

std::vector<std::string> Node::reads() const {
  std::vector<std::string> names = inputs;
  std::erase(names, "");
  const std::vector<std::string> captured = captures();
  names.insert(names.end(), captured.begin(), captured.end());
  return names;
}

const Value& Graph::value(std::string_view name) const {
  const IndexedGraph* index = IndexedGraph::of(*this);
  if (const Value* value = index != nullptr ? index->find(name) : nullptr) {
    return *value;
  }
  const auto found = values.find(name);
  if (found == values.end()) {
    throw InputError("tensor '{}' is used but never defined", name);
  }
  return found->second;
}

Value& Graph::value(std::string_view name) {
  return const_cast<Value&>(std::as_const(*this).value(name));
}

bool Graph::is_output(std::string_view name) const {
  const IndexedGraph* index = IndexedGraph::of(*this);
  return index != nullptr ? index->links().is_output(std::string(name)) : contains(outputs, name);
}

const Node* Graph::producer(std::string_view name) const {
  if (const IndexedGraph* index = IndexedGraph::of(*this)) {
    return index->links().producer(std::string(name));
  }
  const auto found =
      std::ranges::find_if(nodes, [&](const Node& node) { return contains(node.outputs, name); });
  return found == nodes.end() ? nullptr : &*found;
}

std::vector<const Node*> Graph::consumers(std::string_view name) const {
  std::vector<const Node*> result;
  if (const IndexedGraph* index = IndexedGraph::of(*this)) {
    std::ranges::unique_copy(index->links().readers(std::string(name)), std::back_inserter(result));
    return result;
  }
  for (const Node& node : nodes) {
    if (contains(node.inputs, name) || contains(node.captures(), name)) {
      result.push_back(&node);
    }
  }
  return result;
}

std::string Graph::unused_name(const std::string& stem) const {
  if (!values.contains(stem)) {
    return stem;
  }
  // Counting from 1 would take quadratic time where thousands of nodes copy one constant.
  size_t number = values.contains(stem + "64") ? values.size() : 1;
  while (values.contains(stem + std::to_string(number))) {
    ++number;
  }
  return stem + std::to_string(number);
}

std::string Graph::add_constant(const std::string& stem, Tensor data) {
  std::string name = unused_name(stem);
  values[name] = {.type = data.type(), .constant = true, .data = std::move(data)};
  return name;
}

void Graph::bind_inputs(std::span<const Tensor> tensors) {
  if (tensors.size() != inputs.size()) {
    throw InputError("the graph takes {} inputs, not {}", inputs.size(), tensors.size());
  }
  for (size_t i = 0; i < inputs.size(); ++i) {
    Value& input = value(inputs[i]);
    if (tensors[i].dtype() != input.type.dtype || tensors[i].shape() != input.type.shape) {
      throw InputError("input '{}' is {}, not {}", inputs[i], to_string(input.type),
                       to_string(tensors[i].type()));
    }
    input.data = tensors[i].viewed_as(input.type);
  }
}

std::vector<Tensor> Graph::output_data() const {
  std::vector<Tensor> tensors;
  for (const std::string& name : outputs) {
    tensors.push_back(value(name).data.value());
  }
  return tensors;
}

}  // namespace opsweep
