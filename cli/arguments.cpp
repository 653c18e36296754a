#include "arguments.h"

namespace opsweep {

using Takes = Argument::Takes;

Arguments target_argument() {
  return {{"--target", "A built-in target, or the path of a target file", Takes::one, true}};
}

Arguments json_argument() { return {{"--json", "Print JSON alone", Takes::nothing}}; }

void print_json(const Json& json) { fmt::print("{}\n", to_text(json, 1)); }

Arguments selection_arguments() {
  return {{"--ops", "Only these operators, separated by commas", Takes::list},
          {"--filter", "Only cases whose id matches this glob"},
          {"--level", "smoke (the default), nightly or full"},
          {"--seed", "Seeds the data and the random cases (default 0)"}};
}

Selection read_selection(const Given& given) {
  return {given.all("--ops"), given.text("--filter"), parse_level(given.text("--level", "smoke")),
          static_cast<uint64_t>(given.integer("--seed", 0, INT64_MAX).value_or(0))};
}

Arguments device_arguments() {
  return {{"--device", "The device under test (default: the target's own)"},
          {"--set", "A setting of the device, as KEY=VALUE", Takes::many},
          {"--timeout", "Seconds that the device may take for one case"},
          {"--fault", "Switch on a planted bug in a built-in model"}};
}

DeviceChoice read_device(const Given& given) {
  return {given.text("--device"), parse_settings(given.all("--set"), "--set"),
          given.text("--fault")};
}

}  // namespace opsweep
