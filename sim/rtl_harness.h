#pragma once

#include <cstdio>
#include <cstring>
#include <functional>
#include <memory>
#include <string>

#include "core/cycles.h"
#include "core/error.h"
#include "core/random.h"

namespace opsweep::sim {

/// What a device and the harness in its module tell each other between commands.
struct RtlLink {
  /// Decides the blocks' initial state, their stalls and their resets.
  uint64_t seed = 0;
  /// The next command finds the blocks freshly powered up, from that seed.
  bool is_new_case = true;
  /// Writes Verilator's counters to a file. Unset if the module was built without them.
  std::function<void(const std::string& path)> write_coverage;
};

struct RtlOptions {
  /// The chance that in any cycle the test bench holds back a valid or a ready.
  double back_pressure = 0;
  /// Where to dump the block's signals, if anywhere.
  std::string vcd;
  /// The chance that a command is cut off by a reset, and then run again.
  double resets = 0;
  std::shared_ptr<RtlLink> link = std::make_shared<RtlLink>();
};

/// The power, clock and reset of a Verilated top. Its registers and inputs start out random.
template <class Top, class Context, class Dump>
class RtlHarness {
 public:
  /// `lower_valids` takes back whatever is on offer to the top, as a reset demands.
  RtlHarness(RtlOptions options, std::function<void(Top&)> lower_valids)
      : options_(std::move(options)), lower_valids_(std::move(lower_valids)) {
    context_.threads(1);
    context_.traceEverOn(!options_.vcd.empty());
    context_.fatalOnError(false);
    if (!options_.vcd.empty()) {
      dump_ = std::make_unique<Dump>();
    }
#if VM_COVERAGE
    options_.link->write_coverage = [this](const std::string& path) {
      context_.coveragep()->write(path.c_str());
    };
#else
    // Not with coverage, where a bit that started out random would count as toggled.
    context_.randReset(random_initial_state);
#endif
  }

  RtlHarness(const RtlHarness&) = delete;
  RtlHarness& operator=(const RtlHarness&) = delete;
  ~RtlHarness() { options_.link->write_coverage = nullptr; }

  /// The top for the next command. A case's first command gets a new one.
  Top& begin() {
    if (options_.link->is_new_case) {
      options_.link->is_new_case = false;
      power_up();
    }
    return *top_;
  }

  /// Returns the cycles of a command. `attempt` drives it from its start, until it is done or
  /// `is_cut_off()`. A reset may cut one attempt off within its first `beats` cycles.
  Cycles run(int64_t beats, const std::function<void()>& attempt) {
    if (random_.chance(options_.resets)) {
      cut_off_at_ = cycles_ + random_.integer(0, beats);
      attempt();
      cut_off_at_ = INT64_MAX;
      reset();
    }
    const Cycles start = cycles_;
    attempt();
    return cycles_ - start;
  }

  bool is_cut_off() const { return cycles_ >= cut_off_at_; }
  bool is_willing() { return !random_.chance(options_.back_pressure); }

  /// Applies the inputs, so that the handshakes of this cycle can be read.
  void settle() { drive_clock(0); }

  /// Ends the cycle. Throws Hang if there has long been no handshake.
  void clock(bool any_handshake) {
    drive_clock(1);
    ++cycles_;
    idle_cycles_ = any_handshake ? 0 : idle_cycles_ + 1;
    if (idle_cycles_ > 10'000) {
      throw Hang("the RTL has made no handshake for {} cycles", idle_cycles_);
    }
  }

 private:
  /// Verilator's number for it.
  static constexpr int random_initial_state = 2;

  void power_up() {
    random_ = Random(options_.link->seed);
    // To Verilator, a seed of 0 means one from the system.
    context_.randSeed(static_cast<int>(random_.integer(1, INT32_MAX)));
    // A dump and the counters of coverage point into the top, which must then stay.
    if (!top_ || (!dump_ && !options_.link->write_coverage)) {
      top_.reset();
      top_ = std::make_unique<Top>(&context_);
      open_dump();
    }
    reset();
  }

  void open_dump() {
    if (dump_) {
      top_->trace(dump_.get(), 99);
      dump_->open(options_.vcd.c_str());
      if (!dump_->isOpen()) {
        throw InputError("cannot write {}", options_.vcd);
      }
    }
  }

  void reset() {
    lower_valids_(*top_);
    top_->reset = 1;
    settle();
    clock(true);
    // As on AXI, nothing is offered until a clock edge has passed without the reset.
    top_->reset = 0;
    settle();
    clock(true);
  }

  void drive_clock(int level) {
    top_->clk = level;
    top_->eval();
    if (dump_) {
      dump_->dump(static_cast<uint64_t>(cycles_ * 1000 + level * 500));
    }
    if (context_.gotFinish()) {
      // Verilator has printed the assertion's place and words, which the result then keeps.
      std::fflush(stdout);
      throw Error("the RTL {}", context_.gotError() ? "failed an assertion" : "called $finish");
    }
  }

  RtlOptions options_;
  std::function<void(Top&)> lower_valids_;
  Context context_;
  std::unique_ptr<Top> top_;
  std::unique_ptr<Dump> dump_;
  Random random_{0};
  Cycles cycles_ = 0;
  Cycles cut_off_at_ = INT64_MAX;
  Cycles idle_cycles_ = 0;
};

/// Verilator wants the bits above a port's width to be zero.
constexpr uint64_t low_bits(int64_t value, int bits) {
  return static_cast<uint64_t>(value) & ((uint64_t{1} << bits) - 1);
}

/// A lane of a packed array of 64-bit words.
template <class Packed>
int64_t lane_of(const Packed& port, size_t lane) {
  int64_t value = 0;
  std::memcpy(&value, &port[2 * lane], sizeof value);
  return value;
}

}  // namespace opsweep::sim
