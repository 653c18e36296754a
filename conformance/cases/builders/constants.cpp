#include "conformance/cases/builders/shapes.h"

namespace opsweep {
namespace {

Tensor counting(DType dtype, const Shape& shape) {
  Tensor values({dtype, shape});
  for (int64_t i = 0; i < values.size(); ++i) {
    values.set_real(i, 1.25 * static_cast<double>((i + 3) % 7));
  }
  return values;
}

void build_constant(Draft& draft) {
  const Shape shape = read_shape(draft);
  const int64_t elements = element_count(shape);
  Draft::require(elements <= 1 << 16);  // the value is part of the node
  if (draft.has_attribute("sparse_value") && draft.flag("sparse")) {
    // The other elements are zero, which a type of exponents alone does not have.
    Draft::require(elements > 1 && traits_of(draft.real_dtype()).coding != Coding::power_of_two);
    draft.subject({}, {{"sparse_value", counting(draft.real_dtype(), {2})},
                       {"sparse_value.indices", Tensor::of_list({0, elements - 1})},
                       {"sparse_value.dims", shape}});
  } else {
    draft.subject({}, {{"value", counting(draft.real_dtype(), shape)}});
  }
}

Knobs constant_of_shape_knobs(const Operator& /*op*/) {
  return shape_knobs() + Knobs{Knob::flag("default_value"), Knob::flag("shape_as_input"),
                               Knob::unlisted("value", WordForm::real)};
}

void build_constant_of_shape(Draft& draft) {
  const Tensor shape = Tensor::of_list(read_shape(draft));
  const bool by_default = draft.real_dtype() == DType::float32 && draft.flag("default_value");
  Tensor value = counting(draft.real_dtype(), {1});
  if (!by_default && !draft.own_items("value").empty()) {
    value.set_real(0, std::stod(draft.choice("value")));
  }
  draft.subject({draft.flag("shape_as_input") ? draft.known_input(shape) : draft.literal(shape)},
                by_default ? Attributes{} : Attributes{{"value", value}});
}

const bool registered = builders().add({
    {"constant",
     {[](auto&) { return shape_knobs() + Knobs{Knob::flag("sparse")}; }, build_constant}},
    {"constant_of_shape", {constant_of_shape_knobs, build_constant_of_shape}},
});

}  // namespace
}  // namespace opsweep
