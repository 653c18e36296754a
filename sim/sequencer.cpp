#include "sim/sequencer.h"

#include <algorithm>

#include "sim/simulation.h"

namespace opsweep::sim {

const Fault lost_interrupt("No interrupt comes if the last fetch of descriptors is a full one.");
const Fault stale_buffer(
    "A command does not wait for its last load, once the tile buffers are in their second round.");

Sequencer::Sequencer(const sc_core::sc_module_name& name, const std::map<uint8_t, Unit*>& units,
                     const MemorySystem& memory)
    : RegisterFile(name), memory_(memory) {
  declare(registers::list_address, {.write = [this](uint64_t value) { list_address_ = value; }});
  declare(registers::doorbell, {.write = [this](uint64_t value) {
            list_length_ = value;
            doorbell_.notify(sc_core::SC_ZERO_TIME);
          }});
  declare(registers::interrupt, {.read = [this] { return interrupt.read() ? 1 : 0; },
                                 .write = [this](uint64_t) { acknowledged_.notify(); }});
  for (const auto& entry : units) {
    const size_t index = entry.first;
    queues_[index].unit.bind(entry.second->socket);
    sc_core::sc_spawn([this, index] { issue(index); });
  }
  sc_core::sc_spawn([this] { serve(); });
}

void Sequencer::serve() {
  for (;;) {
    wait(doorbell_);
    progress_ = {};
    unfinished_ = list_length_;
    for (uint64_t first = 0; first < list_length_; first += descriptors_per_fetch) {
      std::vector<Descriptor> fetched(std::min(descriptors_per_fetch, list_length_ - first));
      sc_core::sc_time delay;
      bus.read(list_address_ + first * sizeof(Descriptor),
               std::as_writable_bytes(std::span(fetched)), delay);
      wait(delay + duration_of(static_cast<double>(memory_.dram_latency)));
      for (const Descriptor& descriptor : fetched) {
        enqueue(descriptor);
      }
    }
    while (unfinished_ > 0) {
      wait(progressed_);
    }
    bool interrupts = true;
    memory_.fault.corrupt(lost_interrupt, interrupts, list_length_ % descriptors_per_fetch != 0);
    if (!interrupts) {
      continue;
    }
    interrupt.write(true);
    wait(acknowledged_);
    interrupt.write(false);
  }
}

void Sequencer::enqueue(const Descriptor& descriptor) {
  Queue& queue = queues_.at(descriptor.queue);
  while (queue.waiting.size() == queue_depth) {
    wait(progressed_);
  }
  queue.waiting.push_back(descriptor);
  memory_.fault.inject(stale_buffer, [&] {
    if (uint32_t& loads_awaited = queue.waiting.back().after[load_queue]; loads_awaited > 5) {
      --loads_awaited;
    }
  });
  queue.filled.notify();
}

bool Sequencer::is_ready(const Descriptor& descriptor) const {
  return std::ranges::equal(descriptor.after, progress_, std::less_equal());
}

void Sequencer::issue(size_t index) {
  Queue& queue = queues_[index];
  for (;;) {
    while (queue.waiting.empty()) {
      wait(queue.filled);
    }
    while (!is_ready(queue.waiting.front())) {
      wait(progressed_);
    }
    // Units that start at the same instant go in queue order, whatever order the kernel woke them
    // in.
    wait(sc_core::sc_time::from_value(index + 1));
    sc_core::sc_time delay;
    queue.unit.write(0, std::as_bytes(std::span(&queue.waiting.front(), 1)), delay);
    queue.waiting.pop_front();
    ++progress_[index];
    --unfinished_;
    progressed_.notify();
  }
}

}  // namespace opsweep::sim
