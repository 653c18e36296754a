#include "core/ops/selection.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "core/ops/operands.h"

namespace opsweep {
namespace {

/// Whether every input holds the values that the operator's definition sees.
bool has_all_values(const NodeView& node) {
  for (size_t i = 0; i < node.input_count(); ++i) {
    if (node.has_input(i) && (!node.has_data(i) || node.input(i).quantisation)) {
      return false;
    }
  }
  return true;
}

OutputTypes infer_nonzero(const NodeView& node) {
  const int64_t count =
      has_all_values(node) ? std::ssize(nonzero_offsets(node.data(0))) : node.input(0).elements();
  return {{DType::int64, {node.rank(0), count}}};
}

OutputTypes with_selected(const NodeView& node, int64_t count) {
  Shape shape = node.has("axis") ? node.shape(0) : Shape{0};
  shape[node.has("axis") ? node.axis() : 0] = count;
  return with_shape(node, shape);
}

OutputTypes infer_compress(const NodeView& node) {
  node.require(node.rank(0) >= 1 && node.rank(1) == 1,
               "needs an input of rank 1 or more, and a condition of rank 1");
  const int64_t length = selection_split(node).length;
  if (!node.has_data(1)) {
    return with_selected(node, std::min(length, node.shape(1)[0]));
  }
  const std::vector<int64_t> kept = nonzero_offsets(node.data(1));
  node.require(kept.empty() || kept.back() < length, "the condition selects beyond {} elements",
               length);
  return with_selected(node, std::ssize(kept));
}

OutputTypes infer_unique(const NodeView& node) {
  const int64_t length = selection_split(node).length;
  const int64_t count = has_all_values(node) ? std::ssize(unique_groups(node)) : length;
  return {with_selected(node, count)[0],
          {DType::int64, {count}},
          {DType::int64, {length}},
          {DType::int64, {count}}};
}

bool is_before(const Tensor& values, int64_t a, int64_t b) {
  if (is_float(values.dtype())) {
    return !std::isnan(values.real(a)) && !(values.real(a) >= values.real(b));
  }
  return values.dtype() == DType::uint64 ? values.data<uint64_t>()[a] < values.data<uint64_t>()[b]
                                         : values.integer(a) < values.integer(b);
}

int64_t most_boxes_per_class(const NodeView& node) {
  const auto boxes = static_cast<double>(node.shape(0)[1]);
  const bool unknown = node.has_input(2) && !node.has_data(2);
  return static_cast<int64_t>(unknown ? boxes : std::clamp(node.scalar_or(2, 0), 0.0, boxes));
}

OutputTypes infer_suppression(const NodeView& node) {
  node.require(node.rank(0) == 3 && node.shape(0)[2] == 4 && node.rank(1) == 3,
               "needs boxes of [batch, boxes, 4] and scores of [batch, classes, boxes]");
  require_shape(node, 1, {node.shape(0)[0], node.shape(1)[1], node.shape(0)[1]});
  const int64_t count = has_all_values(node)
                            ? std::ssize(surviving_boxes(node)) / 3
                            : element_count(node.shape(1), 0, 2) * most_boxes_per_class(node);
  return {{DType::int64, {count, 3}}};
}

struct Box {
  std::array<double, 2> low;
  std::array<double, 2> high;

