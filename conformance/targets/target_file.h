#pragma once

#include <string>

namespace opsweep {

struct TargetHeading {
  std::string title;
  std::string default_device;
};

/// Far quicker than load_target, since it reads no row.
TargetHeading heading_of_target(const std::string& name_or_path);

}  // namespace opsweep
