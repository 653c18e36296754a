// NNAPI's operations say ONNX's layers as a converter would: images have their channels last, and a
// one-dimensional signal is an image of one row.

#include <algorithm>
#include <array>

#include "conformance/cases/builders/everyday/arithmetic.h"
#include "conformance/cases/builders/everyday/movement.h"
#include "conformance/cases/builders/everyday/windows.h"
#include "core/ops/binary.h"
#include "core/ops/matrix.h"
#include "core/ops/reduction.h"
#include "core/ops/reshaping.h"
#include "core/ops/resize.h"
#include "core/ops/slicing.h"

namespace opsweep::nnapi {
namespace {

constexpr size_t image_rank = 4;

/// Where an axis of a layer of this rank goes.
size_t moved(size_t axis, size_t rank) {
  return rank == image_rank ? std::array<size_t, image_rank>{0, 3, 1, 2}.at(axis) : axis;
}

/// For an operand of a layer of this rank. NNAPI has no scalars.
Shape channels_last(const Shape& shape, size_t rank) {
  if (rank != image_rank || element_count(shape) == 1) {
    return shape.empty() ? Shape{1} : shape;
  }
  const Shape x = padded_to_rank(shape, image_rank);
  return {x[0], x[2], x[3], x[1]};
}

void fit_nnapi_shape(const NodeView& layer, Fit& fit) {
  const Shape shape = channels_last(layer.shape(0), layer.rank(0));
  fit.set_shape(shape, shape.size() - 1);
}

template <int Low, int High>
void fit_clamp(const NodeView& layer, Fit& fit) {
  Draft::require(clip_bounds_of(layer) == std::pair<double, double>(Low, High));
  fit_nnapi_shape(layer, fit);
}

void fit_nnapi_cast(const NodeView& layer, Fit& fit) {
  fit_nnapi_shape(layer, fit);
  fit.set("to", std::string(name_of(layer.output().dtype)));
}

void fit_two(const NodeView& layer, Fit& fit) {
  Draft::require(layer.input_count() == 2);
  const size_t rank = layer.output().shape.size();
  fit_pair(layer, channels_last(aligned_shape(layer, 0), rank),
           channels_last(aligned_shape(layer, 1), rank), fit);
}

/// A window that covers the image stands for a global pool.
Window image_window(const NodeView& layer) {
  Window window;
  if (layer.find("auto_pad") != nullptr) {
    window = window_of_layer(layer);
  } else {
    for (const int64_t size : std::span(layer.shape(0)).subspan(2)) {
      window.push_back({.input = size, .kernel = size});
    }
  }
  Draft::require(window.size() <= 2);
  window.insert(window.begin(), 2 - window.size(), WindowAxis());
  return window;
}

void fit_nnapi_pool(const NodeView& layer, Fit& fit) {
  const Window window = image_window(layer);
  fit_image(layer.shape(0), fit);
  const auto is_same = [](const WindowAxis& axis) {
    const int64_t total = std::max<int64_t>(
        align_up(axis.input, axis.stride) - axis.stride + axis.span() - axis.input, 0);
    return axis.pad_begin == total / 2 && axis.pad_end == total - total / 2;
  };
  const auto is_valid = [](const WindowAxis& axis) { return axis.pad_begin + axis.pad_end == 0; };
  // A transposed convolution's implicit padding follows from an output size, and not as above.
  const bool may_be_implicit = layer.node().op != "ConvTranspose";
  if (may_be_implicit && std::ranges::all_of(window, is_valid)) {
    fit.set("padding", "valid");
  } else if (may_be_implicit && std::ranges::all_of(window, is_same)) {
    fit.set("padding", "same");
  } else {
    fit.set("padding", "explicit");
    fit.set("pad_top", window[0].pad_begin);
    fit.set("pad_left", window[1].pad_begin);
    fit.set("pad_bottom", window[0].pad_end);
    fit.set("pad_right", window[1].pad_end);
  }
  for (const auto& [suffix, axis] : {std::pair("h", window[0]), std::pair("w", window[1])}) {
    fit.set(fmt::format("kernel_{}", suffix), axis.kernel);
    fit.set(fmt::format("stride_{}", suffix), axis.stride);
    fit.set(fmt::format("dilation_{}", suffix), axis.dilation);
  }
}

void fit_dense(const NodeView& layer, Fit& fit) {
  const Groups groups = groups_of(layer);
  Draft::require(groups.count == 1);
  fit_nnapi_pool(layer, fit);
  fit.set_telling("filters", groups.filters);
}

void fit_depthwise(const NodeView& layer, Fit& fit) {
  const Groups groups = groups_of(layer);
  Draft::require(groups.count > 1 && groups.channels == 1);
  fit_nnapi_pool(layer, fit);
  fit.set("multiplier", groups.filters);
}

void fit_grouped(const NodeView& layer, Fit& fit) {
  const Groups groups = groups_of(layer);
  Draft::require(groups.count > 1 && groups.channels > 1);
  fit_nnapi_pool(layer, fit);
  fit.set_telling("groups", groups.count);
  fit.set_telling("channels", groups.channels);
  fit.set_telling("filters", groups.filters);
}

void fit_fully_connected(const NodeView& layer, Fit& fit) {
  Draft::require(layer.is_constant(1) && layer.rank(1) == 2);
  fit.set_shape(layer.shape(0), layer.rank(0) - 1);
  fit.set_spare("filters", matrix_product_of(layer).n);
}

void fit_batch_mat_mul(const NodeView& layer, Fit& fit) {
  Draft::require(layer.rank(0) == layer.rank(1));
  fit.set_shape(layer.shape(0), layer.rank(0) - 1);
  fit.set_spare("columns", matrix_product_of(layer).n);
  fit.prefer("constant_b", layer.is_constant(1));
}

/// An image's channels move; a sequence's last axis stays.
void fit_along_axis(const NodeView& layer, Fit& fit) {
  if (layer.rank(0) == image_rank && layer.axis() == 1) {
    fit_nnapi_shape(layer, fit);
    fit.set("axis", 3);
  } else {
    fit.set_shape(layer.shape(0), layer.axis());
    fit.set_axis(layer.integer("axis"), layer.rank(0));
  }
}

void fit_response_normalisation(const NodeView& layer, Fit& fit) {
  const int64_t size = layer.integer("size");
  fit_nnapi_shape(layer, fit);
  fit.set("radius", size / 2);
  fit.set_real("alpha", layer.real("alpha") / static_cast<double>(size));
  fit.set_real("beta", layer.real("beta"));
  fit.set_real("bias", layer.real("bias"));
}

void fit_instance_normalisation(const NodeView& layer, Fit& fit) {
  fit_image(layer.shape(0), fit);
  fit.copy_attributes(layer);
}

std::vector<size_t> moved(std::vector<size_t> axes, size_t rank) {
  std::ranges::transform(axes, axes.begin(), [&](size_t axis) { return moved(axis, rank); });
  return axes;
}

void fit_nnapi_reduction(const NodeView& layer, Fit& fit) {
  fit_nnapi_shape(layer, fit);
  fit.set("axes", mask_from_first(moved(reduced_axes(layer), layer.rank(0))));
  fit.set("keep_dims", layer.integer("keepdims"));
}

void fit_l2_normalisation(const NodeView& layer, Fit& fit) {
  const std::vector<size_t> axes = reduced_axes(layer);
  Draft::require(axes.size() == 1);
  fit_nnapi_shape(layer, fit);
  fit.set("axis", static_cast<int64_t>(moved(axes[0], layer.rank(0))));
}

void fit_concatenation(const NodeView& layer, Fit& fit) {
  fit_nnapi_shape(layer, fit);
  fit.set("axis", static_cast<int64_t>(moved(layer.axis(), layer.rank(0))));
  fit.set_list("lengths", part_lengths(layer));
}

void fit_nnapi_reshape(const NodeView& layer, Fit& fit) {
  fit.set_shape(layer.shape(0));
  fit.set_list("form", layer.output().shape);
}

void fit_unit_axis(const NodeView& layer, Fit& fit) {
  const std::vector<size_t> axes = unit_axes(layer);
  Draft::require(axes.size() == 1);
  fit.set_shape(layer.shape(0));
  fit.set("axis", static_cast<int64_t>(axes[0]));
}

void fit_nnapi_transpose(const NodeView& layer, Fit& fit) {
  Shape order = permutation_of(layer);
  int64_t place = 0;
  while (std::ranges::prev_permutation(order).found) {
    ++place;
  }
  fit.set_shape(layer.shape(0));
  fit.set("order", place);
}

void fit_nnapi_tile(const NodeView& layer, Fit& fit) {
  fit.set_shape(layer.shape(0));
  fit.set("multiple", std::ranges::max(layer.data(1).integers()));
  fit.set("untiled",
          (1 << layer.rank(0)) - 1 - broadcast_mask(layer.shape(0), layer.output().shape));
}

void fit_nnapi_gather(const NodeView& layer, Fit& fit) {
  fit.set_shape(layer.shape(0), layer.rank(0) - 1);
  fit.set_axis(layer.integer("axis"), layer.rank(0));
  fit.set_spare("indices", layer.input(1).elements());
  fit.prefer("constant_indices", layer.is_constant(1));
}

void fit_nnapi_pad(const NodeView& layer, Fit& fit) {
  Draft::require(layer.text("mode") == "constant");
  const std::vector<PadAxis> axes = padding_of(layer);
  std::vector<size_t> unpadded;
  for (size_t axis = 0; axis < axes.size(); ++axis) {
    if (axes[axis].begin == 0 && axes[axis].end == 0) {
      unpadded.push_back(moved(axis, axes.size()));
    } else {
      fit.set("before", axes[axis].begin);
      fit.set("after", axes[axis].end);
    }
  }
  fit_nnapi_shape(layer, fit);
  fit.set("unpadded", mask_from_last(unpadded, axes.size()));
}

/// The masks keep the other axes whole, but the builder has one stride for all.
void fit_strided_slice(const NodeView& layer, Fit& fit) {
  const SliceCut cut = cut_of(layer);
  const int64_t whole = (1 << layer.rank(0)) - 1 - mask_from_first(moved(cut.axes, layer.rank(0)));
  fit_nnapi_shape(layer, fit);
  fit.set("skipped", cut.first);
  fit.set("left", cut.last);
  fit.set("stride", cut.step);
  fit.set("begin_mask", whole);
  fit.set("end_mask", whole);
}

/// The builder multiplies the sizes by the block on the side that has it.
void fit_nnapi_blocks(const NodeView& layer, Fit& fit) {
  const Shape& input = layer.shape(0);
  const Shape& output = layer.output().shape;
  Shape smaller(input.size());
  std::ranges::transform(input, output, smaller.begin(), std::ranges::min);
  fit_image(smaller, fit);
  fit.set("block", layer.integer("blocksize"));
}

template <bool Bilinear>
void fit_nnapi_resize(const NodeView& layer, Fit& fit) {
  const Resizing resizing = resizing_of(layer);
  Draft::require(resizing.mode == (Bilinear ? "linear" : "nearest") &&
                 resizing.axes[1].unchanged());
  const Shape& output = layer.output().shape;
  fit_image(layer.shape(0), fit);
  fit.set_spare("output_h", output.size() == image_rank ? output[2] : 1);
  fit.set_spare("output_w", output.back());
  fit.set("align_corners", resizing.coordinates == "align_corners" ? 1 : 0);
  fit.set("half_pixel_centers",
          resizing.coordinates.find("half_pixel") != std::string::npos ? 1 : 0);
}

void fit_nnapi_lstm(const NodeView& layer, Fit& fit) {
  fit.set_spare("batch", layer.shape(0)[1]);
  fit.set_telling("inputs", layer.shape(0)[2]);
  fit.set_telling("cells", layer.shape(2)[2]);
}

const bool registered = phrasings().add({
    {"nnapi.ABS", {fit_nnapi_shape, {"Abs"}}},
    {"nnapi.ADD", {fit_two, {"Add", "Sum"}}},
    {"nnapi.ARGMAX", {fit_along_axis, {"ArgMax"}}},
    {"nnapi.ARGMIN", {fit_along_axis, {"ArgMin"}}},
    {"nnapi.AVERAGE_POOL_2D", {fit_nnapi_pool, {"AveragePool", "GlobalAveragePool"}}},
    {"nnapi.BATCH_MATMUL", {fit_batch_mat_mul, {"MatMul"}}},
    {"nnapi.CAST", {fit_nnapi_cast, {"Cast"}}},
    {"nnapi.CONCATENATION", {fit_concatenation, {"Concat"}}},
    {"nnapi.CONV_2D", {fit_dense, {"Conv"}}},
    {"nnapi.DEPTH_TO_SPACE", {fit_nnapi_blocks, {"DepthToSpace"}}},
    {"nnapi.DEPTHWISE_CONV_2D", {fit_depthwise, {"Conv"}}},
    {"nnapi.DIV", {fit_two, {"Div"}}},
    {"nnapi.ELU", {fit_nnapi_shape, {"Elu"}}},
    {"nnapi.EQUAL", {fit_two, {"Equal"}}},
    {"nnapi.EXP", {fit_nnapi_shape, {"Exp"}}},
    {"nnapi.EXPAND_DIMS", {fit_unit_axis, {"Unsqueeze"}}},
    {"nnapi.FLOOR", {fit_nnapi_shape, {"Floor"}}},
    {"nnapi.FULLY_CONNECTED", {fit_fully_connected, {"Gemm", "MatMul"}}},
    {"nnapi.GATHER", {fit_nnapi_gather, {"Gather"}}},
    {"nnapi.GREATER", {fit_two, {"Greater"}}},
    {"nnapi.GREATER_EQUAL", {fit_two, {"GreaterOrEqual"}}},
    {"nnapi.GROUPED_CONV_2D", {fit_grouped, {"Conv"}}},
    {"nnapi.HARD_SWISH", {fit_nnapi_shape, {"HardSwish"}}},
    {"nnapi.INSTANCE_NORMALIZATION", {fit_instance_normalisation, {"InstanceNormalization"}}},
    {"nnapi.L2_NORMALIZATION", {fit_l2_normalisation, {"ReduceL2"}}},
    {"nnapi.LESS", {fit_two, {"Less"}}},
    {"nnapi.LESS_EQUAL", {fit_two, {"LessOrEqual"}}},
    {"nnapi.LOCAL_RESPONSE_NORMALIZATION", {fit_response_normalisation, {"LRN"}}},
    {"nnapi.LOG", {fit_nnapi_shape, {"Log"}}},
    {"nnapi.LOG_SOFTMAX", {fit_along_axis, {"LogSoftmax"}}},
    {"nnapi.LOGICAL_AND", {fit_two, {"And"}}},
    {"nnapi.LOGICAL_NOT", {fit_nnapi_shape, {"Not"}}},
    {"nnapi.LOGICAL_OR", {fit_two, {"Or"}}},
    {"nnapi.LOGISTIC", {fit_nnapi_shape, {"Sigmoid"}}},
    {"nnapi.LSTM", {fit_nnapi_lstm, {"LSTM"}}},
    {"nnapi.MAX_POOL_2D", {fit_nnapi_pool, {"MaxPool", "GlobalMaxPool"}}},
    {"nnapi.MAXIMUM", {fit_two, {"Max"}}},
    {"nnapi.MEAN", {fit_nnapi_reduction, {"ReduceMean"}}},
    {"nnapi.MINIMUM", {fit_two, {"Min"}}},
    {"nnapi.MUL", {fit_two, {"Mul"}}},
    {"nnapi.NEG", {fit_nnapi_shape, {"Neg"}}},
    {"nnapi.pad", {fit_nnapi_pad, {"Pad"}}},
    {"nnapi.POW", {fit_two, {"Pow"}}},
    {"nnapi.PRELU", {fit_two, {"PRelu"}}},
    {"nnapi.QUANTIZED_16BIT_LSTM", {fit_nnapi_lstm, {"LSTM"}}},
    {"nnapi.QUANTIZED_LSTM", {fit_nnapi_lstm, {"LSTM"}}},
    {"nnapi.REDUCE_MAX", {fit_nnapi_reduction, {"ReduceMax"}}},
    {"nnapi.REDUCE_MIN", {fit_nnapi_reduction, {"ReduceMin"}}},
    {"nnapi.REDUCE_PROD", {fit_nnapi_reduction, {"ReduceProd"}}},
    {"nnapi.REDUCE_SUM", {fit_nnapi_reduction, {"ReduceSum"}}},
    {"nnapi.RELU", {fit_nnapi_shape, {"Relu"}}},
    {"nnapi.RELU1", {fit_clamp<-1, 1>, {"Clip"}}},
    {"nnapi.RELU6", {fit_clamp<0, 6>, {"Clip"}}},
    {"nnapi.RESHAPE", {fit_nnapi_reshape, {"Reshape", "Flatten"}}},
    {"nnapi.RESIZE_BILINEAR", {fit_nnapi_resize<true>, {"Resize", "Upsample"}}},
    {"nnapi.RESIZE_NEAREST_NEIGHBOR", {fit_nnapi_resize<false>, {"Resize", "Upsample"}}},
    {"nnapi.RSQRT", {fit_nnapi_shape, {"Sqrt"}}},
    {"nnapi.SIN", {fit_nnapi_shape, {"Sin"}}},
    {"nnapi.SOFTMAX", {fit_along_axis, {"Softmax"}}},
    {"nnapi.SPACE_TO_DEPTH", {fit_nnapi_blocks, {"SpaceToDepth"}}},
    {"nnapi.SQRT", {fit_nnapi_shape, {"Sqrt"}}},
    {"nnapi.SQUEEZE", {fit_unit_axis, {"Squeeze"}}},
    {"nnapi.STRIDED_SLICE", {fit_strided_slice, {"Slice"}}},
    {"nnapi.SUB", {fit_two, {"Sub"}}},
    {"nnapi.TANH", {fit_nnapi_shape, {"Tanh"}}},
    {"nnapi.TILE", {fit_nnapi_tile, {"Tile"}}},
    {"nnapi.TRANSPOSE", {fit_nnapi_transpose, {"Transpose"}}},
    {"nnapi.TRANSPOSE_CONV_2D", {fit_dense, {"ConvTranspose"}}},
});

}  // namespace
}  // namespace opsweep::nnapi
