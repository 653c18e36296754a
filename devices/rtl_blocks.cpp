#include "devices/rtl_blocks.h"

#include <dlfcn.h>

#include "devices/installation.h"
#include "devices/rtl_coverage.h"

namespace opsweep {

RtlBlocks::RtlBlocks(const std::string& model, DeviceChoice& choice) {
  if (!choice.fault.empty()) {
    throw InputError("faults are planted in the {} device, not in {}", model, choice.name);
  }
  Settings own;
  for (const char* key : {"blocks", "back_pressure", "resets", "most_cycles", "coverage", "vcd"}) {
    own.insert(choice.settings.extract(key));
  }
  SettingsReader reader(own);
  std::string coverage = "off";
  reader.read("coverage", coverage, {"on", "off"});
  counts_coverage_ = coverage == "on";
  const std::filesystem::path built_in =
      installation_folder() / "lib" /
      fmt::format("libopsweep_{}_rtl{}.so", model, counts_coverage_ ? "_coverage" : "");
  std::string path = built_in;
  reader.read("blocks", path);
  reader.read("back_pressure", options_.back_pressure, 0, 0.95);
  reader.read("resets", options_.resets, 0, 1);
  reader.read("most_cycles", most_cycles_, 1, INT64_MAX);
  reader.read("vcd", options_.vcd);
  if (path == built_in && !std::filesystem::exists(path)) {
    throw InputError("{} needs Verilator: run `apt-get install verilator`, and build opsweep again",
                     choice.name);
  }
  void* module = dlopen(std::filesystem::absolute(path).c_str(), RTLD_NOW | RTLD_LOCAL);
  entry_ =
      module != nullptr ? dlsym(module, fmt::format("opsweep_{}_cores", model).c_str()) : nullptr;
  if (entry_ == nullptr) {
    throw InputError("cannot load the blocks for {}: {}", choice.name, dlerror());
  }
}

std::optional<std::string> RtlBlocks::too_slow(Cycles busy_cycles) const {
  if (busy_cycles <= most_cycles_) {
    return std::nullopt;
  }
  return fmt::format("too slow for RTL: about {} cycles, where most_cycles is {}", busy_cycles,
                     most_cycles_);
}

void RtlBlocks::check_coverage() const {
  if (counts_coverage_ && !options_.link->write_coverage) {
    throw InputError("these blocks count no coverage: give opsweep_rtl_blocks the option COVERAGE");
  }
}

void RtlBlocks::power_up(uint64_t seed) {
  options_.link->seed = seed;
  options_.link->is_new_case = true;
}

void RtlBlocks::save_coverage(const std::filesystem::path& run_folder) const {
  if (counts_coverage_ && !run_folder.empty()) {
    options_.link->write_coverage(new_coverage_file(run_folder));
  }
}

}  // namespace opsweep
