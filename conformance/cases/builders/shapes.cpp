#include "conformance/cases/builders/shapes.h"

#include "core/ops/defaults.h"

namespace opsweep {

std::string dimension_knob(size_t axis) { return "d" + std::to_string(axis); }

Knobs shape_knobs(int64_t initial_rank, int64_t least_rank) {
  Knobs knobs{Knob::number("rank", initial_rank, least_rank, largest_rank, {0, 1, 2, 3, 4, 5, 6}),
              Knob::extent("d0", 2, {1, 3}), Knob::extent("d1", 3, {1, 16, 17, 33, 65}),
              Knob::extent("d2", 4, {1, 7}), Knob::extent("d3", 5, {1, 8, 129, 257})};
  for (int64_t axis = 4; axis < largest_rank; ++axis) {
    knobs.push_back(Knob::extent(dimension_knob(axis), 2, {1, 3}));
  }
  return knobs;
}

Shape read_shape(Draft& draft) {
  Shape shape(draft.number("rank"));
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    shape[axis] = draft.number(dimension_knob(axis));
  }
  return shape;
}

Knobs axis_knobs(int64_t initial) {
  return {Knob::number("axis", initial, 0, largest_rank, {0, 1, 2, 3, 4}),
          Knob::flag("negative_axis")};
}

SpelledAxis read_axis(Draft& draft, size_t rank) {
  Draft::require(rank > 0);
  const int64_t axis = draft.at_most("axis", static_cast<int64_t>(rank) - 1);
  const bool negative = draft.opset() >= 11 && draft.flag("negative_axis");
  return {static_cast<size_t>(axis), negative ? axis - static_cast<int64_t>(rank) : axis};
}

Shape masked(Shape shape, int64_t mask) {
  for (size_t bit = 0; bit < shape.size(); ++bit) {
    int64_t& size = shape[shape.size() - 1 - bit];
    size = (mask >> bit) % 2 != 0 ? 1 : size;
  }
  return shape;
}

Knob mask_knob(std::string name) {
  return Knob::number(std::move(name), 0, 0, (1 << largest_rank) - 1,
                      {1, 2, 3, 4, 5, 8, 10, 11, 15});
}

Attributes without_defaults(Draft& draft, Attributes attributes) {
  if (!draft.flag("spell_defaults")) {
    std::erase_if(attributes, [&](const auto& attribute) {
      return is_default(draft.op(), draft.opset(), attribute.first, attribute.second);
    });
  }
  return attributes;
}

}  // namespace opsweep
