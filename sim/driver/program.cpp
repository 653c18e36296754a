// While a driver lowers its nodes, each array gets a *region* of DRAM, and each command becomes a
// *step* that notes the buffers and the ranges of DRAM that it reads and writes. The scheduler
// works from that listing alone. Each `run` fills DRAM and starts the platform on the schedule.

#include "sim/driver/program.h"

#include <algorithm>

#include "sim/driver/accounting.h"

namespace opsweep::sim {
namespace {

/// Of arrays in DRAM: a line of the host's cache.
constexpr int64_t alignment = 64;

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

Program::Program(const Graph& graph, const Tiling& tiling, ActiveFault fault)
    : graph_(graph), fault_(std::move(fault)), tiling_(tiling) {}

Program::~Program() = default;

void Program::begin_node(const Node& node) {
  nodes_.push_back({.name = node.name});
  lowered_.insert(&node);
}

void Program::join_node(const Node& node) {
  nodes_.back().absorbed.push_back(node.name);
  lowered_.insert(&node);
}

Region& Program::region_of(const View& view) {
  return listing_.regions[region_at(listing_.regions, view.address)];
}

View Program::scratch(int width, const Shape& shape, const std::optional<AxisOrder>& order) {
  const AxisOrder usual = shape.size() == 4 ? AxisOrder{0, 2, 3, 1} : row_major(shape.size());
  View view = View::dense(dram_bytes_, width, shape, order.value_or(usual));
  dram_bytes_ += align_up(std::max<int64_t>(view.bytes(), 1), alignment);
  listing_.regions.push_back({{view.address, dram_bytes_}});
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
    listing_.regions.back().movable = false;
    listing_.regions.back().constant = node.is_constant(index);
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
  listing_.regions.back().movable = false;
  listing_.regions.back().constant = true;
  return view;
}

Buffer Program::add_buffer(int width, int64_t elements, bool holds_constants) {
  const int64_t bytes = width * elements;
  if (bytes > (holds_constants ? tiling_.constant_bytes : tiling_.tile_bytes)) {
    throw Error("no SRAM buffer is free for {} bytes", bytes);
  }
  listing_.buffers.push_back({bytes, holds_constants});
  return {static_cast<uint32_t>(listing_.buffers.size() - 1), width, bytes};
}

Buffer Program::allocate(int width, int64_t elements) { return add_buffer(width, elements, false); }

Buffer Program::load(const View& view) {
  const bool is_constant = region_of(view).constant;
  const Buffer buffer =
      add_buffer(view.width, element_count(view.shape), is_constant && tiling_.constant_bytes > 0);
  transfer(is_constant ? prefetch_queue : load_queue, view, buffer.address);
  return buffer;
}

int64_t Program::largest_load(const View& view) const {
  const bool constant = listing_.regions[region_at(listing_.regions, view.address)].constant;
  return std::max(buffer_bytes(), constant ? tiling_.constant_bytes : 0);
}

void Program::store(const Buffer& buffer, const View& view) {
  region_of(view).constant = false;
  transfer(store_queue, view, buffer.address);
}

/// A transfer copies runs of adjacent bytes under a few nested loops. A view with more axes than
/// that is split along its outermost one.
void Program::transfer(uint8_t queue, const View& view, uint32_t buffer, uint32_t offset) {
  if (view.bytes() == 0) {
    return;
  }
  View loops = view.merged();
  Transfer command{.dram_address = static_cast<uint64_t>(view.address),
                   .sram_address = offset,
                   .run_bytes = static_cast<uint32_t>(view.width)};
  const bool ends_in_run = loops.rank() > 0 && loops.strides.back() == view.width;
  if (loops.rank() > Transfer::levels + (ends_in_run ? 1 : 0)) {
    for (int64_t i = 0; i < loops.shape[0]; ++i) {
      transfer(queue, loops.without_axis(0, i), buffer,
               offset + i * (view.bytes() / loops.shape[0]));
    }
    return;
  }
  if (ends_in_run) {
    command.run_bytes *= loops.shape.back();
    loops.shape.pop_back();
    loops.strides.pop_back();
  }
  // The outer loops that are left over keep their counts of 1.
  std::ranges::copy_backward(loops.shape, command.counts.end());
  std::ranges::copy_backward(loops.strides, command.strides.end());

  Step& step = add_step(Descriptor::of(command));
  step.descriptor.queue = queue;
  const bool stores = queue == store_queue;
  step.touches = {{region_at(listing_.regions, view.address), view.range(), stores}};
  if (stores) {
    step.reads = {buffer};
  } else {
    step.written = buffer;
  }
}

Step& Program::add_step(const Descriptor& descriptor) {
  if (nodes_.empty()) {
    nodes_.emplace_back();
  }
  return listing_.steps.emplace_back(Step{descriptor, static_cast<uint32_t>(nodes_.size() - 1)});
}

void Program::emit(const Descriptor& descriptor, uint32_t buffer_words,
                   const std::vector<Buffer>& reads, const Buffer& written) {
  Step& step = add_step(descriptor);
  step.buffer_words = buffer_words;
  for (const Buffer& buffer : reads) {
    if (buffer.bytes > 0) {
      step.reads.push_back(buffer.address);
    }
  }
  step.written = written.address;
}

void Program::emit_on_dram(Descriptor descriptor, const std::vector<View>& reads,
                           const std::vector<View>& writes) {
  Step& step = add_step(descriptor);
  for (const std::vector<View>* views : {&reads, &writes}) {
    for (const View& view : *views) {
      if (view.bytes() > 0) {
        region_of(view).movable = false;
        step.touches.push_back(
            {region_at(listing_.regions, view.address), view.range(), views == &writes});
      }
    }
  }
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

Listing& Program::finish() {
  settle_host_arrays();
  drop_unread_stores(listing_);
  return listing_;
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

std::vector<std::byte> Program::list_with_operand_tables(std::vector<Descriptor> commands) const {
  std::vector<std::byte> image(commands.size() * sizeof(Descriptor));
  for (Descriptor& command : commands) {
    if (command.has_operand_table) {
      const std::vector<std::byte>& table = tables_.at(command.as<int64_t>());
      // Aligned as it is in a job with data, so that it takes as many bursts.
      image.resize(align_up(std::ssize(image), alignment));
      const uint64_t address = image.size();
      std::memcpy(command.body.data(), &address, sizeof address);
      image.insert(image.end(), table.begin(), table.end());
    }
  }
  std::ranges::copy(std::as_bytes(std::span(commands)), image.begin());
  return image;
}

Activity Program::run(Platform& platform, Graph& graph) {
  std::vector<Descriptor> commands;
  for (const Command& command : schedule_.value().commands) {
    commands.push_back(command.descriptor);
  }
  const bool has_data = std::ranges::all_of(
      inputs_, [&](const auto& input) { return graph.value(input.first).data.has_value(); });
  const int64_t list_address = has_data ? dram_bytes_ : 0;
  const std::vector<std::byte> without_data =
      has_data ? std::vector<std::byte>() : list_with_operand_tables(commands);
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
  activity.nodes = nodes_;
  account_for(activity, listing_, schedule_.value());
  return activity;
}

const Buffer& Resident::load(const View& view) {
  if (view_ != view) {
    buffer_ = program_.load(view);
    view_ = view;
  }
  return buffer_;
}

}  // namespace opsweep::sim
