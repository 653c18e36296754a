#include "sim/faults.h"

#include "core/error.h"

namespace opsweep::sim {

Registry<OfferedFault>& fault_catalogue() {
  static Registry<OfferedFault> registry;
  return registry;
}

bool offer_fault(const std::string& model, const std::string& name, const Fault& fault) {
  return fault_catalogue().add({{name, {model, &fault}}});
}

Fault::Fault(const std::string& model, const std::string& name, std::string description,
             FaultNeeds needs)
    : description(std::move(description)), needs(std::move(needs)) {
  offer_fault(model, name, *this);
}

ActiveFault::ActiveFault(std::string_view model, const std::string& name) {
  if (const auto* entry = fault_catalogue().find(name); entry != nullptr && entry->model == model) {
    fault_ = entry->fault;
  } else if (!name.empty()) {
    throw InputError("the {} model has no fault '{}'{}", model, name,
                     suggestion(name, fault_catalogue().names()));
  }
}

}  // namespace opsweep::sim
