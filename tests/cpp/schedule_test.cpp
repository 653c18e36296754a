#include "sim/driver/schedule.h"

#include <gtest/gtest.h>

namespace opsweep::sim {
namespace {

constexpr uint8_t compute_queue = 2;
constexpr Range buffer{0, 64};
constexpr Range other_buffer{64, 128};

Step transfer(uint8_t queue, Range dram, Range sram) {
  Step step{Descriptor::of(Transfer{.dram_address = static_cast<uint64_t>(dram.begin),
                                    .run_bytes = static_cast<uint32_t>(dram.end - dram.begin)})};
  step.descriptor.queue = queue;
  if (queue == store_queue) {
    step.sram_reads = {sram};
    step.dram_writes = {dram};
  } else {
    step.dram_reads = {dram};
    step.sram_writes = {sram};
  }
  return step;
}

Step computation(Range from, Range to) {
  return {.descriptor = {.queue = compute_queue}, .sram_reads = {from}, .sram_writes = {to}};
}

uint64_t address_of(const Step& step) { return step.descriptor.as<Transfer>().dram_address; }

TEST(Schedule, AStepWaitsForWritersAndAWriteForReadersToo) {
  std::vector steps{transfer(load_queue, {0, 64}, buffer), computation(buffer, other_buffer),
                    transfer(load_queue, {64, 128}, buffer),
                    transfer(store_queue, {128, 192}, other_buffer),
                    transfer(load_queue, {160, 170}, {200, 210})};
  derive_dependencies(steps);
  EXPECT_EQ(steps[0].descriptor.after, Progress{});
  EXPECT_EQ(steps[1].descriptor.after, (Progress{1, 0, 0}));
  EXPECT_EQ(steps[2].descriptor.after, (Progress{0, 0, 1}));
  EXPECT_EQ(steps[3].descriptor.after, (Progress{0, 0, 1}));
  EXPECT_EQ(steps[4].descriptor.after, (Progress{0, 1, 0}));
}

TEST(Schedule, AStoreStaysOnlyIfACommandOrTheHostReadsIt) {
  const std::vector<Region> regions{
      {{0, 64}}, {{64, 128}}, {.range = {128, 192}, .movable = false}};
  std::vector steps{
      transfer(store_queue, {0, 64}, buffer), transfer(store_queue, {64, 128}, buffer),
      transfer(store_queue, {128, 192}, buffer), transfer(load_queue, {70, 80}, buffer)};
  drop_unread_stores(steps, regions);
  ASSERT_EQ(steps.size(), 3);
  EXPECT_EQ(address_of(steps[0]), 64);
  EXPECT_EQ(address_of(steps[1]), 128);
}

TEST(Schedule, ArraysShareSramOnlyIfTheirLivesDoNotMeet) {
  const std::vector<Region> regions{{{0, 64}}, {{64, 128}}};
  const Step store_a = transfer(store_queue, {0, 64}, buffer);
  const Step load_a = transfer(load_queue, {0, 64}, buffer);
  const Step store_b = transfer(store_queue, {64, 128}, buffer);
  const Step load_b = transfer(load_queue, {64, 128}, buffer);
  const Range room{1000, 1064};

  std::vector in_turn{store_a, load_a, store_b, load_b};
  keep_in_sram(in_turn, regions, room);
  for (const Step& step : in_turn) {
    EXPECT_EQ(address_of(step), sram_window + room.begin);
  }

  // The inner one saves as much traffic in half the time.
  std::vector nested{store_a, store_b, load_b, load_a};
  keep_in_sram(nested, regions, room);
  EXPECT_EQ(address_of(nested[0]), 0);
  EXPECT_EQ(address_of(nested[1]), sram_window + room.begin);
}

TEST(Schedule, APrefetchMovesUpToJustAfterWhatItWaitsFor) {
  const Range spare{200, 264};
  std::vector steps{computation(buffer, other_buffer), computation(other_buffer, other_buffer),
                    transfer(prefetch_queue, {0, 64}, spare),
                    transfer(prefetch_queue, {64, 128}, buffer)};
  derive_dependencies(steps);
  std::vector<uint8_t> queues;
  std::ranges::transform(list_with_early_prefetches(steps), std::back_inserter(queues),
                         &Descriptor::queue);
  // The second overwrites what the first computation reads.
  EXPECT_EQ(queues, (std::vector{compute_queue, prefetch_queue, prefetch_queue, compute_queue}));
}

}  // namespace
}  // namespace opsweep::sim
