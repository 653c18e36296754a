#include "models/npu/hw/feeder.h"

#include "models/npu/hw/elements.h"

namespace opsweep::npu {

namespace {

const sim::Fault zero_padding("npu", "padding_is_code_zero",
                              "A quantised Conv pads with the code 0, not the zero point.");
const sim::Fault flushing("npu", "array_flushes_subnormals",
                          "The array reads a subnormal float16 as zero.");

}  // namespace

int64_t input_elements(const ArrayCommand& command) {
  return int64_t{command.images} * command.rows.inputs * command.columns.inputs * command.groups *
         command.channels;
}

Feeder::Feeder(const ArrayCommand& command, const std::byte* input, const sim::ActiveFault& fault)
    : command_(command), input_(input), width_(size_of(command.input_type)) {
  if (is_float(command.input_type)) {
    reals_.resize(input_elements(command));
    read_reals(input, command.input_type, std::ssize(reals_), reals_.data());
    if (fault(flushing) && command.input_type == DType::float16) {
      std::ranges::replace_if(reals_, [](double value) { return std::abs(value) < 0x1p-14; }, 0);
    }
  } else {
    const std::vector<int64_t> zeros(command.channels,
                                     fault(zero_padding) ? 0 : command.input_zero);
    zero_codes_.resize(zeros.size() * width_);
    write_integers(zeros.data(), command.input_type, command.channels, zero_codes_.data());
  }
}

template <class Visit>
void Feeder::for_each_tap(int64_t pixel, int64_t group, Visit visit) const {
  const Scan rows = command_.rows;
  const Scan columns = command_.columns;
  const int64_t line = pixel / columns.outputs;
  const int64_t image = line / rows.outputs;
  const int64_t left = columns.first + pixel % columns.outputs * columns.stride;
  int64_t y = rows.first + line % rows.outputs * rows.stride;
  for (int32_t i = 0; i < rows.taps; ++i, y += rows.tap_step) {
    int64_t x = left;
    for (int32_t j = 0; j < columns.taps; ++j, x += columns.tap_step) {
      const bool inside = 0 <= y && y < rows.inputs && 0 <= x && x < columns.inputs;
      const int64_t position = (image * rows.inputs + y) * columns.inputs + x;
      visit(inside ? (position * command_.groups + group) * command_.channels : -1);
    }
  }
}

void Feeder::feed_codes(int64_t pixel, int64_t group, std::byte* row) const {
  for_each_tap(pixel, group, [&](int64_t offset) {
    row = std::copy_n(offset < 0 ? zero_codes_.data() : input_ + offset * width_,
                      zero_codes_.size(), row);
  });
}

void Feeder::feed_reals(int64_t pixel, int64_t group, double* row, uint8_t* live) const {
  const int64_t taps = int64_t{command_.rows.taps} * command_.columns.taps;
  int64_t tap = 0;
  for_each_tap(pixel, group, [&](int64_t offset) {
    for (int64_t channel = 0; channel < command_.channels; ++channel) {
      row[channel * taps + tap] = offset < 0 ? 0 : reals_[offset + channel];
      live[channel * taps + tap] = offset < 0 && command_.skips_padding ? 0 : 1;
    }
    ++tap;
  });
}

}  // namespace opsweep::npu
