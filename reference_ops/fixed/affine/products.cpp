#include <algorithm>
#include <cmath>

#include "core/ops/matrix.h"
#include "reference_ops/fixed/affine/codes.h"
#include "reference_ops/fixed/integer_products.h"
#include "reference_ops/patches.h"
#include "reference_ops/quantisation.h"

namespace opsweep::affine {
namespace {

template <class Factor = int32_t>
std::vector<Factor> factors_of(const Tensor& codes) {
  const std::vector<int64_t> offsets = offsets_of(codes);
  return {offsets.begin(), offsets.end()};
}

double factor_or_one(const NodeView& node, const char* name) {
  return node.has(name) ? node.real(name) : 1;
}

/// What follows each output channel's sum: its bias, the accumulator's width and its requantiser.
class Channels {
 public:
  Channels(const NodeView& node, Arithmetic arithmetic, int64_t count)
      : arithmetic_(std::move(arithmetic)),
        bias_(node.has_input(2) ? &node.data(2) : nullptr),
        beta_(factor_or_one(node, "beta")) {
    const double alpha = factor_or_one(node, "alpha");
    const TensorType& output = node.output();
    for (int64_t channel = 0; channel < count; ++channel) {
      const double weights = node.input(1).scale(channel);
      units_.push_back(alpha * static_cast<float>(node.input(0).scale() * weights));
      if (output.dtype != DType::int32) {
        requantisers_.emplace_back(alpha * node.input(0).scale() * weights / output.scale(), output,
                                   arithmetic_);
      }
    }
  }

  /// An element of the bias, in the units of a channel's sum.
  int64_t bias(int64_t index, int64_t channel) const {
    if (bias_ == nullptr) {
      return 0;
    }
    const Quantisation& codes = bias_->type().quantisation ? *bias_->type().quantisation : real_;
    const double scale = codes.scale(ChannelOf(bias_->type())(index));
    const double units =
        std::nearbyint((bias_->real(index) - codes.zero_point) * (beta_ * scale / units_[channel]));
    return std::isnan(units) ? 0 : static_cast<int64_t>(std::clamp(units, -0x1p31, 0x1p31 - 1));
  }

  int64_t finish(int64_t sum, int64_t channel) const {
    const int64_t held = accumulated(sum, arithmetic_);
    return requantisers_.empty() ? saturate(held, DType::int32) : requantisers_[channel](held);
  }

