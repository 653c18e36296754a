#include "core/links.h"

#include <set>

namespace opsweep {
namespace {

void rename_each(std::vector<std::string>& names, const Renaming& renaming) {
  for (std::string& name : names) {
    if (const auto found = renaming.find(name); found != renaming.end()) {
      name = found->second;
    }
  }
}

std::set<std::string> names_defined_in(const Graph& body) {
  std::set<std::string> names;
  for (const auto& entry : body.values) {
    names.insert(entry.first);
  }
  for (const Node& node : body.nodes) {
    names.insert(node.outputs.begin(), node.outputs.end());
  }
  return names;
}

Graph with_captures_renamed(Graph body, const Renaming& wanted) {
  const std::set<std::string> own = names_defined_in(body);
  std::set<std::string> taken = own;
  taken.insert(body.outputs.begin(), body.outputs.end());
  for (const Node& node : body.nodes) {
    const std::vector<std::string> read = node.reads();
    taken.insert(read.begin(), read.end());
  }
  for (const auto& entry : wanted) {
    taken.insert(entry.second);
  }
  Renaming renaming;
  for (const auto& [from, to] : wanted) {
    if (own.contains(from)) {
      continue;  // the body's own value hides the outer one
    }
    renaming[from] = to;
    // A value of the body's own that would hide the new name makes way for it.
    if (own.contains(to) && !renaming.contains(to)) {
      std::string spare = to;
      while (!taken.insert(spare).second) {
        spare += '\'';
      }
      if (auto entry = body.values.extract(to); !entry.empty()) {
        entry.key() = spare;
        body.values.insert(std::move(entry));
      }
      renaming[to] = spare;
    }
  }
  for (Node& node : body.nodes) {
    rename_reads(node, renaming);
    rename_each(node.outputs, renaming);
  }
  rename_each(body.inputs, renaming);
  rename_each(body.outputs, renaming);
  return body;
}

}  // namespace

Links::Links(const Graph& graph) {
  ends_.reserve(graph.values.size());
  for (const Node& node : graph.nodes) {
    for (const std::string& name : node.reads()) {
      ends_[name].readers.push_back(&node);
    }
    for (const std::string& name : node.outputs) {
      ends_[name].producer = &node;
    }
  }
  for (const std::string& name : graph.outputs) {
    ends_[name].is_output = true;
  }
  ends_.erase("");
}

const Links::Ends& Links::of(const std::string& name) const {
  static const Ends none;
  const auto found = ends_.find(name);
  return found == ends_.end() ? none : found->second;
}

const Node* Links::sole_reader(const std::string& name) const {
  const Ends& ends = of(name);
  return ends.readers.size() == 1 && !ends.is_output ? ends.readers[0] : nullptr;
}

void rename_captures(Node& node, const Renaming& renaming) {
  Renaming needed;
  for (const std::string& name : node.captures()) {
    if (const auto found = renaming.find(name); found != renaming.end()) {
      needed.insert(*found);
    }
  }
  if (needed.empty()) {
    return;
  }
  for (auto& attribute : node.attributes) {
    if (auto* body = std::get_if<Subgraph>(&attribute.second)) {
      body->graph = std::make_shared<const Graph>(with_captures_renamed(*body->graph, needed));
    }
  }
}

void rename_reads(Node& node, const Renaming& renaming) {
  rename_each(node.inputs, renaming);
  rename_captures(node, renaming);
}

}  // namespace opsweep
