#include <cmath>

#include "core/float_format.h"
#include "reference_ops/float/tolerance.h"
#include "reference_ops/resampling.h"

namespace opsweep {
namespace {

enum class Weights { signed_values, magnitudes };

/// Blends in binary64, the samples in row-major order. `nudges` has an entry for each axis.
class Resampler {
 public:
  Resampler(const NodeView& node, const std::vector<double>& nudges, Weights weights)
      : input_(node.data(0)), strides_(row_major_strides(input_.shape())), weights_(weights) {
    const Resizing resizing = resizing_of(node);
    extrapolation_ = resizing.extrapolation;
    for (size_t axis = 0; axis < resizing.axes.size(); ++axis) {
      samples_.push_back(samples_along(node, resizing, axis, nudges[axis]));
    }
  }

  double at(const std::vector<int64_t>& index) const {
    for (size_t axis = 0; axis < index.size(); ++axis) {
      if (samples_[axis][index[axis]].empty()) {
        return weights_ == Weights::magnitudes ? 0 : extrapolation_;
      }
    }
    return blend(index, 0, 0, 1);
  }

 private:
  double blend(const std::vector<int64_t>& index, size_t axis, int64_t offset,
               double weight) const {
    if (axis == index.size()) {
      const double term = weight * input_.real(offset);
      return weights_ == Weights::magnitudes ? std::abs(term) : term;
    }
    double sum = -0.0;
    for (const Sample& sample : samples_[axis][index[axis]]) {
      sum += blend(index, axis + 1, offset + sample.index * strides_[axis], weight * sample.weight);
    }
    return sum;
  }

  const Tensor& input_;
  std::vector<int64_t> strides_;
  Weights weights_;
  double extrapolation_ = 0;
  std::vector<std::vector<std::vector<Sample>>> samples_;
};

void resize(const NodeView& node, Outputs out) {
  const Resampler resampler(node, std::vector<double>(node.rank(0)), Weights::signed_values);
  std::vector<int64_t> index(node.rank(0));
  for (int64_t i = 0; i < out[0].size(); ++i, advance(index, out[0].shape())) {
    out[0].set_real(i, resampler.at(index));
  }
}

/// Whether float32 computes an axis's coordinates without rounding.
bool has_exact_coordinates(const Resizing& resizing, const ResizeAxis& axis) {
  int exponent = 0;
  return axis.unchanged() || (axis.input == 1 && resizing.coordinates == "tf_crop_and_resize") ||
         (std::frexp(axis.scale(), &exponent) == 0.5 && resizing.coordinates != "align_corners" &&
          resizing.coordinates != "tf_crop_and_resize");
}

/// Runtimes compute coordinates in float32. The bound is the change that an error of four such
/// ULPs of the axis's length can make, plus the rounding of a blend.
std::vector<double> resize_tolerance(const NodeView& node, const Tensor& expected) {
  const Resizing resizing = resizing_of(node);
  const bool blends = resizing.mode != "nearest";
  const FloatFormat format = format_of(expected.dtype());
  std::vector<double> bounds(expected.size());
  Shape directions;
  for (const ResizeAxis& axis : resizing.axes) {
    directions.push_back(has_exact_coordinates(resizing, axis) ? 1 : 3);
  }
  std::vector<int64_t> direction(directions.size());
  std::vector<int64_t> index(directions.size());
  while (advance(direction, directions)) {
    std::vector<double> nudges;
    for (const int64_t choice : direction) {
      nudges.push_back(std::array{0.0, 0x1p-22, -0x1p-22}[choice]);
    }
    const Resampler nudged(node, nudges, Weights::signed_values);
    for (int64_t i = 0; i < expected.size(); ++i, advance(index, expected.shape())) {
      bounds[i] = std::fmax(bounds[i], std::abs(nudged.at(index) - expected.real(i)));
    }
  }
  const Resampler magnitudes(node, std::vector<double>(index.size()), Weights::magnitudes);
  const double roundings = resizing.mode == "cubic" ? 32 : 8;
  for (int64_t i = 0; i < expected.size() && blends; ++i, advance(index, expected.shape())) {
    bounds[i] += roundings * format.ulp(magnitudes.at(index));
  }
  return bounds;
}

const bool registered = float_kernels().add({
    {"Resize", {resize, resize_tolerance}},
    {"Upsample", {resize, resize_tolerance}},
});

}  // namespace
}  // namespace opsweep
