// A whole accelerator in a foreign platform, with a protocol checker on each of its sockets.

#include <tlm_utils/simple_initiator_socket.h>
#include <tlm_utils/simple_target_socket.h>

#include "graphs.h"
#include "models/npu/npu.h"
#include "sim/accelerator.h"
#include "units/bench.h"
#include "units/protocol_checker.h"

namespace opsweep::sim {
namespace {

using namespace bench;
using registers::ErrorCode;

enum class Grants { nothing, everything, reading, one_page, only_once };

/// A memory that uses the freedoms that the standard gives a target.
struct ForeignRam : sc_core::sc_module {
  ForeignRam(const sc_core::sc_module_name& name, Grants what) : sc_module(name), grants(what) {
    socket.register_b_transport(this, &ForeignRam::transport);
    socket.register_get_direct_mem_ptr(this, &ForeignRam::grant);
  }

  void transport(Payload& payload, sc_core::sc_time& /*delay*/) {
    payload.set_dmi_allowed(grants != Grants::nothing);
    if (payload.get_address() + payload.get_data_length() > cells.size()) {
      payload.set_response_status(tlm::TLM_ADDRESS_ERROR_RESPONSE);
      return;
    }
    const std::span<std::byte> data = bytes_of(payload);
    const std::span<std::byte> own = std::span(cells).subspan(payload.get_address(), data.size());
    if (payload.is_read()) {
      std::ranges::copy(own, data.begin());
    } else if (payload.is_write()) {
      std::ranges::copy(data, own.begin());
    }
    payload.set_response_status(tlm::TLM_OK_RESPONSE);
  }

  bool grant(Payload& payload, tlm::tlm_dmi& dmi) {
    if (grants == Grants::nothing || (grants == Grants::reading && payload.is_write())) {
      return false;
    }
    constexpr uint64_t page = 1024;
    const bool is_paged = grants == Grants::one_page;
    dmi.set_start_address(is_paged ? payload.get_address() / page * page : 0);
    dmi.set_end_address(is_paged ? dmi.get_start_address() + page - 1 : cells.size() - 1);
    dmi.set_dmi_ptr(reinterpret_cast<unsigned char*>(&cells[dmi.get_start_address()]));
    dmi.set_granted_access(payload.is_read() ? tlm::tlm_dmi::DMI_ACCESS_READ
                                             : tlm::tlm_dmi::DMI_ACCESS_WRITE);
    if (grants == Grants::only_once) {
      grants = Grants::nothing;
    }
    return true;
  }

  tlm_utils::simple_target_socket<ForeignRam> socket{"socket"};
  Grants grants;
  std::vector<std::byte> cells = std::vector<std::byte>(memory_bytes);
};

struct ForeignSoc : sc_core::sc_module {
  ForeignSoc(const sc_core::sc_module_name& name, Grants grants)
      : sc_module(name), ram("ram", grants) {
    processor.bind(control.from_initiator);
    control.to_target.bind(accelerator.control());
    accelerator.dram().bind(dram.from_initiator);
    dram.to_target.bind(ram.socket);
    accelerator.interrupt().bind(interrupt);
  }

  tlm_utils::simple_initiator_socket<ForeignSoc> processor{"processor"};
  ProtocolChecker control{"control"};
  Accelerator accelerator{npu::design({})};
  ProtocolChecker dram{"dram"};
  ForeignRam ram;
  sc_core::sc_signal<bool> interrupt{"interrupt"};
};

/// One access to a register, which a test may spoil before it is sent.
struct RegisterAccess : private tlm::tlm_mm_interface {
  RegisterAccess(tlm::tlm_command command, uint64_t offset, uint64_t written = 0) : value(written) {
    payload.set_command(command);
    payload.set_address(offset);
    payload.set_data_ptr(reinterpret_cast<unsigned char*>(&value));
    payload.set_data_length(sizeof value);
    payload.set_streaming_width(sizeof value);
  }

  void enable(std::vector<unsigned char> pattern) {
    enables = std::move(pattern);
    payload.set_byte_enable_ptr(enables.data());
    payload.set_byte_enable_length(enables.size());
  }

  void free(Payload* /*payload*/) override {}

