#pragma once

#include <string>
#include <string_view>

#include "core/registry.h"

namespace opsweep::sim {

/// A planted bug, declared at namespace scope beside the code that it breaks.
struct Fault {
  Fault(std::string model, const std::string& name, std::string description);

  std::string model;
  std::string description;
};

Registry<const Fault*>& fault_catalogue();

/// The bug, if any, that is switched on in one instance of a model.
class ActiveFault {
 public:
  ActiveFault() = default;
  /// An empty name means none. Throws InputError for a fault that the model does not have.
  ActiveFault(std::string_view model, const std::string& name);

  bool operator()(const Fault& fault) const { return fault_ == &fault; }

 private:
  const Fault* fault_ = nullptr;
};

}  // namespace opsweep::sim
