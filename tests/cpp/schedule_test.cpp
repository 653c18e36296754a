#include "sim/driver/schedule.h"

#include <utility>

#include <gtest/gtest.h>

#include "core/random.h"
#include "sim/driver/cascades.h"

namespace opsweep::sim {
namespace {

constexpr uint8_t compute_queue = 2;
constexpr int64_t row = 1024;
/// Eight buffers, each for three rows.
constexpr int64_t tile_space = 8 * 3 * row;

/// Writes listings of layers that make one row of an array at a time.
class Listings : public testing::Test {
 protected:
  uint32_t array(int64_t rows, bool movable = true, bool constant = false) {
    const int64_t begin = listing.regions.empty() ? 0 : listing.regions.back().range.end;
    listing.regions.push_back({{begin, begin + rows * row}, movable, constant});
    return listing.regions.size() - 1;
  }

  uint32_t buffer(int64_t rows, bool holds_constants = false) {
    listing.buffers.push_back({rows * row, holds_constants});
    return listing.buffers.size() - 1;
  }

  void transfer(uint8_t queue, uint32_t region, int64_t first_row, uint32_t block) {
    const int64_t bytes = listing.buffers[block].bytes;
    const int64_t begin = listing.regions[region].range.begin + first_row * row;
    const bool stores = queue == store_queue;
    Step step{.descriptor = Descriptor::of(Transfer{.dram_address = static_cast<uint64_t>(begin),
                                                    .run_bytes = static_cast<uint32_t>(bytes)}),
              .node = layers_written,
              .written = stores ? 0 : block,
              .touches = {{region, {begin, begin + bytes}, stores}},
              .work = {bytes / 8, bytes, bytes}};
    step.descriptor.queue = queue;
    step.reads.assign(stores ? 1 : 0, block);
    listing.steps.push_back(step);
  }

  /// Each row of the result needs the rows of the input on both sides of it.
  void layer(uint32_t from, uint32_t to, int64_t weight_rows = 1) {
    const int64_t rows = listing.regions[to].range.size() / row;
    const uint32_t weights = buffer(weight_rows, true);
    transfer(prefetch_queue, array(weight_rows, false, true), 0, weights);
    for (int64_t i = 0; i < rows; ++i) {
      const int64_t first = std::max<int64_t>(i - 1, 0);
      const uint32_t input = buffer(std::min(i + 2, rows) - first);
      const uint32_t output = buffer(1);
      transfer(load_queue, from, first, input);
      listing.steps.push_back({.descriptor = {.queue = compute_queue},
                               .node = layers_written,
                               .reads = {input, weights},
                               .written = output,
                               .work = {100}});
      transfer(store_queue, to, i, output);
    }
    ++layers_written;
  }

  /// From an input to an output, both the host's. Returns the arrays between the layers.
  std::vector<uint32_t> chain(int layers, int64_t rows, int64_t weight_rows = 1) {
    std::vector<uint32_t> between;
    uint32_t from = array(rows, false);
    for (int i = 1; i <= layers; ++i) {
      between.push_back(array(rows, i < layers));
      layer(std::exchange(from, between.back()), between.back(), weight_rows);
    }
    between.pop_back();
    return between;
  }

  Schedule in_order(const Order& order, int64_t sram_bytes) const {
    return link(listing, order, lay_out(listing, order, sram_bytes).value());
  }

  Order cascaded(int64_t sram_bytes) const {
    const std::vector<Layer> layers = layers_of(listing);
    return interleave(layers, choose_cascades(listing, layers, sram_bytes));
  }

  static std::vector<Command> in_queue(const Schedule& schedule, uint8_t queue) {
    std::vector<Command> commands = schedule.commands;
    std::erase_if(commands, [&](auto& command) { return command.descriptor.queue != queue; });
    return commands;
  }

