#include "sim/faults.h"

#include "core/error.h"

namespace opsweep::sim {

Registry<FaultEntry>& fault_catalogue() {
  static Registry<FaultEntry> registry;
  return registry;
}

Fault::Fault(const std::string& model, std::string name, const std::string& description)
    : name_(std::move(name)) {
  fault_catalogue().add({{name_, {model, description}}});
}

ActiveFault::ActiveFault(std::string_view model, std::string name) : name_(std::move(name)) {
  const FaultEntry* entry = fault_catalogue().find(name_);
  if (!name_.empty() && (entry == nullptr || entry->model != model)) {
    throw InputError("the {} model has no fault '{}'{}", model, name_,
                     suggestion(name_, fault_catalogue().names()));
  }
}

}  // namespace opsweep::sim
