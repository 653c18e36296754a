#include "core/ops/normalisation.h"

#include <algorithm>
#include <cmath>

#include "reference_ops/float/bounded.h"

namespace opsweep {
namespace {

/// The elements over which one statistic is taken.
struct NormLane {
  int64_t number = 0;
  std::vector<int64_t> offsets;
  std::vector<Bounded> values;
};

/// Sees the input in `shape`, with the lanes running over the chosen axes.
void for_each_norm_lane(const Tensor& input, const Shape& shape, const std::vector<bool>& chosen,
                        const std::function<void(const NormLane&)>& visit) {
  Shape across = shape;
  Shape within = shape;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    (chosen[axis] ? across : within)[axis] = 1;
  }
  const std::vector<int64_t> strides = row_major_strides(shape);
  const int64_t lanes = element_count(across);
  StridedWalk starts(across, strides);
  StridedWalk steps(within, strides);
  NormLane lane{.offsets = std::vector<int64_t>(element_count(within))};
  for (; lane.number < lanes; ++lane.number) {
    const int64_t start = starts.next();
    lane.values.clear();
    for (int64_t& offset : lane.offsets) {
      offset = start + steps.next();
      lane.values.emplace_back(input.real(offset), input.dtype());
    }
    visit(lane);
  }
}

void for_each_norm_lane(const Tensor& input, AxisSplit split,
                        const std::function<void(const NormLane&)>& visit) {
  for_each_norm_lane(input, {split.outer, split.length, split.inner}, {false, true, false}, visit);
}

struct Moments {
  Bounded mean;
  Bounded variance;
};

/// The variance is the mean squared deviation. Its error is that of E[x²] − E[x]², which the
/// standard's own definitions use.
Moments moments_of(const NormLane& lane) {
  const auto count = static_cast<double>(lane.values.size());
  const Bounded mean = sum_of(lane.values) / count;
  std::vector<Bounded> squares;
  double deviations = 0;
  for (const Bounded& x : lane.values) {
    squares.push_back(x * x);
    deviations += (x.value - mean.value) * (x.value - mean.value);
  }
  Bounded variance = sum_of(squares) / count - mean * mean;
  variance.value = deviations / count;
  return {mean, variance};
}

Bounded inverse_deviation(const NodeView& node, const Bounded& variance) {
  return 1 / square_root(variance + node.real("epsilon"));
}

/// (x − mean)·factor + bias. The error also allows x·factor + (bias − mean·factor).
Bounded affine(const Bounded& x, const Bounded& mean, const Bounded& factor, double bias) {
  const double magnitude = (std::abs(x.value) + std::abs(mean.value)) * std::abs(factor.value);
  return ((x - mean) * factor + bias).rounded(2, magnitude + std::abs(bias));
}

void batch_norm(const NodeView& node, const Emit& emit) {
  const Tensor& input = node.data(0);
  const int64_t channels = node.input(1).elements();
  const int64_t batch = input.shape()[0];
  const Shape shape{batch, channels, input.size() / std::max<int64_t>(batch * channels, 1)};
  const double momentum = node.real("momentum");
  for_each_norm_lane(input, shape, {true, false, true}, [&](const NormLane& lane) {
    const auto given = [&](size_t i) {
      return Bounded(node.data(i).real(lane.number), input.dtype());
    };
    Moments moments{given(3), given(4)};
    if (normalises_by_batch(node)) {
      moments = moments_of(lane);
      const Bounded rest = Bounded(1, input.dtype()) - momentum;
      emit(1, lane.number, given(3) * momentum + moments.mean * rest);
      emit(2, lane.number, given(4) * momentum + moments.variance * rest);
      emit(3, lane.number, moments.mean);
      emit(4, lane.number, moments.variance);
    }
    const Bounded factor = inverse_deviation(node, moments.variance) * given(1);
    const double bias = given(2).value;
    for (size_t i = 0; i < lane.offsets.size(); ++i) {
      emit(0, lane.offsets[i], affine(lane.values[i], moments.mean, factor, bias));
    }
  });
}

/// Standardises runs of `length` elements, then scales and shifts each element by the values that
/// these shapes broadcast to it in `shape`.
void standardise_runs(const NodeView& node, int64_t length, const Shape& shape,
                      const Shape& scale_shape, const Shape& bias_shape, const Emit& emit) {
  const Tensor& input = node.data(0);
  const std::vector<double> scales = node.data(1).reals();
  const std::vector<double> biases = node.has_input(2) ? node.data(2).reals() : std::vector{0.0};
  StridedWalk scale = broadcast_walk(scale_shape, shape);
  StridedWalk bias = broadcast_walk(bias_shape, shape);
  const AxisSplit split{input.size() / std::max<int64_t>(length, 1), length, 1};
  for_each_norm_lane(input, split, [&](const NormLane& lane) {
    const auto [mean, variance] = moments_of(lane);
    const Bounded inverse = inverse_deviation(node, variance);
    emit(1, lane.number, mean);
    emit(2, lane.number, inverse);
    for (size_t i = 0; i < lane.offsets.size(); ++i) {
      emit(0, lane.offsets[i],
           affine(lane.values[i], mean, inverse * scales[scale.next()], biases[bias.next()]));
    }
  });
}

/// The statistics of a float64 input may be kept in float32, which is what stash_type says.
Emit allowing_stash(const NodeView& node, const Emit& emit) {
  const double coarser = node.input(0).dtype == DType::float64 ? 0x1p29 : 1;
  return [coarser, &emit](size_t output, int64_t offset, Bounded result) {
    result.error *= coarser;
    result.likely_squared *= coarser * coarser;
    emit(output, offset, result);
  };
}

/// InstanceNormalization has a group for each channel.
void group_norm(const NodeView& node, const Emit& emit) {
  const Shape& shape = node.shape(0);
  const int64_t sample = element_count(shape, 1, shape.size());
  const int64_t groups = node.has("num_groups") ? node.integer("num_groups") : shape[1];
  const int64_t scales = node.input(1).elements();
  const bool stashes = node.has("num_groups") && node.opset() >= 21;
  if (sample > 0) {
    standardise_runs(node, sample / groups, {shape[0], scales, sample / scales}, {scales, 1},
                     {scales, 1}, stashes ? allowing_stash(node, emit) : emit);
  }
}

void layer_norm(const NodeView& node, const Emit& emit) {
  const Shape& shape = node.shape(0);
  standardise_runs(node, element_count(shape, node.axis(), shape.size()), shape, node.shape(1),
                   node.has_input(2) ? node.shape(2) : Shape{}, allowing_stash(node, emit));
}

void mean_variance_norm(const NodeView& node, const Emit& emit) {
  const double epsilon = node.has("epsilon") ? node.real("epsilon") : 1e-9F;
  for_each_norm_lane(node.data(0), node.shape(0), standardised_axes(node),
                     [&](const NormLane& lane) {
                       const auto [mean, variance] = moments_of(lane);
                       const Bounded inverse = 1 / (square_root(variance) + epsilon);
                       for (size_t i = 0; i < lane.offsets.size(); ++i) {
                         emit(0, lane.offsets[i], affine(lane.values[i], mean, inverse, 0));
                       }
                     });
}

void lp_norm(const NodeView& node, const Emit& emit) {
  const AxisSplit split = split_around(node.shape(0), node.axis(), node.axis() + 1);
  for_each_norm_lane(node.data(0), split, [&](const NormLane& lane) {
    const Bounded norm = p_norm(lane.values, static_cast<double>(node.integer("p")));
    for (size_t i = 0; i < lane.offsets.size(); ++i) {
      emit(0, lane.offsets[i], norm.value == 0 ? Bounded() : lane.values[i] / norm);
    }
  });
}

void lrn(const NodeView& node, const Emit& emit) {
  const int64_t size = node.integer("size");
  const Bounded scale =
      Bounded(node.real("alpha"), node.input(0).dtype) / static_cast<double>(size);
  const double bias = node.real("bias");
  const double beta = node.real("beta");
  std::vector<Bounded> squares;
  for_each_norm_lane(node.data(0), split_around(node.shape(0), 1, 2), [&](const NormLane& lane) {
    squares.clear();
    for (const Bounded& x : lane.values) {
      squares.push_back(x * x);
    }
    const int64_t channels = std::ssize(squares);
    for (int64_t c = 0; c < channels; ++c) {
      const Bounded sum = sum_of({squares.begin() + std::max<int64_t>(c - (size - 1) / 2, 0),
                                  squares.begin() + std::min(c + size / 2 + 1, channels)});
      emit(0, lane.offsets[c], lane.values[c] / power(bias + scale * sum, beta));
    }
  });
}

const bool registered = float_kernels().add({
    {"BatchNormalization", bounded_kernel(batch_norm)},
    {"GroupNormalization", bounded_kernel(group_norm)},
    {"InstanceNormalization", bounded_kernel(group_norm)},
    {"LRN", bounded_kernel(lrn)},
    {"LayerNormalization", bounded_kernel(layer_norm)},
    {"LpNormalization", bounded_kernel(lp_norm)},
    {"MeanVarianceNormalization", bounded_kernel(mean_variance_norm)},
});

}  // namespace
}  // namespace opsweep
