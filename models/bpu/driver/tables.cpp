#include "models/bpu/driver/tables.h"

#include "models/bpu/driver/encoding.h"

namespace opsweep::bpu {
namespace {

constexpr int32_t interpolated_segments = 1 << LutCommand::table_bits;
constexpr int8_t knot_fraction_bits = 8;

FunctionTable fill(const LutCommand& command, int32_t segments, const RealFunction& function,
                   float input_scale, double output_scale) {
  FunctionTable table{command};
  MPFR_DECL_INIT(number, 192);
  for (int32_t i = 0; i <= segments; ++i) {
    const int32_t code = command.first_code + (i << command.segment_bits);
    mpfr_set_flt(number, static_cast<float>(code) * input_scale, MPFR_RNDN);
    function(number);
    const double steps = mpfr_get_flt(number, MPFR_RNDN) / output_scale;
    table.knots.push_back(encode_integer(steps * (1 << command.shift), 1 << 30));
  }
  return table;
}

}  // namespace

FunctionTable tabulate(const RealFunction& function, const TensorType& input, int32_t first_code,
                       double output_scale) {
  const float input_scale = input.quantisation.value().scale();
  if (size_of(input.dtype) == 1) {
    return fill({.first_code = first_code}, 256, function, input_scale, output_scale);
  }
  return fill({.first_code = first_code,
               .segment_bits = 16 - LutCommand::table_bits,
               .shift = knot_fraction_bits},
              interpolated_segments, function, input_scale, output_scale);
}

FunctionTable tabulate_q16(const RealFunction& function) {
  return fill({.first_code = -(1 << 20),
               .segment_bits = 21 - LutCommand::table_bits,
               .shift = knot_fraction_bits},
              interpolated_segments, function, 0x1p-16F, 0x1p-16);
}

FunctionTable reciprocal_table(int result_bits) {
  constexpr int knot_bits = 30;
  FunctionTable table{{.first_code = 1 << 20,
                       .segment_bits = 10,
                       .shift = static_cast<int8_t>(knot_bits - result_bits),
                       .normalise = true}};
  for (int i = 0; i <= 1024; ++i) {
    table.knots.push_back(encode_integer((1 << knot_bits) / (1 + i / 1024.0)));
  }
  return table;
}

Registry<FunctionOf>& table_functions() {
  static Registry<FunctionOf> registry;
  return registry;
}

std::optional<FunctionTable> table_of(const NodeView& node) {
  const FunctionOf* function_of = table_functions().find(node.node().op);
  if (function_of == nullptr) {
    return std::nullopt;
  }
  const TensorType& input = node.input(0);
  return tabulate((*function_of)(node), input, static_cast<int32_t>(lowest_of(input.dtype)),
                  node.output().scale());
}

}  // namespace opsweep::bpu