  uint64_t value;
  std::vector<unsigned char> enables;
  Payload payload{this};
};

class SocBench : public Bench, public Platform {
 public:
  explicit SocBench(Grants grants = Grants::everything) : soc(add<ForeignSoc>("soc", grants)) {
    elaborate();
  }

  ~SocBench() override {
    EXPECT_EQ(soc.control.violations, std::vector<std::string>());
    EXPECT_EQ(soc.dram.violations, std::vector<std::string>());
  }

  using Bench::run;

  Response send(RegisterAccess& access) {
    sc_core::sc_time delay;
    soc.processor->b_transport(access.payload, delay);
    return access.payload.get_response_status();
  }

  void set(uint64_t offset, uint64_t value) {
    RegisterAccess access(tlm::TLM_WRITE_COMMAND, offset, value);
    EXPECT_EQ(send(access), tlm::TLM_OK_RESPONSE);
  }

  uint64_t get(uint64_t offset) {
    RegisterAccess access(tlm::TLM_READ_COMMAND, offset);
    EXPECT_EQ(send(access), tlm::TLM_OK_RESPONSE);
    return access.value;
  }

  /// Puts the list at address 0 and rings for it.
  void ring(const std::vector<Descriptor>& list) {
    std::ranges::copy(std::as_bytes(std::span(list)), soc.ram.cells.begin());
    set(registers::doorbell, list.size());
  }

  std::span<std::byte> reset(size_t size) override { return std::span(soc.ram.cells).first(size); }

  Activity run(uint64_t list_address, size_t list_length, Fidelity fidelity) override {
    soc.accelerator.begin_job(fidelity);
    run([&] {
      set(registers::list_address, list_address);
      set(registers::doorbell, list_length);
      sc_core::wait(soc.interrupt.posedge_event());
      set(registers::interrupt, 1);
    });
    return soc.accelerator.end_job();
  }

