// Each node of the file has a NodePlan, and is judged as it stands. The rewriting passes then
// change the graph, and every node that remains gets a Site: first by the list, and then moved to
// the CPU by unknown shapes, the driver or a pass of the target. At the end each Site is reported
// back to the plan of the node that it came from.

#include "compiler/compilation.h"

#include <algorithm>
#include <utility>

#include "compiler/block_weights.h"
#include "compiler/folding.h"
#include "compiler/partition.h"
#include "compiler/preparation.h"
#include "compiler/rewrites.h"
#include "compiler/vendor_passes.h"
#include "core/indexed_graph.h"
#include "core/ops/composite.h"
#include "core/ops/unknown_operator.h"
#include "core/values.h"
#include "reference_ops/evaluator.h"
#include "reference_ops/fixed/kernel.h"

namespace opsweep {
namespace {

/// Whether the passes gain from seeing a layer's parts: they fold and fuse these operators.
bool is_foldable(const Graph& parts) {
  static const TensorNames foldable{
      "Conv", "ConvTranspose", "Gemm",    "BatchNormalization", "Mul",    "Add", "Sub", "Div",
      "Relu", "Reshape",       "Flatten", "Identity",           "Sigmoid"};
  return std::ranges::all_of(parts.nodes, [](auto& part) { return foldable.contains(part.op); });
}

std::string type_of(const NodeView& node) {
  const DType result = node.has_output(0) ? node.output().dtype : DType::float32;
  for (size_t i = 0; i < node.input_count(); ++i) {
    if (node.is_feature_map(i)) {
      return node.input(i).dtype == result
                 ? std::string(name_of(result))
                 : fmt::format("{}>{}", name_of(node.input(i).dtype), name_of(result));
    }
  }
  return std::string(name_of(result));
}

bool has_wide_codes(const Graph& graph, const Node& node) {
  const auto is_wide = [&](const std::string& name) {
    return !name.empty() && graph.value(name).type.dtype == DType::int16;
  };
  return std::ranges::any_of(node.inputs, is_wide) || std::ranges::any_of(node.outputs, is_wide);
}

class Compiler : Compilation {
 public:
  Compiler(Compilation prepared, const Target& target, const ModelOptions& options,
           const Declines& declines)
      : Compilation(std::move(prepared)),
        target_(target),
        options_(options),
        declines_(declines),
        wishes_(model.nodes, target, options) {}

  CompiledModel compile() && {
    keep_source();
    if (!target_.arithmetic.asymmetric && !target_.quantised_types.empty() &&
        needs_symmetric_codes(graph)) {
      model.stated_ranges = release_codes(graph);
      model.notes.emplace_back(
          "The model's codes have zero points, and the chip's have none, so it is requantised: "
          "each "
          "tensor gets symmetric codes that span the range of its own.");
    }
    std::vector<ListedPlacement> listed = judge_file();
    if (rewrite()) {
      listed = judge_all();
    }
    place_by_list(listed);
    leave_unsupported_whole();
    place_unknown_shapes();
    place_by_driver();
    if (target_.passes.contains(Pass::passive_movement)) {
      spare_hand_overs();
    }
    if (target_.passes.contains(Pass::absorbed_transposes)) {
      absorb_transposes();
    }
    if (!options_.keeps_listed_layers) {
      fuse_tables();
    }
    model.formatted = formatted();
    model.rewritten = std::move(graph);
    if (target_.passes.contains(Pass::wide_last_products) && !options_.output_codes) {
      widen_last_products(model.formatted, target_, accelerated(), wide_);
    }
    if (target_.passes.contains(Pass::block_weights)) {
      quantise_blocks();
    }
    assign_roles();
    describe_nodes();
    model.notes.insert(model.notes.end(), options_.notes.begin(), options_.notes.end());
    return std::move(model);
  }

 private:
  /// The side that a node of the rewritten graph runs on.
  struct Site {
    Placement placement;
    Format format;
    std::string reason;
    /// It counts as native, though the host does its work in reading the accelerator's result.
    bool absorbed = false;

    bool accelerated() const { return placement == Placement::native && !absorbed; }
  };

  bool is_accelerated(const Node* node) const {
    return node != nullptr && sites_.at(node->name).accelerated();
  }

  std::optional<bool> wished_side(const std::string& node) const {
    return options_.overrides.empty() ? std::nullopt : wishes_.accelerated(origins.at(node));
  }

  TensorNames requested_nodes() const {
    TensorNames names;
    for (const Node& node : graph.nodes) {
      if (wished_side(node.name) == true) {
        names.insert(node.name);
      }
    }
    return names;
  }

