#include "core/ops/signal/fourier.h"

#include "core/ops/counts.h"
#include "core/ops/operands.h"

namespace opsweep {
namespace {

void require_signal(const NodeView& node) {
  const Shape& shape = node.shape(0);
  node.require(shape.size() >= 2 && (shape.back() == 1 || shape.back() == 2),
               "the signal is {}, and needs a last axis of 1 for real values or 2 for complex ones",
               to_string(shape));
}

OutputTypes infer_dft(const NodeView& node) {
  const Fourier fourier = dft_of(node);
  Shape shape = node.shape(0);
  shape[dft_axis(node)] = fourier.results();
  shape.back() = fourier.result_parts();
  return with_shape(node, shape);
}

std::vector<Node> upgrade_dft(const NodeView& node, Graph& into) {
  Node upgraded = node.node();
  if (node.opset() < 20 && into.opset >= 20) {
    upgraded.attributes.erase("axis");
    upgraded.inputs.resize(2);
    upgraded.inputs.push_back(
        into.add_constant("axis", Tensor::of_integers(DType::int64, {}, {node.integer("axis")})));
  }
  return {upgraded};
}

OutputTypes infer_stft(const NodeView& node) {
  const Framing framing = stft_of(node);
  return with_shape(node, {node.shape(0)[0], framing.frames, framing.fourier.bins(), 2});
}

Feature complex_feature() {
  return {"complex", "the input has imaginary parts", is_complex_signal};
}

const bool registered = operators().add({
    {"DFT",
     {.family = "dft",
      .versions = {17, 20},
      .operands = {{"input"},
                   typed_parameter("dft_length", types::indices, Arity::optional),
                   typed_parameter("axis_input", {DType::int64}, Arity::optional, 20)},
      .attributes = {{.name = "axis", .initial = 1, .until = 19}, {"inverse", 0}, {"onesided", 0}},
      .types = floats_with_bfloat_from(17),
      .infer = infer_dft,
      .features = {{"axis", "the axis, counted from the outermost", dft_axis, 0},
                   {"length", "points in one transform",
                    [](auto& node) { return dft_of(node).length; }, 1},
                   complex_feature()},
      .terms = [](auto& node) { return dft_of(node).length * node.shape(0).back(); },
      .upgrade = upgrade_dft}},
    {"STFT",
     {.family = "stft",
      .versions = {17},
      .operands = {{"input"},
                   typed_parameter("frame_step", types::indices),
                   float_parameter("window", {0.125, 1}, Arity::optional),
                   typed_parameter("frame_length", types::indices, Arity::optional)},
      .attributes = {{"onesided", 1}},
      .types = floats_with_bfloat_from(17),
      .infer = infer_stft,
      .features = {{"length", "points in one frame",
                    [](auto& node) { return stft_of(node).fourier.length; }, 1},
                   {"step", "points from one frame to the next",
                    [](auto& node) { return stft_of(node).step; }, 1},
                   {"frames", "frames of one signal",
                    [](auto& node) { return stft_of(node).frames; }, 1},
                   complex_feature()},
      .terms =
          [](auto& node) {
            return stft_of(node).fourier.length * (is_complex_signal(node) ? 2 : 1);
          }}},
});

}  // namespace

size_t dft_axis(const NodeView& node) {
  require_signal(node);
  int64_t spelled = node.opset() < 20 ? node.integer("axis") : -2;
  if (node.has_input(2)) {
    node.require(node.input(2).elements() == 1, "axis must hold one value");
    spelled = node.data(2).integer(0);
  }
  const size_t axis = node.normalised_axis(spelled, node.rank(0));
  node.require(axis + 1 < node.shape(0).size(),
               "axis {} holds the real and imaginary parts, and cannot be transformed", spelled);
  return axis;
}

Fourier dft_of(const NodeView& node) {
  Fourier fourier{node.shape(0)[dft_axis(node)], flag_of(node, "inverse"),
                  flag_of(node, "onesided")};
  const bool is_complex = node.shape(0).back() == 2;
  node.require(!fourier.onesided || is_complex == fourier.inverse,
               "a one-sided {} transform needs a {} input", fourier.inverse ? "inverse" : "forward",
               fourier.inverse ? "complex" : "real");
  if (node.has_input(1)) {
    fourier.length = count_input(node, 1, 1);
  } else if (fourier.inverse && fourier.onesided) {
    fourier.length = 2 * (fourier.length - 1);
  }
  node.require(fourier.length > 0, "the transform has no points");
  return fourier;
}

bool is_complex_signal(const NodeView& node) {
  return node.shape(0).back() == 2 && (node.node().op != "STFT" || node.rank(0) == 3);
}

Framing stft_of(const NodeView& node) {
  if (node.rank(0) != 2) {
    require_signal(node);
    node.require(node.rank(0) == 3, "the signal has rank {}, not 2 or 3", node.rank(0));
  }
  const int64_t samples = node.shape(0)[1];
  int64_t length = samples;
  if (node.has_input(3)) {
    length = count_input(node, 3, 1);
  } else if (node.has_input(2)) {
    length = node.input(2).elements();
  }
  require_shape(node, 2, {length});
  node.require(!node.has_input(2) || node.input(2).real_dtype() == node.input(0).real_dtype(),
               "the window must have the signal's type");
  node.require(0 < length && length <= samples, "a frame of {} does not fit a signal of {}", length,
               samples);
  const int64_t step = count_input(node, 1, 1);
  return {.fourier = {.length = length, .onesided = flag_of(node, "onesided")},
          .step = step,
          .frames = (samples - length) / step + 1};
}

}  // namespace opsweep
