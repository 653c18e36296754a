#include "sim/driver/program.h"

#include <algorithm>

namespace opsweep::sim {
namespace {

constexpr int64_t alignment = 64;

Range range_of(const Buffer& buffer) { return {buffer.address, buffer.address + buffer.bytes}; }

Range range_of(const View& view) {
  Range range{view.address, view.address + view.width};
  for (size_t axis = 0; axis < view.rank(); ++axis) {
    const int64_t reach = (view.shape[axis] - 1) * view.strides[axis];
    (reach < 0 ? range.begin : range.end) += reach;
  }
  return range;
}

}  // namespace

Program::Program(const Graph& graph, int64_t sram_bytes)
    : graph_(graph), buffer_bytes_(sram_bytes / buffer_count / alignment * alignment) {
  for (int64_t i = 0; i < buffer_count; ++i) {
    free_buffers_.push_back(i * buffer_bytes_);
  }
}

View Program::scratch(int width, const Shape& shape, const std::optional<AxisOrder>& order) {
  const AxisOrder usual = shape.size() == 4 ? AxisOrder{0, 2, 3, 1} : row_major(shape.size());
  View view = View::dense(dram_bytes_, width, shape, order.value_or(usual));
  dram_bytes_ += align_up(view.bytes(), alignment);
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

View Program::upload(std::span<const std::byte> bytes, int width) {
  View view = scratch(width, {std::ssize(bytes) / width});
  tables_[view.address].assign(bytes.begin(), bytes.end());
  return view;
}

Buffer Program::allocate(int width, int64_t elements) {
  if (free_buffers_.empty() || width * elements > buffer_bytes_) {
    throw Error("no SRAM buffer is free for {} bytes", width * elements);
  }
  const uint32_t address = free_buffers_.front();
  free_buffers_.pop_front();
  return {address, width, width * elements, std::shared_ptr<void>(nullptr, [this, address](void*) {
            free_buffers_.push_back(address);
          })};
}

Buffer Program::load(const View& view) {
  Buffer buffer = allocate(view.width, element_count(view.shape));
  transfer(load_queue, view, buffer.address);
  return buffer;
}

void Program::store(const Buffer& buffer, const View& view) {
  transfer(store_queue, view, buffer.address);
}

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

  Descriptor descriptor = Descriptor::of(command);
  descriptor.queue = queue;
  const uint32_t number = ++emitted_[queue];
  const Range block{sram_address, sram_address + view.bytes()};
  const bool loads = queue == load_queue;
  (loads ? dram_hazards_ : sram_hazards_)
      .read(loads ? range_of(view) : block, queue, number, descriptor.after);
  (loads ? sram_hazards_ : dram_hazards_)
      .write(loads ? block : range_of(view), queue, number, descriptor.after);
  descriptor.after[queue] = 0;  // a queue is in order already
  commands_.push_back(descriptor);
}

void Program::emit(Descriptor descriptor, const std::vector<Buffer>& reads, const Buffer& written) {
  const uint32_t number = ++emitted_[descriptor.queue];
  for (const Buffer& buffer : reads) {
    sram_hazards_.read(range_of(buffer), descriptor.queue, number, descriptor.after);
  }
  sram_hazards_.write(range_of(written), descriptor.queue, number, descriptor.after);
  descriptor.after[descriptor.queue] = 0;
  commands_.push_back(descriptor);
}

Activity Program::run(Platform& platform, Graph& graph) const {
  const auto list = std::as_bytes(std::span(commands_));
  const std::span<std::byte> dram = platform.reset(dram_bytes_ + list.size());
  for (const auto& [name, view] : inputs_) {
    scatter(graph.value(name).data.value(), view, dram);
  }
  for (const auto& [address, bytes] : tables_) {
    std::ranges::copy(bytes, dram.begin() + address);
  }
  std::ranges::copy(list, dram.begin() + dram_bytes_);
  Activity activity = platform.run(dram_bytes_, commands_.size());
  for (const auto& [name, view] : outputs_) {
    Value& value = graph.value(name);
    gather(dram, view, value.data.emplace(value.type));
  }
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
