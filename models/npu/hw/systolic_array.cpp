#include "models/npu/hw/elements.h"
#include "models/npu/hw/feeder.h"
#include "models/npu/hw/float_core.h"
#include "models/npu/hw/units.h"
#include "models/npu/hw/weight_decoder.h"
#include "models/npu/timing.h"
#include "sim/unit.h"

namespace opsweep::npu {
namespace {

const sim::Fault lost_partials("npu", "partial_sums_are_lost",
                               "A sum that is cut across commands starts again from zero.");
const sim::Fault no_weight_zero("npu", "weight_zero_point_is_ignored",
                                "The zero point of uint8 weights is taken to be 128.");
const sim::Fault half_sums("npu", "accumulator_is_float16",
                           "Products of float16 are added in float16 in every mode.");
const sim::Fault open_clamp("npu", "fused_clamp_has_no_top",
                            "A fused Relu6 does not limit large results.");

/// A command's arrays, and where one group's row lies in them.
struct Operands {
  const ArrayCommand& command;
  Feeder feeder;
  const std::byte* weights;
  const std::byte* scales;
  /// Null if the command does not use them.
  const std::byte* bias;
  const std::byte* partial_sums;
  std::byte* output;
  DType output_type;

  int64_t first_sum(int64_t row, int64_t group) const {
    return (row * command.groups + group) * command.filters;
  }
  int64_t first_bias(int64_t row, int64_t group) const {
    return first_sum(command.bias_for_each_pixel ? row : 0, group);
  }
  std::byte* output_row(int64_t row, int64_t group) const {
    return output + first_sum(row, group) * size_of(output_type);
  }
};

Block block_of(const Operands& operands, int64_t group) {
  Block block = npu::block_of(operands.command);
  block.weights =
      operands.weights + group * block.columns * block.terms * size_of(block.weight_type);
  return block;
}

Cycles multiply_codes(IntegerCore& core, const Operands& at) {
  const ArrayCommand& command = at.command;
  const int64_t width = int64_t{command.groups} * command.filters;
  std::vector<Scale> scales(command.finishes ? width : 0);
  for (int64_t i = 0; i < std::ssize(scales); ++i) {
    scales[i] = element_at<Scale>(at.scales, i);
  }
  const auto feed = [&](int64_t first, int64_t rows, int64_t pitch, std::byte* codes) {
    for (int64_t row = 0; row < rows; ++row) {
      at.feeder.feed_codes(first + row, codes + row * pitch);
    }
  };
  const auto seed = [&](int64_t first, int64_t rows, int64_t* sums) {
    const int64_t count = rows * width;
    int64_t done = command.bias_for_each_pixel ? count : width;
    if (at.bias != nullptr) {
      read_integers(at.bias + at.first_bias(first, 0) * sizeof(int32_t), DType::int32, done, sums);
    } else {
      std::fill_n(sums, done, 0);
    }
    for (; done < count; done *= 2) {
      std::copy_n(sums, std::min(done, count - done), sums + done);
    }
    for (int64_t i = 0; i < count && at.partial_sums != nullptr; ++i) {
      __builtin_add_overflow(sums[i], element_at<int64_t>(at.partial_sums, first * width + i),
                             &sums[i]);
    }
  };
  const auto drain = [&](int64_t first, int64_t rows, const int64_t* results) {
    write_integers(results, at.output_type, rows * width, at.output_row(first, 0));
  };
  return core.run({block_of(at, 0), command.groups, command.channels, command.input_zero,
                   command.weight_zero, feed, scales, command.output_zero, command.low,
                   command.high, seed, drain});
}

void multiply_reals(const Operands& at, int64_t group) {
  const ArrayCommand& command = at.command;
  const int64_t filters = command.filters;
  const auto seed = [&](int64_t row, double* sums) {
    for (int64_t i = 0; i < filters; ++i) {
      sums[i] =
          command.resumes ? element_at<double>(at.partial_sums, at.first_sum(row, group) + i) : 0;
    }
  };
  const auto drain = [&](int64_t row, double* sums) {
    for (int64_t i = 0; i < filters && command.finishes; ++i) {
      const auto factor = element_at<double>(at.scales, group * filters + i);
      const double bias =
          at.bias != nullptr ? element_at<double>(at.bias, at.first_bias(row, group) + i) : 0;
      sums[i] =
          rounded_sum(narrowed(factor * sums[i], command.accumulator), bias, command.accumulator);
    }
    write_reals(sums, at.output_type, filters, at.output_row(row, group));
  };
  multiply({block_of(at, group), command.accumulator,
            [&](int64_t row, double* values, uint8_t* live) {
              at.feeder.feed_reals(row, group, values, live);
            },
            seed, drain});
}

/// Runs all sums of products. A command takes pipeline_cycles, and then the time of a Block for
/// each group.
class SystolicArray : public sim::ComputeUnit {
 public:
  SystolicArray(const sc_core::sc_module_name& name, const Config& config,
                std::unique_ptr<IntegerCore> core)
      : ComputeUnit(name), config_(config), core_(std::move(core)) {}

