#pragma once

#include <optional>
#include <string_view>

namespace opsweep {

/// Where a node runs, as a list documents it or as a device did it. `refused` reads "unsupported"
/// in a list.
enum class Placement { native, folded, fallback, refused };

std::string_view placed_name(Placement placement);
std::string_view documented_name(Placement placement);
/// Takes either name.
std::optional<Placement> parse_placement(std::string_view name);

/// Lower is better. Folded counts as native.
constexpr int standing(Placement placement) {
  return placement == Placement::native ? 1 : static_cast<int>(placement);
}

}  // namespace opsweep
