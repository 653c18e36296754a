#include "models/npu/hw/firmware/firmware.h"
#include "models/npu/hw/units.h"
#include "sim/simulation.h"
#include "sim/unit.h"

namespace opsweep::npu {
namespace {

template <class Settings>
Settings settings_of(const ScalarCommand& command) {
  Settings settings;
  std::memcpy(static_cast<void*>(&settings), command.settings.data(), sizeof settings);
  return settings;
}

void call(const ScalarCommand& command, firmware::Arrays& arrays) {
  switch (command.routine) {
    case Routine::rank:
      return firmware::rank(settings_of<RankSettings>(command), arrays);
    case Routine::gather:
      return firmware::gather(arrays);
    case Routine::scatter:
      return firmware::scatter(settings_of<ScatterSettings>(command), arrays);
    case Routine::one_hot:
      return firmware::one_hot(settings_of<OneHotSettings>(command), arrays);
    case Routine::detection_output:
      return firmware::detection_output(settings_of<DetectionSettings>(command), arrays);
    case Routine::proposal:
      return firmware::proposal(settings_of<ProposalSettings>(command), arrays);
    case Routine::bbox_transform:
      return firmware::bbox_transform(settings_of<BboxSettings>(command), arrays);
    case Routine::heatmap_keypoint:
      return firmware::heatmap_keypoint(arrays);
  }
}

/// Runs sorting, box and index routines. A command reads its inputs whole over the bus, takes a
/// cycle for each instruction, and writes its outputs back. Each way costs DRAM's latency once.
class ScalarCore : public sim::Unit {
 public:
  ScalarCore(const sc_core::sc_module_name& name, const Config& config)
      : Unit(name), config_(config) {}

  sim::Initiator* bus_port() override { return &bus_; }

 private:
  void execute(const sim::Descriptor& descriptor) override {
    const auto command = descriptor.as<ScalarCommand>();
    std::vector<ScalarOperand> operands(command.inputs + command.outputs);
    firmware::Arrays arrays;
    use_bus(command.bytes_read, [&](sc_core::sc_time& delay) {
      bus_.read(command.table, std::as_writable_bytes(std::span(operands)), delay);
      for (const ScalarOperand& operand : operands) {
        firmware::Array& array = arrays.emplace_back(operand, config_.numerics.rounding);
        if (arrays.size() <= command.inputs && operand.elements() > 0) {
          bus_.read(operand.address, array.bytes(), delay);
        }
      }
    });
    if (!timing_only()) {
      call(command, arrays);
    }
    wait(sim::duration_of(static_cast<double>(config_.pipeline_cycles + command.instructions)));
    use_bus(command.bytes_written, [&](sc_core::sc_time& delay) {
      for (size_t i = command.inputs; i < operands.size(); ++i) {
        if (operands[i].elements() > 0) {
          bus_.write(operands[i].address, arrays[i].bytes(), delay);
        }
      }
    });
  }

  void use_bus(uint64_t bytes, const std::function<void(sc_core::sc_time&)>& transfer) {
    wait(sim::duration_of(static_cast<double>(config_.dram_latency)));
    sc_core::sc_time delay;
    if (!timing_only()) {
      transfer(delay);
    } else if (bytes > 0) {
      bus_.occupy(bytes, delay);
    }
    count_dram_bytes(static_cast<int64_t>(bytes));
    wait(delay);
  }

  Config config_;
  sim::Initiator bus_{"bus"};
};

}  // namespace

std::unique_ptr<sim::Unit> make_scalar_core(const Config& config) {
  return std::make_unique<ScalarCore>("scalar", config);
}

}  // namespace opsweep::npu
