#include "conformance/cases/usage/sized_case.h"

#include <algorithm>

#include "conformance/cases/usage/empty_sizes.h"
#include "conformance/cases/usage/open_sizes.h"

namespace opsweep {
namespace {

bool can_take(const FreeSizes& free_sizes, const Usage& usage) {
  if (usage.sizing == Sizing::empty) {
    return usage.knobs.size() == 1 && emptied_graph(free_sizes, usage.knobs.front());
  }
  return !usage.knobs.empty() && std::ranges::all_of(usage.knobs, [&](const std::string& knob) {
    return free_sizes.grown(free_sizes.knob_named(knob)).has_value();
  });
}

void take_shapes(const Graph& emptied, Case& built) {
  for (auto& [name, value] : built.graph.values) {
    const Shape& shape = emptied.value(name).type.shape;
    if (value.type.shape != shape) {
      value.type.shape = shape;
      if (value.data) {
        value.data = Tensor(value.type);
      }
    }
  }
  for (size_t i = 0; i < built.inputs.size(); ++i) {
    built.inputs[i] = built.graph.value(built.graph.inputs[i]).data.value();
  }
}

}  // namespace

std::optional<CaseSpec> with_usage(CaseSpace& space, CaseSpec spec, Usage usage) {
  if (const auto parameter = usage.parameter()) {
    if (spec.placement_only || !can_take(FreeSizes(space, spec.params), usage)) {
      return std::nullopt;
    }
    const std::string knobs = space.spell(spec.params);
    Params plainest = space.initial();
    plainest[CaseSpace::type_knob] = spec.params[CaseSpace::type_knob];
    const bool is_base = spec.params == plainest;
    spec.id =
        fmt::format("{}/{}/{}{}={}/{}", spec.row->key, spec.type().name, is_base ? "" : knobs + ",",
                    parameter->first, parameter->second, name_of(spec.data));
    spec.rule.clear();
    spec.everyday = false;
  }
  spec.usage = std::move(usage);
  return spec;
}

void apply_sizing(const Target& target, const CaseSpec& spec, Case& built) {
  built.sizing = spec.usage.sizing;
  if (built.sizing == Sizing::fixed) {
    return;
  }
  CaseSpace space(target, *spec.row);
  const FreeSizes free_sizes(space, spec.params);
  if (built.sizing == Sizing::open) {
    built.open_axes = open_axes_of(free_sizes, spec.usage.knobs);
  } else {
    take_shapes(emptied_graph(free_sizes, spec.usage.knobs.at(0)).value(), built);
  }
}

}  // namespace opsweep
