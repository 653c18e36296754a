// What the accelerator computes: int8 codes in, one rounding for each result.

#pragma once

#include <opsweep/plugin.hpp>

namespace tiny_npu {

using opsweep::plugin::Integers;
using opsweep::plugin::Node;
using opsweep::plugin::Tensor;
using Wide = __int128;

/// Output channels are computed so many at a time.
constexpr int64_t lanes = 16;

/// Writes value / divisor, rounded to even and saturated.
inline void store(const Tensor& result, int64_t index, Wide value, Wide divisor) {
  const Wide magnitude = value < 0 ? -value : value;
  Wide quotient = magnitude / divisor;
  const Wide twice_the_rest = 2 * (magnitude % divisor);
  if (twice_the_rest > divisor || (twice_the_rest == divisor && quotient % 2 == 1)) {
    ++quotient;
  }
  const Wide code = value < 0 ? -quotient : quotient;
  if (result.element_bytes == 4) {
    result.as<int32_t>()[index] = std::clamp<Wide>(code, INT32_MIN, INT32_MAX);
  } else {
    result.as<int8_t>()[index] = std::clamp<Wide>(code, INT8_MIN, INT8_MAX);
  }
}

/// Scales sums into a node's result, with the multipliers and shifts that opsweep supplies.
class Requantiser {
 public:
  explicit Requantiser(const Node& node)
      : result_(node.output()),
        multipliers_(node.integers("multipliers")),
        shifts_(node.integers("shifts")) {}

  void finish(int64_t index, int64_t sum, int64_t channel = 0, int64_t terms = 1) const {
#ifdef BUG
    channel %= lanes;  // The scales are not loaded again for the next group of channels.
#endif
    store(result_, index, Wide{sum} * multipliers_[channel], Wide{terms} << shifts_[channel]);
  }

 private:
  Tensor result_;
  Integers multipliers_;
  Integers shifts_;
};

/// A kernel that slides over the planes of an NCHW tensor.
class Window {
 public:
  explicit Window(const Node& node)
      : input_(node.input(0).sizes()),
        output_(node.output().sizes()),
        kernel_(node.integers("kernel_shape")),
        strides_(node.integers("strides")),
        dilations_(node.integers("dilations")),
        pads_(node.integers("pads")) {}

  int64_t taps() const { return kernel_[0] * kernel_[1]; }
  int64_t input_pixels() const { return input_[2] * input_[3]; }
  int64_t output_pixels() const { return output_[2] * output_[3]; }

  /// Calls visit(output pixel, input pixel) wherever the tap lies inside the input.
  template <class Visit>
  void slide(int64_t tap, Visit visit) const {
    const int64_t top = tap / kernel_[1] * dilations_[0] - pads_[0];
    const int64_t left = tap % kernel_[1] * dilations_[1] - pads_[1];
    const int64_t stride = strides_[1];
    const int64_t first = std::max<int64_t>((stride - 1 - left) / stride, 0);
    const int64_t end = std::min((input_[3] - left + stride - 1) / stride, output_[3]);
    for (int64_t row = 0; row < output_[2]; ++row) {
      const int64_t y = top + row * strides_[0];
      if (y < 0 || y >= input_[2]) {
        continue;
      }
      const int64_t to = row * output_[3];
      const int64_t from = y * input_[3] + left;
      for (int64_t column = first; column < end; ++column) {
        visit(to + column, from + column * stride);
      }
    }
  }

