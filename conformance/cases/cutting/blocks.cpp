// A compiler fuses a product with the light nodes that follow it. So the layers are dealt into
// stages of that form, and a block is a stage, or two stages of which one feeds the other. A block
// then has at most two products, which keeps its bounds tight enough to tell.

#include "conformance/cases/cutting/blocks.h"

#include <algorithm>
#include <utility>

#include "core/links.h"

namespace opsweep {
namespace {

/// Holds a product, its bias and a GELU as exporters spell it.
constexpr size_t longest_stage = 7;

class Dealer {
 public:
  explicit Dealer(const CutModel& model)
      : model_(model), graph_(model.traced.whole().graph), links_(graph_) {}

  ModelParts deal() && {
    for (const NodePlaces& layer : joined_layers()) {
      if (!is_conversion(layer.front())) {
        parts_.layers.push_back(layer);
      }
      if (std::ranges::all_of(layer, [&](size_t place) { return is_supported(place); })) {
        add_to_stage(layer);
        parts_.whole.insert(parts_.whole.end(), layer.begin(), layer.end());
      }
    }
    for (size_t stage = 0; stage < stages_.size(); ++stage) {
      for (const size_t feeder : feeders_of(stages_[stage])) {
        if (feeder != stage) {
          NodePlaces both = stages_[feeder];
          both.insert(both.end(), stages_[stage].begin(), stages_[stage].end());
          add_block(both);
        }
      }
      add_block(stages_[stage]);
    }
    parts_.whole = without_outer_conversions(parts_.whole);
    return std::move(parts_);
  }

 private:
  size_t place_of(const Node* node) const { return node - graph_.nodes.data(); }
  bool is_conversion(size_t place) const {
    return model_.conversions.contains(graph_.nodes[place].name);
  }
  bool is_supported(size_t place) const {
    return model_.traced.whole().nodes.at(graph_.nodes[place].name).documented !=
           Placement::refused;
  }

  /// In the order of their last nodes.
  std::vector<NodePlaces> joined_layers() const {
    std::vector<NodePlaces> layers(graph_.nodes.size());
    std::vector<size_t> layer_of(graph_.nodes.size());
    for (size_t place = 0; place < graph_.nodes.size(); ++place) {
      layers[place] = {place};
      layer_of[place] = place;
      for (const std::string& name : graph_.nodes[place].reads()) {
        const Node* producer = links_.producer(name);
        if (producer == nullptr || graph_.value(name).type.is_tensor() ||
            layer_of[place_of(producer)] == place) {
          continue;
        }
        for (const size_t member : std::exchange(layers[layer_of[place_of(producer)]], {})) {
          layer_of[member] = place;
          layers[place].push_back(member);
        }
      }
      std::ranges::sort(layers[place]);
    }
    std::erase(layers, NodePlaces());
    return layers;
  }

  /// The stages that give these nodes their inputs.
  std::set<size_t> feeders_of(const NodePlaces& nodes) const {
    std::set<size_t> feeders;
    for (const size_t place : nodes) {
      for (const std::string& name : graph_.nodes[place].reads()) {
        if (const auto found = stage_of_.find(links_.producer(name)); found != stage_of_.end()) {
          feeders.insert(found->second);
        }
      }
    }
    return feeders;
  }

  void add_to_stage(const NodePlaces& layer) {
    const std::set<size_t> feeders = feeders_of(layer);
    const bool is_product =
        static_cast<bool>(find_operator(graph_.nodes[layer.front()].op).weight_axis);
    // A conversion goes with its producer, so that it never stands between two stages.
    const bool follows =
        !feeders.empty() && !is_product &&
        (stages_[*feeders.rbegin()].size() < longest_stage || is_conversion(layer.front()));
    const size_t stage = follows ? *feeders.rbegin() : stages_.size();
    stages_.resize(std::max(stages_.size(), stage + 1));
    for (const size_t place : layer) {
      stages_[stage].push_back(place);
      stage_of_[&graph_.nodes[place]] = stage;
    }
  }

  /// A case takes and gives codes, so it needs only the conversions between two of its nodes.
  NodePlaces without_outer_conversions(NodePlaces nodes) const {
    const std::set<size_t> members(nodes.begin(), nodes.end());
    const auto is_member = [&](const Node* node) {
      return node != nullptr && members.contains(place_of(node));
    };
    std::erase_if(nodes, [&](size_t place) {
      const Node& node = graph_.nodes[place];
      return is_conversion(place) &&
             !(is_member(links_.producer(node.inputs[0])) &&
               std::ranges::any_of(links_.readers(node.outputs[0]), is_member));
    });
    std::ranges::sort(nodes);
    return nodes;
  }

  void add_block(const NodePlaces& nodes) {
    NodePlaces block = without_outer_conversions(nodes);
    if (block.size() > 1 && known_blocks_.insert(block).second) {
      parts_.blocks.push_back(std::move(block));
    }
  }

  const CutModel& model_;
  const Graph& graph_;
  Links links_;
  std::vector<NodePlaces> stages_;
  std::map<const Node*, size_t> stage_of_;
  std::set<NodePlaces> known_blocks_;
  ModelParts parts_;
};

}  // namespace

ModelParts parts_of_model(const CutModel& model) { return Dealer(model).deal(); }

}  // namespace opsweep
