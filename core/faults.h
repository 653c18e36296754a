#pragma once

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

#include "core/registry.h"

namespace opsweep {

/// The least that a case must be to meet a fault.
enum class Reach { one_node, graph, repetition };

/// What only some targets have, and a case needs if it is to reach a fault.
struct FaultNeeds {
  /// An operator, or empty for any.
  std::string op;
  bool block_weights = false;
  Reach reach = Reach::one_node;
};

/// A planted bug, declared at namespace scope beside the code that it breaks.
struct Fault {
  Fault(const std::string& model, const std::string& name, std::string description,
        FaultNeeds needs = {});
  /// For one in a part that models share. A model takes it on with `offer_fault`.
  explicit Fault(std::string description, FaultNeeds needs = {})
      : description(std::move(description)), needs(std::move(needs)) {}

  std::string description;
  FaultNeeds needs;
};

struct OfferedFault {
  std::string model;
  const Fault* fault;
};

Registry<OfferedFault>& fault_catalogue();

/// Returns true, so that a namespace-scope constant can hold the call.
bool offer_fault(const std::string& model, const std::string& name, const Fault& fault);

/// The bugs, if any, that are switched on in one instance of a model. They act through these hooks
/// alone, so the code around them is correct.
class ActiveFault {
 public:
  ActiveFault() = default;
  /// The names are separated by commas. Throws InputError for one that the model does not have.
  ActiveFault(std::string_view model, const std::string& names);

  /// Calls `spoil` if that fault is on.
  void inject(const Fault& fault, const auto& spoil) const {
    if (std::ranges::find(faults_, &fault) != faults_.end()) {
      spoil();
    }
  }

  /// Gives `variable` the wrong value if that fault is on.
  template <class Value>
  void corrupt(const Fault& fault, Value& variable, std::type_identity_t<Value> wrong) const {
    inject(fault, [&] { variable = wrong; });
  }

  /// `correct`, or `wrong` if that fault is on.
  template <class Value>
  Value either(const Fault& fault, Value correct, std::type_identity_t<Value> wrong) const {
    corrupt(fault, correct, wrong);
    return correct;
  }

 private:
  std::vector<const Fault*> faults_;
};

}  // namespace opsweep