  ForeignSoc& soc;
};

struct JobRecord {
  std::vector<int64_t> indices;
  Activity activity;
  std::vector<Traffic> traffic;
};

constexpr int64_t job_rows = 50;

/// Strided loads, a store and the scalar core: each user of the bus.
JobRecord run_job(const std::shared_ptr<SocBench>& bench, Fidelity fidelity = Fidelity::values) {
  Graph graph = GraphMaker(13)
                    .input("x", {30, job_rows})
                    .node("turned", "Transpose", {"x"})
                    .node("y", "ArgMax", {"turned"}, {{"axis", int64_t{1}}})
                    .typed({"y"});
  if (fidelity == Fidelity::values) {
    graph.value("x").data = GraphMaker::ramp({30, job_rows});
  }
  const std::array<const Node*, 2> nodes{graph.nodes.data(), &graph.nodes[1]};
  JobRecord record{.activity = npu::Npu({}, bench).run(graph, nodes)};
  record.traffic = bench->soc.dram.traffic;
  if (fidelity == Fidelity::values) {
    record.indices = graph.output_data()[0].integers();
  }
  return record;
}

Descriptor load_of(uint64_t address, uint32_t bytes = 1024) {
  return Descriptor::of(Transfer{.dram_address = address, .run_bytes = bytes});
}

TEST(Tlm, DramSeesTheSameAccessesWhateverItGrants) {
  const JobRecord plain = run_job(std::make_shared<SocBench>(Grants::nothing));
  EXPECT_EQ(plain.indices, std::vector<int64_t>(job_rows, 29));
  for (const Grants grants : {Grants::everything, Grants::reading, Grants::one_page}) {
    const auto bench = std::make_shared<SocBench>(grants);
    const JobRecord record = run_job(bench);
    EXPECT_EQ(record.indices, plain.indices);
    EXPECT_EQ(record.activity.cycles, plain.activity.cycles);
    EXPECT_EQ(record.traffic, plain.traffic);
    EXPECT_GT(std::ranges::count(bench->soc.dram.direct_requests, Access::read), 0);
    EXPECT_GT(std::ranges::count(bench->soc.dram.direct_requests, Access::write), 0);
  }
}

TEST(Tlm, ALoadSurvivesAWithdrawnGrant) {
  EXPECT_EQ(run_job(std::make_shared<SocBench>(Grants::only_once)).indices,
            std::vector<int64_t>(job_rows, 29));
}

TEST(Tlm, ATimingOnlyJobNamesTheTrueAddressesOfItsData) {
  const JobRecord real = run_job(std::make_shared<SocBench>());
  const JobRecord timed = run_job(std::make_shared<SocBench>(), Fidelity::timing_only);
  EXPECT_EQ(timed.activity.cycles, real.activity.cycles);
  ASSERT_EQ(timed.traffic.size(), real.traffic.size());
  int moved = 0;
  for (size_t i = 0; i < real.traffic.size(); ++i) {
    EXPECT_EQ(timed.traffic[i].access, real.traffic[i].access);
    EXPECT_EQ(timed.traffic[i].bytes, real.traffic[i].bytes);
    moved += timed.traffic[i].address != real.traffic[i].address ? 1 : 0;
  }
  EXPECT_EQ(moved, 2) << "the list and the scalar core's table, which lie from address 0";
}

TEST(Tlm, TheCountersAgreeWithTheJobsActivity) {
  const auto bench = std::make_shared<SocBench>();
  const Activity activity = run_job(bench).activity;
  EXPECT_EQ(bench->get(registers::cycles), activity.cycles);
  EXPECT_EQ(bench->get(registers::dram_bytes), activity.dram_bytes);
  int64_t commands = 0;
  for (const auto& [name, unit] : activity.units) {
    commands += unit.commands;
    EXPECT_EQ(bench->get(registers::busy_cycles(unit.queue)), unit.busy_cycles) << name;
  }
  EXPECT_GE(commands, 3);
  EXPECT_EQ(bench->get(registers::commands), commands);
}

class TlmControl : public testing::Test, public SocBench {};

TEST_F(TlmControl, ADoorbellWithBytesDisabledStartsNothing) {
  RegisterAccess none(tlm::TLM_WRITE_COMMAND, registers::doorbell, 1);
  none.enable({TLM_BYTE_DISABLED});
  EXPECT_EQ(send(none), tlm::TLM_OK_RESPONSE);
  RegisterAccess some(tlm::TLM_WRITE_COMMAND, registers::doorbell, 1);
  some.enable({TLM_BYTE_ENABLED, TLM_BYTE_DISABLED});
  EXPECT_EQ(send(some), tlm::TLM_BYTE_ENABLE_ERROR_RESPONSE);
  EXPECT_EQ(get(registers::status), 0U);

  RegisterAccess all(tlm::TLM_WRITE_COMMAND, registers::doorbell, 1);
  all.enable({TLM_BYTE_ENABLED});
  EXPECT_EQ(send(all), tlm::TLM_OK_RESPONSE);
  EXPECT_EQ(get(registers::status), registers::is_busy);
}

TEST_F(TlmControl, EachMistakeGetsItsStandardResponse) {
  RegisterAccess nowhere(tlm::TLM_READ_COMMAND, 0x1000);
  EXPECT_EQ(send(nowhere), tlm::TLM_ADDRESS_ERROR_RESPONSE);
  RegisterAccess read_only(tlm::TLM_WRITE_COMMAND, registers::identity);
  EXPECT_EQ(send(read_only), tlm::TLM_COMMAND_ERROR_RESPONSE);
  RegisterAccess half(tlm::TLM_READ_COMMAND, registers::identity);
  half.payload.set_data_length(4);
  EXPECT_EQ(send(half), tlm::TLM_BURST_ERROR_RESPONSE);
  RegisterAccess streamed(tlm::TLM_WRITE_COMMAND, registers::doorbell, 1);
  streamed.payload.set_streaming_width(4);
  EXPECT_EQ(send(streamed), tlm::TLM_BURST_ERROR_RESPONSE);
  RegisterAccess ignored(tlm::TLM_IGNORE_COMMAND, registers::doorbell, 1);
  EXPECT_EQ(send(ignored), tlm::TLM_OK_RESPONSE);
  EXPECT_EQ(get(registers::status), 0U);
}

TEST_F(TlmControl, AStreamingWidthOfZeroIsAcceptedThoughTheCheckerObjects) {
  RegisterAccess access(tlm::TLM_WRITE_COMMAND, registers::list_address, 320);
  access.payload.set_streaming_width(0);
  EXPECT_EQ(send(access), tlm::TLM_OK_RESPONSE);
  EXPECT_EQ(get(registers::list_address), 320U);
  EXPECT_EQ(std::exchange(soc.control.violations, {}),
            std::vector<std::string>{"a streaming width of 0"});
}

TEST_F(TlmControl, AnswersNonBlockingAndDebugReadsAndGrantsNoDirectAccess) {
  constexpr uint64_t npu_identity = 0x4f50'5357'0002'0001;
  RegisterAccess access(tlm::TLM_READ_COMMAND, registers::identity);
  run([&] {
    tlm::tlm_phase phase = tlm::BEGIN_REQ;
    sc_core::sc_time delay;
    EXPECT_EQ(soc.processor->nb_transport_fw(access.payload, phase, delay), tlm::TLM_COMPLETED);
  });
  EXPECT_EQ(access.value, npu_identity);

  RegisterAccess debug(tlm::TLM_READ_COMMAND, registers::identity);
  EXPECT_EQ(soc.processor->transport_dbg(debug.payload), 8U);
  EXPECT_EQ(debug.value, npu_identity);
  RegisterAccess poke(tlm::TLM_WRITE_COMMAND, registers::doorbell, 1);
  EXPECT_EQ(soc.processor->transport_dbg(poke.payload), 0U);
  tlm::tlm_dmi dmi;
  EXPECT_FALSE(soc.processor->get_direct_mem_ptr(debug.payload, dmi));
  EXPECT_EQ(get(registers::status), 0U);
}

TEST_F(TlmControl, AnErrorStopsTheListAndInterrupts) {
  const auto error_of = [&](const std::function<void()>& start) {
    run(start);
    EXPECT_EQ(get(registers::status), registers::is_interrupting | registers::has_error);
    EXPECT_TRUE(soc.interrupt.read());
    EXPECT_THROW(soc.accelerator.end_job(), Error);
    run([&] { set(registers::interrupt, 1); });
    return get(registers::error);
  };
  EXPECT_EQ(error_of([&] { ring({load_of(0), load_of(memory_bytes - 1), load_of(0)}); }),
            registers::error_value(ErrorCode::command_failed, 1));
  EXPECT_EQ(get(registers::commands), 1U);
  EXPECT_EQ(error_of([&] { ring({Descriptor{.queue = 200}}); }),
            registers::error_value(ErrorCode::no_such_queue, 0));
  EXPECT_EQ(error_of([&] {
              ring({load_of(0)});
              set(registers::doorbell, 5);
            }),
            registers::error_value(ErrorCode::doorbell_while_busy, 0));
  EXPECT_EQ(get(registers::commands), 1U) << "the first list ran to its end";
  EXPECT_EQ(error_of([&] {
              set(registers::list_address, memory_bytes);
              set(registers::doorbell, 1);
            }),
            registers::error_value(ErrorCode::fetch_failed, 0));
  set(registers::error, 1);
  EXPECT_EQ(get(registers::status), 0U);
}

TEST_F(TlmControl, AResetEndsAListWithoutAnInterruptAndTheNextRuns) {
  Descriptor stuck = load_of(0);
  stuck.after[store_queue] = 1;
  run([&] { ring({stuck}); });
  EXPECT_EQ(get(registers::status), registers::is_busy);
  run([&] { set(registers::reset, 1); });
  EXPECT_EQ(get(registers::status), 0U);

  constexpr uint32_t long_load = 100'000;
  soc.dram.traffic.clear();
  run([&] {
    ring({load_of(0, long_load), load_of(long_load)});
    sc_core::wait(duration_of(1000));
    set(registers::reset, 1);
    EXPECT_EQ(get(registers::status), registers::is_busy) << "until the first load ends";
  });
  EXPECT_EQ(soc.dram.traffic.back().address + soc.dram.traffic.back().bytes, long_load);
  EXPECT_EQ(get(registers::status), 0U);
  EXPECT_EQ(get(registers::dram_bytes), 0U);

  run([&] { ring({load_of(0)}); });
  EXPECT_EQ(get(registers::status), registers::is_interrupting);
  EXPECT_EQ(get(registers::commands), 1U);
}

}  // namespace
}  // namespace opsweep::sim
