#include "sim/sequencer.h"

#include <algorithm>
#include <utility>

#include "core/error.h"
#include "sim/simulation.h"

namespace opsweep::sim {

const Fault lost_interrupt("No interrupt comes if the last fetch of descriptors is a full one.");
const Fault stale_buffer(
    "A command does not wait for its last load, once the tile buffers are in their second round.");

using registers::ErrorCode;

Sequencer::Sequencer(const sc_core::sc_module_name& name, const std::map<uint8_t, Unit*>& units,
                     Bus& dram_bus, const MemorySystem& memory, registers::Product product)
    : RegisterFile(name), dram_bus_(dram_bus), memory_(memory) {
  bus_.bind(dram_bus.socket);
  for (const auto& entry : units) {
    const size_t index = entry.first;
    queues_[index].unit.bind(entry.second->socket);
    sc_core::sc_spawn([this, index] { issue(index); });
  }
  declare_controls(product);
  declare_counters();
  sc_core::sc_spawn([this] { serve(); });
  // A signal has one writer, while any process may write the registers.
  sc_core::sc_spawn([this] {
    for (;;) {
      wait(interrupt_changed_);
      interrupt.write(interrupting_);
    }
  });
}

void Sequencer::declare_controls(registers::Product product) {
  declare(registers::list_address, {.read = [this] { return list_address_; },
                                    .write = [this](uint64_t value) { list_address_ = value; }});
  declare(registers::doorbell, {.write = [this](uint64_t length) { ring(length); }});
  declare(registers::interrupt, {.read = [this] { return interrupting_ ? 1 : 0; },
                                 .write = [this](uint64_t) { set_interrupt(false); }});
  declare(registers::identity, {.read = [product] { return registers::identity_of(product); }});
  declare(registers::status, {.read = [this] { return status(); }});
  declare(registers::error,
          {.read = [this] { return error_; }, .write = [this](uint64_t) { error_ = 0; }});
  declare(registers::reset, {.write = [this](uint64_t value) {
            if ((value & 1U) != 0) {
              reset_all();
            }
          }});
}

void Sequencer::declare_counters() {
  declare(registers::cycles, {.read = [this] {
            return (state_ == State::idle ? counters_.end : now()) - counters_.start;
          }});
  declare(registers::commands, {.read = [this] { return counters_.commands; }});
  declare(registers::dram_bytes,
          {.read = [this] { return dram_bus_.bytes_carried() - counters_.bytes_before; }});
  for (uint8_t queue = 0; queue < max_queues; ++queue) {
    declare(registers::busy_cycles(queue),
            {.read = [this, queue] { return counters_.busy_cycles[queue]; }});
  }
}

uint64_t Sequencer::status() const {
  return (state_ != State::idle ? registers::is_busy : 0) |
         (interrupting_ ? registers::is_interrupting : 0) |
         (error_ != 0 ? registers::has_error : 0);
}

void Sequencer::ring(uint64_t list_length) {
  if (state_ != State::idle) {
    record(
        ErrorCode::doorbell_while_busy, 0,
        std::make_exception_ptr(Error("{}: the doorbell rang while a list was running", name())));
    return;
  }
  state_ = State::running;
  running_address_ = list_address_;
  list_length_ = list_length;
  progress_ = {};
  error_ = 0;
  restart_counters();
  doorbell_.notify(sc_core::SC_ZERO_TIME);
}

void Sequencer::reset_all() {
  list_address_ = 0;
  error_ = 0;
  set_interrupt(false);
  restart_counters();
  if (state_ != State::idle) {
    state_ = State::resetting;
    progressed_.notify(sc_core::SC_ZERO_TIME);
  }
}

void Sequencer::restart_counters() {
  counters_ = {.start = now(), .end = now(), .bytes_before = dram_bus_.bytes_carried()};
}

void Sequencer::set_interrupt(bool level) {
  interrupting_ = level;
  // At once where that is allowed, so that the line falls in the delta cycle of the write.
  if (sc_core::sc_get_status() == sc_core::SC_RUNNING) {
    interrupt_changed_.notify();
  } else {
    interrupt_changed_.notify(sc_core::SC_ZERO_TIME);
  }
}

void Sequencer::record(ErrorCode code, uint64_t place, const std::exception_ptr& cause) {
  if (error_ == 0) {
    error_ = registers::error_value(code, place);
    error_cause_ = cause;
  }
}

void Sequencer::fail(ErrorCode code, uint64_t place, const std::exception_ptr& cause) {
  if (state_ == State::running) {
    record(code, place, cause);
    state_ = State::failing;
    progressed_.notify();
  }
}

void Sequencer::throw_any_error() const {
  if (error_ != 0) {
    std::rethrow_exception(error_cause_);
  }
}

void Sequencer::serve() {
  for (;;) {
    wait(doorbell_);
    fetch_list();
    while (in_flight_ > 0 || (state_ == State::running && counters_.commands < list_length_)) {
      wait(progressed_);
    }
    for (auto& [index, queue] : queues_) {
      queue.waiting.clear();
    }
    progressed_.notify();
    counters_.end = now();
    if (std::exchange(state_, State::idle) == State::resetting) {
      restart_counters();
      continue;
    }
    bool interrupts = true;
    memory_.fault.corrupt(lost_interrupt, interrupts, list_length_ % descriptors_per_fetch != 0);
    if (interrupts) {
      set_interrupt(true);
    }
  }
}

void Sequencer::fetch_list() {
  for (uint64_t place = 0; place < list_length_ && state_ == State::running;) {
    std::vector<Descriptor> fetched(std::min(descriptors_per_fetch, list_length_ - place));
    sc_core::sc_time delay;
    try {
      bus_.read(running_address_ + place * sizeof(Descriptor),
                std::as_writable_bytes(std::span(fetched)), delay);
    } catch (const Error&) {
      fail(ErrorCode::fetch_failed, place, std::current_exception());
    }
    wait(delay + duration_of(static_cast<double>(memory_.dram_latency)));
    for (const Descriptor& descriptor : fetched) {
      enqueue({descriptor, place++});
    }
  }
}

void Sequencer::enqueue(const Command& command) {
  const auto found = queues_.find(command.descriptor.queue);
  if (found == queues_.end()) {
    fail(ErrorCode::no_such_queue, command.place_in_list,
         std::make_exception_ptr(Error("{}: descriptor {} is for queue {}, which has no unit",
                                       name(), command.place_in_list, command.descriptor.queue)));
    return;
  }
  Queue& queue = found->second;
  while (queue.waiting.size() == queue_depth && state_ == State::running) {
    wait(progressed_);
  }
  if (state_ != State::running) {
    return;
  }
  queue.waiting.push_back(command);
  memory_.fault.inject(stale_buffer, [&] {
    uint32_t& loads_awaited = queue.waiting.back().descriptor.after[load_queue];
    if (loads_awaited > 5) {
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
    if (queue.waiting.empty()) {
      wait(queue.filled);
    } else if (state_ != State::running || !is_ready(queue.waiting.front().descriptor)) {
      wait(progressed_);
    } else {
      ++in_flight_;
      execute(index);
      --in_flight_;
      queue.waiting.pop_front();
      progressed_.notify();
    }
  }
}

void Sequencer::execute(size_t index) {
  Queue& queue = queues_[index];
  const Command& command = queue.waiting.front();
  // Units that start at the same instant go in queue order, whatever order the kernel woke them in.
  wait(sc_core::sc_time::from_value(index + 1));
  const Cycles start = now();
  try {
    sc_core::sc_time delay;
    queue.unit.write(0, std::as_bytes(std::span(&command.descriptor, 1)), delay);
    ++progress_[index];
    ++counters_.commands;
  } catch (const Error&) {
    fail(ErrorCode::command_failed, command.place_in_list, std::current_exception());
  }
  counters_.busy_cycles[index] += now() - start;
}

}  // namespace opsweep::sim
