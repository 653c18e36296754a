#pragma once

#include "devices/device.h"

namespace opsweep {

/// The lines with which a built-in adapter drives its stack. They use nothing of opsweep.
struct StackScript {
  enum class Language { python, javascript };

  Language language = Language::python;
  std::string source;
  /// As the adapter gets them.
  Settings settings;
  /// The shell commands that install the stack.
  std::vector<std::string> installation;
};

/// By the kind of device.
Registry<std::function<StackScript(const DeviceChoice&, const Target&)>>& stack_scripts();

}  // namespace opsweep
