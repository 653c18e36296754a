#include "models/bpu/hw/datapath.h"
#include "models/bpu/hw/units.h"

namespace opsweep::bpu {
namespace {

/// Table lookup with linear interpolation. A command takes pipeline_cycles, and then its core's
/// time.
class LutUnit : public Datapath {
 public:
  LutUnit(const sc_core::sc_module_name& name, const Config& config, std::unique_ptr<LutCore> core)
      : Datapath(name, config), core_(std::move(core)) {}

 private:
  sim::Work work(const sim::Descriptor& descriptor) const override {
    return work_with_core(descriptor, core_cycles_);
  }

  uint32_t compute(const sim::Descriptor& descriptor, std::vector<std::byte>& result) override {
    const auto c = descriptor.as<LutCommand>();
    result.resize(size_t{c.count} * c.output.width);
    core_cycles_ =
        core_->run(c, records<int32_t>(c.table, c.knots),
                   sram.direct(c.input.address, size_t{c.count} * c.input.width), result);
    return c.output.address;
  }

  std::unique_ptr<LutCore> core_;
  Cycles core_cycles_ = 0;
};

}  // namespace

std::unique_ptr<sim::Unit> make_lut_unit(const Config& config, std::unique_ptr<LutCore> core) {
  return std::make_unique<LutUnit>("lut", config, std::move(core));
}

}  // namespace opsweep::bpu
