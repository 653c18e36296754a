#include "devices/rtl_blocks.h"

#include <dlfcn.h>

namespace opsweep {
namespace {

std::filesystem::path library_folder() {
  Dl_info library{};
  dladdr(reinterpret_cast<void*>(&library_folder), &library);
  return std::filesystem::path(library.dli_fname).parent_path();
}

}  // namespace

RtlBlocks::RtlBlocks(const std::string& model, DeviceChoice& choice) {
  if (!choice.fault.empty()) {
    throw InputError("faults are planted in the {} device, not in {}", model, choice.name);
  }
  Settings own;
  for (const char* key : {"blocks", "back_pressure", "most_cycles", "vcd"}) {
    own.insert(choice.settings.extract(key));
  }
  const std::filesystem::path built_in =
      library_folder() / fmt::format("libopsweep_{}_rtl.so", model);
  std::string path = built_in;
  SettingsReader reader(own);
  reader.read("blocks", path);
  reader.read("back_pressure", options_.back_pressure, 0, 0.95);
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

}  // namespace opsweep
