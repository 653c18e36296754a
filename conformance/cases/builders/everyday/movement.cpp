#include "conformance/cases/builders/everyday/movement.h"

#include <algorithm>

#include "conformance/cases/builders/shapes.h"
#include "core/ops/reshaping.h"
#include "core/ops/slicing.h"

namespace opsweep {
namespace {

bool are_alike(std::span<const int64_t> values) {
  return std::ranges::adjacent_find(values, std::not_equal_to()) == values.end();
}

void fit_split(const NodeView& layer, Fit& fit) {
  const std::vector<int64_t> lengths = part_lengths(layer);
  fit.set_shape(layer.output(lengths.size() - 1).shape, layer.axis());
  fit.set_axis(layer.integer("axis"), layer.rank(0));
  if (are_alike(lengths)) {
    fit.set("parts", std::ssize(lengths));
    fit.set("lengths", layer.list("split", 1) ? "equal" : "implicit");
  } else {
    fit.set_list("lengths", lengths);
  }
}

void fit_slice(const NodeView& layer, Fit& fit) {
  const SliceCut cut = cut_of(layer);
  fit.set_shape(layer.shape(0), cut.axes.back());
  fit.set("axes", mask_from_last(cut.axes, layer.rank(0)));
  fit.set("step", std::abs(cut.step));
  fit.set("backwards", cut.step < 0 ? 1 : 0);
  fit.set("cut_first", cut.first);
  const Shape ends = layer.list("ends", 2).value();
  if (std::abs(static_cast<double>(ends.back())) >
      static_cast<double>(layer.shape(0)[cut.axes.back()])) {
    fit.set("bounds", "beyond");
  } else {
    fit.set("bounds", ends.back() < 0 ? "from_end" : "from_start");
    fit.set("cut_last", cut.last);
  }
}

void fit_pad(const NodeView& layer, Fit& fit) {
  const std::vector<PadAxis> axes = padding_of(layer);
  Shape pads(2 * axes.size());
  for (size_t axis = 0; axis < axes.size(); ++axis) {
    pads[axis] = axes[axis].begin;
    pads[axes.size() + axis] = axes[axis].end;
  }
  fit.set_shape(layer.shape(0));
  fit.set_list("pads", pads);
  fit.set("mode", layer.text("mode"));
  if (layer.text("mode") == "constant" && (layer.has("value") || layer.has_data(2))) {
    fit.set_real("value", pad_value(layer).real(0));
  }
}

void fit_expand(const NodeView& layer, Fit& fit) {
  const Shape& output = layer.output().shape;
  fit.set_shape(output);
  fit.set("lower_rank", std::ssize(output) - layer.rank(0));
  fit.set("axes", broadcast_mask(layer.shape(0), output));
}

void fit_tile(const NodeView& layer, Fit& fit) {
  fit.set_shape(layer.shape(0));
  fit.set("axes", broadcast_mask(layer.shape(0), layer.output().shape));
  fit.set_spare("repeats", std::ranges::max(layer.data(1).integers()));
}

void fit_trilu(const NodeView& layer, Fit& fit) {
  fit_plainly(layer, fit);
  fit.set("k", static_cast<int64_t>(layer.scalar_or(1, 0)));
}

void fit_reshape(const NodeView& layer, Fit& fit) {
  fit_plainly(layer, fit);
  fit.set_list("change", layer.data(1).integers());
}

void fit_transpose(const NodeView& layer, Fit& fit) {
  fit.set_shape(layer.shape(0));
  fit.set_list("perm", permutation_of(layer));
}

void fit_squeeze(const NodeView& layer, Fit& fit) {
  const Shape& longer = std::max(layer.shape(0), layer.output().shape,
                                 [](auto& a, auto& b) { return a.size() < b.size(); });
  const Shape spelled = layer.list("axes", 1).value_or(Shape());
  fit.set_shape(longer);
  fit.set("axes", mask_from_last(unit_axes(layer), longer.size()));
  fit.set("listing", spelled.empty() ? "absent" : "ascending");
  fit.prefer("negative_axis", !spelled.empty() && spelled[0] < 0);
}

void fit_indices(const NodeView& layer, int64_t count, Fit& fit) {
  fit.set_spare("indices", std::max<int64_t>(count, 1));
  fit.prefer("constant_indices", layer.is_constant(1));
  fit.copy_attributes(layer);
}

/// The builder gives all but the last axis of the indices a size of 2.
void fit_gather(const NodeView& layer, Fit& fit) {
  fit.set_shape(layer.shape(0), layer.rank(0) - 1);
  fit.set_axis(layer.integer("axis"), layer.rank(0));
  fit.set("index_rank", layer.rank(1));
  fit_indices(layer, 2 * layer.input(1).elements() >> layer.rank(1), fit);
  fit.prefer("constant_input", layer.is_constant(0));
}

void fit_elements(const NodeView& layer, Fit& fit) {
  fit_plainly(layer, fit);
  fit_indices(layer, layer.shape(1)[layer.axis()], fit);
}

void fit_slices(const NodeView& layer, Fit& fit) {
  const int64_t depth = layer.shape(1).back();
  const int64_t rank = std::min<int64_t>(layer.rank(1), 4);
  fit.set_shape(layer.shape(0));
  fit.set("depth", depth);
  fit.set("index_rank", rank);
  fit_indices(layer, 4 * (layer.input(1).elements() / depth) >> rank, fit);
}

void fit_constant_of_shape(const NodeView& layer, Fit& fit) {
  fit.set_shape(layer.output().shape);
  fit.set_real("value", layer.has("value") ? layer.tensor("value").real(0) : 0);
}

void fit_range(const NodeView& layer, Fit& fit) {
  fit.set_spare("length", layer.output().elements());
  fit.set_real("start", layer.data(0).real(0));
  fit.set_real("delta", layer.data(2).real(0));
  fit.set("limit_on_a_step", 1);
}

/// The thresholds stay those of the builder, with which no overlap is a rounding away from a tie.
void fit_suppression(const NodeView& layer, Fit& fit) {
  fit.set_spare("batch", layer.shape(1)[0]);
  fit.set_spare("classes", layer.shape(1)[1]);
  fit.set_telling("boxes", layer.shape(1)[2]);
  fit.set("most_boxes", layer.shape(1)[2]);
  fit.set("iou_threshold", "0.5");
  fit.copy_attributes(layer);
}

void fit_shape(const NodeView& layer, Fit& fit) { fit.set_shape(layer.shape(0)); }

const bool registered = phrasings().add({
    {"concat", {fit_concat, {"Concat"}}},
    {"split", {fit_split}},
    {"slice", {fit_slice}},
    {"pad", {fit_pad}},
    {"expand", {fit_expand}},
    {"tile", {fit_tile}},
    {"trilu", {fit_trilu}},
    {"reshape", {fit_reshape}},
    {"transpose", {fit_transpose}},
    {"squeeze", {fit_squeeze}},
    {"unsqueeze", {fit_squeeze}},
    {"gather", {fit_gather}},
    {"gather_elements", {fit_elements}},
    {"scatter_elements", {fit_elements}},
    {"gather_nd", {fit_slices}},
    {"scatter_nd", {fit_slices}},
    {"constant_of_shape", {fit_constant_of_shape}},
    {"range", {fit_range}},
    {"suppression", {fit_suppression}},
    {"dropout", {fit_shape}},
    {"random", {fit_shape}},
});

}  // namespace

void fit_concat(const NodeView& layer, Fit& fit) {
  const std::vector<int64_t> lengths = part_lengths(layer);
  fit.set_shape(layer.shape(0), layer.axis());
  fit.set_axis(layer.integer("axis"), layer.rank(0));
  if (are_alike(std::span(lengths).first(lengths.size() - 1))) {
    fit.set("parts", std::ssize(lengths));
    fit.set_telling("last_length", lengths.back());
  } else {
    fit.set_list("lengths", lengths);
  }
  fit.prefer("constant_last", layer.is_constant(lengths.size() - 1));
}

std::vector<int64_t> part_lengths(const NodeView& layer) {
  const bool joins = layer.node().op == "Concat";
  std::vector<int64_t> lengths(joins ? layer.input_count() : layer.output_count());
  for (size_t i = 0; i < lengths.size(); ++i) {
    lengths[i] = (joins ? layer.shape(i) : layer.output(i).shape)[layer.axis()];
  }
  return lengths;
}

std::vector<size_t> unit_axes(const NodeView& layer) {
  const int64_t rank = std::max(layer.rank(0), std::ssize(layer.output().shape));
  std::vector<size_t> axes;
  if (const std::optional<Shape> spelled = layer.list("axes", 1)) {
    for (const int64_t axis : *spelled) {
      axes.push_back(layer.normalised_axis(axis, rank));
    }
    return axes;
  }
  for (int64_t axis = 0; axis < rank; ++axis) {
    if (layer.shape(0)[axis] == 1) {
      axes.push_back(axis);
    }
  }
  return axes;
}

SliceCut cut_of(const NodeView& layer) {
  const std::vector<SliceAxis> axes = slicing_of(layer);
  SliceCut cut;
  if (const std::optional<Shape> spelled = layer.list("axes", 3)) {
    for (const int64_t axis : *spelled) {
      cut.axes.push_back(layer.normalised_axis(axis, layer.rank(0)));
    }
  }
  // TensorFlow names every axis, also those that it keeps whole.
  if (cut.axes.size() != 1) {
    cut.axes.clear();
    for (size_t axis = 0; axis < axes.size(); ++axis) {
      if (axes[axis].count != layer.shape(0)[axis] || axes[axis].step != 1) {
        cut.axes.push_back(axis);
      }
    }
  }
  Draft::require(!cut.axes.empty() && layer.output().elements() > 0);
  const auto [start, step, count] = axes[cut.axes.back()];
  const int64_t size = layer.shape(0)[cut.axes.back()];
  cut.step = step;
  cut.first = step > 0 ? start : size - 1 - start;
  cut.last = std::max<int64_t>(size - cut.first - count * std::abs(step), 0);
  return cut;
}

}  // namespace opsweep
