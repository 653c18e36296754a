#include "conformance/cases/usage/open_sizes.h"

#include <algorithm>

namespace opsweep {

std::vector<Params> size_steps(const FreeSizes& free_sizes, const std::vector<std::string>& knobs) {
  const Params& own = free_sizes.params();
  Params larger = own;
  Params smaller = own;
  Params mixed = own;
  bool stretches = true;
  for (const std::string& name : knobs) {
    const size_t knob = free_sizes.knob_named(name);
    const int64_t size = own[knob];
    const auto set = [&](Params& step, std::initializer_list<int64_t> values) {
      step = free_sizes.changed(step, knob, values).value_or(step);
    };
    set(larger, {size + size / 2 + 1, 2 * size});
    set(smaller, {(size + 1) / 2, size - 1});
    if (stretches) {
      set(mixed, {2 * size + 3, 3 * size});
    } else {
      set(mixed, {1, size - 1});
    }
    stretches = !stretches;
  }
  return {own, larger, smaller, mixed};
}

OpenAxes open_axes_of(const FreeSizes& free_sizes, const std::vector<std::string>& knobs) {
  const std::vector<Params> steps = size_steps(free_sizes, knobs);
  std::vector<Draft> drafts;
  drafts.reserve(steps.size());
  for (const Params& step : steps) {
    drafts.push_back(free_sizes.space().draft(step));
  }
  // By the sizes that it takes in turn.
  std::map<std::vector<int64_t>, std::string> symbols;
  for (const std::string& name : knobs) {
    std::vector<int64_t> sizes;
    std::ranges::transform(steps, std::back_inserter(sizes),
                           [&](const Params& step) { return step[free_sizes.knob_named(name)]; });
    symbols.try_emplace(sizes, name);
  }
  OpenAxes open;
  const Graph& graph = free_sizes.draft().graph();
  const auto add = [&](const std::string& name) {
    const TensorType& type = graph.value(name).type;
    std::vector<std::string> axes(type.shape.size());
    for (size_t axis = 0; axis < axes.size(); ++axis) {
      std::vector<int64_t> sizes;
      std::ranges::transform(drafts, std::back_inserter(sizes),
                             [&](const Draft& draft) { return draft.shape_of(name).at(axis); });
      if (std::ranges::count(sizes, sizes.front()) < std::ssize(sizes)) {
        axes[axis] = symbols.try_emplace(sizes, fmt::format("{}_{}", name, axis)).first->second;
      }
    }
    open[name] = std::move(axes);
  };
  std::ranges::for_each(graph.inputs, add);
  for (const std::string& name : graph.outputs) {
    // The others are declared with no sizes as it is.
    if (graph.value(name).type.sizes < Sizes::open) {
      add(name);
    }
  }
  return open;
}

}  // namespace opsweep
