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
    fault.inject(flushing, [&] {
      if (command.input_type == DType::float16) {
        std::ranges::replace_if(reals_, [](double value) { return std::abs(value) < 0x1p-14; }, 0);
      }
    });
  } else {
    const std::vector<int64_t> zeros(int64_t{command.groups} * command.channels,
                                     fault.either(zero_padding, command.input_zero, 0));
    zero_codes_.resize(zeros.size() * width_);
    write_integers(zeros.data(), command.input_type, std::ssize(zeros), zero_codes_.data());
  }
}

template <class Visit>
void Feeder::for_each_line(int64_t pixel, Visit visit) const {
  const Scan rows = command_.rows;
  const Scan columns = command_.columns;
  // A division of 32 bits takes a third of the time.
  const int32_t line = static_cast<int32_t>(pixel) / columns.outputs;
  const int64_t image = line / rows.outputs;
  const int64_t left = columns.first + (pixel - int64_t{line} * columns.outputs) * columns.stride;
  int64_t y = rows.first + (line - image * rows.outputs) * rows.stride;
  for (int32_t i = 0; i < rows.taps; ++i, y += rows.tap_step) {
    visit(0 <= y && y < rows.inputs ? (image * rows.inputs + y) * columns.inputs : -1, left);
  }
}

void Feeder::feed_codes(int64_t pixel, std::byte* row) const {
  const Scan columns = command_.columns;
  const int64_t bytes = std::ssize(zero_codes_);
  for_each_line(pixel, [&](int64_t line, int64_t x) {
    if (line >= 0 && columns.tap_step == 1 && x >= 0 && x + columns.taps <= columns.inputs) {
      row = std::copy_n(input_ + (line + x) * bytes, columns.taps * bytes, row);
      return;
    }
    for (int32_t i = 0; i < columns.taps; ++i, x += columns.tap_step) {
      const bool inside = line >= 0 && 0 <= x && x < columns.inputs;
      row = std::copy_n(inside ? input_ + (line + x) * bytes : zero_codes_.data(), bytes, row);
    }
  });
}

void Feeder::feed_reals(int64_t pixel, int64_t group, double* row, uint8_t* live) const {
  const Scan columns = command_.columns;
  const int64_t taps = int64_t{command_.rows.taps} * columns.taps;
  const int64_t channels = command_.channels;
  int64_t tap = 0;
  for_each_line(pixel, [&](int64_t line, int64_t x) {
    for (int32_t i = 0; i < columns.taps; ++i, ++tap, x += columns.tap_step) {
      const bool inside = line >= 0 && 0 <= x && x < columns.inputs;
      const int64_t offset = ((line + x) * command_.groups + group) * channels;
      for (int64_t channel = 0; channel < channels; ++channel) {
        row[channel * taps + tap] = inside ? reals_[offset + channel] : 0;
        live[channel * taps + tap] = inside || !command_.skips_padding ? 1 : 0;
      }
    }
  });
}

}  // namespace opsweep::npu
