#pragma once

#include <filesystem>
#include <span>

#include "core/settings.h"
#include "devices/plugin/opsweep/plugin.h"
#include "sim/activity.h"
#include "sim/simulation.h"

namespace opsweep {

/// A plugin, loaded and open. One that uses our SystemC library finds a kernel of its own there.
class PluginLibrary {
 public:
  /// Throws InputError for a library that is no plugin of this version, or that will not open.
  PluginLibrary(const std::filesystem::path& path, const Settings& settings);
  PluginLibrary(const PluginLibrary&) = delete;
  PluginLibrary& operator=(const PluginLibrary&) = delete;
  ~PluginLibrary();

  struct Answer {
    opsweep_placement placement = OPSWEEP_ACCEPT;
    std::string reason;
  };

  /// These throw if the plugin reports an error.
  Answer place(const opsweep_node& node);
  sim::Activity run(std::span<const opsweep_node> nodes, bool timing_only);

  std::string description;
  std::string arithmetic;
  std::vector<std::string> takes;
  sim::Ratings ratings;

 private:
  void read_design(const opsweep_design& design);
  void close();

  const opsweep_plugin& plugin_;
  sim::Simulation kernel_;
  void* self_ = nullptr;
  std::vector<std::string> units_;
};

}  // namespace opsweep
