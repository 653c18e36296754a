// A candidate is a size of tile and a budget of SRAM. Both come from fixed ladders, and no
// candidate depends on a bandwidth. So better hardware has the candidates of worse hardware among
// its own, and an unlucky plan for all of its SRAM loses to a good one for less. The search walks
// down both ladders from the top, and stops where the estimates have clearly turned for the worse.

#include "sim/driver/search.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

#include "sim/dram.h"
#include "sim/driver/cascades.h"
#include "sim/driver/estimate.h"

namespace opsweep::sim {
namespace {

constexpr int64_t smallest_usual_tile = 16 << 10;
constexpr int64_t largest_tile = 4 << 20;
constexpr int64_t constant_tiles = 4;
/// Eight buffers for tiles, and two for constants.
constexpr int64_t sram_in_tiles = 8 + 2 * constant_tiles;

/// An estimate this far above the best is no longer noise.
constexpr double clearly_worse = 1.02;
constexpr int worse_in_a_row = 2;
/// Each smaller tile doubles the work of scheduling, so one this much worse ends the descent alone.
constexpr double hopeless = 1.1;
/// Among schedules that are as fast, it favours the one that leaves the bus the most idle.
constexpr double bus_time_weight = 0.003;
/// After scheduling this many steps in all, a huge job settles for what it has.
constexpr size_t most_effort = 1'000'000;

/// The largest first. The smallest have no room for constants apart, and read their inputs many
/// times over, so the descent seldom reaches them.
std::vector<Tiling> tilings_for(const Machine& machine) {
  const int64_t sram = machine.memory.sram_bytes;
  const int64_t least =
      machine.least_sram_bytes / Tiling::most_buffers / sram_alignment * sram_alignment;
  std::vector<Tiling> tilings{{least, 0}};
  for (int64_t tile = 2 * least; tile < smallest_usual_tile && tile * Tiling::most_buffers <= sram;
       tile *= 2) {
    tilings.push_back({tile, 0});
  }
  for (int64_t tile = smallest_usual_tile; tile <= largest_tile && tile * sram_in_tiles <= sram;
       tile *= 2) {
    tilings.push_back({tile, constant_tiles * tile});
  }
  std::ranges::reverse(tilings);
  return tilings;
}

/// The highest budget within so many bytes. There are four in each doubling.
int64_t budget_within(int64_t bytes) {
  const int64_t step = std::max<int64_t>(std::bit_floor(static_cast<uint64_t>(bytes)) / 4, 1);
  return bytes / step * step;
}

/// A job at one size of tile.
struct Lowered {
  std::unique_ptr<Program> program;
  const Listing* listing = nullptr;
  std::vector<Layer> layers;
  int64_t budget = 0;
  double cost = INFINITY;
};

/// The cycles of the busiest compute unit. Its queue runs in order, so no schedule takes less.
double busiest_unit(const std::vector<Layer>& layers) {
  std::array<Cycles, max_queues> busy{};
  for (const Layer& layer : layers) {
    std::ranges::transform(busy, layer.busy, busy.begin(), std::plus());
  }
  return static_cast<double>(std::ranges::max(busy));
}

class Search {
 public:
  Search(const Machine& machine, const Lower& lower) : machine_(machine), lower_(lower) {}

  std::unique_ptr<Program> run() && {
    int worse = 0;
    for (const Tiling& tiling : tilings_for(machine_)) {
      if (!lowered_.empty() && std::isfinite(least_cost_) &&
          obeys(*lowered_.back().listing, tiling)) {
        continue;
      }
      if (is_exhausted()) {
        break;
      }
      add_lowering(tiling);
      worse = lowered_.back().cost > least_cost_ * clearly_worse ? worse + 1 : 0;
      if (worse == worse_in_a_row || lowered_.back().cost > least_cost_ * hopeless) {
        break;
      }
    }
    std::vector<size_t> by_cost(lowered_.size());
    std::iota(by_cost.begin(), by_cost.end(), 0);
    std::ranges::stable_sort(by_cost, {}, [&](size_t index) { return lowered_[index].cost; });
    for (const size_t index : by_cost) {
      try_smaller_budgets(index);
    }
    if (!std::isfinite(least_cost_)) {
      throw Error("the job's tiles do not fit {} bytes of SRAM", machine_.memory.sram_bytes);
    }
    lowered_[best_].program->adopt(std::move(best_schedule_));
    return std::move(lowered_[best_].program);
  }

