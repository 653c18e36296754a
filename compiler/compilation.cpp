// Each node of the file gets a NodePlan, and is judged as it stands. The rewriting passes then
// change the graph, and every node that remains gets a Site: first by the list, and then moved to
// the CPU by unknown shapes, the driver or a pass of the target. At the end each Site is reported
// back to the plan of the node that it came from.

#include "compiler/compilation.h"

#include <algorithm>
#include <utility>

#include "compiler/block_weights.h"
#include "compiler/folding.h"
#include "compiler/partition.h"
#include "compiler/rewrites.h"
#include "compiler/vendor_passes.h"
#include "compiler/wishes.h"
#include "core/links.h"
#include "core/ops/composite.h"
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

class Compiler {
 public:
  Compiler(Graph graph, const Target& target, const Declines& declines)
      : graph_(std::move(graph)), target_(target), declines_(declines) {}

  CompiledModel compile(const ModelOptions& options, Weights weights) {
    list_nodes();
    prepare(weights);
    wishes_ = Wishes(graph_, model_.nodes, origins_, target_, options);
    judge_file();
    rewrite(options.keeps_listed_layers);
    place_by_list();
    place_unknown_shapes();
    place_by_driver();
    if (target_.passes.contains(Pass::passive_movement)) {
      spare_hand_overs();
    }
    if (target_.passes.contains(Pass::absorbed_transposes)) {
      absorb_transposes();
    }
    if (!options.keeps_listed_layers) {
      fuse_tables();
    }
    model_.rewritten = graph_;
    model_.formatted = formatted();
    if (target_.passes.contains(Pass::wide_last_products)) {
      widen_last_products(model_.formatted, target_, accelerated(), wishes_.wide);
    }
    if (target_.passes.contains(Pass::block_weights)) {
      quantise_blocks();
    }
    describe_nodes();
    model_.notes.insert(model_.notes.end(), options.notes.begin(), options.notes.end());
    return std::move(model_);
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

  NodePlan& plan_of(const std::string& name) { return model_.nodes[origins_.at(name)]; }
  bool is_accelerated(const Node* node) const {
    return node != nullptr && sites_.at(node->name).accelerated();
  }

  /// The passes know nodes by name, and a file may use one twice.
  void enter(Node& node, size_t origin) {
    const std::string stem = node.name;
    for (size_t number = origins_.size(); !origins_.emplace(node.name, origin).second; ++number) {
      node.name = fmt::format("{}#{}", stem, number);
    }
  }

  void list_nodes() {
    for (Node& node : graph_.nodes) {
      model_.nodes.push_back({.name = node.name,
                              .op = public_name(node.op),
                              .result = node.outputs.empty() ? "" : node.outputs[0]});
      enter(node, model_.nodes.size() - 1);
    }
    // Only ONNX files have opsets.
    const bool is_onnx = std::ranges::none_of(graph_.nodes, [](auto& node) {
      const Operator* op = operators().find(node.op);
      return op != nullptr && (op->domain == domains::nnapi || op->domain == domains::caffe);
    });
    if (const auto [oldest, newest] = std::ranges::minmax(target_.opsets);
        is_onnx && (graph_.opset < oldest || graph_.opset > newest)) {
      model_.notes.push_back(fmt::format(
          "The model has opset {}, and the list is for {}. Each node is judged all the same.",
          graph_.opset,
          oldest == newest ? fmt::format("opset {}", oldest)
                           : fmt::format("opsets {} to {}", oldest, newest)));
    }
  }

  void prepare(Weights weights) {
    if (weights == Weights::kept && invent_missing_weights(graph_)) {
      model_.notes.emplace_back("The model has no weights, so they are random.");
    }
    infer_and_fold(graph_);
    if (weights == Weights::kept) {
      compute_constants(graph_);
    } else {
      drop_weights(graph_);
    }
    record(import_quantisation(graph_));
    match_signedness(graph_, target_.quantised_types);
  }

  void record(const Removals& removals) {
    for (const auto& [name, what] : removals) {
      plan_of(name).reason = what;
    }
  }

  void judge_file() {
    for (NodePlan& plan : model_.nodes) {
      plan.listed.judgement.documented = Placement::folded;
    }
    for (auto& [name, listed] : judge_nodes(graph_, target_, wishes_.wide, wishes_.accelerated)) {
      plan_of(name).listed = std::move(listed);
    }
  }

  void rewrite(bool keeps_listed_layers) {
    record(remove_constant_nodes(graph_));
    model_.source = graph_;
    std::vector<Node> whole = std::exchange(graph_.nodes, {});
    for (Node& node : whole) {
      const bool is_listed = !plan_of(node.name).listed.row.empty();
      if (is_listed && keeps_listed_layers) {
        graph_.nodes.push_back(std::move(node));
      } else {
        add_expanded(std::move(node), is_listed);
      }
    }
    record(remove_no_ops(graph_));
    record(fold_into_weights(graph_, [&](const Node& node) {
      return !wishes_.on_cpu.contains(origins_.at(node.name));
    }));
    align_constant_matrices(graph_);
  }

  /// Adds a node to the graph, or its parts where the list or the passes need to see those.
  void add_expanded(Node node, bool has_row) {
    const NodeView view(graph_, node);
    // Parts are made for exact sizes.
    if (is_composite(view) && !is_quantised(view) && has_only_exact_tensors(graph_, node)) {
      Graph parts = parts_of(view);
      if (!has_row || (is_made_of_parts(view) && is_foldable(parts) &&
                       find_fixed_kernel(view, target_.arithmetic) == nullptr)) {
        graph_.values.merge(parts.values);
        for (Node& part : parts.nodes) {
          enter(part, origins_.at(node.name));
          if (has_row) {
            inheriting_.insert(part.name);
          }
          if (wishes_.accelerated.contains(node.name)) {
            wishes_.accelerated.insert(part.name);
          }
          const bool part_has_row = has_row || target_.row_for({graph_, part}) != nullptr;
          add_expanded(std::move(part), part_has_row);
        }
        return;
      }
    }
    graph_.nodes.push_back(std::move(node));
  }

  void place_by_list() {
    const auto listed = judge_nodes(graph_, target_, wishes_.wide, wishes_.accelerated);
    for (const Node& node : graph_.nodes) {
      const ListedPlacement& own =
          inheriting_.contains(node.name) ? plan_of(node.name).listed : listed.at(node.name);
      Site& site = sites_[node.name] = {own.judgement.documented, own.format};
      if (standing(site.placement) != 1) {
        site.reason = explain(own.judgement);
      } else if (site.placement == Placement::folded) {
        site.reason = "removed by the vendor's converter";
      } else if (own.format.values != default_format(target_).values) {
        site.reason = "listed in float32 only";
      }
      if (wishes_.on_cpu.contains(origins_.at(node.name))) {
        send_to_cpu(node, "asked for on the CPU");
      }
    }
  }

  void send_to_cpu(const Node& node, std::string reason) {
    if (Site& site = sites_.at(node.name); site.placement == Placement::native) {
      site = {Placement::fallback, {}, std::move(reason)};
    }
  }

  /// An accelerator's program is built before the data is seen.
  void place_unknown_shapes() {
    for (const Node& node : graph_.nodes) {
      const NodeView view(graph_, node);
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
                 !has_only_exact_tensors(graph_, node)) {
        send_to_cpu(node, works_on_values(view) ? "its input is not a tensor"
                                                : "the shape of its result depends on the data");
      }
    }
  }

