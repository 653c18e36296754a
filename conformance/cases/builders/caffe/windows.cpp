#include "conformance/cases/builders/windows.h"

#include <algorithm>

#include "conformance/cases/builders/settings.h"
#include "core/ops/vendor_layer.h"

namespace opsweep {
namespace {

/// Caffe pads both ends alike, and never automatically.
Knobs symmetric_window_knobs() {
  Knobs knobs = window_knobs();
  for (Knob& knob : knobs) {
    if (std::set<std::string>{"auto_pad", "skew_d", "skew_h", "skew_w"}.contains(knob.name)) {
      knob = Knob::choice(knob.name, {knob.choices.front()});
    } else if (knob.name == "axes") {
      knob.most = 3;  // Convolution has a flag for a fourth
    }
  }
  return knobs;
}

/// Spells a setting once if the axes agree, else by axis in whichever form their number allows.
void spell(Attributes& attributes, const Window& window, int64_t WindowAxis::* member,
           const std::string& stem, const std::string& list) {
  const Integers values = along(window, member);
  if (std::ranges::count(values, values[0]) == std::ssize(values)) {
    attributes[list] = Integers{values[0]};
  } else if (values.size() == 2 && stem != "dilation") {
    attributes[stem + "_h"] = values[0];
    attributes[stem + "_w"] = values[1];
  } else {
    attributes[list] = values;
  }
}

Attributes window_settings(const Window& window) {
  Attributes attributes;
  spell(attributes, window, &WindowAxis::kernel, "kernel", "kernel_size");
  spell(attributes, window, &WindowAxis::stride, "stride", "stride");
  spell(attributes, window, &WindowAxis::pad_begin, "pad", "pad");
  return attributes;
}

Knobs convolution_knobs(const Operator& /*op*/) {
  return Knobs{Knob::extent("channels", 3, {1, 4, 17, 33, 65}),
               Knob::extent("filters", 4, {1, 8, 17, 33, 65}),
               Knob::extent("groups", 1, {2, 8, 33}),
               Knob::flag("bias_term", true),
               Knob::flag("fourth_axis"),
               Knob::choice("next", {"none", "ReLU", "Eltwise"})} +
         symmetric_window_knobs();
}

/// A Deconvolution's input may be smaller than its kernel, so its axes are read as they are.
Window read_convolution_window(Draft& draft, bool transposed) {
  const Names sizes{"depth", "height", "width"};
  Window window(draft.number("axes") == 3 && draft.flag("fourth_axis") ? 1 : 0, WindowAxis{2});
  for (size_t i = sizes.size() - draft.number("axes"); i < sizes.size(); ++i) {
    const auto setting = [&](const char* name) {
      return draft.at_most(fmt::format("{}_{}", name, sizes[i][0]), 1 << 24);
    };
    WindowAxis axis{1, setting("kernel"), setting("stride"), setting("dilation"), setting("pad")};
    const int64_t spare = 2 * axis.pad_begin - axis.span();
    axis.input = draft.at_least(sizes[i], transposed ? (spare < 0 ? 1 : spare / axis.stride + 2)
                                                     : (axis.stride > 1 ? axis.stride : 0) - spare);
    window.push_back(axis);
  }
  return window;
}

/// `channels` and `filters` count one group's.
void build_convolution(Draft& draft) {
  const bool transposed = draft.row().op == "caffe.Deconvolution";
  const DraftWindow window{read_convolution_window(draft, transposed)};
  const int64_t groups = draft.number("groups");
  const int64_t channels = element_count(Shape{groups, draft.number("channels")});
  const int64_t filters = element_count(Shape{groups, draft.number("filters")});
  Attributes attributes = window_settings(window.axes);
  spell(attributes, window.axes, &WindowAxis::dilation, "dilation", "dilation");
  attributes.insert(
      {{"num_output", filters}, {"group", groups}, {"bias_term", draft.number("bias_term")}});
  const Shape weights =
      transposed ? Shape{channels, filters / groups} : Shape{filters, channels / groups};
  const std::string result = draft.subject(
      {draft.input(window.shape({draft.number("batch"), channels}, &WindowAxis::input)),
       draft.constant(window.shape(weights, &WindowAxis::kernel)),
       draft.flag("bias_term") ? draft.constant({filters}) : ""},
      without_defaults(draft, attributes));
  if (const std::string& next = draft.choice("next"); next != "none") {
    draft.neighbour("caffe." + next,
                    {result, next == "Eltwise" ? draft.input(draft.shape_of(result)) : ""});
  }
}

const Knobs pool_settings{Knob::choice("pool", {"MAX", "AVE", "STOCHASTIC"})};

Knobs pooling_knobs(const Operator& /*op*/) {
  return Knobs{Knob::extent("channels", 3, {1, 17, 33, 65}), Knob::flag("global_pooling"),
               Knob::choice("round_mode", {"CEIL", "FLOOR"}), Knob::flag("mask")} +
         pool_settings + symmetric_window_knobs();
}

/// Caffe defines a stochastic pool for values that are not negative.
void restrict_stochastic(Draft& draft, const std::string& input) {
  if (draft.choice("pool") == "STOCHASTIC") {
    draft.set_domain(input, {0.125, 4, true});
  }
}

void build_pooling(Draft& draft) {
  Attributes attributes{{"global_pooling", 1}};
  Shape shape;
  if (draft.flag("global_pooling")) {
    shape = read_image(draft);
  } else {
    for (const char letter : {'h', 'w'}) {
      draft.at_least(fmt::format("kernel_{}", letter),
                     draft.number(fmt::format("pad_{}", letter)) + 1);
    }
    const DraftWindow window = read_window(draft);
    shape = window.shape({draft.number("batch"), draft.number("channels")}, &WindowAxis::input);
    attributes = window_settings(window.axes);
    attributes["round_mode"] = draft.choice("round_mode");
  }
  attributes["pool"] = draft.choice("pool");
  const std::string input = draft.input(shape);
  draft.subject({input}, without_defaults(draft, attributes),
                draft.choice("pool") == "MAX" && draft.flag("mask") ? 2 : 1);
  restrict_stochastic(draft, input);
}

const Knobs pyramid_settings =
    pool_settings + Knobs{Knob::number("pyramid_height", 2, 1, 9, {1, 3, 4})};

void build_pyramid(Draft& draft) {
  const int64_t bins = int64_t{1} << (draft.number("pyramid_height") - 1);
  draft.at_least("height", bins);
  draft.at_least("width", bins);
  const std::string input = draft.input(read_image(draft));
  draft.subject({input}, read_settings(draft, pyramid_settings));
  restrict_stochastic(draft, input);
}

/// One position in each block of the larger plane, as a pooling of those blocks would give.
std::string mask_input(Draft& draft, const Shape& shape, int64_t rows, int64_t columns) {
  return draft.generated({*parse_dtype(draft.choice("mask_type")), shape}, false,
                         [=](const TensorType& type, Random& random) {
                           Tensor mask(type);
                           for (int64_t i = 0; i < mask.size(); ++i) {
                             const int64_t row =
                                 i / shape[3] % shape[2] * rows + random.integer(0, rows - 1);
                             mask.set_integer(i, (row * shape[3] + i % shape[3]) * columns +
                                                     random.integer(0, columns - 1));
                           }
                           return mask;
                         });
}

void build_max_unpool(Draft& draft) {
  const Shape shape = read_image(draft);
  const int64_t rows = draft.number("kernel_h");
  const int64_t columns = draft.number("kernel_w");
  draft.subject(
      {draft.input(shape), mask_input(draft, shape, rows, columns)},
      {{"kernel_h", rows}, {"kernel_w", columns}, {"stride_h", rows}, {"stride_w", columns}});
}

void build_upsample(Draft& draft) {
  const Shape shape = read_shape(draft);
  const int64_t rows = draft.number("scale_h");
  const int64_t columns = draft.number("scale_w");
  draft.subject(
      {draft.input(shape),
       shape.size() == 4 && draft.flag("mask") ? mask_input(draft, shape, rows, columns) : ""},
      rows == columns ? Attributes{{"scale", rows}}
                      : Attributes{{"scale_h", rows}, {"scale_w", columns}});
}

const Knob mask_type = Knob::choice("mask_type", {"int64", "int32"});

Knob factor_knob(std::string name) {
  return Knob::number(std::move(name), 2, 1, 1024, {1, 3, 4, 5});
}

const bool registered = builders().add({
    {"caffe.Convolution", {convolution_knobs, build_convolution}},
    {"caffe.Pooling", {pooling_knobs, build_pooling}},
    {"caffe.SPP", {[](auto&) { return image_knobs() + pyramid_settings; }, build_pyramid}},
    {"caffe.MaxUnpool",
     {[](auto&) {
        return image_knobs() + Knobs{factor_knob("kernel_h"), factor_knob("kernel_w"), mask_type};
      },
      build_max_unpool}},
    {"caffe.Upsample",
     {[](auto&) {
        return shape_knobs(4, 3) +
               Knobs{factor_knob("scale_h"), factor_knob("scale_w"), Knob::flag("mask"), mask_type};
      },
      build_upsample}},
});

}  // namespace
}  // namespace opsweep
