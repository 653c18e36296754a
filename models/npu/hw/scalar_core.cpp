#include "models/npu/hw/firmware/firmware.h"
#include "models/npu/hw/units.h"
#include "models/npu/timing.h"
#include "sim/dma.h"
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
    wait_for_dram();
    use_bus(0, [&](sc_core::sc_time& delay) {
      bus_.read(command.table, std::as_writable_bytes(std::span(operands)), delay);
    });
    use_bus(0, [&](sc_core::sc_time& delay) {
      for (size_t i = 0; i < operands.size() && !timing_only(); ++i) {
        arrays.emplace_back(operands[i], config_.numerics.rounding);
      }
      for (size_t i = 0; i < command.inputs; ++i) {
        move(sim::Access::read, operands[i], timing_only() ? nullptr : &arrays[i], delay);
      }
    });
    if (!timing_only()) {
      call(command, arrays);
    }
    wait(sim::duration_of(static_cast<double>(work_of(descriptor, config_).cycles)));
    wait_for_dram();
    use_bus(0, [&](sc_core::sc_time& delay) {
      for (size_t i = command.inputs; i < operands.size(); ++i) {
        move(sim::Access::write, operands[i], timing_only() ? nullptr : &arrays[i], delay);
      }
    });
  }

  void wait_for_dram() { wait(sim::duration_of(static_cast<double>(config_.dram_latency))); }

  /// Sends an operand's bursts, which without an array carry only their time.
  void move(sim::Access access, const ScalarOperand& operand, firmware::Array* array,
            sc_core::sc_time& delay) {
    for (int64_t done = 0; done < operand.bytes(); done += sim::Dma::burst_bytes) {
      const int64_t bytes = std::min(sim::Dma::burst_bytes, operand.bytes() - done);
      if (array == nullptr) {
        bus_.occupy(access, operand.address + done, bytes, delay);
      } else if (access == sim::Access::read) {
        bus_.read(operand.address + done, std::span(array->bytes()).subspan(done, bytes), delay);
      } else {
        bus_.write(operand.address + done, std::span(array->bytes()).subspan(done, bytes), delay);
      }
    }
  }

  Config config_;
  sim::Initiator bus_{"bus"};
};

}  // namespace

std::unique_ptr<sim::Unit> make_scalar_core(const Config& config) {
  return std::make_unique<ScalarCore>("scalar", config);
}

}  // namespace opsweep::npu