 private:
  static bool obeys(const Listing& listing, const Tiling& tiling) {
    return listing.largest_buffer(false) <= tiling.tile_bytes &&
           listing.largest_buffer(true) <= std::max(tiling.constant_bytes, tiling.tile_bytes);
  }

  bool is_exhausted() const { return effort_ > most_effort && std::isfinite(least_cost_); }

  /// Beyond room for everything at once, SRAM changes nothing.
  int64_t first_budget(const Listing& listing) const {
    int64_t everything = Tiling::most_buffers * listing.largest_buffer(false);
    for (const BufferSize& buffer : listing.buffers) {
      everything += buffer.holds_constants ? buffer.bytes + sram_alignment : 0;
    }
    for (const Region& region : listing.regions) {
      everything += region.movable ? region.range.size() : 0;
    }
    return budget_within(std::min(machine_.memory.sram_bytes, std::max(everything + everything / 4,
                                                                       machine_.least_sram_bytes)));
  }

  void add_lowering(const Tiling& tiling) {
    Lowered& lowered = lowered_.emplace_back(Lowered{lower_(tiling)});
    Listing& listing = lowered.program->finish();
    const DramTiming dram = machine_.memory.dram();
    for (Step& step : listing.steps) {
      step.work = step.is_transfer() ? dram.work_of(step.descriptor.as<Transfer>())
                                     : machine_.work_of(step.descriptor);
      for (const Touch& touched : step.touches) {
        step.work.dram_bytes += step.is_transfer() ? 0 : touched.range.size();
      }
    }
    lowered.listing = &listing;
    lowered.layers = layers_of(listing);
    lowered.budget = first_budget(listing);
    lowered.cost = try_budget(lowered_.size() - 1, lowered.budget, hopeless);
  }

  void try_smaller_budgets(size_t index) {
    int64_t budget = lowered_[index].budget;
    int worse = lowered_[index].cost > least_cost_ * clearly_worse ? 1 : 0;
    while (worse < worse_in_a_row && budget > machine_.least_sram_bytes && !is_exhausted()) {
      budget = budget_within(budget - 1);
      const double cost = try_budget(index, budget, clearly_worse);
      worse = cost > least_cost_ * clearly_worse ? worse + 1 : 0;
    }
  }

  /// Returns its cost, which is infinite if the buffers do not fit. A job that is bound to exceed
  /// the least cost by `factor` gets no schedule, and an infinite cost too.
  double try_budget(size_t index, int64_t budget, double factor) {
    const Listing& listing = *lowered_[index].listing;
    const std::vector<Layer>& layers = lowered_[index].layers;
    const ActiveFault& fault = machine_.memory.fault;
    effort_ += listing.steps.size();
    if (busiest_unit(layers) > least_cost_ * factor) {
      return INFINITY;
    }
    Order order = interleave(layers, choose_cascades(listing, layers, budget), fault);
    std::optional<Layout> layout = lay_out(listing, order, budget, fault);
    if (!layout) {
      order = serial_order(listing);
      layout = lay_out(listing, order, budget, fault);
    }
    if (!layout) {
      return INFINITY;
    }
    Schedule schedule = link(listing, std::move(order), std::move(*layout));
    const double cost = estimate_cycles(listing, schedule, machine_.memory) +
                        bus_time_weight * bus_time(listing, schedule);
    if (cost < least_cost_) {
      least_cost_ = cost;
      best_ = index;
      best_schedule_ = std::move(schedule);
    }
    return cost;
  }

  static double bus_time(const Listing& listing, const Schedule& schedule) {
    Cycles cycles = 0;
    for (const Step& step : listing.steps) {
      if (step.is_transfer() && !schedule.layout.regions[step.touches[0].region].address) {
        cycles += step.work.cycles;
      }
    }
    return static_cast<double>(cycles);
  }

  const Machine& machine_;
  const Lower& lower_;
  std::vector<Lowered> lowered_;
  size_t effort_ = 0;
  double least_cost_ = INFINITY;
  size_t best_ = 0;
  Schedule best_schedule_;
};

}  // namespace

std::unique_ptr<Program> fastest_program(const Machine& machine, const Lower& lower) {
  return Search(machine, lower).run();
}

}  // namespace opsweep::sim
