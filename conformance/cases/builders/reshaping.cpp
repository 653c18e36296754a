#include <algorithm>
#include <numeric>

#include "conformance/cases/builders/shapes.h"

namespace opsweep {
namespace {

Knobs reshape_knobs(const Operator& /*op*/) {
  return shape_knobs() +
         Knobs{Knob::choice("change",
                            {"reverse", "merge_last", "merge_first", "add_axis", "same", "flatten"},
                            WordForm::integers),
               Knob::choice("spelling", {"sizes", "infer_last", "infer_first", "copy_first"}),
               Knob::flag("allowzero")};
}

Shape reshaped(Shape shape, const std::string& change) {
  if (change == "reverse") {
    std::ranges::reverse(shape);
  } else if (change == "add_axis") {
    shape.insert(shape.begin() + std::ssize(shape) / 2, 1);
  } else if (change == "flatten") {
    shape = {element_count(shape)};
  } else if (change != "same") {
    Draft::require(shape.size() >= 2);
    const auto first = change == "merge_first" ? shape.begin() : shape.end() - 2;
    first[0] *= first[1];
    shape.erase(first + 1);
  }
  return shape;
}

void build_reshape(Draft& draft) {
  const std::string input = draft.input(read_shape(draft));
  Shape target = draft.own_list("change");
  if (target.empty()) {
    target = reshaped(draft.shape_of(input), draft.choice("change"));
  }
  if (const std::string& spelling = draft.choice("spelling"); spelling != "sizes") {
    Draft::require(!target.empty() && !draft.shape_of(input).empty());
    Draft::require(spelling != "copy_first" || target[0] == draft.shape_of(input)[0]);
    if (spelling == "infer_last") {
      target.back() = -1;
    } else {
      target.front() = spelling == "copy_first" ? 0 : -1;
    }
  }
  Attributes attributes;
  if (draft.has_attribute("allowzero") && draft.choice("spelling") != "copy_first") {
    attributes["allowzero"] = draft.number("allowzero");
  }
  draft.subject({input, draft.literal(Tensor::of_list(target))},
                attributes.empty() ? attributes : without_defaults(draft, attributes));
}

void build_flatten(Draft& draft) {
  const Shape shape = read_shape(draft);
  // The axis may also be the rank, which has no negative twin.
  const bool past_end = draft.at_most("axis", std::ssize(shape)) == std::ssize(shape);
  const int64_t axis = past_end ? std::ssize(shape) : read_axis(draft, shape.size()).attribute;
  draft.subject({draft.input(shape)}, without_defaults(draft, {{"axis", axis}}));
}

Knobs transpose_knobs(const Operator& /*op*/) {
  return shape_knobs() +
         Knobs{Knob::choice("perm",
                            {"channels_last", "channels_first", "swap_last", "swap_first", "rotate",
                             "interleave", "identity", "default"},
                            WordForm::integers)};
}

void build_transpose(Draft& draft) {
  const Shape shape = read_shape(draft);
  const std::string& kind = draft.choice("perm");
  std::vector<int64_t> perm(shape.size());
  std::iota(perm.begin(), perm.end(), 0);
  if (const Shape own = draft.own_list("perm"); !own.empty()) {
    perm = own;
  } else if (perm.size() >= 2) {
    if (kind == "channels_last" || kind == "rotate") {
      const auto first = perm.begin() + (kind == "rotate" ? 0 : 1);
      std::rotate(first, first + 1, perm.end());
    } else if (kind == "channels_first") {
      std::rotate(perm.begin() + 1, perm.end() - 1, perm.end());
    } else if (kind == "swap_last" || kind == "swap_first") {
      const auto first = kind == "swap_first" ? perm.begin() : perm.end() - 2;
      std::iter_swap(first, first + 1);
    } else if (kind == "interleave") {
      std::ranges::stable_partition(perm, [](int64_t axis) { return axis % 2 == 0; });
    }
  }
  draft.subject({draft.input(shape)},
                kind == "default" || perm.empty() ? Attributes{} : Attributes{{"perm", perm}});
}

const bool registered = builders().add({
    {"reshape", {reshape_knobs, build_reshape}},
    {"flatten", {[](auto&) { return shape_knobs() + axis_knobs(1); }, build_flatten}},
    {"transpose", {transpose_knobs, build_transpose}},
});

}  // namespace
}  // namespace opsweep
