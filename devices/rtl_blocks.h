#pragma once

#include "core/digest.h"
#include "devices/hosted_model.h"
#include "sim/rtl_harness.h"

namespace opsweep {

/// The Verilated blocks of a model, loaded from their module.
class RtlBlocks {
 public:
  /// Takes its own settings out of the choice.
  RtlBlocks(const std::string& model, DeviceChoice& choice);

  /// Replaces the model's factories with the module's.
  template <class Factories>
  Factories cores() const {
    Factories factories;
    reinterpret_cast<void (*)(const sim::RtlOptions&, Factories&)>(entry_)(options_, factories);
    return factories;
  }

  /// Why the case is skipped, if the blocks would be busy on it for too long.
  std::optional<std::string> too_slow(Cycles busy_cycles) const;

  /// Throws InputError if coverage is asked for and the module, whose cores exist, counts none.
  void check_coverage() const;
  void power_up(uint64_t seed);
  /// Adds this worker's counters to the run's folder, if they were asked for.
  void save_coverage(const std::filesystem::path& run_folder) const;

 private:
  sim::RtlOptions options_{.resets = 0.1};
  Cycles most_cycles_ = 20'000;
  bool counts_coverage_ = false;
  void* entry_ = nullptr;
};

/// A model's device with the blocks in place of its own cores.
template <class Model, class Factories>
class RtlDevice : public Model {
 public:
  RtlDevice(const DeviceChoice& choice, const Target& target, RtlBlocks blocks)
      : Model(choice, target, blocks.cores<Factories>()), blocks_(std::move(blocks)) {
    blocks_.check_coverage();
  }

  void join(const RunContext& run) override { run_ = run; }
  void close() override { blocks_.save_coverage(run_.folder); }

 protected:
  const RtlBlocks& blocks() const { return blocks_; }

 private:
  /// A case's stalls do not depend on the cases before it, so that it replays alone.
  void begin_inference(const Case& test) override { blocks_.power_up(hash_of(test.id, run_.seed)); }

  RtlBlocks blocks_;
  RunContext run_;
};

}  // namespace opsweep
