#include "sim/platform.h"

#include "core/error.h"
#include "sim/accelerator.h"
#include "sim/simulation.h"

namespace opsweep::sim {
namespace {

/// The processor's side of a job: it programs the sequencer and sleeps until the interrupt.
class Host : public sc_core::sc_module {
 public:
  explicit Host(const sc_core::sc_module_name& name) : sc_module(name) {
    sc_core::sc_spawn([this] { serve(); });
  }

  Initiator control{"control"};
  sc_core::sc_in<bool> interrupt{"interrupt"};

  void submit(uint64_t list_address, uint64_t list_length) {
    list_address_ = list_address;
    list_length_ = list_length;
    interrupted_ = false;
    submitted_.notify(sc_core::SC_ZERO_TIME);
  }

  bool interrupted() const { return interrupted_; }

 private:
  void write_register(uint64_t offset, uint64_t value) {
    sc_core::sc_time delay;
    control.write(offset, std::as_bytes(std::span(&value, 1)), delay);
  }

  void serve() {
    for (;;) {
      wait(submitted_);
      // Starting on a clock edge keeps a job's cycles independent of the jobs before it.
      const Cycles start = now();
      wait(sc_core::sc_time::from_value(start * duration_of(1).value()) - sc_core::sc_time_stamp());
      write_register(registers::list_address, list_address_);
      write_register(registers::doorbell, list_length_);
      wait(interrupt.posedge_event());
      write_register(registers::interrupt, 1);
      interrupted_ = true;
    }
  }

  uint64_t list_address_ = 0;
  uint64_t list_length_ = 0;
  bool interrupted_ = false;
  sc_core::sc_event submitted_;
};

class Standalone : public Platform {
 public:
  explicit Standalone(const Design& design) : accelerator_(design) {
    accelerator_.dram().bind(dram_.socket);
    accelerator_.interrupt().bind(interrupt_);
    host_.control.bind(accelerator_.control());
    host_.interrupt.bind(interrupt_);
    simulation_.run();
  }

  Standalone(const Standalone&) = delete;
  Standalone& operator=(const Standalone&) = delete;
  ~Standalone() override { simulation_.stop(); }

  std::span<std::byte> reset(size_t size) override { return dram_.reset(size); }

  Activity run(uint64_t list_address, size_t list_length, Fidelity fidelity) override {
    simulation_.activate();
    accelerator_.begin_job(fidelity);
    host_.submit(list_address, list_length);
    simulation_.run();
    if (!host_.interrupted()) {
      throw Hang("the accelerator went idle without raising its interrupt");
    }
    return accelerator_.end_job();
  }

 private:
  Simulation simulation_;
  Memory dram_{"dram", 0};
  Accelerator accelerator_;
  Host host_{"host"};
  sc_core::sc_signal<bool> interrupt_{"interrupt"};
};

}  // namespace

std::unique_ptr<Platform> standalone_platform(const Design& design) {
  return std::make_unique<Standalone>(design);
}

}  // namespace opsweep::sim
