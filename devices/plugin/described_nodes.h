#pragma once

#include <deque>

#include "conformance/targets/target.h"
#include "devices/node_set_up.h"
#include "devices/plugin/opsweep/plugin.h"

namespace opsweep {

/// Why plugin.h cannot describe the node, or nothing if it can.
std::optional<std::string> beyond_plugins(const NodeView& node);

/// Nodes in the structures of plugin.h, with all that those point to. The plugin gets copies of the
/// data, so it cannot change what it will be judged against.
class DescribedNodes {
 public:
  /// For `place`.
  DescribedNodes(const NodeView& node, const Options& options);
  /// For `run`. It has data if all that the nodes read from outside has.
  DescribedNodes(const Graph& graph, std::span<const Node* const> nodes,
                 const Arithmetic& arithmetic);
  DescribedNodes(const DescribedNodes&) = delete;
  DescribedNodes& operator=(const DescribedNodes&) = delete;
  ~DescribedNodes() = default;

  std::span<const opsweep_node> nodes() const { return nodes_; }
  bool has_data() const { return has_data_; }

  /// Gives the graph the results that leave the job. Throws if the plugin wrote anywhere else.
  void hand_back(Graph& graph) const;

 private:
  struct Operand {
    opsweep_tensor described{};
    bool is_result = false;
    /// The elements and then a guard. Empty without data.
    std::string bytes;
  };

  struct Lists {
    std::vector<const opsweep_tensor*> inputs;
    std::vector<const opsweep_tensor*> outputs;
    std::map<std::string, PlainAttribute> attributes;
    SetUp set_up;
    std::vector<opsweep_parameter> parameters;
    std::vector<const char*> options;
  };

  void add(const NodeView& node, SetUp set_up, const Options& options);
  const opsweep_tensor* operand(const Graph& graph, const std::string& name, bool is_result);

  bool has_data_ = false;
  std::map<std::string, Operand> operands_;
  std::deque<Lists> lists_;
  std::vector<opsweep_node> nodes_;
  /// Names that are not in the graph as they are given.
  std::deque<std::string> texts_;
};

}  // namespace opsweep