 private:
  Integers input_, output_, kernel_, strides_, dilations_, pads_;
};

inline void convolve(const Node& node) {
  const Window window(node);
  const Requantiser requantiser(node);
  const Integers biases = node.integers("biases");
  const Tensor input = node.input(0);
  const Tensor weights = node.input(1);
  const int64_t filters = weights.shape[0];
  const int64_t depth = weights.shape[1];
  const int64_t filters_in_group = filters / node.integer("group");
  Integers sums;
  for (int64_t plane = 0; plane < input.shape[0] * filters; ++plane) {
    const int64_t filter = plane % filters;
    const int64_t first = plane / filters * input.shape[1] + filter / filters_in_group * depth;
    const int8_t* weight = weights.as<int8_t>() + filter * depth * window.taps();
    sums.assign(window.output_pixels(), biases[filter]);
    for (int64_t channel = first; channel < first + depth; ++channel) {
      const int8_t* codes = input.as<int8_t>() + channel * window.input_pixels();
      for (int64_t tap = 0; tap < window.taps(); ++tap) {
        const int factor = *weight++;
        window.slide(tap, [&](int64_t to, int64_t from) { sums[to] += factor * codes[from]; });
      }
    }
    for (int64_t pixel = 0; pixel < window.output_pixels(); ++pixel) {
      requantiser.finish(plane * window.output_pixels() + pixel, sums[pixel], filter);
    }
  }
}

inline void multiply(const Node& node) {
  const Requantiser requantiser(node);
  const Integers biases = node.integers("biases");
  const int64_t rows = node.output().shape[0];
  const int64_t columns = node.output().shape[1];
  const int64_t terms = node.input(0).elements() / rows;
  const int8_t* a = node.input(0).as<int8_t>();
  const int8_t* b = node.input(1).as<int8_t>();
  const bool a_is_turned = node.integer("transA") != 0;
  const bool b_is_turned = node.integer("transB") != 0;
  for (int64_t row = 0; row < rows; ++row) {
    for (int64_t column = 0; column < columns; ++column) {
      int64_t sum = biases[column];
      for (int64_t k = 0; k < terms; ++k) {
        sum += a[a_is_turned ? k * rows + row : row * terms + k] *
               b[b_is_turned ? column * terms + k : k * columns + column];
      }
      requantiser.finish(row * columns + column, sum, column);
    }
  }
}

inline void max_pool(const Node& node) {
  const Window window(node);
  const Requantiser requantiser(node);
  const Tensor input = node.input(0);
  std::vector<int8_t> largest;
  for (int64_t plane = 0; plane < input.shape[0] * input.shape[1]; ++plane) {
    const int8_t* codes = input.as<int8_t>() + plane * window.input_pixels();
    largest.assign(window.output_pixels(), INT8_MIN);
    for (int64_t tap = 0; tap < window.taps(); ++tap) {
      window.slide(
          tap, [&](int64_t to, int64_t from) { largest[to] = std::max(largest[to], codes[from]); });
    }
    for (int64_t pixel = 0; pixel < window.output_pixels(); ++pixel) {
      requantiser.finish(plane * window.output_pixels() + pixel, largest[pixel]);
    }
  }
}

/// Each result is the mean of a run of codes, which in a plain copy is one long.
inline void average(const Node& node) {
  const Requantiser requantiser(node);
  const int64_t results = node.output().elements();
  const int64_t terms = node.input(0).elements() / results;
  const int8_t* codes = node.input(0).as<int8_t>();
  for (int64_t i = 0; i < results; ++i) {
    int64_t sum = 0;
    for (int64_t k = 0; k < terms; ++k) {
      sum += *codes++;
    }
    requantiser.finish(i, sum, 0, terms);
  }
}

inline void rectify(const Node& node) {
  const Requantiser requantiser(node);
  const int8_t* codes = node.input(0).as<int8_t>();
  for (int64_t i = 0, count = node.output().elements(); i < count; ++i) {
    requantiser.finish(i, std::max<int8_t>(codes[i], 0));
  }
}

inline void add(const Node& node) {
  const Integers multipliers = node.integers("aligned_multipliers");
  const Wide divisor = Wide{1} << node.integer("shifts");
  const int8_t* a = node.input(0).as<int8_t>();
  const int8_t* b = node.input(1).as<int8_t>();
  const Tensor result = node.output();
  for (int64_t i = 0, count = result.elements(); i < count; ++i) {
    store(result, i, a[i] * multipliers[0] + b[i] * multipliers[1], divisor);
  }
}

}  // namespace tiny_npu
