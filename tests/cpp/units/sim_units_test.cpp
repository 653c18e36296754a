#include <map>

#include "sim/dma.h"
#include "sim/sequencer.h"
#include "units/bench.h"

namespace opsweep::sim {
namespace {

using namespace bench;
using Bytes = std::vector<uint8_t>;

constexpr Cycles dram_latency = 30;

MemorySystem bench_memory() {
  return {.sram_bytes = memory_bytes,
          .dram_bytes_per_cycle = bus_bytes_per_cycle,
          .dram_latency = dram_latency,
          .sram_bytes_per_cycle = 4};
}

class MemoryBench : public testing::Test, public Bench {
 protected:
  static constexpr size_t size = 10'000;

  MemoryBench() { elaborate(); }

  Memory& memory = add<Memory>("memory", size);
  Port& port = port_to(memory);
};

TEST_F(MemoryBench, KeepsWhatIsWrittenAndTakesNoTime) {
  EXPECT_EQ(run([&] { EXPECT_EQ(port.write(101, Bytes{1, 2, 3}), duration_of(0)); }), 0);
  EXPECT_EQ(port.read<uint8_t>(100, 5), (Bytes{unwritten, 1, 2, 3, unwritten}));
}

TEST_F(MemoryBench, GrantsDirectAccessToTheSameBytes) {
  port.write(40, Bytes{7});
  const std::span<std::byte> cells = port.socket.direct(40, 2, Access::write);
  EXPECT_EQ(cells[0], std::byte{7});
  cells[1] = std::byte{8};
  EXPECT_EQ(port.read<uint8_t>(40, 2), (Bytes{7, 8}));
}

TEST_F(MemoryBench, RefusesAnAccessThatPassesItsEnd) {
  port.write(size - 2, Bytes{1, 2});
  EXPECT_THROW(port.write(size - 1, Bytes{3, 4}), Error);
  EXPECT_THROW(port.read<uint8_t>(UINT64_MAX, 2), Error);
  EXPECT_EQ(port.socket.try_direct(size - 1, 2), nullptr);
  EXPECT_EQ(port.read<uint8_t>(size - 2, 2), (Bytes{1, 2}));
}

TEST_F(MemoryBench, AWipeLeavesNothingOfTheLastJob) {
  port.write(4090, Bytes(12, 1));  // Across two pages.
  port.socket.direct(size - 1, 1, Access::write)[0] = std::byte{2};
  memory.wipe();
  EXPECT_EQ(port.read<uint8_t>(0, size), Bytes(size, unwritten));
}

class BusBench : public testing::Test, public Bench {
 protected:
  BusBench() {
    bus.memory.bind(add<Memory>("dram", 1024).socket);
    elaborate();
  }

