#include <numeric>

#include "core/ops/matrix.h"
#include "core/ops/unary.h"
#include "core/ops/window.h"
#include "models/npu/driver/lowering.h"
#include "models/npu/driver/weight_records.h"
#include "models/npu/hw/rounding.h"

namespace opsweep::npu {
namespace {

const AxisOrder channels_last{0, 2, 3, 1};

/// Plain int32 values go through the array as codes do, and their sums wrap.
bool multiplies_words(const NodeView& node) {
  return node.node().op == "MatMul" && node.input(0).real_dtype() == DType::int32;
}

/// What Conv, ConvTranspose, Gemm and MatMul share: the array's mode, and its output stage.
class ProductLayer {
 public:
  ProductLayer(const NodeView& node, Job& job, int64_t channels)
      : node_(node),
        job_(job),
        on_codes_(runs_on_codes(node, true) || multiplies_words(node)),
        channels_(channels) {
    if (node.node().op == "Gemm") {
      alpha_ = node.real("alpha");
      beta_ = node.real("beta");
      rounds_once_ = true;
      on_codes_ = on_codes_ && alpha_ != 0;
    }
  }

  bool on_codes() const { return on_codes_; }

  /// Codes that the integer kernels do not cover go through the array as float32.
  Data factor(size_t index, const std::optional<AxisOrder>& order = {}) {
    if (on_codes_) {
      return job_.stored(node_, index, order);
    }
    const Data data = job_.operand(node_, index, order);
    return data.format.coded ? converted(job_, data, {}) : data;
  }

  /// The array that the products go to. A clamp that follows on the same codes is fused.
  Data output(const AxisOrder& order) {
    const Format format = format_for(node_.output());
    if (!on_codes_) {
      const Data result = job_.result(node_, 0, order);
      return format.coded ? unquantised_.emplace(job_.temporary({}, result.shape(), order))
                          : result;
    }
    low_ = lowest_of(format.type);
    high_ = highest_of(format.type);
    const std::optional<NodeView> next = job_.follower(node_);
    const bool clamps = next && (next->node().op == "Relu" || next->node().op == "Clip");
    if (!clamps || !runs_on_codes(*next) || next->output() != node_.output()) {
      return job_.result(node_, 0, order);
    }
    const ClipBounds bounds =
        next->node().op == "Clip" ? clip_bounds(*next) : ClipBounds{0, INFINITY};
    low_ = quantised(bounds.low, format, job_.numerics().rounding);
    high_ = quantised(bounds.high, format, job_.numerics().rounding);
    job_.absorb(*next);
    return job_.result(*next, 0, order);
  }

  /// One for each output channel.
  View scales() {
    if (!on_codes_) {
      return job_.reals(std::vector(channels_, alpha_)).view;
    }
    std::vector<Scale> scales(channels_, {.multiplier = 1});
    const TensorType& input = node_.input(0);
    const TensorType& weights = node_.input(1);
    const TensorType& output = node_.output();
    for (int64_t channel = 0; channel < channels_ && output.dtype != DType::int32; ++channel) {
      const double factor = alpha_ * input.scale() * scale_of(weights, channel) / output.scale();
      scales[channel] = rounds_once_ ? encode_single_scale(factor, job_.numerics().multiplier_bits)
                                     : encode_scale(factor, job_.numerics());
    }
    return job_.table(scales);
  }

  /// In the units of the sums. Its last axis runs over the output channels.
  std::optional<View> bias() {
    if (!node_.has_input(2)) {
      return std::nullopt;
    }
    const Data given = on_codes_ ? job_.stored(node_, 2) : job_.operand(node_, 2);
    const Shape shape = broadcast(given.shape(), {channels_}).value();
    std::vector<double> factors(channels_, beta_);
    const TensorType& input = node_.input(0);
    const TensorType& weights = node_.input(1);
    const TensorType& own = node_.input(2);
    for (int64_t channel = 0; channel < channels_ && on_codes_; ++channel) {
      const auto unit = static_cast<float>(input.scale() * scale_of(weights, channel));
      factors[channel] = beta_ * scale_of(own, channel) / (alpha_ * unit);
    }
    if (on_codes_ && given.format.type == DType::int32 && given.format.zero_point == 0 &&
        std::ranges::count(factors, 1.0) == channels_) {
      return given.view.broadcast_to(shape);
    }
    const Data bias = job_.temporary(on_codes_ ? Format{DType::int32} : wide_reals, shape);
    map(job_, {given, job_.reals(factors)}, bias, [&](Microcode& code) {
      if (on_codes_) {
        code.write_steps(as_integer(code.steps(0) * code.value(1), Rounding::half_even));
      } else {
        code.write(code.value(0) * code.value(1));
      }
    });
    return bias.view;
  }

