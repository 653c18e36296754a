#include <algorithm>

#include "models/npu/driver/passes.h"
#include "sim/bus.h"

namespace opsweep::npu {
namespace {

uint64_t in_beats(int64_t bytes) { return align_up(bytes, sim::Bus::beat_bytes); }

}  // namespace

void call(Job& job, const Call& call, std::span<const std::byte> settings) {
  ScalarCommand command{.instructions = static_cast<uint64_t>(call.instructions),
                        .routine = call.routine,
                        .inputs = static_cast<uint8_t>(call.inputs.size()),
                        .outputs = static_cast<uint8_t>(call.outputs.size())};
  std::ranges::copy(settings, command.settings.begin());
  std::vector<ScalarOperand> operands;
  const auto list = [&](const std::vector<Argument>& arguments, uint64_t& traffic) {
    std::vector<View> views;
    for (const auto& [data, shape] : arguments) {
      const View& view = views.emplace_back(as_row_major(job, data).view);
      ScalarOperand& operand =
          operands.emplace_back(ScalarOperand{static_cast<uint64_t>(view.address), data.format});
      operand.shape[0] = element_count(view.shape);
      std::ranges::copy(shape, operand.shape.begin());
      traffic += in_beats(view.bytes());
      command.instructions += operand.elements();
    }
    return views;
  };
  std::vector<View> reads = list(call.inputs, command.bytes_read);
  const std::vector<View> writes = list(call.outputs, command.bytes_written);
  const View& table = reads.emplace_back(job.table(operands));
  command.table = table.address;
  command.bytes_read += in_beats(table.bytes());
  job.emit_on_dram(sim::Descriptor::of(command), reads, writes);
}

}  // namespace opsweep::npu
