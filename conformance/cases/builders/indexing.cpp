#include <algorithm>

#include "conformance/cases/builders/fills.h"
#include "conformance/cases/builders/shapes.h"

namespace opsweep {
namespace {

Knobs index_knobs() {
  return {Knob::extent("indices", 3, {1, 2, 9, 33}), Knob::flag("constant_indices", true),
          Knob::flag("negative_indices"), Knob::choice("index_type", {"int64", "int32"})};
}

/// ONNX allows indices that count from the end from opset 11.
bool counts_from_end(Draft& draft) { return draft.opset() >= 11 && draft.flag("negative_indices"); }

int64_t spelled(int64_t index, int64_t size, bool from_end, Random& random) {
  return from_end && random.chance(0.5) ? index - size : index;
}

std::string add_indices(Draft& draft, Shape shape, Fill fill, bool may_be_short = true) {
  const DType type = may_be_short ? parse_dtype(draft.choice("index_type")).value() : DType::int64;
  return draft.generated({type, std::move(shape)}, draft.flag("constant_indices"), std::move(fill));
}

/// The first index is the last position, where narrow address fields fail.
Fill any_indices(Draft& draft, int64_t size) {
  return elementwise_fill([size, from_end = counts_from_end(draft)](int64_t i, Random& random) {
    return spelled(i == 0 ? size - 1 : random.integer(0, size - 1), size, from_end, random);
  });
}

Knobs gather_knobs(const Operator& /*op*/) {
  return shape_knobs(3, 1) + axis_knobs(1) + index_knobs() +
         Knobs{Knob::number("index_rank", 1, 0, largest_rank, {0, 2, 3}),
               Knob::flag("constant_input")};
}

void build_gather(Draft& draft) {
  const Shape shape = read_shape(draft);
  const SpelledAxis axis = read_axis(draft, shape.size());
  Shape indices(draft.number("index_rank"), 2);
  if (!indices.empty()) {
    indices.back() = draft.number("indices");
  }
  // A table of embeddings.
  const bool is_table = !draft.flag("constant_indices") && draft.flag("constant_input");
  const std::string input = is_table ? draft.constant(shape) : draft.input(shape);
  draft.subject({input, add_indices(draft, indices, any_indices(draft, shape[axis.axis]))},
                without_defaults(draft, {{"axis", axis.attribute}}));
}

Knobs element_knobs(const Operator& /*op*/) {
  return shape_knobs(4, 1) + axis_knobs(1) + index_knobs() + Knobs{Knob::flag("smaller_indices")};
}

/// The indices have their own length along the axis, and may be shorter along the others.
Shape element_index_shape(Draft& draft, Shape shape, size_t axis) {
  if (draft.flag("smaller_indices")) {
    for (int64_t& size : shape) {
      size = std::max<int64_t>(size - 1, 1);
    }
  }
  shape[axis] = draft.number("indices");
  return shape;
}

void build_gather_elements(Draft& draft) {
  const Shape shape = read_shape(draft);
  const SpelledAxis axis = read_axis(draft, shape.size());
  const std::string input = draft.input(shape);
  draft.subject({input, add_indices(draft, element_index_shape(draft, shape, axis.axis),
                                    any_indices(draft, shape[axis.axis]))},
                without_defaults(draft, {{"axis", axis.attribute}}));
}

Knob reduction_knob() { return Knob::choice("reduction", {"none", "add", "mul", "max", "min"}); }

Attributes read_reduction(Draft& draft) {
  if (!draft.has_attribute("reduction")) {
    return {};
  }
  const std::string& reduction = draft.choice("reduction");
  Draft::require(reduction == "none" || draft.type().dtype != DType::boolean);
  return without_defaults(draft, {{"reduction", reduction}});
}

/// Without a reduction, two updates of one element leave it undefined.
bool reduces(Draft& draft) {
  return draft.has_attribute("reduction") && draft.choice("reduction") != "none";
}

void build_scatter_elements(Draft& draft) {
  Shape shape = read_shape(draft);
  const SpelledAxis axis = read_axis(draft, shape.size());
  const int64_t size = shape[axis.axis] =
      draft.at_least(dimension_knob(axis.axis), reduces(draft) ? 1 : draft.number("indices"));
  const Shape updates = element_index_shape(draft, shape, axis.axis);
  const auto distinct = [=, from_end = counts_from_end(draft)](const TensorType& type,
                                                               Random& random) {
    const auto [outer, length, inner] = split_around(updates, axis.axis, axis.axis + 1);
    Tensor values(type);
    for (int64_t lane = 0; lane < outer * inner; ++lane) {
      const Shuffle order(size, random);
      for (int64_t i = 0; i < length; ++i) {
        values.set_integer((lane / inner * length + i) * inner + lane % inner,
                           spelled(order[i], size, from_end, random));
      }
    }
    return values;
  };
  Attributes attributes = read_reduction(draft);
  attributes.merge(without_defaults(draft, {{"axis", axis.attribute}}));
  draft.subject({draft.input(shape),
                 add_indices(draft, updates, reduces(draft) ? any_indices(draft, size) : distinct),
                 draft.input(updates)},
                attributes);
}

Knobs slice_index_knobs(const Operator& /*op*/) {
  return shape_knobs(4, 1) + index_knobs() +
         Knobs{Knob::number("depth", 2, 1, largest_rank, {1, 3, 4}),
               Knob::number("index_rank", 2, 1, 4, {1, 3}),
               Knob::number("batch_dims", 0, 0, largest_rank, {1, 2}), reduction_knob()};
}

/// Indices of slices: each row is a position in the leading axes after the batch's. The rows differ
/// for as long as they can, unless `repeats`.
std::string add_slice_indices(Draft& draft, const Shape& shape, int64_t batch, bool repeats) {
  const int64_t depth = draft.at_most("depth", std::ssize(shape) - batch);
  const Shape sizes(shape.begin() + batch, shape.begin() + batch + depth);
  Shape indices(shape.begin(), shape.begin() + batch);
  for (int64_t axis = 1; axis < draft.number("index_rank"); ++axis) {
    indices.push_back(axis == 1 ? draft.number("indices") : 2);
  }
  const int64_t rows = element_count(indices);
  indices.push_back(depth);
  const auto fill = [=, from_end = counts_from_end(draft)](const TensorType& type, Random& random) {
    const Shuffle order(element_count(sizes), random);
    Tensor values(type);
    for (int64_t row = 0; row < rows; ++row) {
      const auto index = unravel(order[repeats ? random.integer(0, row) : row], sizes);
      for (int64_t i = 0; i < depth; ++i) {
        values.set_integer(row * depth + i, spelled(index[i], sizes[i], from_end, random));
      }
    }
    return values;
  };
  return add_indices(draft, indices, fill, draft.opset() >= 29);
}

void build_gather_nd(Draft& draft) {
  const Shape shape = read_shape(draft);
  Attributes attributes;
  int64_t batch = 0;
  if (draft.has_attribute("batch_dims")) {
    attributes["batch_dims"] = batch = draft.at_most("batch_dims", std::ssize(shape) - 1);
  }
  draft.subject({draft.input(shape), add_slice_indices(draft, shape, batch, false)},
                without_defaults(draft, attributes));
}

void build_scatter_nd(Draft& draft) {
  const Shape shape = read_shape(draft);
  const std::string input = draft.input(shape);
  const std::string indices = add_slice_indices(draft, shape, 0, reduces(draft));
  Shape updates = draft.shape_of(indices);
  const int64_t depth = updates.back();
  updates.pop_back();
  Draft::require(reduces(draft) || element_count(updates) <= element_count(shape, 0, depth));
  updates.insert(updates.end(), shape.begin() + depth, shape.end());
  draft.subject({input, indices, draft.input(updates)}, read_reduction(draft));
}

Knobs one_hot_knobs(const Operator& /*op*/) {
  return shape_knobs(2) + axis_knobs(2) +
         Knobs{Knob::extent("depth", 5, {1, 17, 130}), Knob::flag("negative_indices"),
               Knob::flag("out_of_range"), Knob::flag("constant_values", true),
               Knob::choice("index_type", {"int64", "int32", "float32"})};
}

void build_one_hot(Draft& draft) {
  draft.at_least("rank", 1);
  const Shape shape = read_shape(draft);
  const int64_t depth = draft.number("depth");
  const int64_t reach = depth + (draft.flag("out_of_range") ? 2 : 0);
  const Fill indices =
      elementwise_fill([reach, from_end = counts_from_end(draft)](int64_t, Random& random) {
        return random.integer(from_end ? -reach : 0, reach - 1);
      });
  const DType type = parse_dtype(draft.choice("index_type")).value();
  const SpelledAxis axis = read_axis(draft, shape.size() + 1);
  draft.subject({draft.generated({type, shape}, false, indices),
                 draft.literal(Tensor::of_integers(type, {}, {depth})),
                 draft.flag("constant_values") ? draft.constant({2}) : draft.input({2})},
                without_defaults(draft, {{"axis", axis.attribute}}));
}

const bool registered = builders().add({
    {"gather", {gather_knobs, build_gather}},
    {"gather_elements", {element_knobs, build_gather_elements}},
    {"gather_nd", {slice_index_knobs, build_gather_nd}},
    {"scatter_elements",
     {[](auto& op) { return element_knobs(op) + Knobs{reduction_knob()}; },
      build_scatter_elements}},
    {"scatter_nd", {slice_index_knobs, build_scatter_nd}},
    {"one_hot", {one_hot_knobs, build_one_hot}},
});

}  // namespace
}  // namespace opsweep
