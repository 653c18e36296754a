#include <algorithm>
#include <numeric>

#include "conformance/cases/builders/nnapi/operation.h"

namespace opsweep::nnapi {
namespace {

Knobs any_shape(const Knobs& more = {}) { return shape_knobs(4, 1) + more; }

void build_reshape(Draft& draft) {
  const Shape shape = read_shape(draft);
  Shape wanted(shape.rbegin(), shape.rend());
  const std::string& form = draft.choice("form");
  if (form == "flat" || form == "rows") {
    wanted = form == "flat" ? Shape{element_count(shape)} : Shape{shape[0], -1};
  } else if (form == "longer") {
    wanted.insert(wanted.begin() + 1, 1);
  } else if (form != "reversed") {
    wanted = draft.own_list("form");
  }
  add_operation(draft, {draft.input(shape)}, {{"shape", wanted}});
}

void build_tile(Draft& draft) {
  const Shape shape = read_shape(draft);
  const Shape multiples = masked(Shape(shape.size(), draft.number("multiple")),
                                 draft.at_most("untiled", (1 << shape.size()) - 1));
  add_operation(draft, {draft.input(shape)}, {{"multiples", multiples}});
}

void build_expand_dims(Draft& draft) {
  const Shape shape = read_shape(draft);
  add_operation(draft, {draft.input(shape)},
                {{"axis", read_axis(draft, shape.size() + 1).attribute}});
}

void build_squeeze(Draft& draft) {
  Shape shape = read_shape(draft);
  const SpelledAxis axis = read_axis(draft, shape.size());
  shape[axis.axis] = 1;
  add_operation(draft, {draft.input(shape)},
                {{"axes", draft.flag("all") ? Shape() : Shape{axis.attribute}}});
}

/// `order` counts through the permutations, and 0 leaves the default.
void build_transpose(Draft& draft) {
  const Shape shape = read_shape(draft);
  Shape order(shape.size());
  std::iota(order.begin(), order.end(), 0);
  for (int64_t i = 0; i < draft.number("order"); ++i) {
    std::ranges::next_permutation(order);
  }
  add_operation(draft, {draft.input(shape)},
                draft.number("order") == 0 ? Attributes() : Attributes{{"perm", order}});
}

void build_concatenation(Draft& draft) {
  Shape shape = read_shape(draft);
  const size_t axis = draft.at_most("axis", std::ssize(shape) - 1);
  Shape lengths = draft.own_list("lengths");
  if (lengths.empty()) {
    for (int64_t i = 0; i < draft.number("inputs"); ++i) {
      lengths.push_back(shape[axis] + i % 2);
    }
  }
  Draft::require(std::ranges::min(lengths) > 0);
  std::vector<std::string> inputs;
  for (const int64_t length : lengths) {
    shape[axis] = length;
    inputs.push_back(draft.input(shape));
    if (inputs.size() > 1 && draft.type().quantised && draft.flag("shared_scale")) {
      draft.encode(inputs.back(), {.dtype = draft.type().dtype, .like = inputs[0]});
    }
  }
  add_operation(draft, inputs, {{"axis", static_cast<int64_t>(axis)}});
}

void build_gather(Draft& draft) {
  const Shape shape = read_shape(draft);
  const SpelledAxis axis = read_axis(draft, shape.size());
  Shape picks{draft.number("indices")};
  picks.resize(draft.number("indices_rank"), 2);
  const auto fill = [size = shape[axis.axis]](const TensorType& type, Random& random) {
    std::vector<int64_t> indices(type.elements());
    std::ranges::generate(indices, [&] { return random.integer(0, size - 1); });
    return Tensor::of_integers(type.dtype, type.shape, indices);
  };
  add_operation(draft,
                {draft.input(shape),
                 draft.generated({DType::int32, picks}, draft.flag("constant_indices"), fill)},
                {{"axis", axis.attribute}});
}

void build_pad(Draft& draft) {
  const Shape shape = read_shape(draft);
  const int64_t unpadded = draft.at_most("unpadded", (1 << shape.size()) - 1);
  Shape paddings;
  for (const int64_t marked : masked(Shape(shape.size(), 0), unpadded)) {
    for (const char* end : {"before", "after"}) {
      paddings.push_back(marked == 1 ? 0 : draft.number(end));
    }
  }
  add_operation(draft, {draft.input(shape)}, {{"paddings", paddings}});
}

void build_reverse(Draft& draft) {
  const Shape shape = read_shape(draft);
  add_operation(draft, {draft.input(shape)},
                {{"axes", Shape{draft.at_most("axis", std::ssize(shape) - 1)}}});
}

/// Every axis leaves out `skipped` elements at the end where it starts, and `left` at the other.
void build_strided_slice(Draft& draft) {
  const Shape shape = read_shape(draft);
  const auto mask = [&](const char* knob) { return draft.at_most(knob, (1 << shape.size()) - 1); };
  const int64_t shrunk = mask("shrink_axis_mask");
  Shape begin;
  Shape end;
  Shape strides;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    const int64_t size = shape[axis];
    const bool shrinks = (shrunk >> axis) % 2 != 0;
    const bool backwards = !shrinks && (mask("backwards") >> axis) % 2 != 0;
    const int64_t first = std::min(draft.number("skipped"), size - 1);
    const int64_t last = shrinks ? first : std::max(first, size - 1 - draft.number("left"));
    begin.push_back(backwards ? -1 - first : first - (draft.flag("from_end") ? size : 0));
    end.push_back(backwards ? -2 - last : last + 1);
    strides.push_back(shrinks ? 1 : backwards ? -draft.number("stride") : draft.number("stride"));
  }
  add_operation(draft, {draft.input(shape)},
                {{"begin", begin},
                 {"end", end},
                 {"strides", strides},
                 {"begin_mask", mask("begin_mask") & ~shrunk},
                 {"end_mask", mask("end_mask") & ~shrunk},
                 {"shrink_axis_mask", shrunk}});
}

Knobs strided_slice_knobs() {
  return any_shape({Knob::number("skipped", 1, 0, 1 << 20, {0, 2}),
                    Knob::number("left", 0, 0, 1 << 20, {1, 2}),
                    Knob::number("stride", 1, 1, 1 << 20, {2, 3}), Knob::flag("from_end"),
                    mask_knob("backwards"), mask_knob("begin_mask"), mask_knob("end_mask"),
                    mask_knob("shrink_axis_mask")});
}

/// The image's knobs give the side that has no blocks.
void build_blocks(Draft& draft) {
  const std::string& op = draft.row().op;
  const bool square = draft.has_attribute("block_size");
  const Shape block{draft.number("block"), draft.number(square ? "block" : "block_w")};
  Attributes attributes =
      square ? Attributes{{"block_size", block[0]}} : Attributes{{"block", block}};
  Shape image = read_image(draft);
  if (op == "nnapi.SPACE_TO_DEPTH" || op == "nnapi.SPACE_TO_BATCH_ND") {
    image[2] *= block[0];
    image[3] *= block[1];
  } else {
    image[square ? 1 : 0] *= element_count(block);
  }
  const char* margins = draft.has_attribute("crops") ? "crops" : "paddings";
  if (draft.has_attribute(margins)) {
    const int64_t before = draft.number("before");
    const int64_t after = draft.number("after");
    attributes[margins] = Shape{before, after, after, before};
    for (const size_t axis : {2, 3}) {
      image[axis] -= draft.has_attribute("crops") ? 0 : before + after;
    }
  }
  Draft::require(std::ranges::min(image) > 0);
  add_operation(draft, {image_input(draft, image)}, attributes);
}

Knobs block_knobs() {
  return image_knobs() + Knobs{Knob::number("block", 2, 1, 256, {1, 3, 4}),
                               Knob::number("block_w", 2, 1, 256, {1, 3}),
                               Knob::number("before", 0, 0, 256, {1, 2}),
                               Knob::number("after", 0, 0, 256, {1, 3})};
}

void build_resize(Draft& draft) {
  Attributes attributes;
  if (const std::string& scale = draft.choice("scale"); scale == "none") {
    attributes["size"] = Shape{draft.number("output_h"), draft.number("output_w")};
  } else {
    attributes["scales"] = std::vector{std::stof(scale), std::stof(scale) + 0.5F};
  }
  add_operation(draft, {image_input(draft, read_image(draft))}, attributes);
}

Knobs resize_knobs() {
  return image_knobs() + Knobs{Knob::extent("output_h", 12, {1, 3, 6, 17}),
                               Knob::extent("output_w", 11, {1, 4, 16, 133}),
                               Knob::choice("scale", {"none", "2", "0.6", "1.7"})};
}

/// For a list that takes only resizes that grow both axes by one factor.
void build_even_resize(Draft& draft) {
  const Shape image = read_image(draft);
  Shape size{draft.number("output_h"), draft.number("output_w")};
  if (const std::string& factor = draft.choice("factor"); factor != "none") {
    const int64_t corner = draft.number("align_corners");
    const auto grown = [&](int64_t extent) {
      return std::stoi(factor) * (extent - corner) + corner;
    };
    size = {grown(image[2]), grown(image[3])};
  }
  add_operation(draft, {image_input(draft, image)}, {{"size", size}});
}

Knobs even_resize_knobs() {
  return image_knobs() + Knobs{Knob::extent("output_h", 12, {1, 3, 6, 17}),
                               Knob::extent("output_w", 16, {1, 4, 11, 133}),
                               Knob::choice("factor", {"none", "2", "4", "8", "1", "3", "16"})};
}

const bool registered =
    define_builder("RESHAPE",
                   any_shape({Knob::choice("form", {"reversed", "flat", "rows", "longer"},
                                           WordForm::integers)}),
                   build_reshape) &&
    define_builder("TILE",
                   any_shape({Knob::number("multiple", 2, 1, 1024, {1, 3}), mask_knob("untiled")}),
                   build_tile) &&
    define_builder("FILL", any_shape(),
                   [](Draft& draft) {
                     add_operation(draft, {draft.input({})}, {{"shape", read_shape(draft)}});
                   }) &&
    define_builder("EXPAND_DIMS", any_shape(axis_knobs(1)), build_expand_dims) &&
    define_builder("SQUEEZE", any_shape(axis_knobs(1) + Knobs{Knob::flag("all")}), build_squeeze) &&
    define_builder(
        "TRANSPOSE",
        any_shape({Knob::number("order", 3, 0, 720, {0, 1, 2, 4, 5, 6, 9, 12, 16, 18, 24})}),
        build_transpose) &&
    define_builder("CONCATENATION",
                   any_shape(axis_knobs(3) + Knobs{Knob::number("inputs", 2, 1, 64, {1, 3, 9}),
                                                   Knob::flag("shared_scale", true),
                                                   Knob::unlisted("lengths", WordForm::integers)}),
                   build_concatenation) &&
    define_builder("GATHER",
                   any_shape(axis_knobs(1) + Knobs{Knob::extent("indices", 5, {1, 17}),
                                                   Knob::number("indices_rank", 1, 1, 4, {2, 3}),
                                                   Knob::flag("constant_indices")}),
                   build_gather) &&
    define_builder("pad",
                   any_shape({Knob::number("before", 1, 0, 1 << 20, {0, 3}),
                              Knob::number("after", 2, 0, 1 << 20, {0, 5}), mask_knob("unpadded")}),
                   build_pad) &&
    define_builder("REVERSE", any_shape(axis_knobs(1)), build_reverse) &&
    define_builder("STRIDED_SLICE", strided_slice_knobs(), build_strided_slice) &&
    define_builder("blocks", block_knobs(), build_blocks) &&
    define_builder("even_resize", even_resize_knobs(), build_even_resize) &&
    define_builder("resize", resize_knobs(), build_resize);

}  // namespace
}  // namespace opsweep::nnapi
