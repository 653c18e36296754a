// The BPU in another TLM-2.0 platform, whose processor runs our driver from its own thread.

#include <fmt/format.h>
#include <tlm_utils/simple_initiator_socket.h>
#include <tlm_utils/simple_target_socket.h>

#include "core/ops/operator.h"
#include "models/bpu/bpu.h"
#include "sim/accelerator.h"

namespace {

using namespace opsweep;

/// A plain memory, which grants no direct access.
struct Ram : sc_core::sc_module {
  explicit Ram(const sc_core::sc_module_name& name) : sc_module(name) {
    socket.register_b_transport(this, &Ram::transport);
  }

  void transport(tlm::tlm_generic_payload& payload, sc_core::sc_time& delay) {
    auto* cells = reinterpret_cast<unsigned char*>(&bytes.at(payload.get_address()));
    unsigned char* data = payload.get_data_ptr();
    if (payload.is_write() || payload.is_read()) {
      std::copy_n(payload.is_write() ? data : cells, payload.get_data_length(),
                  payload.is_write() ? cells : data);
    }
    delay += sc_core::sc_time(20, sc_core::SC_NS);
    payload.set_response_status(tlm::TLM_OK_RESPONSE);
  }

  tlm_utils::simple_target_socket<Ram> socket{"socket"};
  std::vector<std::byte> bytes = std::vector<std::byte>(1 << 20);
};

struct Soc : sc_core::sc_module, sim::Platform {
  explicit Soc(const sc_core::sc_module_name& name) : sc_module(name) {
    accelerator.dram().bind(ram.socket);
    accelerator.interrupt().bind(interrupt);
    processor.bind(accelerator.control());
  }

  std::span<std::byte> reset(size_t size) override { return std::span(ram.bytes).first(size); }

  sim::Activity run(uint64_t list_address, size_t list_length, sim::Fidelity fidelity) override {
    accelerator.begin_job(fidelity);
    write(sim::registers::list_address, list_address);
    write(sim::registers::doorbell, list_length);
    wait(interrupt.posedge_event());
    write(sim::registers::interrupt, 1);
    return accelerator.end_job();
  }

  void write(uint64_t address, uint64_t value) {
    tlm::tlm_generic_payload payload;
    payload.set_write();
    payload.set_address(address);
    payload.set_data_ptr(reinterpret_cast<unsigned char*>(&value));
    payload.set_data_length(sizeof value);
    payload.set_streaming_width(sizeof value);
    sc_core::sc_time delay;
    processor->b_transport(payload, delay);
  }

  tlm_utils::simple_initiator_socket<Soc> processor{"processor"};
  sim::Accelerator accelerator{bpu::design({})};
  Ram ram{"ram"};
  sc_core::sc_signal<bool> interrupt{"interrupt"};
};

void run_relu(const std::shared_ptr<Soc>& soc) {
  const TensorType type{DType::int8, {1, 1, 1, 4}, Quantisation()};
  Graph graph{13, {{"relu", "Relu", {"x"}, {"y"}}}, {{"x", {type}}, {"y", {type}}}, {"x"}, {"y"}};
  graph.value("x").data =
      Tensor::of_integers(DType::int8, type.shape, {-3, 5, -128, 127}).viewed_as(type);
  const std::array<const Node*, 1> nodes{graph.nodes.data()};
  const sim::Activity activity = bpu::Bpu({}, soc).run(graph, nodes);
  fmt::print("{} in {} cycles\n", fmt::join(graph.output_data()[0].integers(), " "),
             activity.cycles);
}

}  // namespace

int sc_main(int /*argc*/, char* /*argv*/[]) {
  const auto soc = std::make_shared<Soc>("soc");
  sc_core::sc_spawn([&] { run_relu(soc); });
  sc_core::sc_start();
  return 0;
}

int main(int argc, char* argv[]) { return sc_core::sc_elab_and_sim(argc, argv); }
