// A program is built in two stages. While a driver lowers its nodes, each array gets a *region* of
// DRAM, and each command becomes a *step* that notes the ranges of SRAM and DRAM that it reads and
// writes. `link` then works from those ranges alone: it drops stores that nothing reads, keeps the
// regions that may move in SRAM, and derives each command's dependencies. Each `run` fills DRAM and
// starts the platform on that list.

#include "sim/driver/program.h"

#include <algorithm>
#include <array>

#include "sim/driver/buffer_pool.h"
#include "sim/driver/schedule.h"

namespace opsweep::sim {
namespace {

Range range_of(const Buffer& buffer) { return {buffer.address, buffer.address + buffer.bytes}; }

void empty_prefetches(std::vector<Descriptor>& commands) {
  for (Descriptor& command : commands) {
    if (command.queue == prefetch_queue) {
      const auto whole = command.as<Transfer>();
      command.body = Descriptor::of(Transfer{whole.dram_address, whole.sram_address, 1}).body;
    }
  }
}

}  // namespace

const Fault unwritten_result(
    "A result that the job reads again stays in SRAM, though the host reads it too.",
    {.reach = Reach::graph});
const Fault unflushed_hand_over(
    "The last cache line of a tensor that the host computed is not flushed before the next job.",
    {.reach = Reach::graph});
const Fault cached_input("A loaded program is given only its first input again.",
                         {.reach = Reach::repetition});
const Fault resident_constants(
    "A loaded program takes its constants to be in SRAM still, and does not fetch them again.",
    {.reach = Reach::repetition});

Program::Program(const Graph& graph, int64_t sram_bytes, double constant_share, ActiveFault fault)
    : graph_(graph),
      fault_(std::move(fault)),
      buffers_(std::make_unique<BufferPool>(sram_bytes, constant_share)) {}

Program::~Program() = default;

int64_t Program::buffer_bytes() const { return buffers_->buffer_bytes(); }

void Program::begin_node(const Node& node) {
  nodes_.push_back({.name = node.name});
  lowered_.insert(&node);
}

void Program::join_node(const Node& node) {
  nodes_.back().absorbed.push_back(node.name);
  lowered_.insert(&node);
}

Region& Program::region_of(const View& view) { return regions_[region_at(regions_, view.address)]; }

View Program::scratch(int width, const Shape& shape, const std::optional<AxisOrder>& order) {
  const AxisOrder usual = shape.size() == 4 ? AxisOrder{0, 2, 3, 1} : row_major(shape.size());
  View view = View::dense(dram_bytes_, width, shape, order.value_or(usual));
  dram_bytes_ += align_up(std::max<int64_t>(view.bytes(), 1), alignment);
  regions_.push_back({{view.address, dram_bytes_}});
  return view;
}

View Program::place(const std::string& name, const std::optional<AxisOrder>& order) {
  const TensorType& type = graph_.value(name).type;
  return scratch(size_of(type.dtype), type.shape, order);
}

View Program::input(const NodeView& node, size_t index, const std::optional<AxisOrder>& order) {
  const std::string& name = node.node().inputs.at(index);
  if (outputs_.contains(name)) {
    return outputs_.at(name);
  }
  if (!inputs_.contains(name)) {
    inputs_[name] = place(name, node.is_constant(index) ? order : std::nullopt);
    regions_.back().movable = false;
    regions_.back().constant = node.is_constant(index);
  }
  return inputs_.at(name);
}

View Program::output(const NodeView& node, size_t index, const std::optional<AxisOrder>& order) {
  const std::string& name = node.node().outputs.at(index);
  if (!outputs_.contains(name)) {
    outputs_[name] = place(name, order);
  }
  return outputs_.at(name);
}

void Program::alias(const NodeView& node, size_t index, const View& view) {
  outputs_[node.node().outputs.at(index)] = view;
}

View Program::upload(std::span<const std::byte> bytes, int width) {
  View view = scratch(width, {std::ssize(bytes) / width});
  tables_[view.address].assign(bytes.begin(), bytes.end());
  regions_.back().movable = false;
  regions_.back().constant = true;
  return view;
}

Buffer Program::allocate(int width, int64_t elements) {
  return buffers_->allocate(width, elements);
}

Buffer Program::load(const View& view) {
  if (region_of(view).constant) {
    if (const auto ahead = buffers_->allocate_in_ring(view.width, element_count(view.shape))) {
      transfer(prefetch_queue, view, ahead->address);
      return *ahead;
    }
  }
  Buffer buffer = allocate(view.width, element_count(view.shape));
  transfer(load_queue, view, buffer.address);
  return buffer;
}

int64_t Program::largest_load(const View& view) const {
  const bool constant = regions_[region_at(regions_, view.address)].constant;
  return std::max(buffer_bytes(), constant ? buffers_->largest_in_ring() : 0);
}

Buffer Program::reload(Buffer buffer, const View& view) {
  if (view.bytes() > buffer.bytes) {
    throw Error("{} bytes do not fit an SRAM buffer of {}", view.bytes(), buffer.bytes);
  }
  buffer.width = view.width;
  transfer(region_of(view).constant ? prefetch_queue : load_queue, view, buffer.address);
  return buffer;
}

void Program::store(const Buffer& buffer, const View& view) {
  region_of(view).constant = false;
  transfer(store_queue, view, buffer.address);
}

/// A transfer copies runs of adjacent bytes under a few nested loops. A view with more axes than
/// that is split along its outermost one.
void Program::transfer(uint8_t queue, const View& view, uint32_t sram_address) {
  if (view.bytes() == 0) {
    return;
  }
  View loops = view.merged();
  Transfer command{.dram_address = static_cast<uint64_t>(view.address),
                   .sram_address = sram_address,
                   .run_bytes = static_cast<uint32_t>(view.width)};
  const bool ends_in_run = loops.rank() > 0 && loops.strides.back() == view.width;
  if (loops.rank() > Transfer::levels + (ends_in_run ? 1 : 0)) {
    for (int64_t i = 0; i < loops.shape[0]; ++i) {
      transfer(queue, loops.without_axis(0, i), sram_address + i * (view.bytes() / loops.shape[0]));
    }
    return;
  }
  if (ends_in_run) {
    command.run_bytes *= loops.shape.back();
    loops = loops.without_axis(loops.rank() - 1);
  }
  loops = loops.with_rank(Transfer::levels);
  std::ranges::copy(loops.shape, command.counts.begin());
  std::ranges::copy(loops.strides, command.strides.begin());

  Step& step = add_step(Descriptor::of(command));
  step.descriptor.queue = queue;
  const Range buffer{sram_address, sram_address + view.bytes()};
  if (queue == store_queue) {
    step.sram_reads = {buffer};
    step.dram_writes = {view.range()};
  } else {
    step.dram_reads = {view.range()};
    step.sram_writes = {buffer};
  }
}

Step& Program::add_step(const Descriptor& descriptor) {
  if (nodes_.empty()) {
    nodes_.emplace_back();
  }
  return steps_.emplace_back(Step{descriptor, static_cast<uint32_t>(nodes_.size() - 1)});
}

void Program::emit(Descriptor descriptor, const std::vector<Buffer>& reads, const Buffer& written) {
  Step& step = add_step(descriptor);
  for (const Buffer& buffer : reads) {
    if (buffer.bytes > 0) {
      step.sram_reads.push_back(range_of(buffer));
    }
  }
  step.sram_writes = {range_of(written)};
}

void Program::emit_on_dram(Descriptor descriptor, const std::vector<View>& reads,
                           const std::vector<View>& writes) {
  Step& step = add_step(descriptor);
  const auto touch = [&](const std::vector<View>& views, std::vector<Range>& ranges) {
    for (const View& view : views) {
      if (view.bytes() > 0) {
        region_of(view).movable = false;
        ranges.push_back(view.range());
      }
    }
  };
  touch(reads, step.dram_reads);
  touch(writes, step.dram_writes);
}

void Program::settle_host_arrays() {
  const auto is_inside = [&](const Node* node) { return lowered_.contains(node); };
  for (auto output = outputs_.begin(); output != outputs_.end();) {
    const std::vector<const Node*> readers = graph_.consumers(output->first);
    const bool is_read_inside = std::ranges::any_of(readers, is_inside);
    if (is_read_inside && std::ranges::all_of(readers, is_inside) &&
        !graph_.is_output(output->first)) {
      output = outputs_.erase(output);
      continue;
    }
    if (fault_.either(unwritten_result, true, !is_read_inside)) {
      region_of(output->second).movable = false;
    }
    ++output;
  }
}

/// Nodes overlap in time, so each is charged from the end of those before it to its own end. A unit
/// runs its queue in order, which tells whose command each of its spans is.
void Program::charge_nodes(Activity& activity) const {
  activity.nodes = nodes_;
  std::array<std::vector<uint32_t>, max_queues> owners;
  for (const Step& step : steps_) {
    owners[step.descriptor.queue].push_back(step.node);
  }
  std::vector<Cycles> ends(nodes_.size());
  for (auto& [name, unit] : activity.units) {
    for (size_t i = 0; i < unit.spans.size(); ++i) {
      CommandSpan& span = unit.spans[i];
      span.node = owners[unit.queue].at(i);
      activity.nodes[span.node].dram_bytes += span.dram_bytes;
      activity.nodes[span.node].busy_cycles[name] += span.end - span.start;
      ends[span.node] = std::max(ends[span.node], span.end);
    }
  }
  Cycles charged = 0;
  for (size_t i = 0; i < ends.size(); ++i) {
    const Cycles end = i + 1 == ends.size() ? activity.cycles : std::max(ends[i], charged);
    activity.nodes[i].cycles = end - charged;
    charged = end;
  }
}

void Program::link() {
  settle_host_arrays();
  drop_unread_stores(steps_, regions_);
  keep_in_sram(steps_, regions_, buffers_->activation_space(), fault_);
  derive_dependencies(steps_);
  commands_ = list_with_early_prefetches(steps_);
}

void Program::write_constants(const Graph& graph, std::span<std::byte> dram) const {
  for (const auto& [name, view] : inputs_) {
    if (const Value& value = graph.value(name); value.constant) {
      scatter(value.data.value().bytes().data(), view, dram.data());
    }
  }
  for (const auto& [address, bytes] : tables_) {
    std::ranges::copy(bytes, dram.begin() + address);
  }
}

void Program::write_inputs(const Graph& graph, std::span<std::byte> dram) const {
  bool is_first = true;
  for (const auto& [name, view] : inputs_) {
    const Value& value = graph.value(name);
    if (value.constant || fault_.either(cached_input, false, !is_first && !saved_dram_.empty())) {
      continue;
    }
    is_first = false;
    scatter(value.data.value().bytes().data(), view, dram.data());
    fault_.inject(unflushed_hand_over, [&, &name = name, &view = view] {
      if (graph.producer(name) != nullptr) {
        const int64_t whole_lines = view.bytes() / alignment * alignment;
        std::ranges::fill(dram.subspan(view.address + whole_lines, view.bytes() - whole_lines),
                          std::byte{0});
      }
    });
  }
}

std::vector<std::byte> Program::list_with_operand_tables() const {
  std::vector<Descriptor> commands = commands_.value();
  std::vector<std::byte> image(commands.size() * sizeof(Descriptor));
  for (Descriptor& command : commands) {
    if (command.has_operand_table) {
      const std::vector<std::byte>& table = tables_.at(command.as<int64_t>());
      const uint64_t address = image.size();
      std::memcpy(command.body.data(), &address, sizeof address);
      image.insert(image.end(), table.begin(), table.end());
    }
  }
  std::ranges::copy(std::as_bytes(std::span(commands)), image.begin());
  return image;
}

Activity Program::run(Platform& platform, Graph& graph) {
  if (!commands_) {
    link();
  }
  std::vector<Descriptor>& commands = commands_.value();
  const bool has_data = std::ranges::all_of(
      inputs_, [&](const auto& input) { return graph.value(input.first).data.has_value(); });
  const int64_t list_address = has_data ? dram_bytes_ : 0;
  const std::vector<std::byte> without_data =
      has_data ? std::vector<std::byte>() : list_with_operand_tables();
  const std::span<const std::byte> list =
      has_data ? std::as_bytes(std::span(commands)) : std::span(without_data);
  const std::span<std::byte> dram = platform.reset(list_address + list.size());
  if (has_data) {
    if (saved_dram_.empty()) {
      write_constants(graph, dram);
    } else {
      std::ranges::copy(saved_dram_, dram.begin());
      fault_.inject(resident_constants, [&] { empty_prefetches(commands); });
    }
    write_inputs(graph, dram);
  }
  std::ranges::copy(list, dram.begin() + list_address);
  Activity activity = platform.run(list_address, commands.size(),
                                   has_data ? Fidelity::values : Fidelity::timing_only);
  if (has_data) {
    for (const auto& [name, view] : outputs_) {
      Value& value = graph.value(name);
      gather(dram.data(), view, value.data.emplace(value.type).bytes().data());
    }
    if (stays_loaded_) {
      saved_dram_.assign(dram.begin(), dram.begin() + dram_bytes_);
    }
  }
  if (constexpr size_t gigabyte = size_t{1} << 30U; dram.size() > gigabyte) {
    platform.reset(0);  // an idle worker must not hold what a busy one needs
  }
  charge_nodes(activity);
  return activity;
}

const Buffer& Resident::load(const View& view) {
  if (view_ != view) {
    buffer_ = {};
    buffer_ = program_.load(view);
    view_ = view;
  }
  return buffer_;
}

}  // namespace opsweep::sim
