#include "models/npu/config.h"

namespace opsweep::npu {
namespace {

const bool registered =
    sim::offer_fault("npu", "dma_stride_is_unsigned", sim::unsigned_dma_stride) &&
    sim::offer_fault("npu", "second_buffer_is_stale", sim::stale_buffer) &&
    sim::offer_fault("npu", "result_stays_in_sram", sim::unwritten_result) &&
    sim::offer_fault("npu", "hand_over_is_not_flushed", sim::unflushed_hand_over) &&
    sim::offer_fault("npu", "second_input_is_cached", sim::cached_input) &&
    sim::offer_fault("npu", "constants_are_assumed_resident", sim::resident_constants);

}  // namespace

Config Config::from(const Settings& settings, const Numerics& numerics, const std::string& fault) {
  Config config{.numerics = numerics, .fault = {"npu", fault}};
  SettingsReader reader(settings);
  reader.read("array_rows", config.array_rows, 1, 1024);
  reader.read("array_columns", config.array_columns, 1, 1024);
  reader.read("vector_lanes", config.vector_lanes, 1, 65536);
  reader.read("vector_slots", config.vector_slots, 1, 64);
  reader.read("pipeline_cycles", config.pipeline_cycles, 1, 1'000'000);
  // The least at which the longest vector program still fits one buffer.
  reader.read("sram_kib", config.sram_kib, 48, 1 << 20);
  reader.read("sram_bytes_per_cycle", config.sram_bytes_per_cycle, 1, 65536);
  reader.read("clock_mhz", config.clock_mhz, 1, 100'000);
  reader.read("bandwidth_gbps", config.bandwidth_gbps, 0.001, 10'000);
  reader.read("dram_latency", config.dram_latency, 0, 1'000'000);
  reader.finish("npu");
  return config;
}

}  // namespace opsweep::npu
