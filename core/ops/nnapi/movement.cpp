#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/ops/nnapi/operation.h"
#include "core/ops/operands.h"

namespace opsweep::nnapi {
namespace {

Operator moving(std::vector<AttributeSpec> attributes, std::vector<Operand> operands = {},
                const char* family = "") {
  return {.family = family,
          .operands = std::move(operands),
          .attributes = std::move(attributes),
          .types = {{anything}},
          .effect = Effect::moves};
}

/// A standard operator whose second input is the list attribute `name`.
Formula with_list(const std::string& op, const std::string& name) {
  return [=](const NodeView& node, Parts& parts) {
    return parts.add(op, {parts.input(0), parts.list(node.integers(name))});
  };
}

Formula formula_along_axis(const std::string& op) {
  return [op](const NodeView& node, Parts& parts) {
    return parts.add(op, node.node().inputs, {{"axis", node.integer("axis")}});
  };
}

std::string squeeze(const NodeView& node, Parts& parts) {
  const Integers& axes = node.integers("axes");
  return at_least_a_vector(
      node, parts, parts.add("Squeeze", {parts.input(0), axes.empty() ? "" : parts.list(axes)}));
}

std::string add_pad(Parts& parts, const std::string& input, const Integers& paddings,
                    double value) {
  return parts.add("Pad", {input, parts.list(standard_pads(paddings)), parts.scalar(value)});
}

std::string pad(const NodeView& node, Parts& parts) {
  return add_pad(parts, parts.input(0), sizes_in(node, "paddings", 2 * node.rank(0), 0),
                 node.has("value") ? node.real("value") : 0);
}

std::string add_slices(Parts& parts, const std::string& input, const Integers& starts,
                       const Integers& ends, const Integers& steps) {
  Integers axes(starts.size());
  std::iota(axes.begin(), axes.end(), 0);
  return parts.add(
      "Slice", {input, parts.list(starts), parts.list(ends), parts.list(axes), parts.list(steps)});
}

constexpr int64_t before_all = -max_elements - 1;

std::string reverse(const NodeView& node, Parts& parts) {
  Integers starts(node.rank(0), 0);
  Integers ends = node.shape(0);
  Integers steps(node.rank(0), 1);
  for (const size_t axis : distinct_axes(node, node.integers("axes"), node.rank(0))) {
    starts[axis] = steps[axis] = -1;
    ends[axis] = before_all;
  }
  return add_slices(parts, parts.input(0), starts, ends, steps);
}

/// `ellipsis_mask` and `new_axis_mask` are TFLite's.
std::string strided_slice(const NodeView& node, Parts& parts) {
  const Integers& begin = node.integers("begin");
  const Integers& end = node.integers("end");
  const Integers& strides = node.integers("strides");
  node.require(begin.size() < 32 && end.size() == begin.size() && strides.size() == begin.size(),
               "begin, end and strides must be of one length, below 32");
  const auto is_set = [&](const char* mask, size_t i) {
    return ((node.integer(mask) >> i) & 1) != 0;
  };
  const Shape& input = node.shape(0);
  Integers starts(input.size(), 0);
  Integers ends = input;
  Integers steps(input.size(), 1);
  // For each axis of the result, the input's axis, or none if it is new.
  std::vector<std::optional<size_t>> kept;
  size_t axis = 0;
  const auto keep_all_but = [&](size_t later) {
    while (axis + later < input.size()) {
      kept.emplace_back(axis++);
    }
  };
  for (size_t i = 0; i < begin.size(); ++i) {
    if (is_set("ellipsis_mask", i)) {
      size_t later = 0;
      for (size_t j = i + 1; j < begin.size(); ++j) {
        later += is_set("new_axis_mask", j) ? 0 : 1;
      }
      keep_all_but(later);
      continue;
    }
    if (is_set("new_axis_mask", i)) {
      kept.emplace_back();
      continue;
    }
    node.require(axis < input.size(), "slices more axes than its input's {}", input.size());
    const bool forwards = strides[i] > 0;
    starts[axis] = is_set("begin_mask", i) ? (forwards ? 0 : -1) : begin[i];
    ends[axis] = is_set("end_mask", i) ? (forwards ? input[axis] : before_all) : end[i];
    steps[axis] = strides[i];
    if (is_set("shrink_axis_mask", i)) {
      starts[axis] += starts[axis] < 0 ? input[axis] : 0;
      ends[axis] = starts[axis] + 1;
      steps[axis] = 1;
    } else {
      kept.emplace_back(axis);
    }
    ++axis;
  }
  keep_all_but(0);
  const std::string sliced = add_slices(parts, parts.input(0), starts, ends, steps);
  Shape shape;
  for (const std::optional<size_t> source : kept) {
    shape.push_back(source ? parts.shape(sliced)[*source] : 1);
  }
  return at_least_a_vector(node, parts, parts.reshape(sliced, shape));
}

Formula block_shuffle(const std::string& op) {
  return [op](const NodeView& node, Parts& parts) {
    return in_channels_first(node, parts, [&](const std::string& image) {
      return parts.add(op, {image}, {{"blocksize", node.integer("block_size")}});
    });
  };
}

/// Applies `body` to an NHWC image. TFLite's rank-3 input is an image one pixel wide.
template <class Body>
std::string on_blocks(const NodeView& node, Parts& parts, const char* margins, Body body) {
  const size_t axes = node.rank(0) == 3 ? 1 : 2;
  Integers block = sizes_in(node, "block", axes, 1);
  Integers amounts = node.has(margins) ? sizes_in(node, margins, 2 * axes, 0) : Integers();
  block.resize(2, 1);
  amounts.resize(4);
  if (axes == 1) {
    const Shape& x = node.shape(0);
    const std::string image =
        body(parts.reshape(parts.input(0), {x[0], x[1], 1, x[2]}), block, amounts);
    const Shape y = parts.shape(image);
    return parts.reshape(image, {y[0], y[1], y[3]});
  }
  node.require(node.rank(0) == 4, "the input has rank {}, not 4", node.rank(0));
  if (node.text("layout") == "NHWC") {
    return body(parts.input(0), block, amounts);
  }
  return parts.transpose(body(parts.transpose(parts.input(0), {0, 2, 3, 1}), block, amounts),
                         {0, 3, 1, 2});
}

std::string space_to_batch(const NodeView& node, Parts& parts) {
  return on_blocks(node, parts, "paddings",
                   [&](std::string image, const Integers& b, const Integers& p) {
                     if (std::ranges::max(p) > 0) {
                       image = add_pad(parts, image, {0, 0, p[0], p[1], p[2], p[3], 0, 0}, 0);
                     }
                     const Shape x = parts.shape(image);
                     node.require(x[1] % b[0] == 0 && x[2] % b[1] == 0,
                                  "blocks of {}x{} do not divide {}x{}", b[0], b[1], x[1], x[2]);
                     const std::string cut =
                         parts.reshape(image, {x[0], x[1] / b[0], b[0], x[2] / b[1], b[1], x[3]});
                     return parts.reshape(parts.transpose(cut, {2, 4, 0, 1, 3, 5}),
                                          {b[0] * b[1] * x[0], x[1] / b[0], x[2] / b[1], x[3]});
                   });
}

/// `crops` are TFLite's.
std::string batch_to_space(const NodeView& node, Parts& parts) {
  return on_blocks(
      node, parts, "crops", [&](const std::string& image, const Integers& b, const Integers& c) {
        const Shape x = parts.shape(image);
        const int64_t batch = x[0] / (b[0] * b[1]);
        node.require(batch > 0 && x[0] % (b[0] * b[1]) == 0,
                     "a batch of {} does not make blocks of {}x{}", x[0], b[0], b[1]);
        const std::string cut = parts.reshape(image, {b[0], b[1], batch, x[1], x[2], x[3]});
        const Shape y{batch, x[1] * b[0], x[2] * b[1], x[3]};
        std::string whole = parts.reshape(parts.transpose(cut, {2, 3, 0, 4, 1, 5}), y);
        node.require(c[0] + c[1] <= y[1] && c[2] + c[3] <= y[2], "crops more than it has");
        return std::ranges::max(c) == 0 ? whole
                                        : add_slices(parts, whole, {0, c[0], c[2]},
                                                     {batch, y[1] - c[1], y[2] - c[3]}, {1, 1, 1});
      });
}

Operator batch_to_space_operator() {
  Operator op = moving({{"block"}, {"crops"}, layout_attribute()}, {}, "blocks");
  op.features = {{"cropped", "it drops part of its result",
                  [](auto& node) { return node.output().elements() < node.input(0).elements(); }}};
  return op;
}

/// `scales` only choose the size. Coordinates follow the ratio of the sizes.
Integers resized_size(const NodeView& node) {
  if (!node.has("scales")) {
    return sizes_in(node, "size", 2, 1);
  }
  const Reals& scales = node.reals("scales");
  node.require(scales.size() == 2, "scales has {} values, not 2", scales.size());
  Integers size;
  for (size_t i = 0; i < 2; ++i) {
    const float scaled = static_cast<float>(channels_first_shape(node)[i + 2]) * scales[i];
    node.require(1 <= scaled && scaled < 0x1p30, "the scale {} is out of range", scales[i]);
    size.push_back(static_cast<int64_t>(scaled));
  }
  return size;
}

bool define_resize(const std::string& name, const std::string& mode) {
  const auto formula = [mode](const NodeView& node, Parts& parts) {
    const bool corners = flag_of(node, "align_corners");
    const bool centres = flag_of(node, "half_pixel_centers");
    node.require(!corners || !centres, "has both align_corners and half_pixel_centers");
    Shape shape = channels_first_shape(node);
    std::ranges::copy(resized_size(node), shape.begin() + 2);
    Attributes attributes{{"mode", mode},
                          {"coordinate_transformation_mode", corners   ? "align_corners"
                                                             : centres ? "half_pixel"
                                                                       : "asymmetric"}};
    if (mode == "nearest") {
      attributes["nearest_mode"] = corners || centres ? "round_prefer_ceil" : "floor";
    }
    return in_channels_first(node, parts, [&](const std::string& image) {
      return parts.add("Resize", {image, "", "", parts.list(shape)}, attributes);
    });
  };
  return define(name,
                {.family = "resize",
                 .attributes = {{"size"},
                                {"scales"},
                                {"align_corners", 0},
                                {"half_pixel_centers", 0},
                                layout_attribute()},
                 .effect = Effect::selects},
                formula);
}

const bool registered =
    define("RESHAPE", moving({{"shape"}}), with_list("Reshape", "shape")) &&
    define("TILE", moving({{"multiples"}}), with_list("Tile", "multiples")) &&
    define("FILL", moving({{"shape"}}, {{"value"}}), with_list("Expand", "shape")) &&
    define("EXPAND_DIMS", moving({{"axis"}}),
           [](const NodeView& node, Parts& parts) {
             return parts.add("Unsqueeze", {parts.input(0), parts.list({node.integer("axis")})});
           }) &&
    define("SQUEEZE", moving({{"axes", Integers()}, scalars_attribute()}), squeeze) &&
    define("TRANSPOSE", moving({{"perm"}}),
           [](const NodeView& node, Parts& parts) {
             return parts.add("Transpose", {parts.input(0)}, node.node().attributes);
           }) &&
    define("CONCATENATION", moving({{"axis"}}, {{"input", OperandKind::data, Arity::variadic}}),
           formula_along_axis("Concat")) &&
    define("GATHER", moving({{"axis", 0}}, {{"input"}, typed_parameter("indices", types::indices)}),
           formula_along_axis("Gather")) &&
    define("PAD", moving({{"paddings"}}, {}, "pad"), pad) &&
    define("PAD_V2", moving({{"paddings"}, {"value", 0.0F}}, {}, "pad"), pad) &&
    define("REVERSE", moving({{"axes"}}), reverse) &&
    define("STRIDED_SLICE",
           moving({{"begin"},
                   {"end"},
                   {"strides"},
                   {"begin_mask", 0},
                   {"end_mask", 0},
                   {"shrink_axis_mask", 0},
                   {"ellipsis_mask", 0},
                   {"new_axis_mask", 0},
                   scalars_attribute()}),
           strided_slice) &&
    define("DEPTH_TO_SPACE", moving({{"block_size"}, layout_attribute()}, {}, "blocks"),
           block_shuffle("DepthToSpace")) &&
    define("SPACE_TO_DEPTH", moving({{"block_size"}, layout_attribute()}, {}, "blocks"),
           block_shuffle("SpaceToDepth")) &&
    define("SPACE_TO_BATCH_ND", moving({{"block"}, {"paddings"}, layout_attribute()}, {}, "blocks"),
           space_to_batch) &&
    define("BATCH_TO_SPACE_ND", batch_to_space_operator(), batch_to_space) &&
    define_resize("RESIZE_BILINEAR", "linear") &&
    define_resize("RESIZE_NEAREST_NEIGHBOR", "nearest") &&
    define("RANK", {.family = "function", .types = {{anything}}},
           [](const NodeView& node, Parts& parts) {
             return parts.constant(Tensor::of_integers(DType::int32, {}, {node.rank(0)}));
           });

}  // namespace
}  // namespace opsweep::nnapi
