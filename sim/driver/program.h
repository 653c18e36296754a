#pragma once

#include <deque>
#include <map>
#include <memory>
#include <optional>

#include "core/ops/node_view.h"
#include "sim/driver/hazards.h"
#include "sim/driver/view.h"
#include "sim/platform.h"

namespace opsweep::sim {

/// A block of SRAM that holds a dense array. It is free again once its last copy is gone.
struct Buffer {
  uint32_t address = 0;
  int width = 0;
  int64_t bytes = 0;
  std::shared_ptr<void> lease;
};

/// A job under construction: its tensors in DRAM and its commands.
///
/// A driver emits commands as if they ran one after another. SRAM is cut into equal buffers, and a
/// new one is always the one that has been free the longest. So the next tile's loads never wait
/// for this tile's work: that is the double buffering.
class Program {
 public:
  static constexpr int64_t buffer_count = 10;

  Program(const Graph& graph, int64_t sram_bytes);
  Program(const Program&) = delete;
  Program& operator=(const Program&) = delete;

  /// No tile may be larger.
  int64_t buffer_bytes() const { return buffer_bytes_; }

  /// A node's operands in DRAM. A constant or an output takes the given order of axes when first
  /// asked for. Otherwise four-dimensional tensors have their channels last.
  View input(const NodeView& node, size_t index, const std::optional<AxisOrder>& order = {});
  View output(const NodeView& node, size_t index = 0, const std::optional<AxisOrder>& order = {});
  View scratch(int width, const Shape& shape, const std::optional<AxisOrder>& order = {});

  /// A table that the host writes before the job: one element for each record.
  template <class Record>
  View table(const std::vector<Record>& records) {
    return upload(std::as_bytes(std::span(records)), sizeof(Record));
  }

  Buffer allocate(int width, int64_t elements);
  /// Gathers a view into a new buffer, in row-major order.
  Buffer load(const View& view);
  void store(const Buffer& buffer, const View& view);

  /// Buffers that hold nothing may stand among `reads`.
  template <class Command>
  void emit(const Command& command, const std::vector<Buffer>& reads, const Buffer& written) {
    emit(Descriptor::of(command), reads, written);
  }

  /// Runs the job, and gives data to every value of `graph` that it produced.
  Activity run(Platform& platform, Graph& graph) const;

 private:
  View upload(std::span<const std::byte> bytes, int width);
  View place(const std::string& name, const std::optional<AxisOrder>& order);
  void emit(Descriptor descriptor, const std::vector<Buffer>& reads, const Buffer& written);
  void transfer(uint8_t queue, const View& view, uint32_t sram_address);

  const Graph& graph_;
  int64_t buffer_bytes_;
  std::deque<uint32_t> free_buffers_;
  int64_t dram_bytes_ = 0;
  std::map<std::string, View> inputs_;
  std::map<std::string, View> outputs_;
  std::map<int64_t, std::vector<std::byte>> tables_;
  std::vector<Descriptor> commands_;
  Progress emitted_{};
  Hazards sram_hazards_;
  Hazards dram_hazards_;
};

/// Keeps the last view that it loaded in SRAM, for operands that successive tiles share.
class Resident {
 public:
  explicit Resident(Program& program) : program_(program) {}
  const Buffer& load(const View& view);

 private:
  Program& program_;
  std::optional<View> view_;
  Buffer buffer_;
};

}  // namespace opsweep::sim
