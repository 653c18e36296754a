#include <algorithm>

#include "conformance/cases/builders/axis_sets.h"
#include "conformance/cases/builders/parameters.h"

namespace opsweep {
namespace {

Knobs centring_knobs(const Operator& /*op*/) {
  return shape_knobs(4, 1) + axis_set_knobs("axes", 3) +
         Knobs{Knob::number("change", -2, -(1 << 16), 1 << 16, {-3, -1, 0, 1, 2, 5}),
               Knob::number("last_change", 3, -(1 << 16), 1 << 16, {-3, -2, 0, 1, 4}),
               Knob::flag("reversed_axes"), index_type_knob(), parameter_knob()};
}

/// The last of the axes grows by `last_change`, and the others by `change`. With no axes listed,
/// all change.
void build_center_crop_pad(Draft& draft) {
  const Shape shape = read_shape(draft);
  std::vector<size_t> axes = read_axis_set(draft, "axes", shape.size());
  Attributes attributes;
  Shape sizes = shape;
  if (!axes.empty()) {
    if (axes.size() > 1 && draft.flag("reversed_axes")) {
      std::ranges::reverse(axes);
    }
    attributes["axes"] = spell_axes(draft, axes, shape.size());
    sizes.clear();
    std::ranges::transform(axes, std::back_inserter(sizes), [&](size_t i) { return shape[i]; });
  }
  for (int64_t& size : sizes) {
    const int64_t change = draft.number(&size == &sizes.back() ? "last_change" : "change");
    size = std::max<int64_t>(size + change, 1);
  }
  const DType type = read_index_type(draft);
  Draft::require(std::ranges::max(sizes) <= highest_of(type));
  draft.subject({draft.input(shape),
                 add_parameter(draft, Tensor::of_integers(type, {std::ssize(sizes)}, sizes))},
                attributes);
}

const bool registered =
    builders().add({{"center_crop_pad", {centring_knobs, build_center_crop_pad}}});

}  // namespace
}  // namespace opsweep
