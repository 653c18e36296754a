#include "conformance/targets/rules/layout_features.h"

#include <algorithm>

#include "conformance/targets/rules/content_features.h"

namespace opsweep {
namespace {

struct LayoutAxis {
  char letter;
  /// Counted from the end of a tensor that has its channels last. The batch is none of them.
  size_t position;
};

constexpr std::array<LayoutAxis, 4> layout_axes{{{'c', 1}, {'w', 2}, {'h', 3}, {'d', 4}}};

FeatureValue size_along(const Shape& shape, const LayoutAxis& axis) {
  return axis.position < shape.size() ? from_end(shape, axis.position) : FeatureValue();
}

/// `maps.h` covers every spatial axis before the width.
FeatureValue largest_of_maps(const NodeView& node, const LayoutAxis& axis) {
  std::vector<std::string> maps = tensors_called(node, "output");
  for (size_t i = 0; i < node.input_count(); ++i) {
    if (node.is_feature_map(i)) {
      maps.push_back(node.node().inputs[i]);
    }
  }
  std::vector<int64_t> sizes;
  for (const std::string& name : maps) {
    const Shape& shape = node.graph().value(name).type.shape;
    if (axis.position < shape.size()) {
      const auto own = shape.end() - static_cast<ptrdiff_t>(axis.position);
      sizes.insert(sizes.end(), axis.letter == 'h' ? shape.begin() + 1 : own, own + 1);
    }
  }
  return sizes.empty() ? FeatureValue() : std::ranges::max(sizes);
}

}  // namespace

std::optional<Feature> following_layout(const Operator& op, Feature feature) {
  const size_t dot = feature.name.find('.');
  const auto* axis = std::ranges::find(layout_axes, feature.name.back(), &LayoutAxis::letter);
  if (dot == std::string::npos || dot + 2 != feature.name.size() || axis == layout_axes.end()) {
    return std::nullopt;
  }
  const std::string tensor = feature.name.substr(0, dot);
  const auto operand = std::ranges::find(op.operands, tensor, &Operand::name);
  if (operand == op.operands.end() && tensor != "input" && tensor != "output" && tensor != "maps") {
    return std::nullopt;
  }
  if (!op.channels_last) {
    return feature;
  }
  const bool is_weights = operand != op.operands.end() && operand->kind == OperandKind::weights;
  feature.read = [=, channels_first = feature.read](const NodeView& node) {
    if (!is_weights && !node.op().channels_last(node)) {
      return channels_first(node);
    }
    if (tensor == "maps") {
      return largest_of_maps(node, *axis);
    }
    const std::vector<std::string> names = tensors_called(node, tensor);
    return names.empty() ? FeatureValue()
                         : size_along(node.graph().value(names[0]).type.shape, *axis);
  };
  return feature;
}

}  // namespace opsweep
