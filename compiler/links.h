#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "core/graph.h"

namespace opsweep {

/// Who writes and who reads each tensor, for passes that ask about every node. It holds until nodes
/// are added or erased.
class Links {
 public:
  explicit Links(const Graph& graph);

  const Node* producer(const std::string& name) const { return of(name).producer; }
  /// A node appears once for each time that it reads the tensor.
  const std::vector<const Node*>& readers(const std::string& name) const {
    return of(name).readers;
  }
  bool is_output(const std::string& name) const { return of(name).is_output; }
  /// Null unless one node reads the tensor, once, and it is no output of the graph.
  const Node* sole_reader(const std::string& name) const;

 private:
  struct Ends {
    const Node* producer = nullptr;
    std::vector<const Node*> readers;
    bool is_output = false;
  };

  const Ends& of(const std::string& name) const;

  std::unordered_map<std::string, Ends> ends_;
};

}  // namespace opsweep
