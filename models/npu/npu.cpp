#include "models/npu/npu.h"

#include "core/ops/composite.h"
#include "models/npu/driver/lowering.h"
#include "models/npu/driver/weight_records.h"
#include "models/npu/timing.h"
#include "sim/driver/encodings.h"
#include "sim/driver/search.h"
#include "sim/memory_settings.h"

namespace opsweep::npu {
namespace {

bool has_registers_for(DType type) {
  return !TypeSet{DType::bfloat16, DType::float64, DType::uint64, DType::string}.contains(type);
}

/// A lane holds 64 bits, and no result takes an exponent's type.
bool is_wide_exponent(const NodeView& node, size_t input) {
  return node.node().op == "Pow" && input == 1 && size_of(node.input(input).dtype) == 8;
}

std::optional<std::string> unmet_need(const NodeView& node, const Lowering& lowering) {
  for (size_t i = 0; i < node.input_count(); ++i) {
    if (!node.has_input(i) || (i == 1 && lowering.takes_block_weights && has_block_weights(node))) {
      continue;
    }
    if (auto need = sim::plain_encoding_need(node.input(i))) {
      return need;
    }
    if (!has_registers_for(node.input(i).dtype) && !is_wide_exponent(node, i)) {
      return fmt::format("a type other than {}", name_of(node.input(i).dtype));
    }
    const Operand& operand = node.op().operand(i);
    if (operand.kind == OperandKind::parameter && !lowering.streams_parameters &&
        !node.is_constant(i) && !node.has_data(i)) {
      return fmt::format("'{}' to be known when the job is built", operand.name);
    }
  }
  // A constant is only bytes, which the DMA moves.
  const bool computes = node.node().op != "Constant" || node.output().dtype == DType::string;
  for (size_t i = 0; i < node.output_count(); ++i) {
    if (!node.has_output(i)) {
      continue;
    }
    if (auto need = sim::plain_encoding_need(node.output(i))) {
      return need;
    }
    if (computes && !has_registers_for(node.output(i).dtype)) {
      return fmt::format("a type other than {}", name_of(node.output(i).dtype));
    }
  }
  const char* need = lowering.needs ? lowering.needs(node) : nullptr;
  return need != nullptr ? std::optional<std::string>(need) : std::nullopt;
}

}  // namespace

std::optional<std::string> Npu::declines(const NodeView& node) {
  if (const Lowering* lowering = lowerings().find(node.node().op)) {
    const std::optional<std::string> need = unmet_need(node, *lowering);
    return need ? fmt::format("the NPU's {} needs {}", node.node().op, *need) : need;
  }
  if (!is_composite(node)) {
    return fmt::format("the NPU's driver has no lowering for {}", node.node().op);
  }
  const Graph parts = parts_of(node);
  for (const Node& part : parts.nodes) {
    if (auto reason = declines({parts, part})) {
      return reason;
    }
  }
  return std::nullopt;
}

bool Npu::lowers(std::string_view op) { return lowerings().find(op) != nullptr; }

std::unique_ptr<sim::Program> Npu::lower(const Graph& graph,
                                         std::span<const Node* const> nodes) const {
  const sim::Machine machine{sim::memory_of(config_), Config::least_sram_kib * 1024,
                             [&](auto& command) { return work_of(command, config_); }};
  return sim::fastest_program(machine, [&](const sim::Tiling& tiling) {
    auto job = std::make_unique<Job>(graph, nodes, config_, tiling);
    while (const Node* node = job->next()) {
      lowerings().find(node->op)->lower({graph, *node}, *job);
    }
    return job;
  });
}

sim::Activity Npu::run(Graph& graph, std::span<const Node* const> nodes) {
  return lower(graph, nodes)->run(*platform_, graph);
}

sim::Ratings Npu::ratings() const {
  return {.clock_mhz = config_.clock_mhz,
          .macs_per_cycle = static_cast<double>(config_.array_rows * config_.array_columns),
          .dram_bytes_per_cycle = config_.dram_bytes_per_cycle(),
          .product_unit = "array",
          .sram_capacity = config_.sram_kib * 1024,
          .sram_bytes_per_cycle = static_cast<double>(config_.sram_bytes_per_cycle),
          .timing_version = sim::timing_version};
}

}  // namespace opsweep::npu
