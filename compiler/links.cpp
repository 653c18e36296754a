#include "compiler/links.h"

namespace opsweep {

Links::Links(const Graph& graph) {
  for (const Node& node : graph.nodes) {
    for (const std::string& name : node.inputs) {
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

}  // namespace opsweep
