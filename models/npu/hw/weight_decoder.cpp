#include "models/npu/hw/weight_decoder.h"

#include "models/npu/hw/elements.h"

namespace opsweep::npu {
namespace {

const sim::Fault swapped_nibbles("npu", "weight_nibbles_are_swapped",
                                 "Of two 4-bit weights in a byte, the high one is taken first.",
                                 {.block_weights = true});
const sim::Fault stale_scale("npu", "partial_block_has_stale_scale",
                             "A last, short block of weights keeps the scale of the one before.",
                             {.block_weights = true});

/// A sign, an exponent that is biased by half its range, and a fraction.
double small_float(unsigned field, int exponent_bits, int fraction_bits) {
  const unsigned fraction = field % (1U << fraction_bits);
  const auto exponent = static_cast<int>((field >> fraction_bits) % (1U << exponent_bits));
  const int bias = (1 << (exponent_bits - 1)) - 1;
  const unsigned significand = exponent == 0 ? fraction : fraction + (1U << fraction_bits);
  const double magnitude = std::ldexp(significand, std::max(exponent, 1) - bias - fraction_bits);
  return field >> (exponent_bits + fraction_bits) != 0 ? -magnitude : magnitude;
}

double code_value(DType type, unsigned field) {
  const int bits = bits_of(type);
  const unsigned magnitude = field % (1U << (bits - 1));
  const bool negative = magnitude != field;
  switch (type) {
    case DType::uint2:
    case DType::uint4:
    case DType::uint8:
      return field;
    case DType::int2:
    case DType::int4:
    case DType::int8:
      return negative ? static_cast<double>(field) - (1 << bits) : field;
    case DType::float4_e2m1fn:
      return small_float(field, 2, 1);
    case DType::float8_e4m3fn:
      return magnitude == 0x7f ? NAN : small_float(field, 4, 3);
    case DType::float8_e5m2:
      // These are the high bits of a float16.
      return static_cast<double>(std::bit_cast<Half>(static_cast<uint16_t>(field << 8U)));
    default:
      throw Error("the array cannot decode weights of {}", name_of(type));
  }
}

double scale_at(const std::byte* record, DType type) {
  if (type == DType::float8_e8m0fnu) {
    return std::ldexp(1, element_at<uint8_t>(record, 0) - 127);
  }
  double scale = 0;
  read_reals(record, type, 1, &scale);
  return scale;
}

}  // namespace

int64_t weight_bytes(const ArrayCommand& command) {
  const int64_t columns = int64_t{command.groups} * command.filters;
  if (!command.has_records()) {
    return columns * command.terms() * size_of(command.weight_type);
  }
  return columns * ceil_div(command.terms(), command.record_terms) * command.record().bytes();
}

std::vector<std::byte> decode_weights(const ArrayCommand& command, const std::byte* records,
                                      const sim::ActiveFault& fault) {
  const WeightRecord layout = command.record();
  const int bits = bits_of(layout.code_type);
  std::vector<double> value_of(size_t{1} << bits);
  for (unsigned field = 0; field < value_of.size(); ++field) {
    value_of[field] = code_value(layout.code_type, field);
  }
  const size_t field_mask = value_of.size() - 1;
  const int64_t shift_flip = bits == 4 ? fault.either(swapped_nibbles, 0, 4) : 0;
  const int64_t record_bytes = layout.bytes();

  const int64_t columns = int64_t{command.groups} * command.filters;
  std::vector<double> weights(command.terms());
  const int64_t column_bytes = command.terms() * size_of(command.input_type);
  std::vector<std::byte> decoded(columns * column_bytes);
  const std::byte* record = records;
  for (int64_t column = 0; column < columns; ++column) {
    for (int64_t first = 0; first < command.terms(); first += layout.terms) {
      const int64_t count = std::min(layout.terms, command.terms() - first);
      double scale = scale_at(record, layout.scale_type);
      if (first > 0 && count < layout.terms) {
        fault.corrupt(stale_scale, scale, scale_at(record - record_bytes, layout.scale_type));
      }
      const std::byte* codes = record + layout.codes_offset();
      const double zero_point = layout.has_zero_point
                                    ? value_of[element_at<uint8_t>(codes - 1, 0) & field_mask]
                                    : command.weight_zero;
      for (int64_t i = 0; i < count; ++i) {
        const size_t byte = element_at<uint8_t>(codes, i * bits / 8);
        const size_t field = (byte >> ((i * bits % 8) ^ shift_flip)) & field_mask;
        weights[first + i] = (value_of[field] - zero_point) * scale;
      }
      record += record_bytes;
    }
    write_reals(weights.data(), command.input_type, command.terms(),
                decoded.data() + column * column_bytes);
  }
  return decoded;
}

}  // namespace opsweep::npu
