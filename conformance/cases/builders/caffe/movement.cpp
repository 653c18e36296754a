#include <algorithm>
#include <numeric>

#include "conformance/cases/builders/settings.h"
#include "core/ops/vendor_layer.h"

namespace opsweep {
namespace {

Knobs part_knobs(const Operator& /*op*/) {
  return shape_knobs(4, 1) + axis_knobs(1) +
         Knobs{Knob::number("parts", 2, 1, 64, {1, 3, 5}), Knob::flag("slice_points"),
               Knob::unlisted("slice_point", WordForm::integers)};
}

void build_split(Draft& draft) {
  draft.subject({draft.input(read_shape(draft))}, {}, draft.number("parts"));
}

/// The dimension knob on the axis gives the length of the last part.
void build_slice(Draft& draft) {
  Shape shape = read_shape(draft);
  const SpelledAxis axis = read_axis(draft, shape.size());
  Attributes attributes{{"axis", axis.attribute}};
  Integers points(draft.number("parts") - 1);
  std::iota(points.begin(), points.end(), 2);
  const Integers own = draft.own_list("slice_point");
  if (!own.empty() || (!points.empty() && draft.flag("slice_points"))) {
    points = own.empty() ? points : own;
    shape[axis.axis] += points.back();
    attributes["slice_point"] = points;
  } else {
    shape[axis.axis] = element_count(Shape{shape[axis.axis], draft.number("parts")});
  }
  draft.subject({draft.input(shape)}, without_defaults(draft, attributes), points.size() + 1);
}

Knobs reshape_knobs(const Operator& /*op*/) {
  return shape_knobs() + Knobs{Knob::number("axis", 0, -largest_rank, largest_rank, {1, 2, -2}),
                               Knob::number("num_axes", -1, -1, largest_rank, {0, 1, 2}),
                               Knob::number("dims", 4, 0, largest_rank, {1, 2, 3, 5}),
                               Knob::choice("spelling", {"sizes", "inferred", "copied"}),
                               Knob::unlisted("shape", WordForm::integers)};
}

/// The replaced axes are reversed, and then merged or padded with ones until there are `dims`.
void build_reshape(Draft& draft) {
  const Shape input = read_shape(draft);
  if (const Shape own = draft.own_list("shape"); !own.empty()) {
    draft.subject({draft.input(input)}, {{"shape", own}});
    return;
  }
  const int64_t rank = std::ssize(input);
  draft.at_most("axis", rank);
  const int64_t axis = draft.at_least("axis", -rank - 1);
  const auto first = input.begin() + (axis < 0 ? axis + rank + 1 : axis);
  const int64_t count = draft.at_most("num_axes", input.end() - first);
  Shape shape(first, count < 0 ? input.end() : first + count);
  const std::string& spelling = draft.choice("spelling");
  const bool copies = spelling == "copied" && shape.size() > 1 && draft.number("dims") > 1;
  std::reverse(shape.begin() + (copies ? 1 : 0), shape.end());
  while (std::ssize(shape) > std::max<int64_t>(draft.number("dims"), 1)) {
    shape.end()[-2] = element_count(std::span(shape).last(2));
    shape.pop_back();
  }
  shape.resize(draft.number("dims"), 1);
  if (copies || (spelling == "inferred" && !shape.empty())) {
    shape[0] = copies ? 0 : -1;
  }
  Attributes attributes = without_defaults(draft, {{"axis", axis}, {"num_axes", count}});
  attributes["shape"] = shape;
  draft.subject({draft.input(input)}, attributes);
}

Knobs crop_knobs(const Operator& /*op*/) {
  return shape_knobs(4, 1) + axis_knobs(2) +
         Knobs{Knob::choice("offsets", {"one", "none", "each"})};
}

/// The dimension knobs give the reference's shape.
void build_crop(Draft& draft) {
  const Shape reference = read_shape(draft);
  const SpelledAxis axis = read_axis(draft, reference.size());
  const std::string& kind = draft.choice("offsets");
  Integers offsets(kind == "each" ? reference.size() - axis.axis : kind == "one" ? 1 : 0);
  std::iota(offsets.begin(), offsets.end(), 1);
  Shape shape = reference;
  for (size_t i = axis.axis; i < shape.size(); ++i) {
    shape[i] += static_cast<int64_t>(i - axis.axis) + 2;
  }
  draft.subject({draft.input(shape), draft.input(reference)},
                without_defaults(draft, {{"axis", axis.attribute}, {"offset", offsets}}));
}

Names pass_through_input(Draft& draft) {
  Shape shape = read_image(draft);
  shape[2] = element_count(Shape{shape[2], draft.number("block_height")});
  shape[3] = element_count(Shape{shape[3], draft.number("block_width")});
  return {draft.input(shape)};
}

const bool registered = builders().add({
    {"caffe.Split", {part_knobs, build_split}},
    {"caffe.Slice", {part_knobs, build_slice}},
    {"caffe.Reshape", {reshape_knobs, build_reshape}},
    {"caffe.Crop", {crop_knobs, build_crop}},
    {"caffe.Flatten",
     unary_with_settings({Knob::number("axis", 1, -largest_rank, largest_rank, {0, 2, -1, -4}),
                          Knob::number("end_axis", -1, -largest_rank, largest_rank, {2, -2})},
                         1)},
    {"caffe.Permute",
     unary_with_settings(
         {Knob::choice("order", {"0:2:3:1", "0:3:1:2", "0:2", "0:1:3:2", "1:0", "3:2:1:0", "none"},
                       WordForm::integers)},
         1)},
    {"caffe.Tile",
     unary_with_settings(
         {Knob::choice("axis", {"1", "0", "-1"}), Knob::number("tiles", 2, 1, 64, {1, 3})}, 1)},
    {"caffe.PassThrough", with_settings(image_knobs(),
                                        {Knob::number("block_height", 2, 1, 64, {3}),
                                         Knob::number("block_width", 2, 1, 64, {4}),
                                         Knob::choice("mode", {"DCR", "CRD"})},
                                        pass_through_input)},
});

}  // namespace
}  // namespace opsweep
