#include "conformance/builders/windows.h"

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

WindowAxis read_window_axis(Draft& draft, const AxisNames& names, const std::string& auto_pad) {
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
  const int64_t covered = axis.span() + (axis.stride > 1 ? axis.stride : 0);
  axis.input = draft.at_least(names.size, covered - axis.pad_begin - axis.pad_end);
  // The standard's formula gives negative padding here. Some runtimes crop, and others use none.
  if (auto_pad.starts_with("SAME") && (axis.input - 1) % axis.stride >= axis.span()) {
    draft.mark_unusual();
  }
  return axis;
}

}  // namespace

Knobs window_knobs() {
  Knobs knobs{Knob::number("axes", 2, 1, 3, {1, 3}),
              Knob::extent("batch", 1, {2, 3}),
              Knob::choice("auto_pad", {"NOTSET", "SAME_UPPER", "SAME_LOWER", "VALID"}),
              Knob::extent("depth", 4, {1, 5}),
              Knob::extent("height", 6, {1, 7, 12}),
              Knob::extent("width", 8, {1, 9, 132, 258})};
  for (const AxisNames& names : axis_names) {
    knobs.push_back(Knob::extent("kernel" + names.suffix, 3, {1, 2, 5, 13}));
    knobs.push_back(Knob::number("stride" + names.suffix, 1, 1, largest_setting, {2, 3, 4}));
    knobs.push_back(Knob::number("dilation" + names.suffix, 1, 1, largest_setting, {2, 3}));
    knobs.push_back(Knob::number("pad" + names.suffix, 0, 0, largest_setting, {1, 2, 4}));
    knobs.push_back(Knob::choice("skew" + names.suffix, {"none", "begin", "end"}));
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
  for (size_t i = axis_names.size() - draft.number("axes"); i < axis_names.size(); ++i) {
    window.axes.push_back(read_window_axis(draft, axis_names.at(i), auto_pad));
  }
  const auto spell = [&](const char* name, const Shape& values, int64_t initial) {
    if (draft.has_attribute(name) &&
        (std::ranges::max(values) > initial || draft.flag("spell_defaults"))) {
      window.attributes[name] = values;
    }
  };
  spell("strides", along(window.axes, &WindowAxis::stride), 1);
  spell("dilations", along(window.axes, &WindowAxis::dilation), 1);
  if (auto_pad == "NOTSET") {
    spell("pads", window.shape(along(window.axes, &WindowAxis::pad_begin), &WindowAxis::pad_end),
          0);
  } else {
    window.attributes["auto_pad"] = auto_pad;
  }
  return window;
}

}  // namespace opsweep
