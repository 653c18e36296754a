#include "sim/simulation.h"

#include <cstdlib>
#include <systemc>

// The SystemC library refers to this. A program that has its own overrides it.
extern "C" __attribute__((weak)) int sc_main(int /*argc*/, char* /*argv*/[]) { return 1; }

namespace opsweep::sim {
namespace {

void kill_processes(const std::vector<sc_core::sc_object*>& objects) {
  // Copied, since a process leaves its parent's list as it ends.
  for (sc_core::sc_object* object : std::vector(objects)) {
    sc_core::sc_process_handle process(object);
    if (!process.valid()) {
      kill_processes(object->get_child_objects());
    } else if (process != sc_core::sc_get_current_process_handle()) {
      process.kill();
    }
  }
}

}  // namespace

sc_core::sc_time duration_of(double cycles) { return {cycles, sc_core::SC_NS}; }

Cycles now() {
  const uint64_t tick = duration_of(1).value();
  return static_cast<Cycles>((sc_core::sc_time_stamp().value() + tick - 1) / tick);
}

Simulation::Simulation() {
  setenv("SYSTEMC_DISABLE_COPYRIGHT_MESSAGE", "1", 0);
  context_ = std::make_unique<sc_core::sc_simcontext>();
  activate();
}

Simulation::~Simulation() {
  activate();
  context_.reset();
  sc_core::sc_curr_simcontext = nullptr;
  sc_core::sc_default_global_context = nullptr;
}

void Simulation::activate() {
  sc_core::sc_curr_simcontext = context_.get();
  sc_core::sc_default_global_context = context_.get();
}

void Simulation::run() {
  activate();
  sc_core::sc_start();
}

void Simulation::stop() {
  activate();
  if (sc_core::sc_get_status() == sc_core::SC_PAUSED &&
      context_->sim_status() == sc_core::SC_SIM_OK) {
    // Only a process may kill another.
    sc_core::sc_spawn([] { kill_processes(sc_core::sc_get_top_level_objects()); });
    sc_core::sc_start();
  }
}

}  // namespace opsweep::sim
