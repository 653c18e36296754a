#include "core/ops/images/columns.h"

#include "reference_ops/float/likely_error.h"
#include "reference_ops/float/products.h"
#include "reference_ops/float/tolerance.h"

namespace opsweep {
namespace {

/// For each position along one axis of the image, that axis's share of the offset of each element
/// that falls on it.
using ColumnSources = std::vector<std::vector<int64_t>>;

std::vector<ColumnSources> column_sources(const Window& window) {
  const Shape blocks = along(window, &WindowAxis::output);
  const std::vector<int64_t> block_strides = row_major_strides(blocks);
  const std::vector<int64_t> tap_strides = row_major_strides(along(window, &WindowAxis::kernel));
  std::vector<ColumnSources> sources;
  for (size_t i = 0; i < window.size(); ++i) {
    const WindowAxis& axis = window[i];
    const int64_t tap_stride = tap_strides[i] * element_count(blocks);
    ColumnSources& own = sources.emplace_back(axis.input);
    for (int64_t tap = 0; tap < axis.kernel; ++tap) {
      for (int64_t block = 0; block < axis.output; ++block) {
        if (const int64_t at = axis.source(block, tap); 0 <= at && at < axis.input) {
          own[at].push_back(tap * tap_stride + block * block_strides[i]);
        }
      }
    }
  }
  return sources;
}

std::vector<int64_t> offsets_on_pixel(const std::vector<ColumnSources>& sources,
                                      const std::vector<int64_t>& pixel) {
  std::vector<int64_t> offsets{0};
  for (size_t axis = 0; axis < pixel.size(); ++axis) {
    std::vector<int64_t> extended;
    for (const int64_t outer : offsets) {
      for (const int64_t own : sources[axis][pixel[axis]]) {
        extended.push_back(outer + own);
      }
    }
    offsets = std::move(extended);
  }
  return offsets;
}

/// Integers wrap, and truth values add up to whether any is true.
void set_to_sum(const Tensor& input, int64_t first, const std::vector<int64_t>& offsets,
                Tensor& output, int64_t at) {
  if (is_float(input.dtype())) {
    // The image starts as +0.
    std::vector<double> terms(offsets.size() + 1);
    for (size_t i = 0; i < offsets.size(); ++i) {
      terms[i + 1] = input.real(first + offsets[i]);
    }
    output.set_real(at, rounded_sum(input.dtype(), terms));
    return;
  }
  uint64_t sum = 0;
  for (const int64_t offset : offsets) {
    sum += static_cast<uint64_t>(input.integer(first + offset));
  }
  const bool is_truth = input.dtype() == DType::boolean;
  output.set_integer(at, static_cast<int64_t>(is_truth ? std::min<uint64_t>(sum, 1) : sum));
}

void col2im(const NodeView& node, Outputs out) {
  if (out[0].size() == 0) {
    return;
  }
  const Tensor& input = node.data(0);
  const Window window = column_window_of(node);
  const std::vector<ColumnSources> sources = column_sources(window);
  const Shape image = along(window, &WindowAxis::input);
  const int64_t pixels = element_count(image);
  const int64_t planes = out[0].size() / pixels;
  std::vector<int64_t> index(image.size());
  for (int64_t pixel = 0; pixel < pixels; ++pixel, advance(index, image)) {
    const std::vector<int64_t> offsets = offsets_on_pixel(sources, index);
    for (int64_t plane = 0; plane < planes; ++plane) {
      set_to_sum(input, plane * (input.size() / planes), offsets, out[0], plane * pixels + pixel);
    }
  }
}

const bool registered = float_kernels().add(
    {{"Col2Im", {.run = col2im, .tolerance = sum_tolerance, .likely_error = likely_sum_error}}});

}  // namespace
}  // namespace opsweep