  Bus& bus = add<Bus>("bus", bus_bytes_per_cycle);
  Port& first = port_to(bus);
  Port& second = port_to(bus);
};

TEST_F(BusBench, CarriesDataAndErrorsBetweenItsInitiatorsAndMemory) {
  first.write(10, Bytes{4, 5, 6});
  EXPECT_EQ(second.read<uint8_t>(10, 3), (Bytes{4, 5, 6}));
  EXPECT_EQ(second.socket.direct(11, 1)[0], std::byte{5});
  EXPECT_THROW(first.write(1024, Bytes{1}), Error);
}

TEST_F(BusBench, ATransferHoldsItForWholeBeats) {
  const auto cycles_for = [&](size_t bytes) {
    return run([&] { sc_core::wait(first.write(0, Bytes(bytes))); });
  };
  EXPECT_EQ(cycles_for(1), cycles_per_beat);
  EXPECT_EQ(cycles_for(16), cycles_per_beat);
  EXPECT_EQ(cycles_for(17), 2 * cycles_per_beat);
  EXPECT_EQ(bus.bytes_carried(), 4 * 16);
}

TEST_F(BusBench, ATransferWaitsForThoseThatArrivedBeforeIt) {
  run([&] {
    EXPECT_EQ(first.write(0, Bytes(160)), duration_of(10 * cycles_per_beat));
    sc_core::wait(duration_of(3));
    EXPECT_EQ(second.write(0, Bytes(16)), duration_of(11 * cycles_per_beat - 3));
    // Time for which the bus stood idle is not made up for.
    sc_core::wait(duration_of(100));
    EXPECT_EQ(second.write(0, Bytes(16)), duration_of(cycles_per_beat));
  });
}

/// A DMA engine copies directly where DRAM lets it, and must behave the same where it does not.
class DmaBench : public testing::TestWithParam<DramAccess> {
 protected:
  static UnitBench engine(Dma::Direction direction) {
    return UnitBench([=] { return std::make_unique<Dma>("dma", direction, bench_memory()); },
                     GetParam());
  }
};

TEST_P(DmaBench, ALoadPacksStridedRunsAndPaysForTheBeatsThatTheyLieIn) {
  UnitBench load = engine(Dma::Direction::load);
  const Bytes source = noise<uint8_t>(200, 1);
  Bytes expected;
  for (int plane = 0; plane < 2; ++plane) {
    for (int row = 0; row < 3; ++row) {
      const auto run = source.begin() + 40 + plane * 100 - row * 20;
      expected.insert(expected.end(), run, run + 5);
    }
  }
  EXPECT_EQ(load.execute(Transfer{.dram_address = load.dram.place(source) + 40,
                                  .sram_address = result_address,
                                  .run_bytes = 5,
                                  .counts = {1, 1, 1, 2, 3},
                                  .strides = {0, 0, 0, 100, -20}}),
            dram_latency + 7 * cycles_per_beat);  // The run at 140 lies in two.
  load.expect_result(expected);
}

TEST_P(DmaBench, AStoreLeavesTheGapsBetweenItsRuns) {
  UnitBench store = engine(Dma::Direction::store);
  EXPECT_EQ(store.execute(Transfer{.dram_address = 1001,
                                   .sram_address = store.sram.place(Bytes{1, 2, 3, 4}),
                                   .run_bytes = 2,
                                   .counts = {2, 1, 1, 1, 1},
                                   .strides = {3, 0, 0, 0, 0}}),
            dram_latency + 2 * cycles_per_beat);
  EXPECT_EQ(store.dram.read<uint8_t>(1000, 7),
            (Bytes{unwritten, 1, 2, unwritten, 3, 4, unwritten}));
}

TEST_P(DmaBench, ARunOfManyBurstsPaysTheLatencyOnce) {
  UnitBench load = engine(Dma::Direction::load);
  constexpr uint32_t beats = 4400;
  const Bytes source = noise<uint8_t>(beats * 16 - 7, 2);
  EXPECT_EQ(load.execute(Transfer{.dram_address = load.dram.place(source),
                                  .sram_address = result_address,
                                  .run_bytes = beats * 16 - 7}),
            dram_latency + beats * cycles_per_beat);
  load.expect_result(source);
}

TEST_P(DmaBench, TheSramWindowGoesAtSramsRateWithNoLatency) {
  UnitBench load = engine(Dma::Direction::load);
  const uint32_t source = load.sram.place(Bytes{1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11});
  EXPECT_EQ(load.execute(Transfer{.dram_address = sram_window + source,
                                  .sram_address = result_address,
                                  .run_bytes = 3,
                                  .counts = {1, 1, 1, 1, 3},
                                  .strides = {0, 0, 0, 0, 4}}),
            5);  // Nine bytes read and nine written, four in a cycle.
  load.expect_result(Bytes{1, 2, 3, 5, 6, 7, 9, 10, 11});
}

TEST_P(DmaBench, RefusesARunThatLeavesItsMemory) {
  UnitBench load = engine(Dma::Direction::load);
  const uint64_t last = memory_bytes - 1;
  EXPECT_THROW(load.execute(Transfer{.dram_address = last, .run_bytes = 2}), Error);
  EXPECT_THROW(load.execute(Transfer{.dram_address = sram_window + last, .run_bytes = 2}), Error);
  EXPECT_THROW(load.execute(Transfer{.sram_address = last, .run_bytes = 2}), Error);
}

INSTANTIATE_TEST_SUITE_P(Dram, DmaBench, testing::Values(DramAccess::direct, DramAccess::indirect),
                         [](const auto& test) {
                           return test.param == DramAccess::direct ? "direct" : "indirect";
                         });

/// A command that only takes time.
struct Pause {
  static constexpr uint8_t queue = 0;
  static constexpr uint8_t opcode = 0;

  int id = 0;
  Cycles cycles = 0;
};

/// Rounded down, since the sequencer orders simultaneous starts by picoseconds.
Cycles whole_cycles() { return static_cast<Cycles>(sc_core::sc_time_stamp() / duration_of(1)); }

/// The cycle in which each Pause began, by its id.
using Starts = std::map<int, Cycles>;

class PausingUnit : public Unit {
 public:
  PausingUnit(const sc_core::sc_module_name& name, Memory& memory, Starts& starts)
      : Unit(name), starts_(starts) {
    sram.bind(memory.socket);
  }

 private:
  void execute(const Descriptor& descriptor) override {
    const auto pause = descriptor.as<Pause>();
    starts_[pause.id] = whole_cycles();
    wait(duration_of(static_cast<double>(pause.cycles)));
  }

  Starts& starts_;
};

class SequencerBench : public testing::Test, public Bench {
 protected:
  static constexpr uint8_t left = 2;
  static constexpr uint8_t right = 3;

