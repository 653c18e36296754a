#include "models/bpu/bpu.h"

#include <gtest/gtest.h>

#include "cases.h"
#include "conformance/cases/case_space.h"
#include "conformance/cases/plan.h"
#include "models/bpu/commands.h"
#include "models/bpu/hw/requantiser.h"
#include "models/bpu/hw/units.h"
#include "sim/byte_table.h"
#include "sim/mac_kernel.h"

namespace opsweep {
namespace {

TEST(MacKernel, EveryVectorPathEqualsPlainLoops) {
  constexpr int64_t rows = 16;
  constexpr int64_t quads = 37;
  constexpr int64_t blocks = 3;
  Random random(1);
  std::vector<uint8_t> left(rows * quads * 4);
  std::vector<int8_t> right(blocks * quads * 64);
  // Mostly extremes, where a 16-bit partial sum would saturate.
  std::ranges::generate(left, [&] { return random.chance(0.7) ? 255 : random.integer(0, 255); });
  std::ranges::generate(right,
                        [&] { return random.chance(0.7) ? -128 : random.integer(-128, 127); });
  std::vector<int32_t> expected(rows * blocks * 16);
  for (int64_t i = 0; i < std::ssize(expected); ++i) {
    const int64_t column = i % (blocks * 16);
    for (int64_t k = 0; k < quads * 4; ++k) {
      expected[i] += left[i / (blocks * 16) * quads * 4 + k] *
                     right[(column / 16 * quads + k / 4) * 64 + column % 16 * 4 + k % 4];
    }
  }
  for (int path = 0; path <= static_cast<int>(vector_path()); ++path) {
    std::vector<int32_t> sums(expected.size());
    sim::multiply({left.data(), right.data(), sums.data(), rows, quads, blocks},
                  static_cast<VectorPath>(path));
    EXPECT_EQ(sums, expected) << "path " << path;
  }
}

TEST(ByteTable, EveryVectorPathGivesEachEntry) {
  sim::ByteTable table{};
  std::vector<std::byte> codes(256 + 45);
  std::vector<std::byte> expected(codes.size());
  for (size_t i = 0; i < codes.size(); ++i) {
    codes[i] = static_cast<std::byte>(i * 7);
    expected[i] = table.at(i * 7 % 256) = static_cast<std::byte>(i * 101 + 3);
  }
  for (int path = 0; path <= static_cast<int>(vector_path()); ++path) {
    std::vector<std::byte> found(codes.size());
    EXPECT_EQ(sim::look_up_bytes(table, codes, found.data(), static_cast<VectorPath>(path)),
              found.data() + found.size());
    EXPECT_EQ(found, expected) << "path " << path;
  }
}

TEST(Requantiser, RoundsInLanesAsItDoesOneByOne) {
  const bpu::Requantiser requantiser({});
  Random random(5);
  for (int trial = 0; trial < 2000; ++trial) {
    const int64_t reach = int64_t{1} << random.integer(1, 47);
    std::vector<bpu::Scale> scales(7);
    for (bpu::Scale& scale : scales) {
      scale = {static_cast<int32_t>(random.integer(-3, 1 << trial % 24)),
               static_cast<int32_t>(random.integer(0, trial % 97))};
    }
    std::vector<int64_t> sums(30);
    std::ranges::generate(sums, [&] { return random.integer(-reach, reach); });
    std::vector<int64_t> lanes = sums;
    requantiser.scale_all(lanes, bpu::ScaleCycle(scales), 1 << trial % 3);
    std::vector<int64_t> alike = sums;
    requantiser.scale_all(alike, scales[0], 1 << trial % 3);
    for (size_t i = 0; i < sums.size(); ++i) {
      ASSERT_EQ(lanes[i], requantiser.scale(sums[i], scales[i % 7], 1 << trial % 3));
      ASSERT_EQ(alike[i], requantiser.scale(sums[i], scales[0], 1 << trial % 3));
    }
  }
}

/// Loads four bytes, halves them in the elementwise unit and stores them, from raw descriptors.
std::vector<int8_t> halve(bool wait_for_load) {
  const auto platform = sim::standalone_platform(bpu::design({}));
  std::array list{
      sim::Descriptor::of(sim::Transfer{.run_bytes = 4}),
      sim::Descriptor::of(bpu::ElementwiseCommand{
          .a = {0, 1}, .output = {64, 1}, .counts = {1, 1, 1, 4}, .blend = {1, 0, 1}}),
      sim::Descriptor::of(sim::Transfer{.dram_address = 8, .sram_address = 64, .run_bytes = 4})};
  list[1].after[sim::load_queue] = wait_for_load ? 1 : 0;
  list[2].queue = sim::store_queue;
  list[2].after[bpu::elementwise_queue] = 1;
  const std::span<std::byte> dram = platform->reset(64 + sizeof list);
  const std::array<int8_t, 4> input{1, 3, -5, 127};
  std::memcpy(dram.data(), input.data(), 4);
  std::memcpy(&dram[64], list.data(), sizeof list);
  EXPECT_EQ(platform->run(64, list.size(), sim::Fidelity::values).units["elementwise"].commands, 1);
  const auto* output = reinterpret_cast<const int8_t*>(&dram[8]);
  return {output, output + 4};
}

TEST(Platform, RunsDescriptorsFromDram) {
  EXPECT_EQ(halve(true), (std::vector<int8_t>{0, 2, -2, 64}));
}

TEST(Platform, AMissingDependencyGivesWrongValues) { EXPECT_NE(halve(false), halve(true)); }

TEST(Bpu, OverlapsTransfersWithCompute) {
  const Target target = load_target("x5");
  Case test = case_with(target, "Conv",
                        {{"channels", "32"}, {"filters", "32"}, {"height", "96"}, {"width", "96"}});
  const std::vector<const Node*> nodes{test.graph.nodes.data()};
  sim::Activity activity = bpu::Bpu({.sram_kib = 256}).run(test.graph, nodes);
  const Cycles compute = activity.units["conv"].busy_cycles;
  const Cycles transfers = activity.units["load"].busy_cycles + activity.units["store"].busy_cycles;
  EXPECT_GT(activity.units["conv"].commands, 8);
  EXPECT_GT(activity.cycles, compute);
  EXPECT_LT(activity.cycles, compute + transfers / 2);
}

}  // namespace
}  // namespace opsweep