  void run(Product product) {
    product.low = static_cast<int32_t>(low_);
    product.high = static_cast<int32_t>(high_);
    // Q(F(D(x))) asks for the float32 nearest to the exact sum.
    const bool stands_for_codes = node_.input(0).quantisation || node_.output().quantisation;
    product.accumulator =
        stands_for_codes ? DType::float64 : job_.numerics().accumulator_for(node_.output().dtype);
    multiply(job_, std::move(product));
  }

  void finish() {
    if (unquantised_) {
      copy(job_, *unquantised_, job_.result(node_));
    }
  }

 private:
  static double scale_of(const TensorType& type, int64_t channel) {
    const std::optional<Quantisation>& codes = type.quantisation;
    return codes ? codes->scales[channel % codes->scales.size()] : 1;
  }

  const NodeView& node_;
  Job& job_;
  bool on_codes_;
  int64_t channels_;
  double alpha_ = 1;
  double beta_ = 1;
  bool rounds_once_ = false;
  int64_t low_ = 0;
  int64_t high_ = 0;
  std::optional<Data> unquantised_;
};

/// A one-dimensional convolution gets a height of 1.
View as_planes(const View& view) { return view.rank() == 3 ? view.with_axis(2) : view; }

Window as_plane(Window window) {
  window.insert(window.begin(), 2 - window.size(), {});
  return window;
}

Scan scan_of(int64_t inputs, int64_t outputs, int64_t taps, int64_t stride, int64_t tap_step,
             int64_t first) {
  const auto field = [](int64_t value) { return static_cast<int32_t>(value); };
  return {field(inputs), field(outputs), field(taps), field(stride), field(tap_step), field(first)};
}

/// A convolution's feature maps and output stage, without its weights and scans.
Product convolution_of(const NodeView& node, Job& job, ProductLayer& layer) {
  const int64_t groups = node.integer("group");
  const auto as_pixels = [&](const Data& maps) {
    return maps.seen_as(as_planes(maps.view).permuted(channels_last).split(3, groups));
  };
  Product product{.input = with_runs(job, as_pixels(layer.factor(0))),
                  .scales = layer.scales().split(0, groups)};
  if (const std::optional<View> bias = layer.bias()) {
    product.bias = bias->split(0, groups);
  }
  product.output = as_pixels(layer.output(node.rank(0) == 3 ? AxisOrder{0, 2, 1} : channels_last));
  return product;
}

/// The order of a kernel's axes in which the array takes its terms.
AxisOrder kernel_order(const NodeView& node, bool on_codes, size_t filter_axis) {
  AxisOrder order{filter_axis, 2};
  order.insert(order.end(), node.rank(1) - 3, 3);
  order.insert(on_codes ? order.end() : order.begin() + 1, 1 - filter_axis);
  return order;
}

void lower_conv(const NodeView& node, Job& job) {
  ProductLayer layer(node, job, node.output().shape[1]);
  const Data weights = layer.factor(1, kernel_order(node, layer.on_codes(), 0));
  Product product = convolution_of(node, job, layer);
  product.weights = weights.seen_as(
      as_planes(weights.view).permuted(channels_last).split(0, node.integer("group")));
  const Window window = as_plane(window_of(node));
  const auto scan = [](const WindowAxis& axis) {
    return scan_of(axis.input, axis.output, axis.kernel, axis.stride, axis.dilation,
                   -axis.pad_begin);
  };
  product.rows = scan(window[0]);
  product.columns = scan(window[1]);
  layer.run(product);
  layer.finish();
}

/// The outputs that lie a whole number of strides from `first_output` see the same taps of a
/// transposed convolution, so they are a plain one that runs backwards over its input.
struct Phase {
  Phase(const WindowAxis& axis, int64_t first_output) {
    const int64_t common = std::gcd(axis.stride, axis.dilation);
    const auto offset = [&] { return first_output + axis.pad_begin - first_tap * axis.dilation; };
    while (first_tap < axis.kernel && offset() % axis.stride != 0) {
      ++first_tap;
    }
    tap_gap = axis.stride / common;
    scan = scan_of(axis.input, ceil_div(axis.output - first_output, axis.stride),
                   ceil_div(axis.kernel - first_tap, tap_gap), 1, -axis.dilation / common,
                   offset() / axis.stride);
    first_tap %= axis.kernel;
  }