  SequencerBench() {
    bus.memory.bind(memory.socket);
    sequencer.interrupt.bind(interrupt);
    elaborate();
  }

  /// A descriptor is ten beats long.
  static Cycles fetch_of(int descriptors) {
    return dram_latency + descriptors * 10 * cycles_per_beat;
  }

  /// Adds a Pause to the list, with its place there as its id.
  Descriptor& append(uint8_t queue, Cycles cycles) {
    list.push_back(Descriptor::of(Pause{static_cast<int>(list.size()), cycles}));
    list.back().queue = queue;
    return list.back();
  }

  void set(uint64_t offset, uint64_t value) { control.write(offset, std::vector{value}); }
  uint64_t get(uint64_t offset) { return control.read<uint64_t>(offset, 1)[0]; }

  /// Returns the cycles from the doorbell to the interrupt, which it leaves raised.
  Cycles run_list() {
    const Cycles start = whole_cycles();
    run([&] {
      set(registers::list_address, dram.place(list));
      set(registers::doorbell, list.size());
      sc_core::wait(interrupt.posedge_event());
    });
    return whole_cycles() - start;
  }

  std::vector<Descriptor> list;
  Starts starts;
  Memory& memory = add<Memory>("memory", memory_bytes);
  Bus& bus = add<Bus>("bus", bus_bytes_per_cycle);
  Sequencer& sequencer =
      add<Sequencer>("sequencer",
                     std::map<uint8_t, Unit*>{{left, &add<PausingUnit>("left", memory, starts)},
                                              {right, &add<PausingUnit>("right", memory, starts)}},
                     bus, bench_memory());
  sc_core::sc_signal<bool>& interrupt = add<sc_core::sc_signal<bool>>("interrupt");
  Port& control = port_to(sequencer);
  Port& dram = port_to(memory);
};

TEST_F(SequencerBench, AQueueIssuesInOrderWhileTheQueuesOverlap) {
  append(left, 50);
  append(left, 5);
  append(right, 20);
  const Cycles fetched = fetch_of(3);
  EXPECT_EQ(run_list(), fetched + 55);
  EXPECT_EQ(starts, (Starts{{0, fetched}, {1, fetched + 50}, {2, fetched}}));
}

TEST_F(SequencerBench, ACommandWaitsForItsDependencyAndHoldsUpItsQueue) {
  append(left, 50);
  append(left, 40);
  append(right, 7).after[left] = 1;
  append(right, 7);
  const Cycles fetched = fetch_of(4);
  EXPECT_EQ(run_list(), fetched + 90);
  EXPECT_EQ(starts,
            (Starts{{0, fetched}, {1, fetched + 50}, {2, fetched + 50}, {3, fetched + 57}}));
}

TEST_F(SequencerBench, FetchesSixteenDescriptorsAtATimeWhileTheUnitsWork) {
  for (int i = 0; i < 32; ++i) {
    append(left, 1);
  }
  EXPECT_EQ(run_list(), 2 * fetch_of(16) + 16);
  EXPECT_EQ(starts.at(0), fetch_of(16));
  EXPECT_EQ(starts.at(16), 2 * fetch_of(16));
}

TEST_F(SequencerBench, AFullQueueHoldsUpTheRestOfTheList) {
  constexpr Cycles longer_than_all_fetches = 5000;
  append(left, longer_than_all_fetches);
  while (list.size() < queue_depth) {
    append(left, 1);
  }
  append(right, 1);
  append(left, 1);
  append(right, 1);
  run_list();
  EXPECT_EQ(starts.at(queue_depth), 4 * fetch_of(16) + fetch_of(3));
  EXPECT_EQ(starts.at(queue_depth + 2), fetch_of(16) + longer_than_all_fetches);
}

TEST_F(SequencerBench, TheInterruptStaysUntilClearedAndTheNextListCountsAfresh) {
  append(left, 50);
  append(right, 7).after[left] = 1;
  for (int job = 0; job < 2; ++job) {
    EXPECT_EQ(get(registers::interrupt), 0U);
    EXPECT_EQ(run_list(), fetch_of(2) + 57);
    EXPECT_EQ(get(registers::interrupt), 1U);
    run([&] { set(registers::interrupt, 1); });
  }
}

TEST_F(SequencerBench, ADependencyThatIsNeverMetRaisesNoInterrupt) {
  append(right, 1).after[left] = 1;
  EXPECT_THROW(run_list(), Hang);
  EXPECT_TRUE(starts.empty());
}

TEST_F(SequencerBench, RefusesAnAccessThatNoRegisterDeclares) {
  EXPECT_THROW(get(registers::doorbell), Error);
  EXPECT_THROW(set(registers::reset + 8, 0), Error);
  EXPECT_THROW(control.write(registers::list_address, Bytes(4)), Error);
}

}  // namespace
}  // namespace opsweep::sim
