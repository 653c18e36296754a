#include "conformance/cases/builders/windows.h"

#include <algorithm>
#include <array>

namespace opsweep {
namespace {

struct AxisNames {
  const char* size;
  std::string suffix;
};

const std::array<AxisNames, 3> axis_names{{{"depth", "_d"}, {"height", "_h"}, {"width", "_w"}}};

constexpr int64_t largest_setting = 1 << 24;

/// All but the input's size.
WindowAxis read_kernel(Draft& draft, const AxisNames& names, const std::string& auto_pad) {
  WindowAxis axis;
  axis.kernel = draft.at_most("kernel" + names.suffix, largest_setting);
  axis.stride = draft.number("stride" + names.suffix);
  axis.dilation = draft.has_attribute("dilations") ? draft.number("dilation" + names.suffix) : 1;
  if (auto_pad == "NOTSET") {
    const int64_t pad = draft.number("pad" + names.suffix);
    const std::string& skew = draft.choice("skew" + names.suffix);
    axis.pad_begin = skew == "end" ? std::max<int64_t>(pad, 1) - 1 : pad;
    axis.pad_end = skew == "begin" ? 0 : skew == "end" ? std::max<int64_t>(pad, 1) : pad;
  }
  return axis;
}

WindowAxis read_window_axis(Draft& draft, const AxisNames& names, const std::string& auto_pad) {
  WindowAxis axis = read_kernel(draft, names, auto_pad);
  const int64_t covered = axis.span() + (axis.stride > 1 ? axis.stride : 0);
  axis.input = draft.at_least(names.size, covered - axis.pad_begin - axis.pad_end);
  // The standard's formula gives negative padding here. Some runtimes crop, and others use none.
  if (auto_pad.starts_with("SAME") && (axis.input - 1) % axis.stride >= axis.span()) {
    draft.mark_unusual();
  }
  return axis;
}

Knobs knobs_with_stride(int64_t stride) {
  Knobs knobs{Knob::number("axes", 2, 1, 4, {1, 3}),
              Knob::extent("batch", 1, {2, 3}),
              Knob::choice("auto_pad", {"NOTSET", "SAME_UPPER", "SAME_LOWER", "VALID"}),
              Knob::extent("depth", 4, {1, 5}),
              Knob::extent("height", 6, {1, 7, 12}),
              Knob::extent("width", 8, {1, 9, 132, 258})};
  for (const AxisNames& names : axis_names) {
    knobs.push_back(Knob::extent("kernel" + names.suffix, 3, {1, 2, 5, 13}));
    knobs.push_back(
        Knob::number("stride" + names.suffix, stride, 1, largest_setting, {1, 2, 3, 4}));
    knobs.push_back(Knob::number("dilation" + names.suffix, 1, 1, largest_setting, {2, 3}));
    knobs.push_back(Knob::number("pad" + names.suffix, 0, 0, largest_setting, {1, 2, 4}));
    knobs.push_back(Knob::choice("skew" + names.suffix, {"none", "begin", "end"}));
  }
  return knobs;
}

/// A fourth axis, which only a limit on the rank asks for, repeats the depth.
std::vector<AxisNames> read_axis_names(Draft& draft) {
  std::vector<AxisNames> names{axis_names.front()};
  names.insert(names.end(), axis_names.begin(), axis_names.end());
  return {names.end() - draft.number("axes"), names.end()};
}

/// Lists that hold only their default are left out, unless `spell_defaults` is set.
void spell(Draft& draft, DraftWindow& window, const char* name, const Shape& values,
           int64_t initial) {
  if (draft.has_attribute(name) &&
      (std::ranges::max(values) > initial || draft.flag("spell_defaults"))) {
    window.attributes[name] = values;
  }
}

void spell_window(Draft& draft, DraftWindow& window, const std::string& auto_pad) {
  spell(draft, window, "strides", along(window.axes, &WindowAxis::stride), 1);
  spell(draft, window, "dilations", along(window.axes, &WindowAxis::dilation), 1);
  if (auto_pad == "NOTSET") {
    spell(draft, window, "pads",
          window.shape(along(window.axes, &WindowAxis::pad_begin), &WindowAxis::pad_end), 0);
  } else {
    window.attributes["auto_pad"] = auto_pad;
  }
}

}  // namespace

Knobs window_knobs() { return knobs_with_stride(1); }

Knobs transposed_window_knobs() {
  Knobs knobs = knobs_with_stride(2) + Knobs{Knob::flag("by_output_shape")};
  for (const AxisNames& names : axis_names) {
    knobs.push_back(Knob::number("output_padding" + names.suffix, 0, 0, 1 << 16, {1, 2}));
  }
  return knobs;
}

Shape DraftWindow::shape(Shape leading, int64_t WindowAxis::* member) const {
  const Shape sizes = along(axes, member);
  leading.insert(leading.end(), sizes.begin(), sizes.end());
  return leading;
}

DraftWindow read_window(Draft& draft) {
  DraftWindow window;
  const std::string& auto_pad = draft.choice("auto_pad");
  for (const AxisNames& names : read_axis_names(draft)) {
    window.axes.push_back(read_window_axis(draft, names, auto_pad));
  }
  spell_window(draft, window, auto_pad);
  return window;
}

DraftWindow read_transposed_window(Draft& draft) {
  DraftWindow window;
  const std::string auto_pad =
      draft.has_attribute("auto_pad") ? draft.choice("auto_pad") : "NOTSET";
  const bool same = auto_pad.starts_with("SAME");
  const bool by_shape =
      auto_pad == "NOTSET" && draft.has_attribute("output_shape") && draft.flag("by_output_shape");
  Shape extras;
  for (const AxisNames& names : read_axis_names(draft)) {
    const bool has_extra = draft.has_attribute("output_padding") && !same;
    extras.push_back(has_extra ? draft.number("output_padding" + names.suffix) : 0);
    draft.at_least("stride" + names.suffix, extras.back() + 1);
    WindowAxis axis = read_kernel(draft, names, auto_pad);
    const int64_t pads = axis.pad_begin + axis.pad_end;
    const int64_t lacking = std::max<int64_t>(pads + 1 - axis.span(), 0);
    axis.input = draft.at_least(names.size, 1 + ceil_div(lacking, axis.stride));
    axis.output = (axis.input - 1) * axis.stride + axis.span() + extras.back() - pads;
    // No padding gives SAME its size if the kernel is shorter than the stride. And the text before
    // opset 11 puts the odd pad at the other end from every runtime.
    const int64_t derived = same ? axis.span() - axis.stride : by_shape ? pads : 0;
    if (derived < 0 || (derived % 2 != 0 && draft.opset() < 11)) {
      draft.mark_unusual();
    }
    window.axes.push_back(axis);
  }
  spell_window(draft, window, auto_pad);
  spell(draft, window, "output_padding", extras, 0);
  if (by_shape) {
    window.attributes.erase("pads");
    window.attributes["output_shape"] = window.shape({}, &WindowAxis::output);
  }
  return window;
}

}  // namespace opsweep
