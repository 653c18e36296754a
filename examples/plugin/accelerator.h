// The accelerator in SystemC: a loader fetches each layer's constants while the array works on the
// layer before. Feature maps stay on the chip. One cycle is a nanosecond.

#pragma once

#include <functional>
#include <systemc>
#include <vector>

namespace tiny_npu {

struct Layer {
  int64_t bytes_to_load = 0;
  int64_t bytes_to_store = 0;
  /// Multiplications, or elements where there are none.
  int64_t steps = 0;
  std::function<void()> compute;
};

class Accelerator : public sc_core::sc_module {
 public:
  enum Unit { loader, array, storer };
  /// Told of each piece of work as it ends, with its first cycle and its last.
  using Probe = std::function<void(Unit, size_t layer, int64_t start, int64_t end, int64_t bytes)>;

  static constexpr int64_t bytes_per_cycle = 8;

  SC_HAS_PROCESS(Accelerator);
  Accelerator(const sc_core::sc_module_name& name, int64_t macs) : sc_module(name), macs_(macs) {
    SC_THREAD(load);
    SC_THREAD(work);
  }

  /// Simulates a job to its end, and returns its cycles.
  int64_t run(std::vector<Layer> layers, Probe probe) {
    if (!sc_core::sc_is_running()) {
      sc_core::sc_start(sc_core::SC_ZERO_TIME);  // so that the threads wait for the doorbell
    }
    layers_ = std::move(layers);
    probe_ = std::move(probe);
    began_ = sc_core::sc_time_stamp();
    doorbell_.notify(sc_core::SC_ZERO_TIME);
    sc_core::sc_start();
    return cycle();
  }

 private:
  int64_t cycle() const { return (sc_core::sc_time_stamp() - began_).value() / period_.value(); }

  void occupy(Unit unit, size_t layer, int64_t amount, int64_t rate) {
    if (amount > 0) {
      const int64_t start = cycle();
      wait(sc_core::sc_time::from_value((amount + rate - 1) / rate * period_.value()));
      probe_(unit, layer, start, cycle(), unit == array ? 0 : amount);
    }
  }

  void transfer(Unit unit, size_t layer, int64_t bytes) {
    if (bytes > 0) {
      bus_.lock();
      occupy(unit, layer, bytes, bytes_per_cycle);
      bus_.unlock();
    }
  }

  void load() {
    for (;;) {
      wait(doorbell_);
      for (size_t layer = 0; layer < layers_.size(); ++layer) {
        free_buffers_.wait();
        transfer(loader, layer, layers_[layer].bytes_to_load);
        loaded_.write(layer);
      }
    }
  }

  void work() {
    for (;;) {
      const size_t layer = loaded_.read();
      layers_[layer].compute();
      occupy(array, layer, layers_[layer].steps, macs_);
      free_buffers_.post();
      transfer(storer, layer, layers_[layer].bytes_to_store);
    }
  }

  const sc_core::sc_time period_{1, sc_core::SC_NS};
  int64_t macs_;
  std::vector<Layer> layers_;
  Probe probe_;
  sc_core::sc_time began_;
  sc_core::sc_event doorbell_;
  sc_core::sc_mutex bus_;
  sc_core::sc_semaphore free_buffers_{2};
  sc_core::sc_fifo<size_t> loaded_{2};
};

}  // namespace tiny_npu