  double area() const { return (high[0] - low[0]) * (high[1] - low[1]); }
};

Box box_at(const Tensor& boxes, int64_t index, bool centred) {
  Box box{};
  for (size_t axis = 0; axis < 2; ++axis) {
    const double first = boxes.real(4 * index + axis);
    const double second = boxes.real(4 * index + axis + 2);
    box.low.at(axis) = centred ? first - second / 2 : std::min(first, second);
    box.high.at(axis) = centred ? first + second / 2 : std::max(first, second);
  }
  return box;
}

/// Rounded to float32, the type of the threshold that it may equal.
float intersection_over_union(const Box& a, const Box& b) {
  double shared = 1;
  for (size_t axis = 0; axis < 2; ++axis) {
    shared *= std::max(
        std::min(a.high.at(axis), b.high.at(axis)) - std::max(a.low.at(axis), b.low.at(axis)), 0.0);
  }
  return shared > 0 ? static_cast<float>(shared / (a.area() + b.area() - shared)) : 0;
}

const bool registered = operators().add({
    {"NonZero",
     {.family = "nonzero",
      .versions = {9, 13},
      .operands = {{"input"}},
      .types = movable_types(),
      .infer = infer_nonzero,
      .data_dependent_shape = true}},
    {"Compress",
     {.family = "compress",
      .versions = {9, 11, 28},
      .operands = {{"input"}, typed_parameter("condition", types::boolean)},
      .attributes = {{"axis"}},
      .types = {{types::classic}, {types::bfloat, 28}},
      .infer = infer_compress,
      .effect = Effect::moves,
      .data_dependent_shape = true}},
    {"Unique",
     {.family = "unique",
      .versions = {11, 28},
      .operands = {{"input"}},
      .attributes = {{"axis"}, {"sorted", 1}},
      .types = {{types::classic}, {types::bfloat, 28}},
      .infer = infer_unique,
      .effect = Effect::selects,
      .data_dependent_shape = true}},
    {"NonMaxSuppression",
     {.family = "suppression",
      .versions = {10, 11},
      .operands = {{"boxes"},
                   {"scores"},
                   typed_parameter("max_output_boxes_per_class", {DType::int64}, Arity::optional),
                   typed_parameter("iou_threshold", {DType::float32}, Arity::optional),
                   typed_parameter("score_threshold", {DType::float32}, Arity::optional)},
      .attributes = {{"center_point_box", 0}},
      .types = {{{DType::float32}}},
      .infer = infer_suppression,
      .data_dependent_shape = true}},
});

}  // namespace

std::vector<int64_t> nonzero_offsets(const Tensor& tensor) {
  std::vector<int64_t> offsets;
  for (int64_t i = 0; i < tensor.size(); ++i) {
    if (tensor.real(i) != 0) {
      offsets.push_back(i);
    }
  }
  return offsets;
}

AxisSplit selection_split(const NodeView& node) {
  return node.has("axis") ? split_around(node.shape(0), node.axis(), node.axis() + 1)
                          : AxisSplit{1, node.input(0).elements(), 1};
}

std::vector<std::vector<int64_t>> unique_groups(const NodeView& node) {
  const AxisSplit split = selection_split(node);
  const Tensor& input = node.data(0);
  const auto slice_is_before = [&](int64_t a, int64_t b) {
    for (int64_t i = 0; i < split.outer * split.inner; ++i) {
      const int64_t first = i / split.inner * split.length * split.inner + i % split.inner;
      if (is_before(input, first + a * split.inner, first + b * split.inner)) {
        return true;
      }
      if (is_before(input, first + b * split.inner, first + a * split.inner)) {
        return false;
      }
    }
    return false;
  };
  std::vector<int64_t> order(split.length);
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(), slice_is_before);
  std::vector<std::vector<int64_t>> groups;
  for (const int64_t position : order) {
    if (groups.empty() || slice_is_before(groups.back()[0], position)) {
      groups.emplace_back();
    }
    groups.back().push_back(position);
  }
  if (!flag_of(node, "sorted")) {
    std::sort(groups.begin(), groups.end());
  }
  return groups;
}

std::vector<int64_t> surviving_boxes(const NodeView& node) {
  const Tensor& scores = node.data(1);
  const int64_t classes = scores.shape()[1];
  const int64_t boxes = scores.shape()[2];
  const int64_t most = most_boxes_per_class(node);
  const double threshold = node.scalar_or(3, 0);
  const bool centred = flag_of(node, "center_point_box");
  std::vector<int64_t> survivors;
  for (int64_t row = 0; row < scores.shape()[0] * classes; ++row) {
    std::vector<std::pair<double, int64_t>> candidates;
    for (int64_t i = 0; i < boxes; ++i) {
      if (const double score = scores.real(row * boxes + i); score > node.scalar_or(4, -INFINITY)) {
        candidates.emplace_back(-score, i);
      }
    }
    std::sort(candidates.begin(), candidates.end());
    std::vector<Box> kept;
    for (size_t i = 0; i < candidates.size() && std::ssize(kept) < most; ++i) {
      const Box box = box_at(node.data(0), row / classes * boxes + candidates[i].second, centred);
      if (std::ranges::none_of(kept, [&](const Box& other) {
            return intersection_over_union(box, other) > threshold;
          })) {
        kept.push_back(box);
        survivors.insert(survivors.end(), {row / classes, row % classes, candidates[i].second});
      }
    }
  }
  return survivors;
}

}  // namespace opsweep