  void keep_source() {
    model.source = graph;
    remove_constant_nodes(model.source);
  }

  /// The list's verdict, unless the node is unknown. One that only lacks its shapes is not known to
  /// be unsupported.
  Placement documented(const Node& node, const Judgement& judgement) const {
    return is_unknown(node.op) && doubts.contains(origins.at(node.name)) ? Placement::fallback
                                                                         : judgement.documented;
  }

  std::vector<ListedPlacement> judge_all() const {
    return judge_nodes(graph, target_, wide_, requested_nodes());
  }

  std::vector<ListedPlacement> judge_file() {
    wide_ = wishes_.wide_in_file(graph, origins);
    std::vector<ListedPlacement> listed = judge_all();
    for (size_t i = 0; i < listed.size(); ++i) {
      if (is_unknown(graph.nodes[i].op)) {
        listed[i].judgement = {documented(graph.nodes[i], listed[i].judgement)};
      }
      plan_of(graph.nodes[i].name).listed = listed[i];
    }
    return listed;
  }

  /// Whether anything changed. A pass adds names, takes out nodes, or adds values.
  bool rewrite() {
    const auto census = [&] {
      return std::array{origins.size(), graph.nodes.size(), graph.values.size(), wide_.size()};
    };
    const auto before = census();
    record(remove_constant_nodes(graph));
    if (!model.stated_ranges.empty()) {
      restore_clamps(graph, model.stated_ranges,
                     [&](Node& clamp) { enter(clamp, origins.at(clamp.name)); });
    }
    for (Node& node : std::exchange(graph.nodes, {})) {
      const bool is_listed = !plan_of(node.name).listed.row.empty();
      if (is_listed && options_.keeps_listed_layers) {
        graph.nodes.push_back(std::move(node));
      } else {
        add_expanded(std::move(node), is_listed);
      }
    }
    record(remove_no_ops(graph));
    record(fold_into_weights(graph,
                             [&](const Node& node) { return wished_side(node.name) != false; }));
    align_constant_matrices(graph);
    wide_ = wishes_.wide_after_passes(graph, origins, std::move(wide_));
    return census() != before;
  }

  /// Adds a node to the graph, or its parts where the list or the passes need to see those.
  void add_expanded(Node node, bool has_row) {
    const NodeView view(graph, node);
    // Parts are made for exact sizes.
    if (is_composite(view) && !is_quantised(view) && has_only_exact_tensors(graph, node)) {
      Graph parts = parts_of(view);
      if (!has_row || (is_made_of_parts(view) && is_foldable(parts) &&
                       find_fixed_kernel(view, target_.arithmetic) == nullptr)) {
        graph.values.merge(parts.values);
        for (Node& part : parts.nodes) {
          enter(part, origins.at(node.name));
          if (has_row) {
            inheriting_.insert(part.name);
          }
          const bool part_has_row = has_row || target_.row_for({graph, part}) != nullptr;
          add_expanded(std::move(part), part_has_row);
        }
        return;
      }
    }
    graph.nodes.push_back(std::move(node));
  }

  void place_by_list(const std::vector<ListedPlacement>& listed) {
    sites_.reserve(listed.size());
    for (size_t i = 0; i < listed.size(); ++i) {
      const Node& node = graph.nodes[i];
      const ListedPlacement& own =
          inheriting_.contains(node.name) ? plan_of(node.name).listed : listed[i];
      Site& site = sites_[node.name] = {documented(node, own.judgement), own.format};
      if (is_unknown(node.op)) {
        site.reason = why_unknown(node);
      } else if (standing(site.placement) != 1) {
        site.reason = explain(own.judgement);
      } else if (site.placement == Placement::folded) {
        site.reason = "removed by the vendor's converter";
      } else if (own.format.values != default_format(target_).values) {
        site.reason = "listed in float32 only";
      } else if (own.format.is_narrow) {
        keep_narrow(site);
      }
      if (wished_side(node.name) == false) {
        send_to_cpu(node, "asked for on the CPU");
      }
    }
  }

  /// No part of a layer runs on the accelerator if another part runs nowhere.
  void leave_unsupported_whole() {
    std::set<size_t> unsupported;
    for (const auto& [name, site] : sites_) {
      if (site.placement == Placement::refused) {
        unsupported.insert(origins.at(name));
      }
    }
    for (const Node& node : graph.nodes) {
      if (!unsupported.empty() && unsupported.contains(origins.at(node.name))) {
        send_to_cpu(node, {});
      }
    }
  }

