#include "models/bpu/driver/views.h"

namespace opsweep::bpu {
namespace {

const sim::Fault view_of_any_layout(
    "bpu", "reshape_view_ignores_layout",
    "A Reshape of a result is taken for a view, though that result has its channels last.",
    {.reach = Reach::graph});

bool reshapes(const std::string& op) {
  return op == "Reshape" || op == "Flatten" || op == "Squeeze" || op == "Unsqueeze";
}

}  // namespace

bool keeps_codes(const NodeView& node) {
  for (size_t i = 0; i < node.output_count(); ++i) {
    if (!node.has_output(i) || node.output(i).dtype != node.input(0).dtype ||
        node.output(i).quantisation != node.input(0).quantisation) {
      return false;
    }
  }
  return true;
}

bool lower_as_view(const NodeView& node, Job& job) {
  const std::string& op = node.node().op;
  if ((op != "Split" && !reshapes(op)) || !keeps_codes(node) ||
      node.graph().producer(node.node().inputs[0]) == nullptr) {
    return false;
  }
  const View input = job.input(node, 0);
  if (op == "Split") {
    int64_t offset = 0;
    for (size_t i = 0; i < node.output_count(); ++i) {
      const int64_t length = node.output(i).shape[node.axis()];
      job.alias(node, i, input.sliced(node.axis(), offset, length));
      offset += length;
    }
    return true;
  }
  const Shape& shape = node.output().shape;
  bool is_row_major = input.merged().strides == std::vector<int64_t>{input.width};
  job.config().fault.inject(view_of_any_layout, [&] {
    is_row_major = input.range().end - input.range().begin == input.bytes();
  });
  if (is_row_major) {
    job.alias(node, 0,
              View::dense(input.address, input.width, shape, sim::row_major(shape.size())));
  }
  return is_row_major;
}

}  // namespace opsweep::bpu