  Scan scan;
  int64_t first_tap = 0;
  int64_t tap_gap = 1;
};

void lower_conv_transpose(const NodeView& node, Job& job) {
  ProductLayer layer(node, job, node.output().shape[1]);
  Data weights = layer.factor(1, kernel_order(node, layer.on_codes(), 1));
  weights.view = as_planes(weights.view).split(0, node.integer("group")).permuted({0, 2, 3, 4, 1});
  const Product whole = convolution_of(node, job, layer);
  const Window window = as_plane(transposed_window_of(node));
  for (int64_t y = 0; y < std::min(window[0].stride, window[0].output); ++y) {
    for (int64_t x = 0; x < std::min(window[1].stride, window[1].output); ++x) {
      const Phase down(window[0], y);
      const Phase across(window[1], x);
      Product product = whole;
      product.rows = down.scan;
      product.columns = across.scan;
      product.skips_padding = true;
      product.weights = weights.sliced(2, down.first_tap, down.scan.taps, down.tap_gap)
                            .sliced(3, across.first_tap, across.scan.taps, across.tap_gap);
      product.output = whole.output.sliced(1, y, down.scan.outputs, window[0].stride)
                           .sliced(2, x, across.scan.outputs, window[1].stride);
      layer.run(product);
    }
  }
  layer.finish();
}

/// The right operand as [batch…, k, n].
Data right_matrices(const NodeView& node, ProductLayer& layer, bool transposed) {
  AxisOrder terms_last = sim::row_major(node.rank(1));
  if (terms_last.size() > 1 && !transposed) {
    std::swap(terms_last.back(), terms_last[terms_last.size() - 2]);
  }
  const Data b = layer.factor(1, terms_last);
  if (transposed) {
    return b.seen_as(b.view.permuted({1, 0}));
  }
  return b.view.rank() == 1 ? b.seen_as(b.view.with_axis(1)) : b;
}

void lower_matrices(const NodeView& node, Job& job) {
  const MatrixProduct sizes = matrix_product_of(node);
  ProductLayer layer(node, job, sizes.n);
  Data a = layer.factor(0, sim::row_major(node.rank(0)));
  a.view = sizes.transposed_a ? a.view.permuted({1, 0}) : a.view;
  Data b;
  std::optional<WeightRecord> record;
  if (has_block_weights(node)) {
    const PackedWeights packed = pack_weights(node, job);
    b = packed.data;
    record = packed.record;
  } else {
    b = right_matrices(node, layer, sizes.transposed_b);
  }
  const View scales = layer.scales();
  const std::optional<View> bias = layer.bias();

  // With one matrix of weights, the whole batch streams through each fold.
  const bool shared = element_count(sizes.batch_b) == 1;
  const int64_t rows = sizes.m * (shared ? element_count(sizes.batch) : 1);
  const Shape batch = shared ? Shape{1} : sizes.batch;
  const auto stacked = [&](Data data, const Shape& matrix) {
    Shape shape = batch;
    shape.insert(shape.end(), matrix.begin(), matrix.end());
    return element_count(shape) == element_count(data.shape())
               ? reshaped(job, data, shape)
               : data.seen_as(data.view.broadcast_to(shape));
  };
  a = stacked(a, {rows, sizes.k});
  b = stacked(b, {b.shape().end()[-2], sizes.n});
  const Data output =
      stacked(layer.output(sim::row_major(node.output().shape.size())), {rows, sizes.n});

  const Shape outer(batch.begin(), batch.end() - 1);
  for (int64_t i = 0; i < element_count(outer); ++i) {
    const auto picked = [&](Data data) {
      for (const int64_t index : unravel(i, outer)) {
        data.view = data.view.without_axis(0, index);
      }
      return data;
    };
    Product product = product_of_matrices(picked(a), picked(b), picked(output));
    product.scales = scales.with_axis(0, batch.back());
    product.record = record;
    if (bias) {
      const View matrix = bias->with_rank(2);
      product.bias = matrix.shape[0] == 1 ? matrix : matrix.with_axis(1).with_rank(5);
    }
    layer.run(product);
  }
  layer.finish();
}

const char* product_needs(const NodeView& node) {
  if (node.node().op == "Gemm" && node.rank(0) != 2) {
    return "a matrix as A";
  }
  const TensorType& input = node.input(0);
  if (!is_float(input.real_dtype()) && !multiplies_words(node)) {
    return "floats or codes";
  }
  const auto is_long = [](int64_t size) { return size > INT32_MAX / 2; };
  return std::ranges::any_of(input.shape, is_long) ||
                 std::ranges::any_of(node.output().shape, is_long)
             ? "dimensions below 2^30"
             : nullptr;
}

const char* matrix_needs(const NodeView& node) {
  const char* need = has_block_weights(node) ? block_weights_need(node) : nullptr;
  return need != nullptr ? need : product_needs(node);
}

const char* convolution_needs(const NodeView& node) {
  return node.rank(0) > 4 ? "one or two spatial axes" : product_needs(node);
}

const bool registered = lowerings().add({
    {"Conv", {lower_conv, convolution_needs}},
    {"ConvTranspose", {lower_conv_transpose, convolution_needs}},
    {"Gemm", {.lower = lower_matrices, .needs = matrix_needs, .takes_block_weights = true}},
    {"MatMul", {.lower = lower_matrices, .needs = matrix_needs, .takes_block_weights = true}},
});

}  // namespace
}  // namespace opsweep::npu
