#include "devices/plugin/plugin_library.h"

#include <cmath>
#include <set>

#include <dlfcn.h>

#include "core/error.h"
#include "core/exit_guard.h"
#include "devices/plugin/job_activity.h"
#include "reference_ops/fixed/arithmetic.h"
#include "reference_ops/float/summation.h"

namespace opsweep {
namespace {

constexpr size_t most_plugin_units = 64;
constexpr const char* plugin_exited = "the plugin called exit";

const opsweep_plugin& load_plugin(const std::filesystem::path& path) {
  if (path.empty()) {
    throw InputError("name the plugin's library, as --device plugin:libmy_chip.so");
  }
  const ExitGuard guard(plugin_exited);
  // It is never unloaded, since SystemC and C++ keep pointers into it until the process ends.
  void* library = dlopen(std::filesystem::absolute(path).c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) {
    throw InputError("cannot load the plugin: {}", dlerror());
  }
  const auto entry =
      reinterpret_cast<const opsweep_plugin* (*)()>(dlsym(library, "opsweep_plugin_entry"));
  const opsweep_plugin* plugin = entry != nullptr ? entry() : nullptr;
  if (plugin == nullptr) {
    throw InputError("{} is no plugin: it has no opsweep_plugin_entry that returns one",
                     path.string());
  }
  if (plugin->version != OPSWEEP_PLUGIN_VERSION) {
    throw InputError(
        "{} has version {} of the plugin interface, and this opsweep has {}: build it again with "
        "the headers in `opsweep paths include`",
        path.string(), plugin->version, OPSWEEP_PLUGIN_VERSION);
  }
  if (plugin->open == nullptr || plugin->place == nullptr || plugin->run == nullptr) {
    throw InputError("the plugin {} lacks one of open, place and run", path.string());
  }
  return *plugin;
}

std::string text_or_empty(const char* text) { return text != nullptr ? text : ""; }

std::vector<std::string> texts_of(const char* const* texts, size_t count) {
  std::vector<std::string> copies;
  for (size_t i = 0; texts != nullptr && i < count; ++i) {
    copies.push_back(text_or_empty(texts[i]));
  }
  return copies;
}

}  // namespace

PluginLibrary::PluginLibrary(const std::filesystem::path& path, const Settings& settings)
    : plugin_(load_plugin(path)) {
  std::vector<opsweep_setting> given;
  for (const auto& [key, value] : settings) {
    given.push_back({key.c_str(), value.c_str()});
  }
  opsweep_design design{};
  const ExitGuard guard(plugin_exited);
  if (const char* error = plugin_.open(given.data(), given.size(), &design)) {
    throw InputError("the plugin {} did not open: {}", path.string(), error);
  }
  self_ = design.self;
  try {
    read_design(design);
  } catch (const InputError&) {
    close();
    throw;
  }
}

PluginLibrary::~PluginLibrary() { close(); }

void PluginLibrary::close() {
  const ExitGuard guard(plugin_exited);
  kernel_.stop();
  if (plugin_.close != nullptr) {
    plugin_.close(self_);
  }
}

void PluginLibrary::read_design(const opsweep_design& design) {
  description = text_or_empty(design.description);
  arithmetic = text_or_empty(design.arithmetic);
  if (!arithmetic.empty() && arithmetic != ordered_arithmetic) {
    profile_named(arithmetic);  // throws for a slip, which would loosen the comparison
  }
  takes = texts_of(design.takes, design.takes_count);
  ratings = {design.clock_mhz, design.macs_per_cycle, design.dram_bytes_per_cycle};
  for (const auto& [name, rate] :
       {std::pair("clock_mhz", design.clock_mhz),
        std::pair("macs_per_cycle", design.macs_per_cycle),
        std::pair("dram_bytes_per_cycle", design.dram_bytes_per_cycle)}) {
    if (!(rate > 0 && std::isfinite(rate))) {
      throw InputError("the plugin's {} is {}, not a positive number", name, rate);
    }
  }
  units_ = texts_of(design.units, design.unit_count);
  const std::set<std::string> names(units_.begin(), units_.end());
  if (units_.size() > most_plugin_units || names.size() != units_.size() || names.contains("")) {
    throw InputError("a plugin has up to {} units, each with a name of its own, not: {}",
                     most_plugin_units, fmt::join(units_, ", "));
  }
}

PluginLibrary::Answer PluginLibrary::place(const opsweep_node& node) {
  const ExitGuard guard(plugin_exited);
  kernel_.activate();
  const char* reason = nullptr;
  const opsweep_placement placement = plugin_.place(self_, &node, &reason);
  if (placement != OPSWEEP_ACCEPT && placement != OPSWEEP_DECLINE && placement != OPSWEEP_SKIP) {
    throw Error("the plugin could not place {}: {}", node.op, text_or_empty(reason));
  }
  const bool has_reason = reason != nullptr && *reason != '\0';
  return {placement, has_reason ? reason : "the plugin gave no reason"};
}

sim::Activity PluginLibrary::run(std::span<const opsweep_node> nodes, bool timing_only) {
  const ExitGuard guard(plugin_exited);
  kernel_.activate();
  std::vector<opsweep_event> events;
  opsweep_job job{.node_count = nodes.size(),
                  .nodes = nodes.data(),
                  .timing_only = timing_only ? 1 : 0,
                  .trace =
                      [](opsweep_job* own, const opsweep_event* event) {
                        static_cast<std::vector<opsweep_event>*>(own->host)->push_back(*event);
                      },
                  .host = &events};
  if (const char* error = plugin_.run(self_, &job)) {
    throw Error("the plugin failed: {}", error);
  }
  return activity_of(job, std::move(events), units_);
}

}  // namespace opsweep
