#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>

#include "core/ops/node_view.h"
#include "sim/driver/view.h"
#include "sim/platform.h"

namespace opsweep::sim {

class BufferPool;
struct Region;
struct Step;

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
///
/// The driver sees every array in DRAM. Beneath it, constants are loaded ahead of their use, and
/// arrays that only the job touches stay in SRAM where they fit.
class Program {
 public:
  static constexpr int64_t buffer_count = 10;
  static constexpr int64_t alignment = 64;
  static constexpr double usual_constant_share = 0.25;

  /// `constant_share` of SRAM is the ring that constants are loaded into.
  Program(const Graph& graph, int64_t sram_bytes, double constant_share = usual_constant_share,
          ActiveFault fault = {});
  Program(const Program&) = delete;
  Program& operator=(const Program&) = delete;
  virtual ~Program();

  /// No tile may be larger.
  int64_t buffer_bytes() const;

  /// A node's operands in DRAM. A constant or an output takes the given order of axes when first
  /// asked for. Otherwise four-dimensional tensors have their channels last.
  View input(const NodeView& node, size_t index, const std::optional<AxisOrder>& order = {});
  virtual View output(const NodeView& node, size_t index = 0,
                      const std::optional<AxisOrder>& order = {});
  View scratch(int width, const Shape& shape, const std::optional<AxisOrder>& order = {});
  /// Makes an output another view of an array that exists, so that nothing is moved.
  void alias(const NodeView& node, size_t index, const View& view);

  /// A table that the host writes before the job: one element for each record.
  template <class Record>
  View table(const std::vector<Record>& records) {
    return upload(std::as_bytes(std::span(records)), sizeof(Record));
  }
  View upload(std::span<const std::byte> bytes, int width);

  Buffer allocate(int width, int64_t elements);
  /// Gathers a view into a new buffer, in row-major order.
  Buffer load(const View& view);
  /// The most that one load from the view's array may take: for a constant, often more than a tile.
  int64_t largest_load(const View& view) const;
  /// Loads a view over a buffer that is at least as large, once the commands that read it are done.
  Buffer reload(Buffer buffer, const View& view);
  virtual void store(const Buffer& buffer, const View& view);

  /// Buffers that hold nothing may stand among `reads`.
  template <class Command>
  void emit(const Command& command, const std::vector<Buffer>& reads, const Buffer& written) {
    emit(Descriptor::of(command), reads, written);
  }

  /// For a unit that reaches DRAM itself. The arrays under these views stay there.
  void emit_on_dram(Descriptor descriptor, const std::vector<View>& reads,
                    const std::vector<View>& writes);

  /// Runs the job, after which no command may be added. It gives data to the values that it
  /// produced and that are outputs of `graph` or read outside the job. If an input has no data, the
  /// job is only timed.
  Activity run(Platform& platform, Graph& graph);
  /// From now on its part of DRAM outlives a run. The host then writes the constants once, and the
  /// next run finds every other array as the last one left it.
  void stay_loaded() { stays_loaded_ = true; }

 protected:
  const ActiveFault& fault() const { return fault_; }
  /// Charges the commands that follow to a node.
  void begin_node(const Node& node);
  /// Notes that the current node's commands do another's work too.
  void join_node(const Node& node);

 private:
  View place(const std::string& name, const std::optional<AxisOrder>& order);
  Region& region_of(const View& view);
  void emit(Descriptor descriptor, const std::vector<Buffer>& reads, const Buffer& written);
  void transfer(uint8_t queue, const View& view, uint32_t sram_address);
  Step& add_step(const Descriptor& descriptor);
  /// Forgets the outputs that the host has no use for, and fixes what it touches in DRAM.
  void settle_host_arrays();
  /// Turns the steps into the list of commands.
  void link();
  /// All that a timing-only job has in DRAM, from address 0.
  std::vector<std::byte> list_with_operand_tables() const;
  void write_constants(const Graph& graph, std::span<std::byte> dram) const;
  void write_inputs(const Graph& graph, std::span<std::byte> dram) const;
  void charge_nodes(Activity& activity) const;

  const Graph& graph_;
  ActiveFault fault_;
  std::unique_ptr<BufferPool> buffers_;
  int64_t dram_bytes_ = 0;
  std::vector<Region> regions_;
  std::map<std::string, View> inputs_;
  std::map<std::string, View> outputs_;
  std::map<int64_t, std::vector<std::byte>> tables_;
  std::vector<Step> steps_;
  std::vector<NodeActivity> nodes_;
  std::set<const Node*> lowered_;
  std::optional<std::vector<Descriptor>> commands_;
  bool stays_loaded_ = false;
  /// Its arrays as the last run left them, since jobs take turns at the same addresses.
  std::vector<std::byte> saved_dram_;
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