  static void keep_narrow(Site& site) {
    site.format.is_narrow = true;
    site.reason = fmt::format("stays {}, since it takes no int16", name_of(site.format.values));
  }

  void send_to_cpu(const Node& node, std::string reason) {
    if (Site& site = sites_.at(node.name); site.placement == Placement::native) {
      site = {Placement::fallback, {}, std::move(reason)};
    }
  }

  /// An accelerator's program is built before the data is seen.
  void place_unknown_shapes() {
    const IndexedGraph index(graph);
    for (const Node& node : graph.nodes) {
      const NodeView view(graph, node);
      const bool reads_unknown = sizes_of_inputs(view) != Sizes::exact;
      // Nor can a converter fold a size that it does not know.
      if (Site& site = sites_.at(node.name);
          reads_unknown && view.op().reads_only_shapes && site.placement == Placement::folded) {
        site = {Placement::fallback, {}, "the shape of its input depends on the data"};
      }
      if (target_.fallback.empty() && !declines_) {
        continue;
      }
      if (reads_unknown) {
        send_to_cpu(node, "the shape of its input depends on the data");
      } else if (!view.op().data_dependent_shape && !view.op().structural &&
                 !has_only_exact_tensors(graph, node)) {
        send_to_cpu(node, works_on_values(view) ? "its input is not a tensor"
                                                : "the shape of its result depends on the data");
      }
    }
  }

  Options options_of(const std::string& name) const {
    return wished_side(name) == true ? Options(target_.options.begin(), target_.options.end())
                                     : Options();
  }

  FormattedGraph formatted() const {
    return apply_formats(
        graph,
        [&](const Node& node) {
          const Site& site = sites_.at(node.name);
          return site.accelerated() ? site.format : Format();
        },
        wide_);
  }

  /// A node that is declined with 16-bit codes gets a second chance without them.
  void place_by_driver() {
    for (bool is_settled = !declines_; !is_settled;) {
      is_settled = true;
      const FormattedGraph trial = formatted();
      const IndexedGraph index(trial.graph);
      for (const Node& node : trial.graph.nodes) {
        if (trial.conversions.contains(node.name) || !is_accelerated(&node)) {
          continue;
        }
        const auto reason = declines_({trial.graph, node}, options_of(node.name));
        Site& site = sites_.at(node.name);
        if (reason && !wide_.empty() && !site.format.is_narrow &&
            has_wide_codes(trial.graph, node)) {
          keep_narrow(site);
          is_settled = false;
        } else if (reason) {
          send_to_cpu(node, "listed, but the model's driver declines it: " + *reason);
        }
      }
    }
  }

  Accelerated accelerated() const {
    return [this](const Node* node) { return is_accelerated(node); };
  }

  void spare_hand_overs() {
    for (const Node* node : passive_nodes(graph, accelerated(), requested_nodes())) {
      send_to_cpu(*node, "passive: it only moves data, and no neighbour is on the accelerator");
    }
  }

  void absorb_transposes() {
    for (const auto& [transpose, conv] : absorbed_transposes(graph, accelerated())) {
      sites_.at(transpose) = {Placement::native, {}, "absorbed by " + conv, true};
    }
  }

  void fuse_tables() {
    if (fixed_kernels().find(target_.arithmetic.profile + "/" + silu_operator) == nullptr) {
      return;
    }
    const auto may_fuse = [&](const Node& node) {
      return is_accelerated(&node) && sites_.at(node.name).format.is_coded();
    };
    for (const auto& [product, gate] : fuse_silu(graph, may_fuse)) {
      sites_.at(product).reason = "one table with " + gate;
      stand_ins_[product] = gate;
    }
  }

  void quantise_blocks() {
    const auto accepts = [&](const NodeView& node) {
      const Options options = options_of(node.node().name);
      return is_accelerated(&node.node()) &&
             target_.judge(node, options).documented == Placement::native &&
             !(declines_ && declines_(node, options));
    };
    for (const auto& [name, change] :
         quantise_weights_in_blocks(model.formatted.graph, target_.blocks, accepts)) {
      sites_.at(name).reason = change;
    }
  }

