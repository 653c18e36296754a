#include "conformance/cases/builders/axis_sets.h"

namespace opsweep {

Knobs axis_set_knobs(std::string name, int64_t initial) {
  return {Knob::number(std::move(name), initial, 0, (1 << largest_rank) - 1,
                       {0, 1, 2, 3, 4, 5, 8, 11, 12, 15}),
          Knob::flag("negative_axis")};
}

std::vector<size_t> read_axis_set(Draft& draft, std::string_view knob, size_t rank) {
  const int64_t mask = draft.at_most(knob, (1 << rank) - 1);
  std::vector<size_t> axes;
  for (size_t axis = 0; axis < rank; ++axis) {
    if ((mask >> (rank - 1 - axis)) % 2 != 0) {
      axes.push_back(axis);
    }
  }
  return axes;
}

std::vector<int64_t> spell_axes(Draft& draft, const std::vector<size_t>& axes, size_t rank) {
  std::vector<int64_t> spelled(axes.begin(), axes.end());
  if (draft.opset() >= 11 && draft.flag("negative_axis")) {
    for (int64_t& axis : spelled) {
      axis -= static_cast<int64_t>(rank);
    }
  }
  return spelled;
}

void pass_list(Draft& draft, const std::string& name, const std::vector<int64_t>& values,
               std::vector<std::string>& inputs, Attributes& attributes, DType dtype) {
  if (draft.has_attribute(name)) {
    attributes[name] = values;
  } else {
    inputs.push_back(draft.literal(Tensor::of_integers(dtype, {std::ssize(values)}, values)));
  }
}

}  // namespace opsweep
