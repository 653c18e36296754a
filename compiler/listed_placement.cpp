#include "compiler/listed_placement.h"

#include <algorithm>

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

std::map<std::string, ListedPlacement> judge_nodes(const Graph& graph, const Target& target,
                                                   const TensorNames& wide,
                                                   const TensorNames& requested) {
  const Options all_options(target.options.begin(), target.options.end());
  std::map<std::string, ListedPlacement> listed;
  const auto is_native = [&](const std::string& name) {
    return listed.contains(name) && standing(listed.at(name).judgement.documented) == 1;
  };
  const auto try_formats = [&](const std::function<Format(const Node&)>& format_of) {
    FormattedGraph formatted = apply_formats(graph, format_of, wide);
    mark_unchosen_scales(formatted);
    for (const Node& node : formatted.graph.nodes) {
      if (formatted.conversions.contains(node.name) || is_native(node.name)) {
        continue;
      }
      const NodeView view(formatted.graph, node);
      Judgement judgement =
          judge(view, target, requested.contains(node.name) ? all_options : Options());
      const auto before = listed.find(node.name);
      if (before == listed.end() || standing(judgement.documented) == 1) {
        const Row* row = target.row_for(view);
        listed[node.name] = {std::move(judgement), format_of(node),
                             row != nullptr ? row->name : ""};
      } else if (judgement.documented < before->second.judgement.documented) {
        before->second.judgement.documented = judgement.documented;
      }
    }
  };
  const Format usual = default_format(target);
  try_formats([&](const Node&) { return usual; });
  if (usual.values == DType::float32 ||
      std::ranges::all_of(graph.nodes, [&](const Node& node) { return is_native(node.name); })) {
    return listed;
  }
  // A product may have wider limits once it is known that only the CPU reads it.
  const TensorNames native_or_product = [&] {
    TensorNames names;
    for (const Node& node : graph.nodes) {
      if (is_native(node.name) || find_operator(node.op).weight_axis) {
        names.insert(node.name);
      }
    }
    return names;
  }();
  try_formats(
      [&](const Node& node) { return native_or_product.contains(node.name) ? usual : Format(); });
  try_formats([](const Node&) { return Format(); });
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