  /// The accelerator itself narrows codes that it wrote, for the node that reads them.
  NodeRole role_of_conversion(const NodeView& conversion) const {
    const Graph& whole = conversion.graph();
    if (!conversion.input(0).quantisation || !conversion.output().quantisation ||
        !is_accelerated(whole.producer(conversion.node().inputs[0]))) {
      return {};
    }
    Graph alone{.opset = conversion.opset(), .nodes = {conversion.node()}};
    alone.values[alone.nodes[0].inputs[0]] = {conversion.input(0)};
    alone.values[alone.nodes[0].outputs[0]] = {conversion.output()};
    convert_by_reshaping(alone, alone.nodes[0]);
    if (declines_ && declines_({alone, alone.nodes[0]}, {})) {
      return {};
    }
    return {origins.at(whole.consumers(conversion.node().outputs[0]).at(0)->name), true};
  }

  void assign_roles() {
    const Graph& final_graph = model.formatted.graph;
    const IndexedGraph index(final_graph);
    for (const Node& node : final_graph.nodes) {
      model.roles[node.name] =
          model.formatted.conversions.contains(node.name)
              ? role_of_conversion({final_graph, node})
              : NodeRole{origins.at(node.name), is_accelerated(&node), options_of(node.name)};
    }
  }

  void describe_nodes() {
    Graph& final_graph = model.formatted.graph;
    const std::vector<Stretch> stretches = partition(
        final_graph, [&](const Node& node) { return model.roles.at(node.name).accelerated; });
    const IndexedGraph index(final_graph);
    for (const Stretch& stretch : stretches) {
      for (size_t i = stretch.begin; i < stretch.end; ++i) {
        if (const Node& node = final_graph.nodes[i];
            !model.formatted.conversions.contains(node.name)) {
          describe(node.name, type_of({final_graph, node}),
                   stretch.accelerated ? std::optional(model.subgraphs) : std::nullopt);
          choose_result(node, index.links());
        }
      }
      model.subgraphs += stretch.accelerated ? 1 : 0;
    }
    for (const auto& [name, stand_in] : stand_ins_) {
      describe(name, plan_of(stand_in).type, plan_of(stand_in).subgraph);
    }
    std::set<size_t> divided;
    for (const auto& [name, role] : model.roles) {
      if (role.accelerated && model.nodes[role.origin.value()].placement != Placement::native) {
        divided.insert(*role.origin);
      }
    }
    for (const size_t origin : divided) {
      model.nodes[origin].reason += "; its other parts run on the accelerator";
    }
    for (const auto& [origin, doubt] : doubts) {
      if (std::string& reason = model.nodes[origin].reason; doubt.fits_guess) {
        reason += fmt::format("{}on shapes that are guessed after '{}'", reason.empty() ? "" : "; ",
                              doubt.after);
      }
    }
  }

  /// Codes that a clamp reads span only its range, so their accuracy is judged after it.
  void choose_result(const Node& node, const Links& links) {
    const Node* reader = links.sole_reader(node.outputs[0]);
    const bool clamped = reader != nullptr && is_clamp(*reader) && is_accelerated(reader);
    const std::string& name = (clamped ? *reader : node).outputs[0];
    if (NodePlan& plan = plan_of(node.name);
        plan.result != name && model.source.values.contains(name)) {
      plan.result = name;
    }
  }

  /// A layer of several parts fares as its worst does.
  void describe(const std::string& name, const std::string& type, std::optional<int> subgraph) {
    NodePlan& plan = plan_of(name);
    const Site& site = sites_.at(name);
    if (plan.type.empty() || standing(site.placement) > standing(plan.placement)) {
      plan.placement = site.placement;
      const bool is_part = name.starts_with(plan.name + '/') && standing(site.placement) > 1;
      plan.reason = (is_part ? "in one of its parts, " : "") + site.reason;
      plan.type = type;
      plan.subgraph = subgraph;
    }
  }

  const Target& target_;
  const ModelOptions& options_;
  const Declines& declines_;
  Wishes wishes_;
  /// The tensors that get 16-bit codes.
  TensorNames wide_;
  /// The parts of layers that the list judges whole.
  TensorNames inheriting_;
  std::unordered_map<std::string, Site> sites_;
  /// For a node that was fused away, the one that does its work.
  std::map<std::string, std::string> stand_ins_;
};

}  // namespace

std::string first_few(std::vector<std::string> names) {
  constexpr size_t most = 5;
  const size_t more = names.size() - std::min(names.size(), most);
  names.resize(names.size() - more);
  return fmt::format("{}{}", fmt::join(names, ", "),
                     more > 0 ? fmt::format(" and {} more", more) : "");
}

CompiledModel compile_model(Graph graph, const Target& target, const ModelOptions& options,
                            Weights weights, const Declines& declines) {
  return Compiler(prepare_model(std::move(graph), target, options, weights), target, options,
                  declines)
      .compile();
}

}  // namespace opsweep
