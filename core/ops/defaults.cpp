#include "core/ops/defaults.h"

namespace opsweep {

bool is_default(const Operator& op, int opset, std::string_view name, const Attribute& value) {
  const AttributeSpec* spec = op.attribute(name, opset);
  const auto equals_initial = [&]<class T>(const T& held) {
    if constexpr (std::equality_comparable<T>) {
      return std::holds_alternative<T>(*spec->initial) && std::get<T>(*spec->initial) == held;
    } else {
      return false;
    }
  };
  return spec != nullptr && spec->initial && std::visit(equals_initial, value);
}

}  // namespace opsweep
