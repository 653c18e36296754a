#include <cmath>

#include "core/ops/matrix.h"
#include "reference_ops/fixed/bpu/requantiser.h"
#include "reference_ops/fixed/integer_products.h"
#include "reference_ops/patches.h"
#include "reference_ops/quantisation.h"

namespace opsweep {
namespace {

std::vector<int16_t> words_of(const Tensor& codes) {
  if (codes.dtype() == DType::int8) {
    return {codes.data<int8_t>(), codes.data<int8_t>() + codes.size()};
  }
  const std::vector<int64_t> wide = codes.integers();
  return {wide.begin(), wide.end()};
}

/// The end of each output channel's sum: its unit, its bias and its requantiser.
class Channels {
 public:
  Channels(const NodeView& node, const Arithmetic& arithmetic, int64_t count)
      : arithmetic_(&arithmetic),
        bias_(node.has_input(2) ? &node.data(2) : nullptr),
        beta_(node.has("beta") ? node.real("beta") : 1) {
    const double alpha = node.has("alpha") ? node.real("alpha") : 1;
    for (int64_t channel = 0; channel < count; ++channel) {
      // Rounded to float32 first, as the scale of an int32 tensor is.
      const auto unit = static_cast<float>(node.input(0).scale() * node.input(1).scale(channel));
      units_.push_back(alpha * unit);
      requantisers_.emplace_back(units_.back(), node.output(), arithmetic, channel);
    }
  }

  /// An element of the bias, in the units of a channel's sum.
  int64_t bias(int64_t index, int64_t channel) const {
    if (bias_ == nullptr) {
      return 0;
    }
    const double scale = bias_->type().scale(ChannelOf(bias_->type())(index));
    const double units = std::nearbyint(bias_->real(index) * (beta_ * scale / units_[channel]));
    return static_cast<int64_t>(std::clamp(units, -0x1p31, 0x1p31 - 1));
  }

  int64_t requantise(int64_t sum, int64_t channel) const {
    return requantisers_[channel](accumulated(sum, *arithmetic_));
  }

 private:
  const Arithmetic* arithmetic_;
  const Tensor* bias_;
  double beta_;
  std::vector<double> units_;
  std::vector<Requantiser> requantisers_;
};

void conv(const NodeView& node, const Arithmetic& arithmetic, Outputs out) {
  const Channels channels(node, arithmetic, node.shape(1)[0]);
  const std::vector<int16_t> input = words_of(node.data(0));
  const std::vector<int16_t> weights = words_of(node.data(1));
  const int64_t terms = node.op().terms(node);
  const auto multiply = [&](const Patches<int16_t>& patches) {
    const std::vector<int64_t> sums =
        integer_products(patches.rows.data(), patches.count,
                         weights.data() + patches.first_filter * terms, patches.filters, terms);
    for (int64_t filter = 0; filter < patches.filters; ++filter) {
      const int64_t channel = patches.first_filter + filter;
      const int64_t bias = channels.bias(channel, channel);
      for (int64_t row = 0; row < patches.count; ++row) {
        out[0].set_integer(patches.output_index(row, filter),
                           channels.requantise(sums[filter * patches.count + row] + bias, channel));
      }
    }
  };
  for_each_patches(node, 0, input.data(), multiply);
}

/// Adds one input plane, times one tap's weight, to the outputs that the tap spreads it over.
void spread(const Window& window, const int16_t* plane, int64_t tap, int64_t weight,
            std::vector<int64_t>& sums) {
  const WindowAxis& rows = window[0];
  const WindowAxis& columns = window[1];
  for (int64_t i = 0; i < rows.input; ++i) {
    const int64_t y = rows.source(i, tap / columns.kernel);
    for (int64_t j = 0; j < columns.input && 0 <= y && y < rows.output; ++j) {
      if (const int64_t x = columns.source(j, tap % columns.kernel); 0 <= x && x < columns.output) {
        sums[y * columns.output + x] += weight * plane[i * columns.input + j];
      }
    }
  }
}

void conv_transpose(const NodeView& node, const Arithmetic& arithmetic, Outputs out) {
  if (node.rank(0) != 4) {
    return compute_in_float(node, out);
  }
  const Window window = transposed_window_of(node);
  const Tensor& input = node.data(0);
  const Tensor& weights = node.data(1);
  const int64_t all_filters = out[0].shape()[1];
  const int64_t filters = weights.shape()[1];
  const int64_t terms = input.shape()[1] / node.integer("group");
  const int64_t taps = element_count(weights.shape(), 2, 4);
  const int64_t pixels = element_count(input.shape(), 2, 4);
  const Channels channels(node, arithmetic, all_filters);
  const std::vector<int16_t> codes = words_of(input);
  std::vector<int64_t> sums(element_count(out[0].shape(), 2, 4));
  for (int64_t plane = 0; plane < element_count(out[0].shape(), 0, 2); ++plane) {
    const int64_t filter = plane % all_filters;
    std::ranges::fill(sums, channels.bias(filter, filter));
    for (int64_t term = 0; term < terms; ++term) {
      const int64_t channel = filter / filters * terms + term;
      const int16_t* source = &codes[(plane / all_filters * input.shape()[1] + channel) * pixels];
      for (int64_t tap = 0; tap < taps; ++tap) {
        spread(window, source, tap,
               weights.integer((channel * filters + filter % filters) * taps + tap), sums);
      }
    }
    for (int64_t i = 0; i < std::ssize(sums); ++i) {
      out[0].set_integer(plane * std::ssize(sums) + i, channels.requantise(sums[i], filter));
    }
  }
}

void multiply(const NodeView& node, const Arithmetic& arithmetic, Outputs out) {
  const MatrixProduct p = matrix_product_of(node);
  const Channels channels(node, arithmetic, p.n);
  StridedWalk at_a = broadcast_walk(p.batch_a, p.batch);
  StridedWalk at_b = broadcast_walk(p.batch_b, p.batch);
  StridedWalk at_c = broadcast_walk(node.has_input(2) ? node.shape(2) : Shape{}, {p.m, p.n});
  const Tensor& a = node.data(0);
  const Tensor& b = node.data(1);
  std::vector<int16_t> rows(p.m * p.k);
  std::vector<int16_t> columns(p.n * p.k);
  for (int64_t batch = 0; batch < element_count(p.batch); ++batch) {
    const int64_t first_a = at_a.next() * p.m * p.k;
    const int64_t first_b = at_b.next() * p.k * p.n;
    for (int64_t i = 0; i < p.m * p.k; ++i) {
      rows[i] = static_cast<int16_t>(a.integer(first_a + p.offset_a(i / p.k, i % p.k)));
    }
    for (int64_t i = 0; i < p.n * p.k; ++i) {
      columns[i] = static_cast<int16_t>(b.integer(first_b + p.offset_b(i % p.k, i / p.k)));
    }
    const std::vector<int64_t> sums = integer_products(columns.data(), p.n, rows.data(), p.m, p.k);
    for (int64_t i = 0; i < p.m * p.n; ++i) {
      const int64_t column = i % p.n;
      out[0].set_integer(batch * p.m * p.n + i,
                         channels.requantise(sums[i] + channels.bias(at_c.next(), column), column));
    }
  }
}

const bool registered = fixed_kernels().add({
    {"bpu/Conv", conv},
    {"bpu/ConvTranspose", conv_transpose},
    {"bpu/Gemm", multiply},
    {"bpu/MatMul", multiply},
});

}  // namespace
}  // namespace opsweep
