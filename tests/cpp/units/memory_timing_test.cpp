#include "sim/dma.h"
#include "sim/sram_ports.h"
#include "units/bench.h"

namespace opsweep::sim {
namespace {

using namespace bench;

constexpr Cycles per_burst = 4;
constexpr DramTiming slow_dram{
    .bytes_per_cycle = 8, .burst_bytes = 32, .row_miss = 50, .turnaround = 7};

class DramBench : public testing::Test, public Bench {
 protected:
  struct Burst {
    uint64_t address = 0;
    size_t bytes = 0;
    Access access = Access::read;
  };

  DramBench() {
    bus.memory.bind(add<Memory>("dram", 1024).socket);
    elaborate();
  }

  Cycles turn(const std::vector<Burst>& bursts) {
    return run([&] {
      sc_core::sc_time delay;
      for (const auto& [address, bytes, access] : bursts) {
        port.socket.occupy(access, address, bytes, delay);
      }
      sc_core::wait(delay);
    });
  }

  Bus& bus = add<Bus>("bus", slow_dram);
  Port& port = port_to(bus);
};

TEST_F(DramBench, AnAccessPaysForEachBurstThatItLiesIn) {
  EXPECT_EQ(turn({{0, 1}}), slow_dram.row_miss + per_burst);
  EXPECT_EQ(turn({{0, 32}}), slow_dram.row_miss + per_burst);
  EXPECT_EQ(turn({{31, 2}}), slow_dram.row_miss + 2 * per_burst);
  EXPECT_EQ(bus.bytes_carried(), 4 * 32);
}

TEST_F(DramBench, AJumpToAnotherRowMissesAndARunIntoItDoesNot) {
  EXPECT_EQ(turn({{0, 32}, {1024, 32}}), slow_dram.row_miss + 2 * per_burst);
  EXPECT_EQ(turn({{0, 32}, {2048, 32}}), 2 * slow_dram.row_miss + 2 * per_burst);
  EXPECT_EQ(turn({{2016, 64}, {2560, 32}}), slow_dram.row_miss + 3 * per_burst);
}

TEST_F(DramBench, EachChangeOfDirectionPaysATurnaround) {
  EXPECT_EQ(turn({{0, 32}, {32, 32, Access::write}, {64, 32, Access::write}, {96, 32}}),
            slow_dram.row_miss + 4 * per_burst + 2 * slow_dram.turnaround);
}

TEST_F(DramBench, TheSchedulersFormulaIsNearTheBus) {
  for (const auto& [run_bytes, stride] : {std::pair{24, 72}, {80, 320}, {640, 9000}, {32, 32}}) {
    const Transfer transfer{.dram_address = 64,
                            .run_bytes = static_cast<uint32_t>(run_bytes),
                            .counts = {1, 1, 1, 1, 600},
                            .strides = {0, 0, 0, 0, stride}};
    const size_t runs_per_turn = bus_turn_bytes / std::max(run_bytes, 32);
    Cycles cycles = 0;
    std::vector<Burst> bursts;
    for (int i = 0; i < 600; ++i) {
      bursts.push_back({static_cast<uint64_t>(64 + i * stride), transfer.run_bytes});
      if (bursts.size() == runs_per_turn || i == 599) {
        cycles += turn(std::exchange(bursts, {}));
      }
    }
    EXPECT_NEAR(slow_dram.work_of(transfer).cycles, cycles, 0.2 * cycles) << run_bytes;
  }
}

class SramBench : public testing::Test, public Bench {
 protected:
  /// When each ends, of two commands that start together and would take 100 and 300 cycles.
  std::array<Cycles, 2> ends_with(int64_t first_bytes, int64_t second_bytes) {
    std::array<Cycles, 2> ends{};
    const Cycles start = now();
    run([&] {
      sc_core::sc_spawn([&] {
        ports.draw(first_bytes, duration_of(100));
        ends[0] = now() - start;
      });
      ports.draw(second_bytes, duration_of(300));
      ends[1] = now() - start;
    });
    return ends;
  }

  SramPorts ports{10};
};

TEST_F(SramBench, CommandsSlowDownOnlyWhileTheyAskForTooMuchTogether) {
  EXPECT_EQ(ends_with(400, 1800), (std::array<Cycles, 2>{100, 300}));
  // 10 and 5 bytes a cycle, of 10: both go at two thirds until the first ends.
  EXPECT_EQ(ends_with(1000, 1500), (std::array<Cycles, 2>{150, 350}));
  EXPECT_EQ(ends_with(0, 5000), (std::array<Cycles, 2>{100, 500}));
}

TEST(RollingBuffer, ATransferWrapsAroundItsEndInBothDirections) {
  const MemorySystem memory{memory_bytes, bus_bytes_per_cycle, 0};
  Transfer transfer{.dram_address = sram_window + 1005,
                    .sram_address = result_address,
                    .run_bytes = 2,
                    .counts = {1, 1, 1, 1, 2},
                    .strides = {0, 0, 0, 0, 4},
                    .wrap_address = 1006,
                    .wrap_bytes = 6};
  {
    UnitBench load([&] { return std::make_unique<Dma>("dma", Dma::Direction::load, memory); });
    load.sram.write(1000, std::vector<uint8_t>{0, 1, 2, 3, 4, 5});
    load.execute(transfer);
    load.expect_result(std::vector<uint8_t>{5, 0, 3, 4});
  }
  UnitBench store([&] { return std::make_unique<Dma>("dma", Dma::Direction::store, memory); });
  transfer.sram_address = store.sram.place(std::vector<uint8_t>{1, 2, 3, 4});
  store.execute(transfer);
  EXPECT_EQ(store.sram.read<uint8_t>(1000, 7),
            (std::vector<uint8_t>{2, unwritten, unwritten, 3, 4, 1, unwritten}));
}

}  // namespace
}  // namespace opsweep::sim