  Listing listing;
  uint32_t layers_written = 0;
};

TEST_F(Listings, AStepWaitsForItsDataAndForTheLastUserOfItsBuffer) {
  chain(1, 6);
  const Schedule schedule = in_order(serial_order(listing), 2 * tile_space);
  const Command first = in_queue(schedule, compute_queue)[0];
  EXPECT_EQ(first.descriptor.after[load_queue], 1);
  EXPECT_EQ(first.descriptor.after[prefetch_queue], 1);
  EXPECT_NE(first.data_queues & (1U << load_queue), 0);
  // Four tiles use up the eight buffers, so the fifth load waits for the first computation.
  const std::vector<Command> loads = in_queue(schedule, load_queue);
  EXPECT_EQ(loads[3].descriptor.after, Progress{});
  EXPECT_EQ(loads[4].descriptor.after, (Progress{0, 0, 1}));
  EXPECT_EQ(loads[4].data_queues & (1U << compute_queue), 0);
}

TEST_F(Listings, AStoreStaysOnlyIfACommandOrTheHostReadsIt) {
  const uint32_t unread = array(1);
  const uint32_t read = array(1);
  const uint32_t hosts = array(1, false);
  for (const uint32_t region : {unread, read, hosts}) {
    transfer(store_queue, region, 0, buffer(1));
  }
  transfer(load_queue, read, 0, buffer(1));
  drop_unread_stores(listing);
  ASSERT_EQ(listing.steps.size(), 3);
  EXPECT_EQ(listing.steps[0].touches[0].region, read);
  EXPECT_EQ(listing.steps[1].touches[0].region, hosts);
}

TEST_F(Listings, ArraysShareSramOnlyIfTheirLivesDoNotMeet) {
  const std::vector<uint32_t> between = chain(4, 16);
  const int64_t room_for_one = tile_space + (2 + 16) * row;
  const Layout layout = lay_out(listing, serial_order(listing), room_for_one).value();
  EXPECT_TRUE(layout.regions[between[0]].address);
  EXPECT_FALSE(layout.regions[between[1]].address);
  EXPECT_EQ(layout.regions[between[2]].address, layout.regions[between[0]].address);
}

TEST_F(Listings, ArraysLargerThanSramRollThroughACascade) {
  const std::vector<uint32_t> between = chain(4, 200);
  const int64_t sram = tile_space + 40 * row;
  const Schedule schedule = in_order(cascaded(sram), sram);
  for (const uint32_t region : between) {
    EXPECT_TRUE(schedule.layout.regions[region].address);
    EXPECT_GE(schedule.layout.regions[region].bytes, 3 * row);
    EXPECT_LE(schedule.layout.regions[region].bytes, 6 * row);
  }
  EXPECT_TRUE(std::ranges::any_of(in_queue(schedule, load_queue), [](const Command& load) {
    return load.descriptor.as<Transfer>().wrap_bytes > 0;
  }));
}

TEST_F(Listings, ALayerThatWritesOverWhatAnotherReadsStartsACascade) {
  const uint32_t first = array(200);
  const uint32_t second = array(200);
  layer(array(200, false), first);
  layer(first, second);
  layer(second, first);
  const std::vector<Cascade> cascades =
      choose_cascades(listing, layers_of(listing), tile_space + 40 * row);
  EXPECT_EQ(cascades.back(), (Cascade{2, 3}));
}

TEST_F(Listings, WeightsLoadWhileThoseBeforeThemAreInUseIfTwoFit) {
  constexpr int64_t rows = 4;
  chain(3, rows, 20);
  const auto computations_awaited = [&](int64_t sram_rows) {
    std::vector<uint32_t> awaited;
    const Schedule schedule = in_order(serial_order(listing), tile_space + sram_rows * row);
    for (const Command& load : in_queue(schedule, prefetch_queue)) {
      awaited.push_back(load.descriptor.after[compute_queue]);
    }
    return awaited;
  };
  EXPECT_EQ(computations_awaited(20), (std::vector<uint32_t>{0, rows, 2 * rows}));
  EXPECT_EQ(computations_awaited(40), (std::vector<uint32_t>{0, 0, rows}));
  EXPECT_EQ(computations_awaited(70), (std::vector<uint32_t>{0, 0, 0}));
  EXPECT_FALSE(lay_out(listing, serial_order(listing), tile_space + 19 * row));
}

TEST_F(Listings, NothingInSramMeetsAnythingElse) {
  Random random(3);
  std::vector<uint32_t> arrays{array(30, false)};
  for (int i = 0; i < 12; ++i) {
    const uint32_t from = arrays[std::max<int64_t>(i - random.integer(0, 2), 0)];
    layer(from, arrays.emplace_back(array(30)), random.integer(1, 12));
  }
  for (int64_t sram = tile_space + 30 * row; sram < 300 * row; sram += 17 * row) {
    const Layout layout = lay_out(listing, cascaded(sram), sram).value();
    std::vector<Stay> stays = layout.buffers;
    stays.insert(stays.end(), layout.regions.begin(), layout.regions.end());
    std::erase_if(stays, [](const Stay& stay) { return !stay.address; });
    for (const Stay& a : stays) {
      ASSERT_LE(a.range().end, sram);
      const auto meets = [&](const Stay& b) {
        return a.life.first <= b.life.last && b.life.first <= a.life.last &&
               a.range().begin < b.range().end && b.range().begin < a.range().end;
      };
      ASSERT_EQ(std::ranges::count_if(stays, meets), 1) << "in " << sram << " bytes";
    }
  }
}

}  // namespace
}  // namespace opsweep::sim