  Options options_of(const std::string& name) const {
    return wishes_.accelerated.contains(name)
               ? Options(target_.options.begin(), target_.options.end())
               : Options();
  }

  FormattedGraph formatted() const {
    return apply_formats(
        graph_,
        [&](const Node& node) {
          return is_accelerated(&node) ? sites_.at(node.name).format : Format();
        },
        wishes_.wide);
  }

  void place_by_driver() {
    if (!declines_) {
      return;
    }
    const FormattedGraph trial = formatted();
    for (const Node& node : trial.graph.nodes) {
      if (!trial.conversions.contains(node.name) && is_accelerated(&node)) {
        if (const auto reason = declines_({trial.graph, node}, options_of(node.name))) {
          send_to_cpu(node, "listed, but the model's driver declines it: " + *reason);
        }
      }
    }
  }

  Accelerated accelerated() const {
    return [this](const Node* node) { return is_accelerated(node); };
  }

  void spare_hand_overs() {
    for (const Node* node : passive_nodes(graph_, accelerated(), wishes_.accelerated)) {
      send_to_cpu(*node, "passive: it only moves data, and no neighbour is on the accelerator");
    }
  }

  void absorb_transposes() {
    for (const auto& [transpose, conv] : absorbed_transposes(graph_, accelerated())) {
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
    for (const auto& [product, gate] : fuse_silu(graph_, may_fuse)) {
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
         quantise_weights_in_blocks(model_.formatted.graph, target_.blocks, accepts)) {
      sites_.at(name).reason = change;
    }
  }

  void describe_nodes() {
    Graph& graph = model_.formatted.graph;
    for (const Node& node : graph.nodes) {
      model_.roles[node.name] =
          model_.formatted.conversions.contains(node.name)
              ? NodeRole()
              : NodeRole{origins_.at(node.name), is_accelerated(&node), options_of(node.name)};
    }
    const auto on_accelerator = [&](const Node& node) {
      return model_.roles.at(node.name).accelerated;
    };
    const std::vector<Stretch> stretches = partition(graph, on_accelerator);
    const Links links(graph);
    for (const Stretch& stretch : stretches) {
      for (size_t i = stretch.begin; i < stretch.end; ++i) {
        if (const Node& node = graph.nodes[i]; model_.roles.at(node.name).origin) {
          describe(node.name, type_of({graph, node}),
                   stretch.accelerated ? std::optional(model_.subgraphs) : std::nullopt);
          choose_result(node, links);
        }
      }
      model_.subgraphs += stretch.accelerated ? 1 : 0;
    }
    for (const auto& [name, stand_in] : stand_ins_) {
      describe(name, plan_of(stand_in).type, plan_of(stand_in).subgraph);
    }
  }

  /// Codes that a clamp reads span only its range, so their accuracy is judged after it.
  void choose_result(const Node& node, const Links& links) {
    const Node* reader = links.sole_reader(node.outputs[0]);
    const bool clamped = reader != nullptr && is_clamp(*reader) && is_accelerated(reader);
    const std::string& name = (clamped ? *reader : node).outputs[0];
    if (model_.source.values.contains(name)) {
      plan_of(node.name).result = name;
    }
  }

  /// A layer of several parts fares as its worst does.
  void describe(const std::string& name, const std::string& type, std::optional<int> subgraph) {
    NodePlan& plan = plan_of(name);
    const Site& site = sites_.at(name);
    if (plan.type.empty() || standing(site.placement) > standing(plan.placement)) {
      plan.placement = site.placement;
      plan.reason = site.reason;
      plan.type = type;
      plan.subgraph = subgraph;
    }
  }

  Graph graph_;
  const Target& target_;
  const Declines& declines_;
  CompiledModel model_;
  Wishes wishes_;
  /// The index of the file's node that each node is, or is a part of.
  std::map<std::string, size_t> origins_;
  /// The parts of layers that the list judges whole.
  TensorNames inheriting_;
  std::map<std::string, Site> sites_;
  /// For a node that was fused away, the one that does its work.
  std::map<std::string, std::string> stand_ins_;
};

}  // namespace

CompiledModel compile_model(Graph graph, const Target& target, const ModelOptions& options,
                            Weights weights, const Declines& declines) {
  return Compiler(std::move(graph), target, declines).compile(options, weights);
}

}  // namespace opsweep
