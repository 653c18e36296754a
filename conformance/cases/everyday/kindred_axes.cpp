// The kindred layers of the operators that move, cut, stretch or reduce axes.

#include <algorithm>
#include <numeric>

#include "conformance/cases/everyday/kindred.h"

namespace opsweep {
namespace {

/// Every order of up to five axes, and those of six that keep the batch first, as windows and
/// pixel shuffles do.
std::vector<Layer> transposes(const std::string& op) {
  constexpr size_t most_axes = 6;
  std::vector<Layer> layers;
  Shape shape{2};
  for (const int64_t size : {3, 5, 4, 2, 3}) {
    shape.push_back(size);
    Shape order(shape.size());
    std::iota(order.begin(), order.end(), 0);
    while (std::ranges::next_permutation(order).found) {
      if (order.size() < most_axes || order[0] == 0) {
        layers.push_back(kindred_layer(op, {shape}, {{"perm", order}}));
      }
    }
  }
  return layers;
}

/// The pads of a window, made explicit: around an image in either layout, and along a signal.
std::vector<Layer> pads(const std::string& op) {
  std::vector<Layer> layers;
  for (const char* mode : {"constant", "reflect", "edge"}) {
    const auto add = [&](const Shape& shape, const Shape& amounts) {
      layers.push_back(kindred_layer(op, {shape}, {{"mode", mode}}, {Tensor::of_list(amounts)}));
    };
    for (int64_t wide = 1; wide <= 8; ++wide) {
      for (const int64_t narrow : {wide, wide - 1, int64_t{0}}) {
        add({1, 3, 9, 10}, {0, 0, narrow, narrow, 0, 0, wide, wide});
        add({1, 9, 10, 3}, {0, narrow, narrow, 0, 0, wide, wide, 0});
        add({1, 4, 12}, {0, 0, narrow, 0, 0, wide});
        add({1, 4, 12}, {0, 0, wide, 0, 0, narrow});
      }
    }
  }
  return layers;
}

/// Each run of neighbouring axes of a tensor of this rank.
std::vector<Shape> runs_of_axes(int64_t rank) {
  std::vector<Shape> runs;
  for (int64_t first = 0; first < rank; ++first) {
    for (int64_t length = 1; first + length <= rank; ++length) {
      Shape& run = runs.emplace_back(length);
      std::iota(run.begin(), run.end(), first);
    }
  }
  return runs;
}

const std::vector<Shape> images_and_volumes{{2, 4, 5, 6}, {2, 3, 4, 5, 6}};

std::vector<Layer> slices(const std::string& op) {
  std::vector<Layer> layers;
  for (const Shape& shape : images_and_volumes) {
    for (const Shape& axes : runs_of_axes(std::ssize(shape))) {
      const auto for_each_axis = [&](int64_t value) {
        return Tensor::of_list(Shape(axes.size(), value));
      };
      // All but the first element, every second one, and all in reverse.
      for (const auto& [start, step] : {std::pair(1, 1), std::pair(0, 2), std::pair(-1, -1)}) {
        layers.push_back(kindred_layer(op, {shape}, {},
                                       {for_each_axis(start), for_each_axis(step * int64_t{100}),
                                        Tensor::of_list(axes), for_each_axis(step)}));
      }
    }
  }
  return layers;
}

std::vector<Layer> reductions(const std::string& op) {
  std::vector<Layer> layers;
  for (const Shape& shape : images_and_volumes) {
    for (const Shape& axes : runs_of_axes(std::ssize(shape))) {
      for (const int64_t keeps : {0, 1}) {
        layers.push_back(
            kindred_layer(op, {shape}, {{"keepdims", keeps}}, {Tensor::of_list(axes)}));
      }
    }
  }
  return layers;
}

/// What each framework's resize is exported as.
std::vector<Attributes> resize_habits() {
  const char* coordinates = "coordinate_transformation_mode";
  std::vector<Attributes> habits{
      {{coordinates, "asymmetric"}, {"nearest_mode", "floor"}},
      {{coordinates, "half_pixel"}, {"nearest_mode", "round_prefer_ceil"}},
      {{coordinates, "half_pixel"}}};
  for (const char* mode : {"linear", "cubic"}) {
    for (const char* placing :
         {"half_pixel", "pytorch_half_pixel", "align_corners", "asymmetric"}) {
      habits.push_back({{"mode", mode}, {coordinates, placing}});
    }
  }
  return habits;
}

/// Up and down by whole factors, between sizes that have none, and from a single pixel.
std::vector<Layer> resizes(const std::string& op) {
  std::vector<std::pair<int64_t, int64_t>> sizes{{9, 17}, {17, 9}, {6, 16}, {1, 7}};
  for (const int64_t factor : {2, 3, 4, 8, 16, 32}) {
    sizes.insert(sizes.end(), {{3, 3 * factor}, {3 * factor, 3}});
  }
  const Tensor absent({DType::float32, {0}});
  std::vector<Layer> layers;
  for (const Attributes& attributes : resize_habits()) {
    for (const auto& [from, to] : sizes) {
      layers.push_back(kindred_layer(op, {{1, 2, from, from}}, attributes,
                                     {absent, absent, Tensor::of_list({1, 2, to, to})}));
    }
  }
  return layers;
}

const bool registered = kindreds().add({
    {"Transpose", transposes},
    {"Pad", pads},
    {"Slice", slices},
    {"ReduceL2", reductions},
    {"ReduceMax", reductions},
    {"ReduceMean", reductions},
    {"ReduceMin", reductions},
    {"ReduceSum", reductions},
    {"Resize", resizes},
});

}  // namespace
}  // namespace opsweep
