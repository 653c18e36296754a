// Caffe's layers, and the vendors' own that no framework has, say ONNX's in other words.

#include <algorithm>
#include <numeric>

#include "conformance/cases/builders/everyday/movement.h"
#include "conformance/cases/builders/everyday/windows.h"
#include "core/ops/binary.h"
#include "core/ops/matrix.h"
#include "core/ops/reduction.h"
#include "core/ops/reshaping.h"
#include "core/ops/resize.h"

namespace opsweep {
namespace {

const std::string& op_of(const NodeView& layer) { return layer.node().op; }

void fit_caffe_shape(const NodeView& layer, Fit& fit) { fit.set_shape(layer.shape(0)); }

void fit_pooling(const NodeView& layer, Fit& fit) {
  const bool is_global = layer.op().attribute("kernel_shape", newest_opset) == nullptr;
  fit.set("pool", layer.op().effect == Effect::selects ? "MAX" : "AVE");
  fit.set("global_pooling", is_global ? 1 : 0);
  if (is_global) {
    fit_image(layer.shape(0), fit);
    return;
  }
  fit.set_telling("channels", layer.shape(0)[1]);
  fit_window(layer, fit);
  fit.set("round_mode",
          layer.has("ceil_mode") && layer.integer("ceil_mode") != 0 ? "CEIL" : "FLOOR");
}

void fit_upsample(const NodeView& layer, Fit& fit) {
  const Resizing resizing = resizing_of(layer);
  Draft::require(resizing.mode == "nearest" && resizing.axes.size() == 4);
  fit.set_shape(layer.shape(0));
  fit.set_real("scale_h", resizing.axes[2].scale());
  fit.set_real("scale_w", resizing.axes[3].scale());
}

void fit_inner_product(const NodeView& layer, Fit& fit) {
  Draft::require(layer.is_constant(1) && layer.rank(1) == 2);
  fit.set_shape(layer.shape(0), layer.rank(0) - 1);
  fit.set_axis(layer.rank(0) - 1, layer.rank(0));
  fit.set_spare("num_output", matrix_product_of(layer).n);
  fit.prefer("bias_term", layer.has_input(2));
}

void fit_caffe_lstm(const NodeView& layer, Fit& fit) {
  fit.set_spare("steps", layer.shape(0)[0]);
  fit.set_spare("batch", layer.shape(0)[1]);
  fit.set_telling("inputs", layer.shape(0)[2]);
  fit.set_telling("num_output", layer.shape(2)[2]);
}

void fit_eltwise(const NodeView& layer, Fit& fit) {
  Draft::require(layer.input_count() == 2 && !layer.is_constant(0));
  const Shape& full = layer.output().shape;
  fit.set_shape(full);
  fit.set("operation", op_of(layer) == "Sum" ? "Add" : op_of(layer));
  fit.set("broadcast_a", broadcast_mask(padded_to_rank(layer.shape(0), full.size()), full));
  fit.set("broadcast_b", broadcast_mask(padded_to_rank(layer.shape(1), full.size()), full));
  fit.set("constant", layer.is_constant(1) ? "b" : "none");
}

/// Scale and Bias take an operand that covers one run of the input's axes. A Scale with a bias is
/// also the second half of a batch normalisation.
void fit_scale(const NodeView& layer, Fit& fit) {
  const Shape& full = layer.shape(0);
  fit.set_shape(full);
  if (op_of(layer) == "BatchNormalization") {
    fit.set("bias_term", 1);
    return;
  }
  Draft::require(full == layer.output().shape && !full.empty() && !layer.is_constant(0));
  const Shape operand = padded_to_rank(aligned_shape(layer, 1), full.size());
  const auto is_covered = [](int64_t size) { return size > 1; };
  const auto first = std::ranges::find_if(operand, is_covered);
  const auto last = std::find_if(operand.rbegin(), operand.rend(), is_covered).base();
  const int64_t axis = first < last ? first - operand.begin() : 0;
  Draft::require(first >= last || std::equal(first, last, full.begin() + axis));
  fit.set_axis(axis, layer.rank(0));
  fit.set("num_axes", std::max<int64_t>(last - first, 0));
  fit.set("constant", layer.is_constant(1) ? "operand" : "none");
}

void fit_relu(const NodeView& layer, Fit& fit) {
  fit_caffe_shape(layer, fit);
  fit.set_real("negative_slope", op_of(layer) == "LeakyRelu" ? layer.real("alpha") : 0);
}

void fit_power(const NodeView& layer, Fit& fit) {
  fit_caffe_shape(layer, fit);
  Draft::require(op_of(layer) == "Sqrt" || (layer.has_data(1) && layer.input(1).elements() == 1));
  fit.set_real("power", layer.scalar_or(1, 0.5));
}

void fit_caffe_prelu(const NodeView& layer, Fit& fit) {
  fit_caffe_shape(layer, fit);
  fit.set("channel_shared", layer.input(1).elements() == 1 ? 1 : 0);
}

void fit_batch_norm(const NodeView& layer, Fit& fit) {
  fit_caffe_shape(layer, fit);
  fit.set("use_global_stats", op_of(layer) == "BatchNormalization" ? 1 : 0);
  fit.set_real("eps", layer.real("epsilon"));
}

void fit_mvn(const NodeView& layer, Fit& fit) {
  fit_image(layer.shape(0), fit);
  fit.set_real("eps", layer.real("epsilon"));
}

void fit_lrn(const NodeView& layer, Fit& fit) {
  fit_image(layer.shape(0), fit);
  fit.copy_attributes(layer);
  fit.set("local_size", layer.integer("size"));
  fit.set_real("k", layer.real("bias"));
}

/// Caffe reduces all the axes from one on.
void fit_caffe_reduction(const NodeView& layer, Fit& fit) {
  const std::map<std::string, std::string> operations{
      {"ReduceSum", "SUM"}, {"ReduceMean", "MEAN"}, {"ReduceMax", "MAX"}, {"ReduceMin", "MIN"}};
  const std::vector<size_t> axes = reduced_axes(layer);
  Draft::require(!axes.empty() && axes.front() + axes.size() == layer.shape(0).size());
  fit.set_shape(layer.shape(0), axes.back());
  fit.set("operation", operations.at(op_of(layer)));
  fit.set("axis", static_cast<int64_t>(axes.front()));
}

void fit_caffe_slice(const NodeView& layer, Fit& fit) {
  std::vector<int64_t> points = part_lengths(layer);
  Draft::require(points.size() > 1);
  fit.set_shape(layer.output(points.size() - 1).shape, layer.axis());
  fit.set_axis(layer.integer("axis"), layer.rank(0));
  points.pop_back();
  std::partial_sum(points.begin(), points.end(), points.begin());
  fit.set_list("slice_point", points);
}

void fit_caffe_reshape(const NodeView& layer, Fit& fit) {
  fit_caffe_shape(layer, fit);
  fit.set_list("shape", layer.output().shape);
}

void fit_permute(const NodeView& layer, Fit& fit) {
  fit_caffe_shape(layer, fit);
  fit.set_list("order", permutation_of(layer));
}

void fit_pass_through(const NodeView& layer, Fit& fit) {
  const Shape& deep = layer.output().shape;
  fit_image({deep[0], layer.shape(0)[1], deep[2], deep[3]}, fit);
  fit.set("block_height", layer.integer("blocksize"));
  fit.set("block_width", layer.integer("blocksize"));
}

/// Exporters write it as a Transpose of [batch, groups, channels in a group, height, width].
void fit_channel_shuffle(const NodeView& layer, Fit& fit) {
  Draft::require(permutation_of(layer) == Shape{0, 2, 1, 3, 4});
  const Shape& shape = layer.shape(0);
  fit.set_shape({shape[0], shape[2], shape[3], shape[4]});
  fit.set("group", shape[1]);
}

void fit_embedding(const NodeView& layer, Fit& fit) {
  Draft::require(layer.is_constant(0) && layer.rank(0) == 2 && layer.axis() == 0);
  fit.set_shape(layer.shape(1));
  fit.set_spare("words", layer.shape(0)[0]);
  fit.set_telling("size", layer.shape(0)[1]);
}

const bool registered = phrasings().add({
    {"caffe.AbsVal", {fit_caffe_shape, {"Abs"}}},
    {"caffe.ArgMax", {fit_plainly, {"ArgMax"}}},
    {"caffe.BatchNorm", {fit_batch_norm, {"BatchNormalization", "InstanceNormalization"}}},
    {"caffe.Bias", {fit_scale, {"Add"}}},
    {"caffe.BNLL", {fit_caffe_shape, {"Softplus"}}},
    {"caffe.Convolution", {fit_convolution, {"Conv"}}},
    {"caffe.Deconvolution", {fit_convolution, {"ConvTranspose"}}},
    {"caffe.Dropout", {fit_caffe_shape, {"Dropout"}}},
    {"caffe.Eltwise", {fit_eltwise, {"Add", "Sum", "Sub", "Mul", "Max"}}},
    {"caffe.ELU", {fit_plainly, {"Elu"}}},
    {"caffe.Exp", {fit_caffe_shape, {"Exp"}}},
    {"caffe.Flatten", {fit_plainly, {"Flatten"}}},
    {"caffe.InnerProduct", {fit_inner_product, {"Gemm", "MatMul"}}},
    {"caffe.Log", {fit_caffe_shape, {"Log"}}},
    {"caffe.LRN", {fit_lrn, {"LRN"}}},
    {"caffe.LSTM", {fit_caffe_lstm, {"LSTM"}}},
    {"caffe.MVN", {fit_mvn, {"InstanceNormalization"}}},
    {"caffe.Normalize", {fit_caffe_shape, {"ReduceL2", "LpNormalization"}}},
    {"caffe.PassThrough", {fit_pass_through, {"SpaceToDepth"}}},
    {"caffe.Permute", {fit_permute, {"Transpose"}}},
    {"caffe.Pooling",
     {fit_pooling, {"MaxPool", "AveragePool", "GlobalMaxPool", "GlobalAveragePool"}}},
    {"caffe.Power", {fit_power, {"Pow", "Sqrt"}}},
    {"caffe.PReLU", {fit_caffe_prelu, {"PRelu"}}},
    {"caffe.Reduction",
     {fit_caffe_reduction, {"ReduceSum", "ReduceMean", "ReduceMax", "ReduceMin"}}},
    {"caffe.ReLU", {fit_relu, {"Relu", "LeakyRelu"}}},
    {"caffe.Reshape", {fit_caffe_reshape, {"Reshape"}}},
    {"caffe.Scale", {fit_scale, {"Mul", "BatchNormalization"}}},
    {"caffe.Sigmoid", {fit_caffe_shape, {"Sigmoid"}}},
    {"caffe.Slice", {fit_caffe_slice, {"Split"}}},
    {"caffe.Softmax", {fit_plainly, {"Softmax"}}},
    {"caffe.TanH", {fit_caffe_shape, {"Tanh"}}},
    {"caffe.Upsample", {fit_upsample, {"Resize", "Upsample"}}},
    {"opsweep.ChannelShuffle", {fit_channel_shuffle, {"Transpose"}}},
    {"opsweep.Embedding", {fit_embedding, {"Gather"}}},
    {"opsweep.HardSwish", {fit_caffe_shape, {"HardSwish"}}},
    {"opsweep.HSigmoid", {fit_caffe_shape, {"HardSigmoid"}}},
    {"opsweep.ReLUN", {fit_caffe_shape, {"Clip"}}},
    {"opsweep.ScaledTanh", {fit_caffe_shape, {"Tanh"}}},
    {"opsweep.SoftPlus", {fit_caffe_shape, {"Softplus"}}},
    {"opsweep.Swish", {fit_caffe_shape, {"Sigmoid"}}},
});

}  // namespace
}  // namespace opsweep
