#include "conformance/cases/case.h"

#include <algorithm>

#include "conformance/cases/block_weights.h"
#include "conformance/cases/case_space.h"
#include "conformance/cases/contrast.h"
#include "conformance/cases/cutting/cut_case.h"
#include "conformance/cases/graphs/graph_source.h"
#include "conformance/cases/scales.h"
#include "conformance/cases/slabs.h"
#include "conformance/cases/usage/sized_case.h"
#include "core/digest.h"
#include "reference_ops/float/kernel.h"
#include "reference_ops/quantisation.h"

namespace opsweep {
namespace {

void draw_data(const Draft& draft, Case& test, Random& random) {
  const bool contrasts = test.data == DataSet::contrast;
  const NodeView subject = test.subject_view();
  for (const Source& source : draft.sources()) {
    Value& value = test.graph.value(source.name);
    if (value.type.quantisation && value.type.quantisation->in_blocks() && !source.fill) {
      value.data = draw_block_weights(test.data, source.domain, value.type, random);
      continue;
    }
    Source ranged = source;
    if (contrasts) {
      ranged.domain = contrast_domain(source, subject);
    }
    if (value.type.quantisation && !source.fill) {
      value.type.quantisation =
          choose_scales(test.data, ranged, draft.target(), draft.encodings(), test.graph, random);
    }
    value.data = source.fill ? source.fill(value.type, random)
                             : generate(test.data, ranged, value.type, subject, random);
    if (contrasts) {
      add_contrast(source, subject, *value.data, random);
    }
    if (source.amend) {
      source.amend(*value.data);
    }
  }
  if (is_comparison(subject) && (contrasts || test.data == DataSet::random)) {
    plant_equals(draft, test.graph, random);
  }
  test.inputs.clear();
  for (const std::string& name : test.graph.inputs) {
    test.inputs.push_back(test.graph.value(name).data.value());
  }
}

/// A few results may be alike by chance. Where they are alike by definition, they should at least
/// not be zero.
void redraw_dull_data(const Draft& draft, double cost, Case& test, Random& random) {
  const auto patience = static_cast<int>(std::clamp(2e6 / cost, 4.0, 64.0));
  for (int tried = 0; tried < patience; ++tried) {
    const std::vector<double> values =
        evaluate_float(test.graph, test.inputs).output_data().front().reals();
    const double dull = tried <= patience / 3 && values.size() > 1 ? values[0] : 0;
    if (std::ranges::count(values, dull) < std::ssize(values)) {
      return;
    }
    draw_data(draft, test, random);
  }
}

}  // namespace

std::string Case::digest() const {
  uint64_t hash = hash_of(model());
  for (const Tensor& input : inputs) {
    hash = hash_of(input.chars(), hash);
  }
  for (const std::string& option : options) {
    hash = hash_of(option, hash);
  }
  return to_digest(hash);
}

void set_expectations(Case& test, const Target& target, const CaseSpec& spec) {
  test.data = spec.data;
  test.precision =
      spec.documented == Placement::native ? target.arithmetic.precision : std::nullopt;
}

Case build_case(const Target& target, const CaseSpec& spec, uint64_t seed) {
  if (is_cut(spec)) {
    return cut_from(target, spec, *traced_whole(target, spec, seed));
  }
  if (spec.graph) {
    return build_graph_case(target, spec, seed);
  }
  const CaseSpace space(target, *spec.row);
  const Draft draft = space.draft(spec.params);
  Case built{spec.id, draft.graph(), draft.subject_index(), draft.options()};
  set_expectations(built, target, spec);
  if (spec.placement_only) {
    return built;
  }
  Random random(hash_of(spec.id, seed));
  draw_data(draft, built, random);
  const bool seeks_variety = spec.data == DataSet::contrast ||
                             (spec.data == DataSet::random && is_comparison(built.subject_view()));
  if (seeks_variety && !is_huge(built.graph) && !built.subject_view().op().declared_only) {
    redraw_dull_data(draft, spec.cost, built, random);
  }
  calibrate_results(spec.data, target.arithmetic, draft.encodings(), built.graph, built.inputs);
  for (const auto& [source, first, last] : spec.blanks) {
    // The case's inputs share these elements.
    Tensor& data = built.graph.value(draft.sources().at(source).name).data.value();
    const Quantisation codes = data.type().quantisation.value_or(Quantisation());
    const ChannelOf channel_of(data.type());
    for (int64_t i = first; i < last; ++i) {
      data.set_integer(i, codes.zero(channel_of(i)));
    }
  }
  apply_sizing(target, spec, built);
  return built;
}

}  // namespace opsweep
