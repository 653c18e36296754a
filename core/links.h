#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "core/graph.h"

namespace opsweep {

/// Who writes and who reads each value, for passes that ask about every node. A node reads what its
/// bodies capture. It holds until nodes are added or erased.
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

using Renaming = std::map<std::string, std::string>;

/// Makes the node's bodies read each value of `renaming` where they captured its key.
void rename_captures(Node& node, const Renaming& renaming);

/// The same for the node's inputs too.
void rename_reads(Node& node, const Renaming& renaming);

}  // namespace opsweep
