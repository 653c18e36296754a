#pragma once

// Benches for one hardware unit at a time, which a test reaches through its sockets alone.

#include <algorithm>
#include <functional>
#include <memory>
#include <random>
#include <vector>

#include <gtest/gtest.h>

#include "core/error.h"
#include "sim/bus.h"
#include "sim/memory.h"
#include "sim/simulation.h"
#include "sim/unit.h"

namespace opsweep::bench {

/// What a Memory holds where nothing was written.
constexpr uint8_t unwritten = 0xa5;

/// Integers from the type's whole range, the same on every run.
template <class Integer>
std::vector<Integer> noise(size_t count, unsigned seed) {
  std::mt19937 random(seed);
  std::vector<Integer> values(count);
  std::ranges::generate(values, [&] { return static_cast<Integer>(random()); });
  return values;
}

/// The test's own initiator, bound to one target.
class Port : public sc_core::sc_module {
 public:
  Port(const sc_core::sc_module_name& name, sim::Target& target) : sc_module(name) {
    socket.bind(target.socket);
  }

  sim::Initiator socket{"socket"};

  /// Returns the delay that the target asks for.
  template <class T>
  sc_core::sc_time write(uint64_t address, const std::vector<T>& values) {
    sc_core::sc_time delay;
    socket.write(address, std::as_bytes(std::span(values)), delay);
    return delay;
  }

  template <class T>
  std::vector<T> read(uint64_t address, size_t count) {
    std::vector<T> values(count);
    sc_core::sc_time delay;
    socket.read(address, std::as_writable_bytes(std::span(values)), delay);
    return values;
  }

  /// Writes the values to a place of their own, and returns its address.
  template <class T>
  uint32_t place(const std::vector<T>& values) {
    constexpr size_t alignment = 64;
    const uint32_t address = first_free_;
    write(address, values);
    first_free_ += (values.size() * sizeof(T) / alignment + 1) * alignment;
    return address;
  }

 private:
  /// Not zero, which a unit that ignored an address would read too.
  uint32_t first_free_ = 256;
};

/// A SystemC kernel and its modules. Only one bench may exist at a time.
class Bench {
 public:
  Bench() = default;
  Bench(const Bench&) = delete;
  Bench& operator=(const Bench&) = delete;
  ~Bench() { simulation_.stop(); }

  template <class Module>
  Module& keep(std::unique_ptr<Module> module) {
    Module& kept = *module;
    modules_.emplace_back(std::move(module));
    return kept;
  }

  template <class Module, class... Arguments>
  Module& add(const char* name, Arguments&&... arguments) {
    return keep(std::make_unique<Module>(name, std::forward<Arguments>(arguments)...));
  }

  Port& port_to(sim::Target& target) {
    return add<Port>(sc_core::sc_gen_unique_name("port"), target);
  }

  /// Call it after the last binding and before the first access. SystemC warns of a start in
  /// which no thread runs, hence the empty one.
  void elaborate() {
    run([] {});
  }

  /// Runs `thread` in SystemC until all is idle, and returns the cycles that passed.
  Cycles run(const std::function<void()>& thread) {
    const Cycles start = sim::now();
    bool finished = false;
    std::exception_ptr error;
    sc_core::sc_spawn([&] {
      // An exception that reached the kernel would leave it dead.
      try {
        thread();
      } catch (const Error&) {
        error = std::current_exception();
      }
      finished = true;
    });
    simulation_.run();
    if (error) {
      std::rethrow_exception(error);
    }
    if (!finished) {
      throw Hang("the bench went idle while its thread was waiting");
    }
    return sim::now() - start;
  }

 private:
  sim::Simulation simulation_;
  std::vector<std::shared_ptr<void>> modules_;
};

/// A memory that grants no direct access, so that all data has to cross the bus.
class IndirectMemory : public sim::Memory {
 public:
  using Memory::Memory;

 private:
  bool grant(sim::Payload& /*payload*/, tlm::tlm_dmi& /*dmi*/) override { return false; }
};

enum class DramAccess { direct, indirect };

constexpr size_t memory_bytes = size_t{1} << 18U;
/// Where tests have results written, beyond all that Port::place hands out.
constexpr uint32_t result_address = memory_bytes / 2;
constexpr Cycles cycles_per_beat = 2;
constexpr double bus_bytes_per_cycle = double{sim::Bus::beat_bytes} / cycles_per_beat;

/// One unit with its SRAM and, if it has a port for it, a bus to DRAM.
class UnitBench : public Bench {
 public:
  explicit UnitBench(const std::function<std::unique_ptr<sim::Unit>()>& make_unit,
                     DramAccess access = DramAccess::direct)
      : unit_(keep(make_unit())),
        sram_(add<sim::Memory>("sram", memory_bytes)),
        dram_(access == DramAccess::direct ? add<sim::Memory>("dram", memory_bytes)
                                           : add<IndirectMemory>("dram", memory_bytes)),
        commands(port_to(unit_)),
        sram(port_to(sram_)),
        dram(port_to(dram_)) {
    unit_.sram.bind(sram_.socket);
    if (sim::Initiator* port = unit_.bus_port()) {
      auto& bus = add<sim::Bus>("bus", bus_bytes_per_cycle);
      port->bind(bus.socket);
      bus.memory.bind(dram_.socket);
    }
    elaborate();
  }

  /// Returns the command's cycles, which must be the same in a timing-only job.
  template <class Command>
  Cycles execute(const Command& command) {
    const auto send = [&] { commands.write(0, std::vector{sim::Descriptor::of(command)}); };
    unit_.begin_job(/*timing_only=*/true);
    const Cycles without_values = run(send);
    unit_.begin_job(/*timing_only=*/false);
    const Cycles cycles = run(send);
    EXPECT_EQ(without_values, cycles) << "in a timing-only job";
    return cycles;
  }

  /// Takes the result out of SRAM, and checks that the unit wrote no further.
  template <class T>
  std::vector<T> take_result(size_t count) {
    const size_t bytes = count * sizeof(T);
    const std::vector<T> values = sram.read<T>(result_address, count);
    EXPECT_EQ(sram.read<uint8_t>(result_address + bytes, 8), std::vector(8, unwritten));
    sram.write(result_address, std::vector(bytes, unwritten));
    return values;
  }

  template <class T>
  void expect_result(const std::vector<T>& expected) {
    EXPECT_EQ(take_result<T>(expected.size()), expected);
  }

 private:
  sim::Unit& unit_;
  sim::Memory& sram_;
  sim::Memory& dram_;

 public:
  // After the modules that they bind to.
  Port& commands;
  Port& sram;
  Port& dram;
};

}  // namespace opsweep::bench
