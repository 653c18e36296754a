// Every candidate is a cut of the one graph that failed, so the nodes that remain keep the weights,
// scales and activations that they had there, and a failure that depends on data survives.
//
// Nodes go in stretches: halves, then quarters, and so on. One wrong node among n is found in a few
// runs for each halving, on graphs that halve too.

#include "conformance/debugging/shrink_graph.h"

#include <algorithm>

#include <fmt/ranges.h>

#include "conformance/cases/cutting/cut_case.h"
#include "conformance/debugging/shrink_trials.h"
#include "core/links.h"
#include "reference_ops/float/kernel.h"

namespace opsweep {
namespace {

/// Lowering sizes only tidies the result, so it ends after so many runs, or this much of their
/// cost.
constexpr int64_t most_resizing_runs = 400;
constexpr double most_resizing_cost = 1e9;

class GraphShrinker {
 public:
  GraphShrinker(const Target& target, const SweepOptions& options, const CaseSpec& spec,
                const Result& result)
      : target_(target),
        whole_(traced_whole(target, spec, options.selection.seed)),
        cut_(is_cut(spec) ? whole_->parse(spec.graph.value().cut) : whole_->uncut()),
        documented_(whole_->case_of(target, cut_).nodes),
        trials_(target, options, spec, result) {
    tried_.insert(whole_->spell(cut_));
  }

  Shrunk shrink() && {
    trials_.drop_inferences();
    // Other sizes or fewer outputs may free a node that had to stay.
    for (std::string before; before != whole_->spell(cut_);) {
      before = whole_->spell(cut_);
      remove_nodes();
      remove_outputs();
      lower_sizes();
    }
    return std::move(trials_).finish();
  }

 private:
  void remove_nodes() {
    for (size_t length = cut_.nodes.size(); length > 1;) {
      length = (std::min(length, cut_.nodes.size()) + 1) / 2;
      // From the end, so that of several wrong nodes the first remains.
      for (size_t end = cut_.nodes.size(); end > 0; end -= std::min(end, length)) {
        remove_stretch(end - std::min(end, length), end);
      }
    }
  }

  void remove_stretch(size_t begin, size_t end) {
    Cut fewer = cut_;
    fewer.nodes.erase(fewer.nodes.begin() + static_cast<ptrdiff_t>(begin),
                      fewer.nodes.begin() + static_cast<ptrdiff_t>(end));
    if (fewer.nodes.empty() || attempt(tidied(fewer))) {
      return;
    }
    // A wrong value may have shown only through the nodes that went.
    fewer.exposed.merge(whole_->around(fewer.nodes).exposed);
    attempt(tidied(fewer));
  }

  /// Without what it says of nodes and values that are gone. What a removed node gave keeps the
  /// lowered size that it had.
  Cut tidied(Cut cut) const {
    Graph rest;
    try {
      rest = whole_->graph_of({cut.nodes, cut.exposed});
    } catch (const InputError&) {
      return cut;
    }
    const Links links(rest);
    std::erase_if(cut.exposed, [&](const std::string& name) {
      return links.producer(name) != nullptr ? links.readers(name).empty()
                                             : whole_->whole().graph.producer(name) != nullptr;
    });
    if (!cut.sizes.empty()) {
      const Graph present = whole_->graph_of(cut_);
      cut.sizes.clear();
      for (const auto& [holder, numbers] : sizes_in(rest)) {
        if (holder.kind != SizeHolder::Kind::shape) {
          if (cut_.sizes.contains(holder)) {
            cut.sizes[holder] = cut_.sizes.at(holder);
          }
        } else if (const Shape& shape = present.value(holder.name).type.shape; shape != numbers) {
          cut.sizes[holder] = shape;
        }
      }
    }
    return cut;
  }