 private:
  Arithmetic arithmetic_;
  Quantisation real_;
  const Tensor* bias_;
  double beta_;
  std::vector<double> units_;
  std::vector<Requantiser> requantisers_;
};

template <class Factor>
void conv_of(const NodeView& node, const Arithmetic& arithmetic, Tensor& output) {
  const Channels channels(node, arithmetic, node.shape(1)[0]);
  const std::vector<Factor> input = factors_of<Factor>(node.data(0));
  const std::vector<Factor> weights = factors_of<Factor>(node.data(1));
  const int64_t terms = node.op().terms(node);
  const auto multiply = [&](const Patches<Factor>& patches) {
    const std::vector<int64_t> sums =
        integer_products(patches.rows.data(), patches.count,
                         weights.data() + patches.first_filter * terms, patches.filters, terms);
    for (int64_t filter = 0; filter < patches.filters; ++filter) {
      const int64_t channel = patches.first_filter + filter;
      const int64_t bias = channels.bias(channel, channel);
      for (int64_t row = 0; row < patches.count; ++row) {
        const int64_t sum = sums[filter * patches.count + row];
        output.set_integer(patches.output_index(row, filter), channels.finish(sum + bias, channel));
      }
    }
  };
  for_each_patches(node, 0, input.data(), multiply);
}

void conv(const NodeView& node, const Arithmetic& arithmetic, Tensor& output) {
  const bool bytes = size_of(node.input(0).dtype) == 1 && size_of(node.input(1).dtype) == 1;
  (bytes ? conv_of<int16_t> : conv_of<int32_t>)(node, arithmetic, output);
}

void conv_transpose(const NodeView& node, const Arithmetic& arithmetic, Tensor& output) {
  // Read backwards, the window lists the outputs that each input position spreads over.
  Window window = transposed_window_of(node);
  for (WindowAxis& axis : window) {
    std::swap(axis.input, axis.output);
  }
  const std::vector<int32_t> input = factors_of(node.data(0));
  const std::vector<int32_t> weights = factors_of(node.data(1));
  const int64_t inputs = node.shape(0)[1];
  const int64_t group_inputs = inputs / node.integer("group");
  const int64_t filters = node.shape(1)[1];
  const int64_t positions = element_count(along(window, &WindowAxis::output));
  const int64_t plane = element_count(along(window, &WindowAxis::input));
  std::vector<int64_t> sums(output.size());
  for (int64_t position = 0; position < positions; ++position) {
    const std::vector<int64_t> taps = taps_at(window, position);
    for (int64_t slab = 0; slab < node.shape(0)[0] * inputs; ++slab) {
      const int64_t value = input[slab * positions + position];
      const int32_t* weight = weights.data() + slab % inputs * filters * std::ssize(taps);
      for (int64_t filter = 0; filter < filters; ++filter) {
        int64_t* sum = sums.data() + (slab / group_inputs * filters + filter) * plane;
        for (const int64_t tap : taps) {
          if (tap >= 0) {
            sum[tap] += value * *weight;
          }
          ++weight;
        }
      }
    }
  }
  const Channels channels(node, arithmetic, output.shape()[1]);
  for (int64_t i = 0; i < output.size(); ++i) {
    const int64_t channel = i / plane % output.shape()[1];
    sums[i] = channels.finish(sums[i] + channels.bias(channel, channel), channel);
  }
  output.set_integers(sums);
}

void mat_mul(const NodeView& node, const Arithmetic& arithmetic, Tensor& output) {
  const MatrixProduct p = matrix_product_of(node);
  const Channels channels(node, arithmetic, p.n);
  const std::vector<int32_t> a = factors_of(node.data(0));
  const std::vector<int32_t> b = factors_of(node.data(1));
  StridedWalk at_a = broadcast_walk(p.batch_a, p.batch);
  StridedWalk at_b = broadcast_walk(p.batch_b, p.batch);
  StridedWalk at_c = broadcast_walk(node.has_input(2) ? node.shape(2) : Shape{}, {p.m, p.n});
  for (int64_t batch = 0; batch < element_count(p.batch); ++batch) {
    const int32_t* left = a.data() + at_a.next() * p.m * p.k;
    const int32_t* right = b.data() + at_b.next() * p.k * p.n;
    for (int64_t i = 0; i < p.m * p.n; ++i) {
      const int64_t row = i / p.n;
      const int64_t column = i % p.n;
      int64_t sum = channels.bias(at_c.next(), column);
      for (int64_t term = 0; term < p.k; ++term) {
        sum += int64_t{left[p.offset_a(row, term)]} * right[p.offset_b(term, column)];
      }
      output.set_integer(batch * p.m * p.n + i, channels.finish(sum, column));
    }
  }
}

void gemm(const NodeView& node, const Arithmetic& arithmetic, Tensor& output) {
  mat_mul(node, rounding_once(arithmetic), output);
}

FixedKernel summing(void (*kernel)(const NodeView&, const Arithmetic&, Tensor&)) {
  return [kernel](const NodeView& node, const Arithmetic& arithmetic, Outputs out) {
    const bool writes_codes = holds_codes(node.output()) || node.output().dtype == DType::int32;
    if (reads_codes(node) && writes_codes && factor_or_one(node, "alpha") != 0) {
      kernel(node, arithmetic, out[0]);
    } else {
      compute_in_reals(node, arithmetic, out);
    }
  };
}

const bool defined = define_kernels({
    {"Conv", summing(conv)},
    {"ConvTranspose", summing(conv_transpose)},
    {"Gemm", summing(gemm)},
    {"MatMul", summing(mat_mul)},
});

}  // namespace
}  // namespace opsweep::affine
