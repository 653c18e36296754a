#include "networks/cutting/model_loading.h"

#include <algorithm>
#include <mutex>

#include <fmt/ranges.h>

#include "compiler/folding.h"
#include "compiler/quantiser.h"
#include "conformance/cases/graphs/graph_source.h"
#include "conformance/targets/own/own_operators.h"
#include "core/formats/model_file.h"
#include "core/values.h"
#include "networks/calibrator.h"
#include "networks/cutting/model_files.h"
#include "networks/cutting/untested_nodes.h"
#include "networks/inputs/user_model.h"
#include "networks/inputs/user_options.h"

namespace opsweep {
namespace {

ModelOptions options_of_source(const ModelSource& source) {
  InputShapes shapes;
  for (const std::string& text : source.input_shapes) {
    shapes.insert(parse_input_shape(text));
  }
  ModelOptions options = model_options(source.hb_config, shapes, source.nodes);
  if (!source.method.empty()) {
    options.calibration = parse_calibration(source.method);
  }
  options.keeps_listed_layers = true;
  return options;
}

/// A case states its sizes, so those that depend on data become what they are on this input. A
/// result that is another node's parameter keeps its value, since rules read it.
void settle_sizes_on(Case& whole) {
  Graph& graph = whole.graph;
  const auto is_exact = [&](const Node& node) { return has_only_exact_tensors(graph, node); };
  if (std::ranges::all_of(graph.nodes, is_exact)) {
    return;
  }
  Graph evaluated = graph;
  evaluated.bind_inputs(whole.inputs);
  for (const Node& node : graph.nodes) {
    run_on_host(evaluated, node);
    for (const std::string& name : node.outputs) {
      if (!name.empty()) {
        graph.value(name).type = evaluated.value(name).type;
      }
    }
    const NodeView view(graph, node);
    for (size_t i = 0; i < view.input_count(); ++i) {
      if (view.has_input(i) && view.op().operand(i).kind == OperandKind::parameter) {
        graph.value(node.inputs[i]).data = evaluated.value(node.inputs[i]).data;
      }
    }
  }
}

class ModelLoader {
 public:
  ModelLoader(const Target& target, const ModelSource& source, uint64_t seed)
      : target_(target), source_(source), seed_(seed), options_(options_of_source(source)) {}

  CutModel load() && {
    SampleSources sources{
        .input_files = source_.inputs, .calibration_folders = source_.calibration, .seed = seed_};
    Graph graph = read_user_model(std::filesystem::path(source_.file), own_operators(target_),
                                  options_, sources);
    const SetAside aside = set_aside_uncomputable(graph);
    notes_.untested = aside.nodes;
    model_ = compile_model(std::move(graph), target_, options_, Weights::kept);
    require_work();
    notes_.notes = model_.notes;
    sources.stand_ins = aside.stand_ins.size();
    const Samples samples(model_.source, sources, options_);
    notes_.notes.insert(notes_.notes.end(), samples.notes().begin(), samples.notes().end());
    if (!aside.stand_ins.empty()) {
      notes_.notes.push_back(
          fmt::format("Random values stand in for the results of untested nodes: {}.",
                      first_few(aside.stand_ins)));
    }
    Case whole{.graph = changes_formats() ? formatted(samples) : std::move(model_.source)};
    whole.inputs = as_inputs_of(whole.graph, samples.input());
    model_.source = model_.rewritten = {};
    settle_sizes_on(whole);
    judge(whole);
    return {source_, seed_, TracedCase(std::move(whole), target_.arithmetic),
            std::move(conversions_), std::move(notes_)};
  }

 private:
  void require_work() const {
    require_tensors_at_ends(model_.source, "--from-model");
    if (model_.source.nodes.empty()) {
      throw InputError(
          "{} has no node to test: {}", source_.file,
          notes_.untested.empty() ? "none depends on an input" : notes_.untested[0].reason);
    }
  }

  /// Otherwise the device gets the file's own nodes, and its compiler does the folding.
  bool changes_formats() const {
    return default_format(target_).values != DType::float32 ||
           target_.passes.contains(Pass::block_weights);
  }

  Graph formatted(const Samples& samples) {
    Calibrator calibrator(model_, samples, options_.calibration);
    conversions_ = model_.formatted.conversions;
    Graph graph =
        quantise_graph(std::move(model_.formatted), calibrator.ranges(), target_.arithmetic);
    std::set<size_t> origins;
    for (const Node& node : graph.nodes) {
      const NodeRole& role = model_.roles.at(node.name);
      node_options_[node.name] = role.options;
      if (role.origin) {
        origins.insert(*role.origin);
      }
    }
    note_folded_nodes(origins);
    return graph;
  }

  void note_folded_nodes(const std::set<size_t>& remaining) {
    std::set<std::string> computed;
    for (const Node& node : model_.source.nodes) {
      computed.insert(node.name);
    }
    std::vector<std::string> folded;
    for (size_t i = 0; i < model_.nodes.size(); ++i) {
      if (!remaining.contains(i) && computed.contains(model_.nodes[i].name)) {
        folded.push_back(model_.nodes[i].name);
      }
    }
    if (!folded.empty()) {
      notes_.notes.push_back(fmt::format(
          "These nodes change nothing, or are folded into the weights before them, so they have no "
          "cases of their own: {}.",
          first_few(folded)));
    }
  }

  void judge(Case& whole) {
    judge_nodes(target_, whole);
    std::vector<std::string> unsupported;
    for (const Node& node : whole.graph.nodes) {
      DocumentedNode& own = whole.nodes.at(node.name);
      own.options = node_options_[node.name];
      if (!own.options.empty()) {
        own.documented = target_.judge({whole.graph, node}, own.options).documented;
      }
      if (own.documented == Placement::refused && !conversions_.contains(node.name)) {
        unsupported.push_back(fmt::format("{} ({})", node.name, public_name(node.op)));
      }
    }
    if (!unsupported.empty()) {
      notes_.notes.push_back(fmt::format(
          "The list does not support {}. The blocks and the whole take such a node's results from "
          "the reference.",
          first_few(unsupported)));
    }
  }

  const Target& target_;
  const ModelSource& source_;
  uint64_t seed_;
  ModelOptions options_;
  CompiledModel model_;
  TensorNames conversions_;
  std::map<std::string, Options> node_options_;
  ModelNotes notes_;
};

}  // namespace

std::shared_ptr<const CutModel> load_cut_model(const Target& target, const ModelSource& source,
                                               uint64_t seed) {
  static std::mutex mutex;
  static std::shared_ptr<const CutModel> last;
  static std::string last_target;
  {
    const std::scoped_lock lock(mutex);
    if (last && last->source == source && last->seed == seed && last_target == target.digest) {
      return last;
    }
    last.reset();
  }
  // The lock is not held meanwhile, since another thread may fork a worker.
  require_unchanged(source);
  auto model = std::make_shared<const CutModel>(ModelLoader(target, source, seed).load());
  const std::scoped_lock lock(mutex);
  last_target = target.digest;
  last = model;
  return model;
}

}  // namespace opsweep
