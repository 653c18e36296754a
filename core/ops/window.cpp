#include "core/ops/window.h"

#include <algorithm>

#include "core/ops/explicit_window.h"

namespace opsweep {
namespace {

// Keeps products of two window sizes far from overflow.
constexpr int64_t largest_setting = int64_t{1} << 30;

std::vector<int64_t> setting(const NodeView& node, std::string_view name, size_t count,
                             int64_t least) {
  if (!node.has(name)) {
    return std::vector<int64_t>(count, least);
  }
  const std::vector<int64_t>& values = node.integers(name);
  node.require(values.size() == count, "{} has {} values, not {}", name, values.size(), count);
  for (const int64_t value : values) {
    node.require(least <= value && value <= largest_setting, "{} holds {}, outside [{}, 2^30]",
                 name, value, least);
  }
  return values;
}

Shape kernel_shape(const NodeView& node, size_t axes) {
  if (!node.has_input(1) || node.op().operand(1).kind == OperandKind::parameter) {
    node.require(node.has("kernel_shape"), "needs the attribute 'kernel_shape'");
    return setting(node, "kernel_shape", axes, 1);
  }
  node.require(node.rank(1) == node.rank(0), "the weights have rank {}, the input rank {}",
               node.rank(1), node.rank(0));
  Shape kernel(node.shape(1).begin() + 2, node.shape(1).end());
  node.require(element_count(kernel) > 0 && element_count(kernel) <= largest_setting,
               "the kernel {} is empty or too large", to_string(kernel));
  node.require(!node.has("kernel_shape") || node.integers("kernel_shape") == kernel,
               "kernel_shape differs from the weights' {}", to_string(kernel));
  return kernel;
}

void pad_to_same(WindowAxis& axis, bool extra_at_end) {
  const int64_t outputs = ceil_div(axis.input, axis.stride);
  const int64_t total =
      std::max<int64_t>((outputs - 1) * axis.stride + axis.span() - axis.input, 0);
  axis.pad_begin = extra_at_end ? total / 2 : total - total / 2;
  axis.pad_end = total - axis.pad_begin;
}

int64_t output_size(const WindowAxis& axis, bool round_up) {
  const int64_t room = axis.input + axis.pad_begin + axis.pad_end - axis.span();
  if (!round_up) {
    return room < 0 ? 0 : room / axis.stride + 1;
  }
  // A last window that would start in the trailing padding is dropped.
  const int64_t last = ceil_div(room, axis.stride);
  return room <= -axis.stride ? 0 : last + (axis.source(last, 0) < axis.input ? 1 : 0);
}

/// With no pads and no outputs yet.
Window unpadded_window(const NodeView& node, const Shape& sizes, const Shape& kernel) {
  const auto strides = setting(node, "strides", sizes.size(), 1);
  const auto dilations = setting(node, "dilations", sizes.size(), 1);
  Window window;
  for (size_t i = 0; i < sizes.size(); ++i) {
    window.push_back({sizes[i], kernel[i], strides[i], dilations[i]});
  }
  return window;
}

Window unpadded_window(const NodeView& node) {
  node.require(node.rank(0) >= 3, "the input has rank {}, below 3", node.rank(0));
  const Shape sizes(node.shape(0).begin() + 2, node.shape(0).end());
  return unpadded_window(node, sizes, kernel_shape(node, sizes.size()));
}

Window with_pads_and_outputs(const NodeView& node, Window window) {
  const size_t axes = window.size();
  const auto pads = setting(node, "pads", 2 * axes, 0);
  const std::string auto_pad = node.has("auto_pad") ? node.text("auto_pad") : "NOTSET";
  const bool round_up = node.has("ceil_mode") && node.integer("ceil_mode") != 0;
  for (size_t i = 0; i < axes; ++i) {
    WindowAxis& axis = window[i];
    if (auto_pad.starts_with("SAME")) {
      pad_to_same(axis, auto_pad == "SAME_UPPER");
    } else if (auto_pad == "NOTSET") {
      axis.pad_begin = pads[i];
      axis.pad_end = pads[axes + i];
    }
    axis.output = output_size(axis, round_up);
    node.require(axis.output > 0, "the kernel spans {}, more than the padded input's {}",
                 axis.span(), axis.input + axis.pad_begin + axis.pad_end);
  }
  return window;
}

}  // namespace

Window window_of(const NodeView& node) {
  return with_pads_and_outputs(node, unpadded_window(node));
}

Window window_over(const NodeView& node, const Shape& sizes, const Shape& kernel) {
  element_count(sizes);  // throws for a size that is negative or overflows
  node.require(element_count(kernel) > 0 && element_count(kernel) <= largest_setting,
               "the kernel {} is empty or too large", to_string(kernel));
  return with_pads_and_outputs(node, unpadded_window(node, sizes, kernel));
}

Window transposed_window_of(const NodeView& node) {
  Window window = unpadded_window(node);
  const size_t axes = window.size();
  const auto pads = setting(node, "pads", 2 * axes, 0);
  const auto extras = setting(node, "output_padding", axes, 0);
  const auto outputs = setting(node, "output_shape", axes, 1);
  const std::string auto_pad = node.has("auto_pad") ? node.text("auto_pad") : "NOTSET";
  for (size_t i = 0; i < axes; ++i) {
    WindowAxis& axis = window[i];
    const int64_t stretched = element_count(Shape{axis.input, axis.stride});
    const int64_t full = stretched - axis.stride + axis.span() + extras[i];
    if (node.has("output_shape") || auto_pad.starts_with("SAME")) {
      const int64_t total = full - (node.has("output_shape") ? outputs[i] : stretched);
      // An output larger than the inputs reach grows at its end.
      axis.pad_begin =
          std::max<int64_t>(auto_pad == "SAME_UPPER" ? total / 2 : total - total / 2, 0);
      axis.pad_end = total - axis.pad_begin;
    } else if (auto_pad == "NOTSET") {
      axis.pad_begin = pads[i];
      axis.pad_end = pads[axes + i];
    }
    axis.output = full - axis.pad_begin - axis.pad_end;
    node.require(axis.output > 0, "the pads leave nothing of an output of {}", full);
  }
  return window;
}

Shape along(const Window& window, int64_t WindowAxis::* member) {
  Shape values;
  for (const WindowAxis& axis : window) {
    values.push_back(axis.*member);
  }
  return values;
}

Shape output_shape(Shape leading, const Window& window) {
  for (const WindowAxis& axis : window) {
    leading.push_back(axis.output);
  }
  return leading;
}

std::vector<AttributeSpec> with_window_attributes(std::vector<AttributeSpec> others) {
  others.push_back({"auto_pad", "NOTSET", {"NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER"}});
  others.push_back({"kernel_shape"});
  others.push_back({"pads"});
  others.push_back({"strides"});
  return others;
}

std::vector<Feature> with_window_features(std::vector<Feature> others,
                                          Window (*resolve)(const NodeView&)) {
  using AxisReader = int64_t (*)(const WindowAxis&);
  const auto add = [&](std::string_view name, std::string_view meaning, AxisReader read,
                       double least) {
    size_t position = 0;
    for (const char* letter : {"w", "h", "d"}) {
      ++position;
      others.push_back({fmt::format("{}.{}", name, letter), std::string(meaning),
                        [=](const NodeView& node) -> FeatureValue {
                          const Window window = resolve(node);
                          return position <= window.size() ? read(window[window.size() - position])
                                                           : FeatureValue();
                        },
                        least});
    }
  };
  add("kernel", "kernel size along the axis", [](auto& axis) { return axis.kernel; }, 1);
  add("stride", "stride along the axis", [](auto& axis) { return axis.stride; }, 1);
  add("dilation", "dilation along the axis", [](auto& axis) { return axis.dilation; }, 1);
  add(
      "pad", "the larger of the axis's two pads",
      [](auto& axis) { return std::max(axis.pad_begin, axis.pad_end); }, 0);
  others.push_back(
      {"pad.symmetric", "every axis has equal pads at both ends", [resolve](const NodeView& node) {
         return std::ranges::all_of(
             resolve(node), [](const WindowAxis& axis) { return axis.pad_begin == axis.pad_end; });
       }});
  others.push_back({"dilated", "some axis has a dilation above 1", [resolve](const NodeView& node) {
                      return std::ranges::any_of(
                          resolve(node), [](const WindowAxis& axis) { return axis.dilation > 1; });
                    }});
  return others;
}

}  // namespace opsweep
