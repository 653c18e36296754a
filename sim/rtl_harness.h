#pragma once

#include <cstring>
#include <memory>
#include <string>

#include "core/cycles.h"
#include "core/error.h"
#include "core/random.h"

namespace opsweep::sim {

struct RtlOptions {
  /// The chance that in any cycle the test bench holds back a valid or a ready.
  double back_pressure = 0;
  /// Where to dump the block's signals, if anywhere.
  std::string vcd;
};

/// The clock and reset of a Verilated top.
template <class Top, class Context, class Dump>
class RtlHarness {
 public:
  explicit RtlHarness(const RtlOptions& options) : back_pressure_(options.back_pressure) {
    context_.threads(1);
    context_.traceEverOn(!options.vcd.empty());
    top_ = std::make_unique<Top>(&context_);
    if (!options.vcd.empty()) {
      dump_ = std::make_unique<Dump>();
      top_->trace(dump_.get(), 99);
      dump_->open(options.vcd.c_str());
      if (!dump_->isOpen()) {
        throw InputError("cannot write {}", options.vcd);
      }
    }
    top_->reset = 1;
    settle();
    clock(true);
    top_->reset = 0;
  }

  Top& top() { return *top_; }

  /// Starts a command, so that its back-pressure does not depend on those before it.
  void begin() {
    random_ = Random(0);
    start_ = cycles_;
  }

  Cycles elapsed() const { return cycles_ - start_; }
  bool is_willing() { return !random_.chance(back_pressure_); }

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
  void drive_clock(int level) {
    top_->clk = level;
    top_->eval();
    if (dump_) {
      dump_->dump(static_cast<uint64_t>(cycles_ * 1000 + level * 500));
    }
  }

  Context context_;
  std::unique_ptr<Top> top_;
  std::unique_ptr<Dump> dump_;
  double back_pressure_;
  Random random_{0};
  Cycles cycles_ = 0;
  Cycles start_ = 0;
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
