#include "conformance/targets/placement.h"

#include <array>

namespace opsweep {

std::string_view placed_name(Placement placement) {
  constexpr std::array names{"native", "folded", "fallback", "refused"};
  return names.at(static_cast<size_t>(placement));
}

std::string_view documented_name(Placement placement) {
  return placement == Placement::refused ? "unsupported" : placed_name(placement);
}

std::optional<Placement> parse_placement(std::string_view name) {
  using enum Placement;
  for (const Placement placement : {native, folded, fallback, refused}) {
    if (name == placed_name(placement) || name == documented_name(placement)) {
      return placement;
    }
  }
  return std::nullopt;
}

}  // namespace opsweep
