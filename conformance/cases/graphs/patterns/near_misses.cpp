#include "conformance/cases/graphs/patterns/near_misses.h"

#include <algorithm>
#include <array>

#include "conformance/cases/graphs/patterns/changes.h"

namespace opsweep {
namespace {

/// The values that the nodes read and give, each once. One that no id could spell is left out.
std::vector<std::string> values_in_order(const Graph& graph) {
  std::vector<std::string> names;
  for (const Node& node : graph.nodes) {
    for (const auto* list : {&node.inputs, &node.outputs}) {
      std::ranges::copy_if(*list, std::back_inserter(names), [&](const std::string& name) {
        const auto is_plain = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
        return !name.empty() && std::ranges::all_of(name, is_plain) &&
               std::ranges::count(names, name) == 0;
      });
    }
  }
  return names;
}

}  // namespace

std::span<const NearMiss> near_misses() {
  using namespace changes;
  static constexpr auto kinds = std::to_array<NearMiss>({
      {"second_reader", add_second_reader},
      {"also_output", make_output},
      {"from_input", feed_constant},
      {"constant", fix_input},
      {"elsewhere", read_elsewhere},
      {"shared", share_constant},
      {"swapped", swap_operands},
      {"nudged", nudge},
      {"negated", negate},
      {"uneven", make_uneven},
      {"higher_rank", raise_rank},
      {"other_broadcast", broadcast_elsewhere, true},
      {"next_axis", use_next_axis, true},
      {"previous_axis", use_previous_axis, true},
      {"other_perm", swap_last_of_perm, true},
      {"inverse_perm", invert_perm, true},
      {"groups", add_groups},
      {"pads", pad_unevenly},
      {"same_padding", pad_automatically},
      {"strides", add_strides},
      {"dilations", add_dilations},
      {"no_bias", drop_bias},
  });
  return kinds;
}

std::vector<std::string> sites_of(const NearMiss& kind, const Target& target,
                                  const PatternGraph& pattern) {
  std::vector<std::string> sites;
  PatternGraph changed = pattern;
  for (const std::string& value : values_in_order(pattern.graph)) {
    try {
      if (kind.apply(target, changed, value)) {
        retype(changed.graph);
        sites.push_back(value);
        changed = pattern;
      }
    } catch (const InputError&) {
      changed = pattern;  // the nodes after the change do not take its result
    }
  }
  return sites;
}

void apply_near_miss(const std::string& label, const Target& target, PatternGraph& pattern) {
  const size_t colon = std::min(label.find(':'), label.size());
  const std::string value = label.substr(std::min(colon + 1, label.size()));
  const std::span<const NearMiss> kinds = near_misses();
  const auto kind = std::ranges::find(kinds, label.substr(0, colon), &NearMiss::name);
  if (kind == kinds.end() || !pattern.graph.values.contains(value) ||
      !kind->apply(target, pattern, value)) {
    throw InputError("the pattern has no near miss '{}'", label);
  }
  retype(pattern.graph);
}

}  // namespace opsweep
