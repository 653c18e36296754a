#include "models/npu/hw/elements.h"
#include "models/npu/hw/firmware/firmware.h"

namespace opsweep::npu::firmware {

Array::Array(const ScalarOperand& operand, Rounding rounding)
    : operand_(operand),
      rounding_(rounding),
      width_(size_of(operand.format.type)),
      bytes_(operand.bytes()) {
  for (int64_t i = 0; i < elements() && operand.format.zero_point != 0; ++i) {
    set(i, 0);
  }
}

int64_t Array::integer(int64_t index) const {
  if (holds_reals()) {
    return rounded_integer(std::trunc(real(index)), rounding_);
  }
  int64_t value = 0;
  read_integers(&bytes_.at(index * width_), operand_.format.type, 1, &value);
  return value;
}

double Array::real(int64_t index) const {
  const Format& format = operand_.format;
  double value = 0;
  read_reals(&bytes_.at(index * width_), format.type, 1, &value);
  return format.coded ? static_cast<float>((value - format.zero_point) * format.scale) : value;
}

void Array::set(int64_t index, double value) {
  const Format& format = operand_.format;
  std::byte* place = &bytes_.at(index * width_);
  if (holds_reals()) {
    write_reals(&value, format.type, 1, place);
    return;
  }
  const int64_t code = quantised(value, format, rounding_);
  write_integers(&code, format.type, 1, place);
}

void Array::copy(int64_t index, const Array& from, int64_t from_index, int64_t count) {
  std::copy_n(from.bytes_.begin() + from_index * width_, count * width_,
              bytes_.begin() + index * width_);
}

}  // namespace opsweep::npu::firmware
