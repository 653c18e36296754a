#include "conformance/cases/case_space.h"

#include <algorithm>

#include "conformance/cases/slabs.h"
#include "core/ops/composite.h"

namespace opsweep {
namespace {

double elements_in(const Graph& graph) {
  double elements = 0;
  for (const auto& [name, value] : graph.values) {
    elements += static_cast<double>(value.type.elements());
  }
  return elements;
}

double cost_of_terms(const NodeView& node) {
  // A term of a sum is far cheaper than an element, which is generated, moved and compared.
  constexpr double terms_per_element = 12;
  return node.op().terms ? static_cast<double>(node.output(node.has_output(0) ? 0 : 1).elements()) *
                               static_cast<double>(node.op().terms(node)) / terms_per_element
                         : 0;
}

/// Sets `cost` and `elements`. What a user's function holds between its nodes may be far larger
/// than its inputs and outputs.
void measure_work(const Draft& draft, Probe& probe) {
  const NodeView subject = draft.subject_view();
  if (!subject.op().function) {
    probe.elements = elements_in(draft.graph());
    probe.cost = probe.elements + cost_of_terms(subject);
    return;
  }
  const Graph parts = parts_of(subject);
  probe.elements = elements_in(parts);
  probe.cost = cost_of_graph(parts);
}

}  // namespace

double cost_of_graph(const Graph& graph) {
  double cost = elements_in(graph);
  for (const Node& node : graph.nodes) {
    cost += cost_of_terms({graph, node});
  }
  return cost;
}

size_t CaseSpace::Hash::operator()(const Params& params) const {
  return std::hash<std::string_view>()(
      {reinterpret_cast<const char*>(params.data()), params.size() * sizeof(int64_t)});
}

CaseSpace::CaseSpace(const Target& target, const Row& row)
    : target_(target), row_(row), knobs_(knobs_of(target, row)) {}

Params CaseSpace::initial() const {
  Params params;
  std::ranges::transform(knobs_, std::back_inserter(params), &Knob::initial);
  return params;
}

Draft CaseSpace::draft(const Params& params) const {
  Draft draft(target_, row_, knobs_, params);
  builders().find(row_.builder)->build(draft);
  draft.finish();
  return draft;
}

ProbePtr CaseSpace::probe(const Params& params) {
  const auto [entry, is_new] = probes_.try_emplace(params);
  if (!is_new) {
    return entry->second;
  }
  try {
    const Draft built = draft(params);
    Probe probe{built.params(), built.read_knobs(), built.facts()};
    probe.documented = row_.documented(probe.facts);
    measure_work(built, probe);
    probe.largest_sample = largest_sample(built.graph());
    probe.unusual = built.unusual();
    probe.matches = !row_.matches || row_.matches->is_met(probe.facts);
    for (const std::string& name : built.graph().inputs) {
      probe.largest_input =
          std::max(probe.largest_input, built.graph().value(name).type.elements());
    }
    entry->second = std::make_shared<const Probe>(std::move(probe));
  } catch (const InputError&) {
    entry->second = nullptr;
  }
  return entry->second;
}

ProbePtr CaseSpace::probe(Params params, size_t knob, int64_t value) {
  params[knob] = std::clamp(value, knobs_[knob].least, knobs_[knob].most);
  return probe(params);
}

std::string CaseSpace::spell(const Params& params) const {
  std::vector<std::string> changed;
  for (size_t i = type_knob + 1; i < knobs_.size(); ++i) {
    if (params[i] != knobs_[i].initial) {
      changed.push_back(knobs_[i].name + "=" + knobs_[i].spell(params[i]));
    }
  }
  return changed.empty() ? "base" : fmt::format("{}", fmt::join(changed, ","));
}

}  // namespace opsweep
