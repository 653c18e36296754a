#include "sim/faults.h"

#include "core/error.h"

namespace opsweep::sim {

Registry<const Fault*>& fault_catalogue() {
  static Registry<const Fault*> registry;
  return registry;
}

Fault::Fault(std::string model, const std::string& name, std::string description)
    : model(std::move(model)), description(std::move(description)) {
  fault_catalogue().add({{name, this}});
}

ActiveFault::ActiveFault(std::string_view model, const std::string& name) {
  if (const auto* entry = fault_catalogue().find(name);
      entry != nullptr && (*entry)->model == model) {
    fault_ = *entry;
  } else if (!name.empty()) {
    throw InputError("the {} model has no fault '{}'{}", model, name,
                     suggestion(name, fault_catalogue().names()));
  }
}

}  // namespace opsweep::sim
