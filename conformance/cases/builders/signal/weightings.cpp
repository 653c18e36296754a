#include "conformance/cases/builders/attributes.h"
#include "conformance/cases/builders/parameters.h"
#include "conformance/cases/builders/shapes.h"
#include "core/formats/onnx_types.h"

namespace opsweep {
namespace {

Attributes output_type_attribute(Draft& draft) {
  return without_defaults(draft, {{"output_datatype", onnx_type(draft.real_dtype())}});
}

Knobs cosine_window_knobs(const Operator& op) {
  return Knobs{Knob::extent("size", 10, {1, 2, 3, 17, 400, 512}), index_type_knob(),
               parameter_knob()} +
         attribute_knobs(op, {"output_datatype"});
}

void build_cosine_window(Draft& draft) {
  Attributes attributes = read_attributes(draft, {"output_datatype"});
  // The standard does not say how a negative value becomes an unsigned integer.
  Draft::require(!is_unsigned(draft.real_dtype()) || !draft.has_attribute("alpha") ||
                 (draft.choice("alpha") == "default" && draft.choice("beta") == "default"));
  attributes.merge(output_type_attribute(draft));
  // A symmetric window of one point divides by zero.
  const int64_t size = draft.at_least("size", draft.flag("periodic") ? 1 : 2);
  draft.subject({add_count(draft, size)}, attributes);
}

Knobs mel_matrix_knobs(const Operator& /*op*/) {
  return {Knob::extent("bands", 8, {1, 3, 40, 80}),
          Knob::extent("dft_length", 64, {2, 16, 255, 400, 512}),
          Knob::number("sample_rate", 16000, 1000, 1 << 20, {8192, 22050, 48000}),
          Knob::number("lower_edge", 0, 0, 1 << 14, {20, 125, 300}),
          Knob::choice("upper_edge", {"nyquist", "below"}),
          Knob::choice("edge_type", {"float32", "float64", "float16", "bfloat16"}),
          index_type_knob(),
          parameter_knob()};
}

void build_mel_matrix(Draft& draft) {
  const int64_t rate = draft.number("sample_rate");
  const int64_t upper = draft.choice("upper_edge") == "nyquist" ? rate / 2 : rate * 3 / 8;
  const DType edge_type = parse_dtype(draft.choice("edge_type")).value();
  const Tensor lower_edge =
      Tensor::of_integers(edge_type, {}, {draft.at_most("lower_edge", upper / 2)});
  const Tensor upper_edge = Tensor::of_integers(edge_type, {}, {upper});
  Draft::require(2 * upper_edge.real(0) <= static_cast<double>(rate));  // once it is rounded
  draft.subject(
      {add_count(draft, draft.number("bands")), add_count(draft, draft.at_least("dft_length", 2)),
       add_count(draft, rate), add_parameter(draft, lower_edge), add_parameter(draft, upper_edge)},
      output_type_attribute(draft));
}

const bool registered = builders().add({
    {"cosine_window", {cosine_window_knobs, build_cosine_window}},
    {"mel_matrix", {mel_matrix_knobs, build_mel_matrix}},
});

}  // namespace
}  // namespace opsweep
