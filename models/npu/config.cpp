#include "models/npu/config.h"

#include "sim/memory_settings.h"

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
  sim::read_memory_settings(reader, config);
  reader.read("array_rows", config.array_rows, 1, 1024);
  reader.read("array_columns", config.array_columns, 1, 1024);
  reader.read("vector_lanes", config.vector_lanes, 1, 65536);
  reader.read("vector_slots", config.vector_slots, 1, 64);
  reader.read("pipeline_cycles", config.pipeline_cycles, 1, 1'000'000);
  reader.finish("npu");
  return config;
}

}  // namespace opsweep::npu
