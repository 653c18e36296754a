#include "compiler/listed_placement.h"

#include <algorithm>

#include "core/indexed_graph.h"
#include "core/values.h"

namespace opsweep {
namespace {

/// A list of a symmetric backend need not say that it has no zero points.
std::optional<int32_t> stray_zero_point(const NodeView& node, const Target& target) {
  if (target.arithmetic.asymmetric || target.quantised_types.empty()) {
    return std::nullopt;
  }
  for (const auto* names : {&node.node().inputs, &node.node().outputs}) {
    for (const std::string& name : *names) {
      const auto& codes = name.empty() ? std::nullopt : node.graph().value(name).type.quantisation;
      if (codes && codes->zero_point != 0) {
        return codes->zero_point;
      }
    }
  }
  return std::nullopt;
}

/// A rule may ask for a parameter or an axis that only execution gives. The row then decides alone.
Judgement judge_before_execution(const NodeView& node, const Target& target,
                                 const Options& options) {
  try {
    return target.judge(node, options);
  } catch (const InputError&) {
    if (has_only_exact_tensors(node.graph(), node.node())) {
      throw;
    }
  }
  const Row* row = target.row_for(node);
  if (row == nullptr) {
    return {Placement::refused};
  }
  return {row->fallback ? Placement::fallback : row->best()};
}

Judgement judge(const NodeView& node, const Target& target, const Options& options) {
  Judgement judgement = judge_before_execution(node, target, options);
  if (const auto zero_point = stray_zero_point(node, target);
      zero_point && judgement.documented == Placement::native) {
    const Row* row = target.row_for(node);
    const bool falls_back =
        row != nullptr && row->fallback && row->fallback->accepts(row->facts(node, options));
    return {falls_back ? Placement::fallback : Placement::refused,
            {{"symmetric", "zero_point == 0", int64_t{*zero_point}, "zero_point"}}};
  }
  return judgement;
}

/// Rules take a scale of 0 for one that is not known, and do not apply to it.
void mark_unchosen_scales(FormattedGraph& formatted) {
  for (const std::string& name : formatted.unsettled) {
    if (auto& codes = formatted.graph.value(name).type.quantisation) {
      codes->scales = {0};
    }
  }
}

}  // namespace

Format default_format(const Target& target) {
  if (target.quantised_types.empty()) {
    return {target.arithmetic.float_type.value_or(DType::float32)};
  }
  return {target.quantised_types.front(), target.weight_type};
}

std::vector<ListedPlacement> judge_nodes(const Graph& graph, const Target& target,
                                         const TensorNames& wide, const TensorNames& requested) {
  const Options all_options(target.options.begin(), target.options.end());
  std::vector<ListedPlacement> listed;
  const auto is_native = [&](size_t place) {
    return place < listed.size() && standing(listed[place].judgement.documented) == 1;
  };
  const auto try_formats = [&](const std::function<Format(size_t)>& format_at) {
    FormattedGraph formatted = apply_formats(
        graph, [&](const Node& node) { return format_at(&node - graph.nodes.data()); }, wide);
    mark_unchosen_scales(formatted);
    const IndexedGraph index(formatted.graph);
    size_t next = 0;
    for (const Node& node : formatted.graph.nodes) {
      if (formatted.conversions.contains(node.name)) {
        continue;
      }
      const size_t place = next++;
      if (is_native(place)) {
        continue;
      }
      const NodeView view(formatted.graph, node);
      const Row* row = target.row_for(view);
      ListedPlacement own{
          judge(view, target, requested.contains(node.name) ? all_options : Options()),
          format_at(place), row != nullptr ? row->name : ""};
      if (place == listed.size()) {
        listed.push_back(std::move(own));
      } else if (standing(own.judgement.documented) == 1) {
        listed[place] = std::move(own);
      } else {
        Placement& best = listed[place].judgement.documented;
        best = std::min(best, own.judgement.documented);
      }
    }
  };
  const auto are_all_native = [&] {
    return std::ranges::all_of(listed,
                               [](auto& own) { return standing(own.judgement.documented) == 1; });
  };
  const Format usual = default_format(target);
  try_formats([&](size_t) { return usual; });
  if (!wide.empty() && !are_all_native()) {
    const Format narrow{usual.values, usual.weights, true};
    try_formats([&](size_t place) { return is_native(place) ? usual : narrow; });
  }
  if (usual.values == DType::float32 || are_all_native()) {
    return listed;
  }
  // A product may have wider limits once it is known that only the CPU reads it.
  try_formats([&](size_t place) {
    if (is_native(place)) {
      return listed[place].format;
    }
    return find_operator(graph.nodes[place].op).weight_axis ? usual : Format();
  });
  try_formats([](size_t) { return Format(); });
  return listed;
}

std::string explain(const Judgement& judgement) {
  std::vector<std::string> reasons;
  for (const Violation& violation : judgement.violations) {
    reasons.push_back(fmt::format("{}: {} is {}, but needs {}", violation.rule, violation.subject,
                                  to_string(violation.actual), violation.limit));
  }
  return fmt::format("{}", fmt::join(reasons, "; "));
}

}  // namespace opsweep
