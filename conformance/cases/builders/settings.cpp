#include "conformance/cases/builders/settings.h"

#include <algorithm>

namespace opsweep {
namespace {

Attribute parsed(const std::string& text, const Attribute& like) {
  if (std::holds_alternative<std::string>(like)) {
    return text;
  }
  std::vector<float> reals;
  for (const std::string& item : items_of(text)) {
    reals.push_back(std::stof(item));
  }
  if (std::holds_alternative<float>(like)) {
    return reals.at(0);
  }
  if (std::holds_alternative<int64_t>(like)) {
    return static_cast<int64_t>(reals.at(0));
  }
  return std::holds_alternative<std::vector<float>>(like)
             ? Attribute(reals)
             : Attribute(std::vector<int64_t>(reals.begin(), reals.end()));
}

}  // namespace

Attributes read_settings(Draft& draft, const Knobs& settings) {
  Attributes attributes;
  for (const Knob& knob : settings) {
    const AttributeSpec* spec = draft.op().attribute(knob.name, draft.opset());
    if (spec != nullptr && knob.choices.empty()) {
      attributes[knob.name] = draft.number(knob.name);
    } else if (spec != nullptr && draft.choice(knob.name) != "none") {
      attributes[knob.name] = parsed(draft.choice(knob.name), spec->initial.value_or(0));
    }
  }
  return without_defaults(draft, attributes);
}

Builder with_settings(const Knobs& others, const Knobs& settings,
                      const std::function<std::vector<std::string>(Draft&)>& inputs) {
  return {[all = others + settings](const Operator&) { return all; },
          [=](Draft& draft) {
            const std::vector<std::string> names = inputs(draft);
            draft.subject(names, read_settings(draft, settings));
          }};
}

Builder unary_with_settings(const Knobs& settings, int64_t least_rank) {
  return with_settings(shape_knobs(4, least_rank), settings,
                       [](Draft& draft) { return std::vector{draft.input(read_shape(draft))}; });
}

Knobs image_knobs() {
  return {Knob::extent("batch", 1, {2, 3}), Knob::extent("channels", 3, {1, 17, 33}),
          Knob::extent("height", 6, {1, 7, 12}), Knob::extent("width", 8, {1, 9, 132})};
}

Shape read_image(Draft& draft) {
  return {draft.number("batch"), draft.number("channels"), draft.number("height"),
          draft.number("width")};
}

std::string boxes_input(Draft& draft, int64_t count, double extent, int64_t images) {
  const auto fill = [=](const TensorType& type, Random& random) {
    std::vector<double> values;
    for (int64_t i = 0; i < count; ++i) {
      if (images > 0) {
        values.push_back(static_cast<double>(random.integer(0, images - 1)));
      }
      const double left = random.real(0, 0.7 * extent);
      const double top = random.real(0, 0.7 * extent);
      values.insert(values.end(), {left, top, random.real(left + 0.1 * extent, extent),
                                   random.real(top + 0.1 * extent, extent)});
    }
    return Tensor::of_reals(type.dtype, type.shape, values);
  };
  return draft.generated({draft.real_dtype(), {count, images > 0 ? 5 : 4}}, false, fill);
}

}  // namespace opsweep
