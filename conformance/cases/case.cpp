#include "conformance/cases/case.h"

#include "conformance/cases/case_space.h"
#include "conformance/cases/scales.h"
#include "core/digest.h"
#include "core/formats/onnx_writer.h"

namespace opsweep {

std::string Case::digest() const {
  uint64_t hash = hash_of(write_onnx(graph));
  for (const Tensor& input : inputs) {
    hash = hash_of(input.chars(), hash);
  }
  for (const std::string& option : options) {
    hash = hash_of(option, hash);
  }
  return to_digest(hash);
}

Case build_case(const Target& target, const CaseSpec& spec, uint64_t seed) {
  const CaseSpace space(target, *spec.row);
  const Draft draft = space.draft(spec.params);
  Case built{spec.id, draft.graph(), draft.subject_index(), draft.options()};
  if (spec.placement_only) {
    return built;
  }
  Random random(hash_of(spec.id, seed));
  for (const Source& source : draft.sources()) {
    Value& value = built.graph.value(source.name);
    if (source.fill) {
      value.data = source.fill(value.type, random);
      continue;
    }
    if (value.type.quantisation) {
      value.type.quantisation = choose_scales(spec.data, source, draft, built.graph, random);
    }
    value.data = generate(spec.data, source, value.type, built.subject_view(), random);
  }
  for (const std::string& name : built.graph.inputs) {
    built.inputs.push_back(built.graph.value(name).data.value());
  }
  calibrate_results(spec.data, target.arithmetic, draft.encodings(), built.graph, built.inputs);
  for (const auto& [source, first, last] : spec.blanks) {
    // The case's inputs share these elements.
    Tensor& data = built.graph.value(draft.sources().at(source).name).data.value();
    for (int64_t i = first; i < last; ++i) {
      data.set_integer(i, data.type().quantisation.value_or(Quantisation()).zero_point);
    }
  }
  return built;
}

}  // namespace opsweep