  void remove_outputs() {
    if (attempt(tidied({cut_.nodes, {}, cut_.sizes}))) {
      return;
    }
    for (const std::string& name : std::set(cut_.exposed)) {
      Cut fewer = cut_;
      fewer.exposed.erase(name);
      attempt(tidied(fewer));
    }
  }

  void lower_sizes() {
    const Graph graph = whole_->graph_of({cut_.nodes, cut_.exposed});
    std::multimap<int64_t, std::pair<SizeHolder, size_t>, std::greater<>> longest_first;
    for (const auto& [holder, shape] : sizes_in(graph)) {
      for (size_t axis = 0; axis < shape.size() && holder.kind == SizeHolder::Kind::shape; ++axis) {
        longest_first.emplace(shape[axis], std::pair(holder, axis));
      }
    }
    for (const auto& [size, place] : longest_first) {
      const auto& [holder, axis] = place;
      lower_axis(graph, holder, axis,
                 cut_.sizes.contains(holder) ? cut_.sizes.at(holder)[axis] : size);
    }
  }

  /// Bisects between a size that fails and one that does not, trying 1 first.
  void lower_axis(const Graph& graph, const SizeHolder& holder, size_t axis, int64_t failing) {
    int64_t passing = 0;
    for (int64_t size = 1; failing - passing > 1; size = (passing + failing) / 2) {
      if (resizing_runs_ >= most_resizing_runs || resizing_cost_ >= most_resizing_cost) {
        return;
      }
      const std::optional<GraphSizes> sizes =
          with_axis_lowered(graph, cut_.sizes, holder, axis, size);
      if (sizes && attempt({cut_.nodes, cut_.exposed, *sizes})) {
        failing = size;
      } else {
        passing = size;
      }
      ++resizing_runs_;
      resizing_cost_ += trials_.best().spec.cost;
    }
  }

  /// A node that the list places elsewhere could fail for another cause.
  bool is_like_the_failure(const Cut& cut) const {
    try {
      const Case test = whole_->case_of(target_, cut);
      if (!cut.sizes.empty() && !trials_.best().spec.placement_only) {
        evaluate_float(test.graph, test.inputs);  // throws for an index past a shortened axis
      }
      return std::ranges::all_of(test.nodes, [&](const auto& node) {
        return node.second.documented == documented_.at(node.first).documented;
      });
    } catch (const InputError&) {
      return false;
    }
  }

  bool attempt(const Cut& cut) {
    if (!tried_.insert(whole_->spell(cut)).second || !is_like_the_failure(cut) ||
        !trials_.adopt_if_failing(shrunk_to(target_, trials_.best().spec, *whole_, cut))) {
      return false;
    }
    cut_ = cut;
    return true;
  }

  const Target& target_;
  std::shared_ptr<const TracedCase> whole_;
  Cut cut_;
  std::map<std::string, DocumentedNode> documented_;
  ShrinkTrials trials_;
  std::set<std::string> tried_;
  int64_t resizing_runs_ = 0;
  double resizing_cost_ = 0;
};

}  // namespace

Shrunk shrink_graph(const Target& target, const SweepOptions& options, const CaseSpec& spec,
                    const Result& result) {
  return GraphShrinker(target, options, spec, result).shrink();
}

std::vector<std::string> list_nodes(const Graph& graph) {
  const auto spell = [&](const std::vector<std::string>& names) {
    std::vector<std::string> values;
    for (const std::string& name : names) {
      if (!name.empty()) {
        values.push_back(fmt::format("{} {}{}", name, to_string(graph.value(name).type),
                                     graph.is_output(name) ? " (output)" : ""));
      }
    }
    return fmt::format("{}", fmt::join(values, ", "));
  };
  std::vector<std::string> lines;
  for (const Node& node : graph.nodes) {
    lines.push_back(fmt::format("{}: {}({}) -> {}", node.name, public_name(node.op),
                                spell(node.inputs), spell(node.outputs)));
  }
  return lines;
}

}  // namespace opsweep
