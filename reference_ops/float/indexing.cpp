#include <array>
#include <cmath>
#include <numeric>
#include <utility>

#include "core/float_format.h"
#include "core/ops/selection.h"
#include "core/ops/window.h"
#include "reference_ops/float/copying.h"
#include "reference_ops/float/kernel.h"
#include "reference_ops/float/numbers.h"

namespace opsweep {
namespace {

using Offsets = std::vector<int64_t>;

int64_t checked_index(const NodeView& node, int64_t index, int64_t size) {
  node.require(-size <= index && index < size, "index {} is outside an axis of size {}", index,
               size);
  return index < 0 ? index + size : index;
}

/// Keeps these positions of the input's middle axis.
void take(const Tensor& input, AxisSplit split, const Offsets& positions, Tensor& output) {
  for (int64_t outer = 0, written = 0; outer < split.outer; ++outer) {
    for (const int64_t position : positions) {
      copy_elements(input, (outer * split.length + position) * split.inner, output, written,
                    split.inner);
      written += split.inner;
    }
  }
}

void gather(const NodeView& node, Outputs out) {
  const AxisSplit split = split_around(node.shape(0), node.axis(), node.axis() + 1);
  Offsets positions = node.data(1).integers();
  for (int64_t& position : positions) {
    position = checked_index(node, position, split.length);
  }
  take(node.data(0), split, positions, out[0]);
}

/// The input offset that each index of a GatherElements or ScatterElements names.
Offsets element_offsets(const NodeView& node) {
  Offsets strides = row_major_strides(node.shape(0));
  const int64_t stride = std::exchange(strides[node.axis()], 0);
  const int64_t size = node.shape(0)[node.axis()];
  StridedWalk walk(node.shape(1), strides);
  Offsets offsets = node.data(1).integers();
  for (int64_t& offset : offsets) {
    offset = walk.next() + checked_index(node, offset, size) * stride;
  }
  return offsets;
}

/// The input offset of each element of the slices that a GatherND or ScatterND names.
Offsets slice_offsets(const NodeView& node) {
  const Shape& shape = node.shape(0);
  const Tensor& indices = node.data(1);
  const int64_t batch_axes = node.has("batch_dims") ? node.integer("batch_dims") : 0;
  const int64_t depth = indices.shape().back();
  const int64_t slice = element_count(shape, batch_axes + depth, shape.size());
  const int64_t per_batch = element_count(indices.shape(), batch_axes, node.rank(1) - 1);
  Offsets offsets;
  for (int64_t row = 0; row < element_count(shape, 0, batch_axes) * per_batch; ++row) {
    int64_t first = row / per_batch;
    for (int64_t i = 0; i < depth; ++i) {
      const int64_t size = shape[batch_axes + i];
      first = first * size + checked_index(node, indices.integer(row * depth + i), size);
    }
    for (int64_t i = 0; i < slice; ++i) {
      offsets.push_back(first * slice + i);
    }
  }
  return offsets;
}

using OffsetFinder = Offsets (*)(const NodeView&);

FloatKernel gathering(OffsetFinder find) {
  return {[find](const NodeView& node, Outputs out) {
    take(node.data(0), {1, node.input(0).elements(), 1}, find(node), out[0]);
  }};
}

std::string reduction_of(const NodeView& node) {
  return node.has("reduction") ? node.text("reduction") : "none";
}

/// A NaN wins a maximum and a minimum.
template <class T>
T combine_update(const std::string& reduction, T held, T update) {
  if (reduction == "add" || reduction == "mul") {
    return reduction == "add" ? held + update : held * update;
  }
  const bool stays = reduction == "max" ? held >= update : held <= update;
  return stays || std::isnan(static_cast<double>(held)) ? held : update;
}

int64_t reduce_integers(const std::string& reduction, DType type, int64_t held, int64_t update) {
  // Unsigned sums and products wrap.
  return is_unsigned(type) || reduction == "add" || reduction == "mul"
             ? static_cast<int64_t>(combine_update<uint64_t>(reduction, held, update))
             : combine_update(reduction, held, update);
}

/// How many values an element's mean has: its own, and each update's.
std::vector<int64_t> mean_counts(const Offsets& offsets, int64_t elements) {
  std::vector<int64_t> counts(elements, 1);
  for (const int64_t offset : offsets) {
    ++counts[offset];
  }
  return counts;
}

/// The mean of integers is exact, and rounds down.
template <class Number>
void scatter_means(const NodeView& node, const Offsets& offsets, Tensor& output) {
  using Sum = std::conditional_t<std::is_floating_point_v<Number>, double, __int128>;
  std::vector<Sum> sums(output.size());
  for (int64_t i = 0; i < output.size(); ++i) {
    sums[i] = number_at<Number>(node.data(0), i);
  }
  for (int64_t i = 0; i < std::ssize(offsets); ++i) {
    sums[offsets[i]] += number_at<Number>(node.data(2), i);
  }
  const std::vector<int64_t> counts = mean_counts(offsets, output.size());
  for (int64_t i = 0; i < output.size(); ++i) {
    Sum mean = sums[i] / static_cast<Sum>(counts[i]);
    if constexpr (!std::is_floating_point_v<Number>) {
      mean -= sums[i] % counts[i] < 0 ? 1 : 0;
    }
    set_number(output, i, static_cast<Number>(mean));
  }
}

/// Updates apply in order. Float reductions stay in binary64 until the last.
void scatter(const NodeView& node, const Offsets& offsets, Tensor& output) {
  const Tensor& updates = node.data(2);
  const std::string reduction = reduction_of(node);
  if (reduction == "mean") {
    with_number_type(output.dtype(),
                     [&]<class Number>(Number) { scatter_means<Number>(node, offsets, output); });
    return;
  }
  if (reduction != "none" && is_float(output.dtype())) {
    std::vector<double> values = node.data(0).reals();
    for (int64_t i = 0; i < updates.size(); ++i) {
      values[offsets[i]] = combine_update(reduction, values[offsets[i]], updates.real(i));
    }
    output.set_reals(values);
    return;
  }
  copy_elements(node.data(0), 0, output, 0, output.size());
  for (int64_t i = 0; i < updates.size(); ++i) {
    if (reduction == "none") {
      output.copy_element(offsets[i], updates, i);
    } else {
      output.set_integer(offsets[i],
                         reduce_integers(reduction, output.dtype(), output.integer(offsets[i]),
                                         updates.integer(i)));
    }
  }
}

/// One rounding for each update, in any order. A maximum or a minimum over a NaN is open.
std::vector<double> scatter_tolerance(const NodeView& node, const Offsets& offsets,
                                      const Tensor& expected) {
  const bool averages = reduction_of(node) == "mean";
  const std::string reduction = averages ? "add" : reduction_of(node);
  std::vector<double> bounds(expected.size());
  if (reduction != "add" && reduction != "mul") {
    for (const int64_t offset : offsets) {
      bounds[offset] = reduction != "none" && std::isnan(expected.real(offset)) ? INFINITY : 0;
    }
    return bounds;
  }
  std::vector<double> magnitudes = node.data(0).reals();
  const Tensor& updates = node.data(2);
  for (int64_t i = 0; i < updates.size(); ++i) {
    double& magnitude = magnitudes[offsets[i]];
    magnitude = combine_update(reduction, std::abs(magnitude), std::abs(updates.real(i)));
    bounds[offsets[i]] += 1;
  }
  const FloatFormat format = format_of(expected.dtype());
  for (int64_t i = 0; i < expected.size(); ++i) {
    bounds[i] *= std::isfinite(magnitudes[i]) ? format.ulp(magnitudes[i]) : 0;
  }
  if (averages) {
    const std::vector<int64_t> counts = mean_counts(offsets, expected.size());
    for (int64_t i = 0; i < expected.size(); ++i) {
      const double of_division = counts[i] > 1 ? 3 * format.ulp(expected.real(i)) : 0;
      const bool is_finite = std::isfinite(magnitudes[i]);
      bounds[i] = is_finite ? bounds[i] / static_cast<double>(counts[i]) + of_division : 0;
    }
  }
  return bounds;
}

FloatKernel scattering(OffsetFinder find) {
  return {[find](const NodeView& node, Outputs out) { scatter(node, find(node), out[0]); },
          [find](const NodeView& node, const Tensor& expected) {
            return scatter_tolerance(node, find(node), expected);
          }};
}

void one_hot(const NodeView& node, Outputs out) {
  const size_t axis = node.normalised_axis(node.integer("axis"), node.rank(0) + 1);
  const auto [outer, depth, inner] = split_around(out[0].shape(), axis, axis + 1);
  const Tensor& indices = node.data(0);
  const Tensor& values = node.data(2);
  const bool wraps = node.opset() >= 11;
  for (int64_t i = 0; i < out[0].size(); ++i) {
    const int64_t index = indices.integer(i / (depth * inner) * inner + i % inner);
    const int64_t position = i / inner % depth;
    out[0].copy_element(i, values, index == position || (wraps && index == position - depth));
  }
}

/// The indices count in the shape that the window gives; `output_shape` only pads that.
void max_unpool(const NodeView& node, Outputs out) {
  const Tensor& input = node.data(0);
  const Tensor& indices = node.data(1);
  const Shape shape =
      output_shape({input.shape()[0], input.shape()[1]}, transposed_window_of(node));
  const Offsets strides = row_major_strides(out[0].shape());
  const int64_t size = element_count(shape);
  fill_with_zero(out[0]);
  for (int64_t i = 0; i < input.size(); ++i) {
    const Offsets index = unravel(checked_index(node, indices.integer(i), size), shape);
    out[0].copy_element(std::inner_product(index.begin(), index.end(), strides.begin(), int64_t{0}),
                        input, i);
  }
}

void nonzero(const NodeView& node, Outputs out) {
  const Offsets offsets = nonzero_offsets(node.data(0));
  const Shape& shape = node.shape(0);
  for (size_t i = 0; i < offsets.size(); ++i) {
    const Offsets index = unravel(offsets[i], shape);
    for (size_t axis = 0; axis < index.size(); ++axis) {
      out[0].set_integer(axis * offsets.size() + i, index[axis]);
    }
  }
}

void compress(const NodeView& node, Outputs out) {
  take(node.data(0), selection_split(node), nonzero_offsets(node.data(1)), out[0]);
}

void unique(const NodeView& node, Outputs out) {
  const AxisSplit split = selection_split(node);
  Offsets firsts;
  Offsets inverse(split.length);
  Offsets counts;
  for (const Offsets& group : unique_groups(node)) {
    for (const int64_t position : group) {
      inverse[position] = std::ssize(firsts);
    }
    firsts.push_back(group[0]);
    counts.push_back(std::ssize(group));
  }
  take(node.data(0), split, firsts, out[0]);
  const std::array lists{&firsts, &inverse, &counts};
  for (size_t i = 1; i < out.size(); ++i) {
    if (node.has_output(i)) {
      out[i].set_integers(*lists.at(i - 1));
    }
  }
}

const bool registered = float_kernels().add({
    {"Compress", {compress}},
    {"Gather", {gather}},
    {"GatherElements", gathering(element_offsets)},
    {"GatherND", gathering(slice_offsets)},
    {"MaxUnpool", {max_unpool}},
    {"NonMaxSuppression",
     {[](auto& node, Outputs out) { out[0].set_integers(surviving_boxes(node)); }}},
    {"NonZero", {nonzero}},
    {"OneHot", {one_hot}},
    {"Scatter", scattering(element_offsets)},
    {"ScatterElements", scattering(element_offsets)},
    {"ScatterND", scattering(slice_offsets)},
    {"Unique", {unique}},
});

}  // namespace
}  // namespace opsweep
