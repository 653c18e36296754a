#include "conformance/cases/usage/free_sizes.h"

#include <algorithm>

#include "core/digest.h"
#include "core/formats/onnx_writer.h"

namespace opsweep {
namespace {

/// Equal for drafts that differ only in the sizes of their inputs and outputs.
uint64_t hash_without_sizes(const Draft& draft) {
  const Graph& graph = draft.graph();
  OpenAxes every_axis;
  for (const std::vector<std::string>* names : {&graph.inputs, &graph.outputs}) {
    for (const std::string& name : *names) {
      every_axis[name].assign(graph.value(name).type.shape.size(), "n");
    }
  }
  uint64_t hash = hash_of(write_onnx(graph, every_axis));
  for (const Source& source : draft.sources()) {
    if (const Value& value = graph.value(source.name); source.fill && value.constant) {
      hash ^= hash_of_fill(source, value.type);
    }
  }
  return hash;
}

std::vector<Shape> input_shapes(const Draft& draft) {
  std::vector<Shape> shapes;
  for (const std::string& name : draft.graph().inputs) {
    shapes.push_back(draft.shape_of(name));
  }
  return shapes;
}

}  // namespace

uint64_t hash_of_fill(const Source& source, const TensorType& type) {
  // A few values drawn from two ranges are often equal by chance.
  constexpr int64_t enough_values = 64;
  Random random(0);
  uint64_t hash = hash_of(source.name);
  for (int64_t drawn = 0; drawn < enough_values; drawn += std::max<int64_t>(type.elements(), 1)) {
    hash = hash_of(source.fill(type, random).chars(), hash);
  }
  return hash;
}

FreeSizes::FreeSizes(CaseSpace& space, const Params& params)
    : space_(space),
      draft_(space.draft(params)),
      probe_(space.probe(params)),
      model_(hash_without_sizes(draft_)) {}

std::vector<std::string> FreeSizes::extents() const {
  std::vector<std::string> names;
  for (size_t i = 0; i < space_.knobs().size(); ++i) {
    if (space_.knobs()[i].is_extent && draft_.read_knobs()[i]) {
      names.push_back(space_.knobs()[i].name);
    }
  }
  return names;
}

size_t FreeSizes::knob_named(const std::string& name) const {
  const Knobs& knobs = space_.knobs();
  const auto found = std::ranges::find(knobs, name, &Knob::name);
  if (found == knobs.end()) {
    throw InputError("{} has no size '{}' (this case has {})", space_.row().key, name,
                     fmt::join(extents(), ", "));
  }
  return found - knobs.begin();
}

std::optional<Params> FreeSizes::changed(const Params& from, size_t knob,
                                         std::initializer_list<int64_t> values) const {
  if (!space_.knobs()[knob].is_extent) {
    return std::nullopt;
  }
  for (const int64_t value : values) {
    const ProbePtr probe = space_.probe(from, knob, value);
    if (probe == nullptr || probe->params == from || !probe->matches || probe->unusual ||
        probe->documented != probe_->documented) {
      continue;
    }
    const Draft other = space_.draft(probe->params);
    if (hash_without_sizes(other) == model_ &&
        input_shapes(other) != input_shapes(space_.draft(from))) {
      return probe->params;
    }
  }
  return std::nullopt;
}

std::optional<Params> FreeSizes::grown(size_t knob) const {
  const int64_t size = params()[knob];
  return changed(params(), knob, {size + size / 2 + 1, 2 * size});
}

}  // namespace opsweep
