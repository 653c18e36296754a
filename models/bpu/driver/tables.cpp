#include "models/bpu/driver/tables.h"

#include "models/bpu/driver/encoding.h"

namespace opsweep::bpu {

FunctionTable tabulate(const RealFunction& function, const TensorType& input, int32_t first_code,
                       double output_scale) {
  // An 8-bit input has a knot for every code. Interpolated knots keep 8 bits of fraction.
  const bool direct = size_of(input.dtype) == 1;
  const int32_t segments = direct ? 256 : 1 << LutCommand::table_bits;
  FunctionTable table{
      {.first_code = first_code,
       .segment_bits = static_cast<uint8_t>(direct ? 0 : 16 - LutCommand::table_bits),
       .shift = static_cast<int8_t>(direct ? 0 : 8)}};
  const float input_scale = input.quantisation.value().scale();
  MPFR_DECL_INIT(number, 192);
  for (int32_t i = 0; i <= segments; ++i) {
    const int32_t code = first_code + (i << table.command.segment_bits);
    mpfr_set_flt(number, static_cast<float>(code) * input_scale, MPFR_RNDN);
    function(number);
    const double steps = mpfr_get_flt(number, MPFR_RNDN) / output_scale;
    table.knots.push_back(encode_integer(steps * (1 << table.command.shift), 1 << 30));
  }
  return table;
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

}  // namespace opsweep::bpu
