#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>

#include "core/ops/node_view.h"
#include "sim/driver/schedule.h"
#include "sim/platform.h"

namespace opsweep::sim {

/// A block of SRAM that holds a dense array.
struct Buffer {
  /// Its number, which the scheduler replaces with its address wherever a command holds it.
  uint32_t address = 0;
  int width = 0;
  int64_t bytes = 0;
};

/// A job under construction: its tensors in DRAM and its commands.
///
/// A driver emits commands as if they ran one after another and every array lay in DRAM. Beneath
/// it, the scheduler carries tiles through several layers, gives the buffers their places, loads
/// constants ahead of their use, and keeps in SRAM what arrays it can: see search.h.
class Program {
 public:
  Program(const Graph& graph, const Tiling& tiling, ActiveFault fault = {});
  Program(const Program&) = delete;
  Program& operator=(const Program&) = delete;
  virtual ~Program();

  /// No tile may be larger.
  int64_t buffer_bytes() const { return tiling_.tile_bytes; }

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
  virtual void store(const Buffer& buffer, const View& view);

  /// Buffers that hold nothing may stand among `reads`. The command's `addresses()` must give each
  /// of its fields that holds a buffer's.
  template <class Command>
  void emit(Command command, const std::vector<Buffer>& reads, const Buffer& written) {
    uint32_t words = 0;
    for (const uint32_t* field : command.addresses()) {
      words |= 1U << (field - reinterpret_cast<const uint32_t*>(&command));
    }
    emit(Descriptor::of(command), words, reads, written);
  }

  /// For a unit that reaches DRAM itself. The arrays under these views stay there.
  void emit_on_dram(Descriptor descriptor, const std::vector<View>& reads,
                    const std::vector<View>& writes);

  /// Ends the job, for the scheduler to work on. No command may be added afterwards.
  Listing& finish();
  void adopt(Schedule schedule) { schedule_ = std::move(schedule); }

  /// Runs the job by the schedule that it has adopted. It gives data to the values that it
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
  void emit(const Descriptor& descriptor, uint32_t buffer_words, const std::vector<Buffer>& reads,
            const Buffer& written);
  Buffer add_buffer(int width, int64_t elements, bool holds_constants);
  void transfer(uint8_t queue, const View& view, uint32_t buffer, uint32_t offset = 0);
  Step& add_step(const Descriptor& descriptor);
  /// Forgets the outputs that the host has no use for, and fixes what it touches in DRAM.
  void settle_host_arrays();
  /// All that a timing-only job has in DRAM, from address 0.
  std::vector<std::byte> list_with_operand_tables(std::vector<Descriptor> commands) const;
  void write_constants(const Graph& graph, std::span<std::byte> dram) const;
  void write_inputs(const Graph& graph, std::span<std::byte> dram) const;

  const Graph& graph_;
  ActiveFault fault_;
  Tiling tiling_;
  int64_t dram_bytes_ = 0;
  Listing listing_;
  std::map<std::string, View> inputs_;
  std::map<std::string, View> outputs_;
  std::map<int64_t, std::vector<std::byte>> tables_;
  std::vector<NodeActivity> nodes_;
  std::set<const Node*> lowered_;
  std::optional<Schedule> schedule_;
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
