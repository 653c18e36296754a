#include "conformance/cases/builders/parameters.h"
#include "conformance/cases/builders/shapes.h"

namespace opsweep {
namespace {

/// Powers of two, other composite lengths and primes each take their own way through an FFT.
Knob transform_length_knob(const char* name) {
  return Knob::extent(name, 8, {1, 2, 3, 7, 12, 16, 17, 64, 256, 400});
}

Knobs dft_knobs(const Operator& /*op*/) {
  return Knobs{transform_length_knob("length"),
               Knob::number("signal_axes", 2, 1, 4, {1, 3, 4}),
               Knob::extent("d0", 2, {1, 3}),
               Knob::extent("d1", 3, {1, 17}),
               Knob::extent("d2", 2, {1, 5}),
               Knob::choice("form", {"real", "complex", "onesided"}),
               Knob::flag("inverse"),
               Knob::choice("dft_length", {"none", "same", "longer", "shorter"}),
               index_type_knob(),
               parameter_knob()} +
         axis_knobs(1);
}

/// `length` is the size of the transformed axis, and `d0` to `d2` are those of the others.
void build_dft(Draft& draft) {
  Shape shape(draft.number("signal_axes") - 1);
  for (size_t i = 0; i < shape.size(); ++i) {
    shape[i] = draft.number(dimension_knob(i));
  }
  const int64_t axis = draft.at_most("axis", std::ssize(shape));
  const bool inverse = draft.flag("inverse");
  const bool onesided = draft.choice("form") == "onesided";
  const bool mirrors = inverse && onesided;
  const int64_t given = draft.at_least("length", mirrors ? 2 : 1);
  shape.insert(shape.begin() + axis, given);
  shape.push_back(mirrors || draft.choice("form") == "complex" ? 2 : 1);

  std::vector<std::string> inputs{draft.input(shape), ""};
  if (const std::string& wanted = draft.choice("dft_length"); wanted != "none") {
    const int64_t points = mirrors ? 2 * (given - 1) : given;
    const std::map<std::string, int64_t> lengths{
        {"same", points}, {"longer", points + 3}, {"shorter", points / 2 + 1}};
    inputs[1] = add_count(draft, lengths.at(wanted));
  }
  Attributes attributes{{"inverse", int64_t{inverse}}, {"onesided", int64_t{onesided}}};
  const int64_t from_end = axis - std::ssize(shape);
  const int64_t spelled = draft.flag("negative_axis") ? from_end : axis;
  if (draft.has_attribute("axis")) {
    attributes["axis"] = spelled;
  } else if (from_end != -2 || spelled < 0 || draft.flag("spell_defaults")) {
    inputs.push_back(add_parameter(draft, Tensor::of_integers(DType::int64, {}, {spelled})));
  }
  draft.subject(inputs, without_defaults(draft, attributes));
}

Knobs stft_knobs(const Operator& /*op*/) {
  return {Knob::extent("batch", 1, {2, 3}),
          transform_length_knob("frame_length"),
          Knob::extent("frames", 3, {1, 2, 9}),
          Knob::number("frame_step", 4, 1, 1 << 16, {1, 3, 8, 160}),
          Knob::flag("leftover"),
          Knob::choice("form", {"onesided", "real", "complex"}),
          Knob::choice("frame_by", {"both", "window", "length", "signal"}),
          Knob::flag("constant_window", true),
          index_type_knob(),
          parameter_knob()};
}

/// `frame_by` says which inputs give the frame's length. With neither, it is the signal's.
void build_stft(Draft& draft) {
  const std::string& by = draft.choice("frame_by");
  const std::string& form = draft.choice("form");
  const int64_t length = draft.number("frame_length");
  const int64_t step = draft.number("frame_step");
  int64_t samples = length;
  if (by != "signal") {
    samples += element_count(Shape{draft.number("frames") - 1, step});
    samples += draft.flag("leftover") ? step - 1 : 0;
  }
  std::vector<std::string> inputs{
      draft.input({draft.number("batch"), samples, form == "complex" ? 2 : 1}),
      add_count(draft, step), "", ""};
  if (by == "both" || by == "window") {
    inputs[2] = draft.flag("constant_window") ? draft.constant({length}) : draft.input({length});
  }
  if (by == "both" || by == "length") {
    inputs[3] = add_count(draft, length);
  }
  // Always spelt, since ONNX's shape inference takes its default of 1 for 0.
  draft.subject(inputs, {{"onesided", int64_t{form == "onesided"}}});
}

const bool registered =
    builders().add({{"dft", {dft_knobs, build_dft}}, {"stft", {stft_knobs, build_stft}}});

}  // namespace
}  // namespace opsweep
