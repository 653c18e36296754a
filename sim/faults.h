#pragma once

#include <string>
#include <string_view>

#include "core/registry.h"

namespace opsweep::sim {

struct FaultEntry {
  std::string model;
  std::string description;
};

/// The catalogue of planted bugs.
Registry<FaultEntry>& fault_catalogue();

/// A planted bug, declared at namespace scope beside the code that it breaks.
class Fault {
 public:
  Fault(const std::string& model, std::string name, const std::string& description);
  const std::string& name() const { return name_; }

 private:
  std::string name_;
};

/// The bug, if any, that is switched on in one instance of a model.
class ActiveFault {
 public:
  ActiveFault() = default;
  /// An empty name means none. Throws InputError for a fault that the model does not have.
  ActiveFault(std::string_view model, std::string name);

  bool operator()(const Fault& fault) const { return name_ == fault.name(); }

 private:
  std::string name_;
};

}  // namespace opsweep::sim
