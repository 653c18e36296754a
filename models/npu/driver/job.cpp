#include "models/npu/driver/job.h"

#include <numeric>

#include "models/npu/driver/passes.h"

namespace opsweep::npu {

Job::Job(const Graph& graph, std::span<const Node* const> nodes, const Config& config,
         const sim::Tiling& tiling)
    : sim::Job(graph, nodes, tiling, config.fault), config_(config) {
  const std::set<const Node*> own(nodes.begin(), nodes.end());
  for (const Node* node : nodes) {
    private_values_.insert(node->inputs.begin(), node->inputs.end());
  }
  const auto publish = [&](const std::vector<std::string>& names) {
    for (const std::string& name : names) {
      private_values_.erase(name);
    }
  };
  publish(graph.outputs);
  for (const Node& node : graph.nodes) {
    if (!own.contains(&node)) {
      publish(node.reads());
    }
  }
}

Data Job::stored(const NodeView& node, size_t index, const std::optional<AxisOrder>& order) {
  return {input(node, index, order), format_for(node.input(index))};
}

Data Job::operand(const NodeView& node, size_t index, const std::optional<AxisOrder>& order) {
  Data data = stored(node, index, order);
  const std::optional<Quantisation>& codes = node.input(index).quantisation;
  if (!codes || !codes->per_channel()) {
    return data;
  }
  const Data scales = along_axis(reals({codes->scales.begin(), codes->scales.end()}), codes->axis,
                                 data.view.rank());
  Data values = temporary({}, data.shape(), data.view.memory_order());
  map(*this, {data, scales}, values,
      [](Microcode& code) { code.write(code.steps(0) * code.value(1)); });
  return values;
}

Data Job::result(const NodeView& node, size_t index, std::optional<AxisOrder> order) {
  if (!order && node.has_input(0) && node.shape(0).size() == node.output(index).shape.size() &&
      !node.is_constant(0)) {
    order = input(node, 0).memory_order();
  }
  return {output(node, index, order), format_for(node.output(index))};
}

void Job::deliver(const NodeView& node, size_t index, const Data& data) {
  if (data.format == format_for(node.output(index)) &&
      private_values_.contains(node.node().outputs[index])) {
    alias(node, index, data.view);
  } else {
    // The host takes row-major arrays, so a permutation is the NPU's work and not the host's.
    copy(*this, data, result(node, index, sim::row_major(data.view.rank())));
  }
}

Data Job::counting(int64_t count) {
  std::vector<int64_t> numbers(count);
  std::iota(numbers.begin(), numbers.end(), 0);
  return integers(numbers);
}

Data Job::temporary(const Format& format, const Shape& shape,
                    const std::optional<AxisOrder>& order) {
  return {scratch(size_of(format.type), shape, order.value_or(sim::row_major(shape.size()))),
          format};
}

}  // namespace opsweep::npu
