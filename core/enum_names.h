#pragma once

#include <algorithm>
#include <optional>
#include <string_view>

namespace opsweep {

/// The enumerator whose place in `names` has this name.
template <class Enum>
std::optional<Enum> enumerator_named(const auto& names, std::string_view name) {
  const auto found =
      std::ranges::find(names, name, [](const auto& one) { return std::string_view(one); });
  if (found == std::end(names)) {
    return std::nullopt;
  }
  return static_cast<Enum>(found - std::begin(names));
}

}  // namespace opsweep
