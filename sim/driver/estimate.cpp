// The sequencer's rules, with one event for each command where the simulation has one for each
// burst. The commands on the bus share it evenly, and all share SRAM as they do in `SramPorts`.

#include "sim/driver/estimate.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "sim/dram.h"

namespace opsweep::sim {
namespace {

/// What is left of a command: first a delay, then time on the bus or in its unit.
struct Running {
  bool active = false;
  double delay = 0;
  double cycles = 0;
  bool on_bus = false;
  double sram_bytes_per_cycle = 0;

  bool uses_bus() const { return active && delay <= 0 && on_bus; }
};

class Estimator {
 public:
  Estimator(const Listing& listing, const Schedule& schedule, const MemorySystem& memory)
      : listing_(listing), list_(schedule.commands), memory_(memory), dram_(memory.dram()) {
    for (const Command& command : list_) {
      queues_[command.descriptor.queue].push_back(&command);
    }
    for (size_t queue = 0; queue < max_queues; ++queue) {
      if (!queues_[queue].empty()) {
        actors_.push_back(queue);
      }
    }
    actors_.push_back(fetcher);
  }

  double run() {
    double time = 0;
    while (start_what_is_ready()) {
      time += advance();
    }
    return time;
  }

 private:
  static constexpr size_t fetcher = max_queues;

  Running begin(const Command& command) const {
    const Step& step = listing_.steps[command.step];
    const auto latency = static_cast<double>(memory_.dram_latency);
    Running running{.active = true, .cycles = static_cast<double>(step.work.cycles)};
    auto sram_bytes = static_cast<double>(step.work.sram_bytes);
    if (!step.is_transfer() && step.work.dram_bytes > 0) {
      running.delay = 2 * latency + running.cycles;
      running.cycles = static_cast<double>(step.work.dram_bytes) / dram_.bytes_per_cycle;
      running.on_bus = true;
    } else if (step.is_transfer() && command.descriptor.as<Transfer>().is_within_sram()) {
      running.cycles = 0;
      sram_bytes *= 2;
    } else if (step.is_transfer()) {
      running.delay = latency;
      running.on_bus = true;
    }
    running.cycles =
        std::max(running.cycles, sram_bytes / static_cast<double>(memory_.sram_bytes_per_cycle));
    running.sram_bytes_per_cycle = sram_bytes == 0 ? 0 : sram_bytes / running.cycles;
    return running;
  }

  /// Returns whether anything is running then.
  bool start_what_is_ready() {
    for (; enqueued_ < fetched_; ++enqueued_) {
      const uint8_t queue = list_[enqueued_].descriptor.queue;
      if (arrived_[queue] - progress_[queue] == queue_depth) {
        break;
      }
      ++arrived_[queue];
    }
    if (!running_[fetcher].active && enqueued_ == fetched_ && fetched_ < list_.size()) {
      const size_t bytes = sizeof(Descriptor) * std::min(list_.size() - fetched_, fetch_length);
      const Work fetch = dram_.work_of(Transfer{.run_bytes = static_cast<uint32_t>(bytes)});
      running_[fetcher] = {true, static_cast<double>(memory_.dram_latency),
                           static_cast<double>(fetch.cycles), true};
    }
    bool any = false;
    for (const size_t actor : actors_) {
      if (actor != fetcher && !running_[actor].active && progress_[actor] < arrived_[actor]) {
        const Command& command = *queues_[actor][progress_[actor]];
        if (std::ranges::equal(command.descriptor.after, progress_, std::less_equal())) {
          running_[actor] = begin(command);
        }
      }
      any = any || running_[actor].active;
    }
    return any;
  }

  /// Of its full speed, for each command on the bus.
  double bus_share() const {
    const auto users = static_cast<double>(
        std::ranges::count_if(actors_, [&](size_t actor) { return running_[actor].uses_bus(); }));
    const bool turns_around = users > 1 && running_[store_queue].uses_bus();
    const double turn = static_cast<double>(bus_turn_bytes) / dram_.bytes_per_cycle;
    const double lost = turns_around ? 2 * static_cast<double>(dram_.turnaround) / turn : 0;
    return 1 / std::max(users + lost, 1.0);
  }

  /// Moves on to the next end of a delay or a command, and returns the time until then.
  double advance() {
    const double on_bus = bus_share();
    double demand = 0;
    for (const size_t actor : actors_) {
      if (const Running& running = running_[actor]; running.active && running.delay <= 0) {
        demand += running.sram_bytes_per_cycle * (running.on_bus ? on_bus : 1);
      }
    }
    const auto supply = static_cast<double>(memory_.sram_bytes_per_cycle);
    const double pace = supply / std::max(demand, supply);
    const auto speed = [&](const Running& running) {
      return running.on_bus ? std::min(on_bus, pace) : pace;
    };
    double time = INFINITY;
    for (const size_t actor : actors_) {
      if (const Running& running = running_[actor]; running.active) {
        time = std::min(time, running.delay > 0 ? running.delay : running.cycles / speed(running));
      }
    }
    for (const size_t actor : actors_) {
      Running& running = running_[actor];
      if (running.active && running.delay > 0) {
        running.delay -= time;
      } else if (running.active) {
        running.cycles -= time * speed(running);
        if (constexpr double rounding = 1e-3; running.cycles < rounding) {
          finish(actor);
        }
      }
    }
    return time;
  }

  void finish(size_t actor) {
    running_[actor].active = false;
    if (actor == fetcher) {
      fetched_ = std::min(fetched_ + fetch_length, list_.size());
    } else {
      ++progress_[actor];
    }
  }

  const Listing& listing_;
  const std::vector<Command>& list_;
  const MemorySystem& memory_;
  DramTiming dram_;
  std::array<std::vector<const Command*>, max_queues> queues_;
  /// The queues that have commands, and the fetcher of descriptors.
  std::vector<size_t> actors_;
  std::array<Running, max_queues + 1> running_;
  size_t fetched_ = 0;
  size_t enqueued_ = 0;
  Progress arrived_{};
  Progress progress_{};
};

}  // namespace

double estimate_cycles(const Listing& listing, const Schedule& schedule,
                       const MemorySystem& memory) {
  return Estimator(listing, schedule, memory).run();
}

}  // namespace opsweep::sim
