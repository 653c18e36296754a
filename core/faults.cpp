#include "core/faults.h"

#include "core/error.h"
#include "core/text.h"

namespace opsweep {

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

ActiveFault::ActiveFault(std::string_view model, const std::string& names) {
  for (const std::string& name : list_items(names, ',')) {
    const auto* entry = fault_catalogue().find(name);
    if (entry == nullptr || entry->model != model) {
      throw InputError("the {} model has no fault '{}'{}", model, name,
                       suggestion(name, fault_catalogue().names()));
    }
    faults_.push_back(entry->fault);
  }
}

}  // namespace opsweep
