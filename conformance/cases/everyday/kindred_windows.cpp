#include <algorithm>
#include <array>
#include <set>

#include "conformance/cases/everyday/kindred.h"
#include "core/ops/window.h"

namespace opsweep {
namespace {

constexpr int64_t channels = 8;
/// Dense, grouped and depthwise.
constexpr std::array<int64_t, 3> group_counts{1, 2, channels};

/// The settings that every axis of a window shares.
struct Habit {
  int64_t kernel;
  int64_t stride = 1;
  int64_t dilation = 1;
};

std::vector<Habit> convolution_habits(size_t axes) {
  std::vector<Habit> habits;
  for (const int64_t kernel : {1, 2, 3, 4, 5, 6, 7, 8, 9, 11}) {
    for (const int64_t stride : {1, 2, 3, 4}) {
      if (stride <= std::max<int64_t>(kernel, 2)) {
        habits.push_back({kernel, stride});
      }
    }
  }
  for (const int64_t large : {13, 15, 17, 21, 31}) {
    habits.push_back({large});
  }
  for (const int64_t patch : {5, 6, 7, 8, 14, 16, 32}) {
    habits.push_back({patch, patch});
  }
  for (const int64_t dilation : {2, 3, 4, 5, 6, 8, 9, 12, 16, 18, 24}) {
    habits.push_back({3, 1, dilation});
  }
  for (const int64_t dilation : {2, 3, 4}) {
    habits.insert(habits.end(), {{5, 1, dilation}, {7, 1, dilation}});
  }
  // WaveNets double their dilation from layer to layer.
  for (int64_t dilation = 2; dilation <= 512 && axes == 1; dilation *= 2) {
    habits.insert(habits.end(), {{2, 1, dilation}, {3, 1, dilation}});
  }
  return habits;
}

/// Pools, and transposed convolutions, which undo them.
std::vector<Habit> resampling_habits() {
  std::vector<Habit> habits{{1, 2}};
  for (const int64_t kernel : {2, 3, 4, 5, 6, 7, 8, 9, 13, 16}) {
    for (const int64_t stride : std::set<int64_t>{1, 2, kernel / 2, kernel}) {
      habits.push_back({kernel, stride});
    }
  }
  return habits;
}

/// None; PyTorch's, which keeps the size; TensorFlow's, whose odd element goes to the end, and the
/// symmetric ones on either side of it; and in one dimension the causal pad.
std::set<std::pair<int64_t, int64_t>> usual_pads(const WindowAxis& axis, size_t axes) {
  const int64_t overlap = std::max<int64_t>(axis.span() - axis.stride, 0);
  std::set<std::pair<int64_t, int64_t>> pads{{0, 0},
                                             {(axis.span() - 1) / 2, (axis.span() - 1) / 2},
                                             {overlap / 2, overlap - overlap / 2},
                                             {overlap / 2, overlap / 2},
                                             {ceil_div(overlap, 2), ceil_div(overlap, 2)}};
  // Stems are padded by whatever gave their authors a round size.
  for (int64_t pad = 1; axis.stride > 1 && axis.dilation == 1 && 2 * pad < overlap; ++pad) {
    pads.emplace(pad, pad);
  }
  if (axes == 1) {
    pads.emplace(overlap, 0);
  }
  return pads;
}

/// Each habit with each usual pad. In two dimensions also as a strip along either axis.
std::vector<Window> windows_of(std::vector<Habit> habits, size_t axes) {
  // Audio codecs step by half of their kernel.
  for (int64_t stride = 2; stride <= 10 && axes == 1; ++stride) {
    habits.push_back({2 * stride, stride});
  }
  std::vector<Window> windows;
  for (const auto& [kernel, stride, dilation] : habits) {
    WindowAxis axis{.kernel = kernel, .stride = stride, .dilation = dilation};
    // A few outputs, and a size that the stride divides.
    axis.input = align_up(axis.span() + 3 * stride, stride);
    for (const auto& [begin, end] : usual_pads(axis, axes)) {
      axis.pad_begin = begin;
      axis.pad_end = end;
      windows.emplace_back(axes, axis);
      const bool keeps_size = stride == 1 && begin == end && begin + end == axis.span() - 1;
      if (axes == 2 && keeps_size && kernel > 1) {
        const WindowAxis across{.input = 5};
        windows.insert(windows.end(), {{axis, across}, {across, axis}});
      }
    }
  }
  return windows;
}

Shape joined(Shape first, const Shape& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

Attributes attributes_of(const Window& window, Attributes others) {
  others["strides"] = along(window, &WindowAxis::stride);
  others["dilations"] = along(window, &WindowAxis::dilation);
  others["pads"] =
      joined(along(window, &WindowAxis::pad_begin), along(window, &WindowAxis::pad_end));
  return others;
}

Shape image_of(const Window& window) {
  return joined({1, channels}, along(window, &WindowAxis::input));
}

Layer convolution(const std::string& op, const Window& window, int64_t groups, Attributes others) {
  others["group"] = groups;
  const Shape weights = joined({channels, channels / groups}, along(window, &WindowAxis::kernel));
  return kindred_layer(op, {image_of(window), weights, {channels}}, attributes_of(window, others));
}

std::vector<Layer> convolutions(const std::string& op) {
  std::vector<Layer> layers;
  for (const size_t axes : {2, 1}) {
    for (const Window& window : windows_of(convolution_habits(axes), axes)) {
      for (const int64_t groups : group_counts) {
        // Few networks group a kernel that is neither small nor depthwise.
        if (groups == 1 || groups == channels || window[0].kernel * window.back().kernel <= 25) {
          layers.push_back(convolution(op, window, groups, {}));
        }
      }
    }
  }
  return layers;
}

std::vector<Layer> transposed_convolutions(const std::string& op) {
  std::vector<Layer> layers;
  for (const size_t axes : {2, 1}) {
    for (Window& window : windows_of(resampling_habits(), axes)) {
      for (WindowAxis& axis : window) {
        axis.input = 4;
      }
      const WindowAxis& axis = window[0];
      // The output padding that makes the output a multiple of the input.
      const int64_t lacking = axis.stride - axis.span() + axis.pad_begin + axis.pad_end;
      if (axis.stride == 1) {
        continue;
      }
      for (const int64_t groups : {int64_t{1}, channels}) {
        layers.push_back(convolution(op, window, groups, {}));
        if (0 < lacking && lacking < axis.stride) {
          layers.push_back(
              convolution(op, window, groups, {{"output_padding", Shape(axes, lacking)}}));
        }
      }
    }
  }
  return layers;
}

/// Each window with each of these sets of further attributes.
std::vector<Layer> pools(const std::string& op, const std::vector<Attributes>& switches) {
  std::vector<Layer> layers;
  for (const size_t axes : {2, 1}) {
    for (const Window& window : windows_of(resampling_habits(), axes)) {
      for (Attributes attributes : switches) {
        attributes["kernel_shape"] = along(window, &WindowAxis::kernel);
        layers.push_back(kindred_layer(op, {image_of(window)}, attributes_of(window, attributes)));
        // Caffe rounds up, and so do the networks that came from it.
        if (window[0].stride > 1 && window[0].kernel <= 3) {
          attributes["ceil_mode"] = 1;
          Shape image = image_of(window);
          image.back() += 1;
          layers.push_back(kindred_layer(op, {image}, attributes_of(window, attributes)));
        }
      }
    }
  }
  return layers;
}

std::vector<Layer> max_pools(const std::string& op) { return pools(op, {{}}); }

std::vector<Layer> average_pools(const std::string& op) {
  return pools(op, {{}, {{"count_include_pad", 1}}});
}

const bool registered = kindreds().add({
    {"Conv", convolutions},
    {"ConvTranspose", transposed_convolutions},
    {"MaxPool", max_pools},
    {"AveragePool", average_pools},
});

}  // namespace
}  // namespace opsweep
