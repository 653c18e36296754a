#include <algorithm>

#include "models/npu/driver/passes.h"

namespace opsweep::npu {

void call(Job& job, const Call& call, std::span<const std::byte> settings) {
  ScalarCommand command{.instructions = static_cast<uint64_t>(call.instructions),
                        .routine = call.routine,
                        .inputs = static_cast<uint8_t>(call.inputs.size()),
                        .outputs = static_cast<uint8_t>(call.outputs.size())};
  std::ranges::copy(settings, command.settings.begin());
  std::vector<ScalarOperand> operands;
  const auto list = [&](const std::vector<Argument>& arguments) {
    std::vector<View> views;
    for (const auto& [data, shape] : arguments) {
      const View& view = views.emplace_back(as_row_major(job, data).view);
      ScalarOperand& operand =
          operands.emplace_back(ScalarOperand{static_cast<uint64_t>(view.address), data.format});
      operand.shape[0] = element_count(view.shape);
      std::ranges::copy(shape, operand.shape.begin());
      command.instructions += operand.elements();
    }
    return views;
  };
  std::vector<View> reads = list(call.inputs);
  const std::vector<View> writes = list(call.outputs);
  const View& table = reads.emplace_back(job.table(operands));
  command.table = table.address;
  sim::Descriptor descriptor = sim::Descriptor::of(command);
  descriptor.has_operand_table = true;
  job.emit_on_dram(descriptor, reads, writes);
}

}  // namespace opsweep::npu
