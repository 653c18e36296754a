#include "models/bpu/config.h"

#include "sim/memory_settings.h"

namespace opsweep::bpu {
namespace {

const bool registered =
    sim::offer_fault("bpu", "dma_run_is_16_bits", sim::short_dma_run) &&
    sim::offer_fault("bpu", "interrupt_is_lost", sim::lost_interrupt) &&
    sim::offer_fault("bpu", "fusion_ignores_second_reader", sim::fused_past_reader) &&
    sim::offer_fault("bpu", "fusion_ignores_graph_output", sim::fused_past_output) &&
    sim::offer_fault("bpu", "buffer_is_reused_too_early", sim::early_release) &&
    sim::offer_fault("bpu", "rolling_buffer_drops_its_halo", sim::short_rolling_buffer) &&
    sim::offer_fault("bpu", "cascade_runs_ahead_of_its_input", sim::unawaited_halo) &&
    sim::offer_fault("bpu", "rolling_buffer_wraps_a_byte_late", sim::misplaced_wrap);

}  // namespace

Config Config::from(const Settings& settings, const std::string& fault) {
  Config config{.fault = {"bpu", fault}};
  SettingsReader reader(settings);
  sim::read_memory_settings(reader, config);
  reader.read("weight_share", config.weight_share, 0, 0.75);
  reader.read("array_inputs", config.array_inputs, 1, 1024);
  reader.read("array_outputs", config.array_outputs, 1, 1024);
  reader.read("array_rows", config.array_rows, 1, 1024);
  reader.read("array_columns", config.array_columns, 1, 1024);
  reader.read("drain_cycles", config.drain_cycles, 0, 1024);
  reader.read("vector_bytes", config.vector_bytes, 1, 65536);
  reader.read("pipeline_cycles", config.pipeline_cycles, 1, 1'000'000);
  reader.read("launch_cycles", config.launch_cycles, 0, 1'000'000'000);
  std::string admits = "list";
  reader.read("admits", admits, {"list", "toolchain"});
  config.admits_more = admits == "toolchain";
  reader.finish("bpu");
  return config;
}

}  // namespace opsweep::bpu