 private:
  sim::Work work(const sim::Descriptor& descriptor) const override {
    sim::Work needed = work_of(descriptor, config_);
    if (!timing_only() && !is_float(descriptor.as<ArrayCommand>().input_type)) {
      needed.cycles = config_.pipeline_cycles + core_cycles_;
    }
    return needed;
  }

  ArrayCommand decoded(const sim::Descriptor& descriptor) const {
    auto command = descriptor.as<ArrayCommand>();
    const sim::ActiveFault& fault = config_.fault;
    command.resumes = fault.either<bool>(lost_partials, command.resumes, false);
    if (command.weight_type == DType::uint8) {
      fault.corrupt(no_weight_zero, command.weight_zero, 128);
    }
    if (command.input_type == DType::float16) {
      fault.corrupt(half_sums, command.accumulator, DType::float16);
    }
    if (!is_float(command.output_type)) {
      fault.inject(open_clamp,
                   [&] { command.high = static_cast<int32_t>(highest_of(command.output_type)); });
    }
    return command;
  }

  uint32_t compute(const sim::Descriptor& descriptor, std::vector<std::byte>& result) override {
    const ArrayCommand command = decoded(descriptor);
    const bool reals = is_float(command.input_type);
    const int64_t columns = int64_t{command.groups} * command.filters;
    const int64_t sums = command.pixels() * columns;
    const auto array = [&](bool used, uint32_t address, int64_t bytes) -> const std::byte* {
      return used ? sram.direct(address, bytes).data() : nullptr;
    };
    const DType partial_type = reals ? DType::float64 : DType::int64;
    const DType output_type = command.finishes ? command.output_type : partial_type;
    result.resize(sums * size_of(output_type));
    const std::byte* weights = array(true, command.weights, weight_bytes(command));
    std::vector<std::byte> expanded;
    if (command.has_records()) {
      expanded = decode_weights(command, weights, config_.fault);
      weights = expanded.data();
    }
    const Operands operands{
        command,
        {command, array(true, command.input, input_elements(command) * size_of(command.input_type)),
         config_.fault},
        weights,
        array(command.finishes, command.scales, columns * sizeof(Scale)),
        array(command.finishes && command.has_bias, command.bias,
              (command.bias_for_each_pixel ? sums : columns) *
                  (reals ? sizeof(double) : sizeof(int32_t))),
        array(command.resumes, command.partial_sums, sums * ArrayCommand::partial_sum_bytes),
        result.data(),
        output_type};
    for (int64_t group = 0; reals && group < command.groups; ++group) {
      multiply_reals(operands, group);
    }
    core_cycles_ = reals ? 0 : multiply_codes(*core_, operands);
    return command.output;
  }

  Config config_;
  std::unique_ptr<IntegerCore> core_;
  Cycles core_cycles_ = 0;
};

}  // namespace

std::unique_ptr<sim::Unit> make_systolic_array(const Config& config,
                                               std::unique_ptr<IntegerCore> core) {
  return std::make_unique<SystolicArray>("array", config, std::move(core));
}

}  // namespace opsweep::npu
