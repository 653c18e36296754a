// Each sum is estimated in binary64, and computed again only if its error leaves the rounding open.

#include "reference_ops/float/depthwise.h"

#include <cmath>

#include "reference_ops/float/products.h"
#include "reference_ops/statistics.h"

namespace opsweep {
namespace {

/// Rounds the estimates that their error cannot move, and gives NaN for the others. A zero is left
/// open, since its sign needs the terms. Returns whether any is open.
bool round_line(const double* estimates, double error, float* __restrict results, int64_t count) {
  int32_t found = 0;
  for (int64_t i = 0; i < count; ++i) {
    const auto low = static_cast<float>(estimates[i] - error);
    const auto high = static_cast<float>(estimates[i] + error);
    const int32_t is_open = static_cast<int32_t>(low != high) | static_cast<int32_t>(low == 0);
    results[i] = std::bit_cast<float>(std::bit_cast<int32_t>(low) | -is_open);
    found |= is_open;
  }
  return found != 0;
}

class DepthwiseFilter {
 public:
  explicit DepthwiseFilter(const ShiftedPlane& plane)
      : plane_(plane), cells_(plane.cell_count()), estimates_(plane.place_count()) {}

  void load(const Tensor& input, int64_t index) {
    const int64_t count = element_count(input.shape(), 2, input.shape().size());
    plane_.load(input.data<float>(), index, 0.0, cells_.data());
    largest_input_ = largest_magnitude({input.data<float>() + index * count, size_t(count)});
  }

  /// `weights` end with the bias, if there is one.
  void apply(const std::vector<double>& weights, Tensor& output, int64_t first) {
    const size_t taps = plane_.shifts().size();
    const double bias = weights.size() > taps ? weights.back() : 0;
    double magnitude = std::abs(bias);
    for (const double weight : std::span(weights).first(taps)) {
      magnitude += std::abs(weight) * largest_input_;
    }
    add_shifted(cells_.data(), plane_.shifts(), weights.data(), bias, estimates_.data(),
                plane_.place_count());
    const double error = relative_error(weights.size()) * magnitude;
    bool any_is_open = false;
    vectorised([&] {
      float* results = output.data<float>() + first;
      for (const int64_t place : plane_.line_places()) {
        any_is_open |= round_line(&estimates_[place], error, results, plane_.line_length());
        results += plane_.line_length();
      }
    });
    if (any_is_open) {
      sum_again(weights, output, first);
    }
  }

 private:
  void sum_again(const std::vector<double>& weights, Tensor& output, int64_t index) const {
    std::vector<double> inputs(weights.size(), 1);
    for (const int64_t line : plane_.line_places()) {
      for (int64_t place = line; place < line + plane_.line_length(); ++place, ++index) {
        if (std::isnan(output.real(index))) {
          std::ranges::transform(plane_.shifts(), inputs.begin(),
                                 [&](int64_t shift) { return cells_[place + shift]; });
          output.set_real(index, rounded_dot(DType::float32, weights, inputs));
        }
      }
    }
  }

  const ShiftedPlane& plane_;
  std::vector<double> cells_;
  std::vector<double> estimates_;
  double largest_input_ = 0;
};

}  // namespace

void convolve_depthwise(const NodeView& node, const ShiftedPlane& plane, Tensor& output) {
  const Tensor& input = node.data(0);
  const Tensor& all_weights = node.data(1);
  const Tensor* bias = node.has_input(2) ? &node.data(2) : nullptr;
  const int64_t taps = std::ssize(plane.shifts());
  const int64_t filters = output.shape()[1];
  const int64_t filters_in_group = filters / input.shape()[1];
  const int64_t positions = element_count(output.shape(), 2, output.shape().size());
  DepthwiseFilter convolver(plane);
  std::vector<double> weights;
  for (int64_t index = 0; index < output.shape()[0] * filters; ++index) {
    if (index % filters_in_group == 0) {
      convolver.load(input, index / filters_in_group);
    }
    const float* own = all_weights.data<float>() + index % filters * taps;
    weights.assign(own, own + taps);
    if (bias != nullptr) {
      weights.push_back(bias->real(index % filters));
    }
    convolver.apply(weights, output, index * positions);
  }
}

}  // namespace opsweep
