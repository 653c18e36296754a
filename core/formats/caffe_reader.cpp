#include "core/formats/caffe_reader.h"

#include <algorithm>

#include "core/formats/caffe_settings.h"
#include "core/ops/caffe/layer.h"
#include "core/ops/unknown_operator.h"

namespace opsweep {
namespace {

bool runs_at_inference(const TextField& layer) {
  const auto fits = [](const TextField* rule) {
    const TextField* phase = rule->find("phase");
    return (phase == nullptr || phase->value == "TEST") && rule->find("stage") == nullptr;
  };
  const std::vector<const TextField*> included = layer.all("include");
  return included.empty() ? std::ranges::none_of(layer.all("exclude"), fits)
                          : std::ranges::any_of(included, fits);
}

std::vector<const TextField*> layers_of(const TextField& net) {
  std::vector<const TextField*> layers;
  for (const TextField& field : net.fields) {
    if ((field.name == "layer" || field.name == "layers") && runs_at_inference(field)) {
      layers.push_back(&field);
    }
  }
  return layers;
}

std::vector<const TextField*> shapes_in(const TextField& layer, std::string_view settings) {
  const TextField* found = layer.find(settings);
  return found != nullptr ? found->all("shape") : std::vector<const TextField*>();
}

struct NetInput {
  const TextField* place;
  DeclaredInput declared;
};

/// The older spelling, outside any layer: four `input_dim`s or one `input_shape` for each.
std::vector<NetInput> inputs_of_net(const TextField& net) {
  const auto names = net.all("input");
  const auto dimensions = net.all("input_dim");
  const auto shapes = net.all("input_shape");
  if (!dimensions.empty() && dimensions.size() != 4 * names.size()) {
    dimensions[0]->fail("must appear four times for each input");
  }
  std::vector<NetInput> inputs;
  for (size_t i = 0; i < names.size(); ++i) {
    std::optional<Shape> shape;
    if (i < shapes.size()) {
      shape = caffe_shape(*shapes[i]);
    } else if (!dimensions.empty()) {
      shape.emplace();
      std::ranges::transform(std::span(dimensions).subspan(4 * i, 4), std::back_inserter(*shape),
                             &TextField::integer);
    }
    inputs.push_back({names[i], {names[i]->value, shape}});
  }
  return inputs;
}

std::vector<NetInput> inputs_of_layer(const TextField& layer) {
  const auto shapes = shapes_in(layer, "input_param");
  std::vector<NetInput> inputs;
  for (const std::string& top : layer.values("top")) {
    std::optional<Shape> shape;
    if (!shapes.empty()) {
      shape = caffe_shape(*shapes[std::min(inputs.size(), shapes.size() - 1)]);
    }
    inputs.push_back({&layer, {top, shape}});
  }
  return inputs;
}

class NetReader {
 public:
  NetReader(const std::optional<CaffeWeights>& weights, const InputShapes& input_shapes,
            UnknownNodes unknown)
      : weights_(weights), input_shapes_(input_shapes), unknown_(unknown) {}

  Graph read(const TextField& net) && {
    for (const NetInput& input : inputs_of_net(net)) {
      add_input(input);
    }
    layers_ = layers_of(net);
    for (const TextField* layer : layers_) {
      for (const std::string& top : layer->values("top")) {
        ++writes_left_[top];
      }
    }
    if (layers_.empty()) {
      throw InputError("the file has no layers");
    }
    for (const TextField* layer : layers_) {
      read_layer(*layer);
    }
    for (const auto& [name, shape] : input_shapes_) {
      if (std::ranges::count(graph_.inputs, name) == 0 && !sourced_.contains(name)) {
        throw InputError("the model has no input '{}'; its inputs are {}", name,
                         fmt::join(graph_.inputs, ", "));
      }
    }
    graph_.outputs = std::move(unread_);
    return std::move(graph_);
  }

 private:
  void add_input(const NetInput& input) {
    const TextField& where = *input.place;
    const std::string& name = input.declared.name;
    std::optional<Shape> shape = input.declared.shape;
    if (const auto given = input_shapes_.find(name); given != input_shapes_.end()) {
      shape = given->second;
    }
    if (!shape) {
      where.fail(
          fmt::format("gives '{0}' no shape: set it with --input-shape {0}=1x3x224x224", name));
    }
    element_count(*shape);  // throws for a size that is negative or overflows
    if (!current_.emplace(name, name).second) {
      where.fail(fmt::format("defines '{}' twice", name));
    }
    graph_.values[name].type.shape = *shape;
    graph_.inputs.push_back(name);
  }

  void read_input_layer(const TextField& layer) {
    for (const NetInput& input : inputs_of_layer(layer)) {
      --writes_left_[input.declared.name];
      add_input(input);
    }
  }

  /// A layer that works in place writes a name again. The last writer keeps the name.
  std::string define_top(const std::string& top, const std::string& layer) {
    const bool keeps_name = --writes_left_[top] == 0 && !graph_.values.contains(top);
    const std::string name = keeps_name ? top : graph_.unused_name(top + "/" + layer);
    graph_.values[name] = {};
    return current_[top] = name;
  }

  /// The constant for a layer's blob.
  Value blob(const std::string& layer, size_t index, const std::vector<Shape>& shapes) const {
    Value value{{DType::float32, shapes[index]}, true};
    const int64_t size = value.type.elements();
    if (weights_) {
      const auto stored = weights_->find(layer);
      if (stored == weights_->end() || stored->second.size() != shapes.size()) {
        throw InputError("{} needs {} blobs, and the .caffemodel has {}", layer, shapes.size(),
                         stored == weights_->end() ? 0 : stored->second.size());
      }
      if (stored->second[index].size() != size) {
        throw InputError("{} needs a blob of {}, and the .caffemodel has {} values", layer,
                         to_string(shapes[index]), stored->second[index].size());
      }
      value.data = stored->second[index].viewed_as(value.type);
    }
    return value;
  }

  void add_blobs(Node& node, const caffe::Layer& spelling) {
    const std::vector<Shape> shapes = spelling.blobs({graph_, node});
    node.inputs.resize(std::max(node.inputs.size(), spelling.first_blob));
    for (size_t i = 0; i < shapes.size(); ++i) {
      node.inputs.push_back(graph_.unused_name(fmt::format("{}/blob{}", node.name, i)));
      graph_.values[node.inputs.back()] = blob(node.name, i, shapes);
    }
  }

  void read_layer(const TextField& layer) {
    const std::string type = caffe_layer_type(layer);
    const std::vector<std::string> tops = layer.values("top");
    const TextField* name = layer.find("name");
    Node node{name != nullptr ? name->value : fmt::format("{}_{}", type, graph_.nodes.size()),
              "caffe." + type};
    if (type == "Input") {
      return read_input_layer(layer);
    }
    if (const auto shapes = shapes_in(layer, "parameter_param");
        type == "Parameter" && shapes.size() == 1 && tops.size() == 1) {
      graph_.value(define_top(tops[0], node.name)) = blob(node.name, 0, {caffe_shape(*shapes[0])});
      return;
    }
    const caffe::Layer* spelling = caffe::layers().find(type);
    const std::optional<std::string> obstacle = read_settings(layer, type, node);
    for (const TextField* bottom : layer.all("bottom")) {
      const auto written = current_.find(bottom->value);
      if (written == current_.end()) {
        bottom->fail(fmt::format("'{}' is no earlier layer's top", bottom->value));
      }
      node.inputs.push_back(written->second);
      std::erase(unread_, written->second);
    }
    for (const std::string& top : tops) {
      unread_.push_back(node.outputs.emplace_back(define_top(top, node.name)));
    }
    if (type == "Silence") {
      node.outputs = {graph_.unused_name(node.name + "/silenced")};
    }
    try {
      define_results(node, spelling, layer);
    } catch (const InputError& error) {
      if (!obstacle && (!has_guessed_ || node.inputs.empty())) {
        throw InputError("line {}: {}", layer.line, error.what());
      }
      guess_results(node, layer);
    }
    if (obstacle) {
      mark_unknown(node, *obstacle);
      doubt_results(node);
    }
    graph_.nodes.push_back(std::move(node));
  }

  /// Gives the node the settings that opsweep knows. Returns why it cannot be read whole, if so.
  std::optional<std::string> read_settings(const TextField& layer, const std::string& type,
                                           Node& node) const {
    if (caffe::layers().find(type) != nullptr) {
      std::vector<std::string> strange_fields;
      node.attributes = caffe_attributes(layer, type, strange_fields);
      if (!strange_fields.empty() && unknown_ == UnknownNodes::refused) {
        throw InputError("{}", strange_fields[0]);
      }
      return strange_fields.empty() ? std::nullopt : std::optional(strange_fields[0]);
    }
    const bool reads_data =
        layer.find("bottom") == nullptr && (type.ends_with("Data") || type.ends_with("DATA"));
    const std::string hint = reads_data
                                 ? "; give the deploy form of the model, which has an Input layer"
                                 : suggestion(type, caffe::layers().names());
    if (unknown_ == UnknownNodes::refused || reads_data) {
      layer.fail(fmt::format("'{}' has the unknown type '{}'{}", node.name, type, hint));
    }
    return fmt::format("opsweep does not know the operator {}{}", node.op, hint);
  }

  void define_results(Node& node, const caffe::Layer* spelling, const TextField& layer) {
    if (spelling == nullptr) {
      guess_results(node, layer);
      return;
    }
    if (spelling->blobs) {
      add_blobs(node, *spelling);
    }
    define_outputs(graph_, node);
  }

  /// The file declares no shapes, and most custom layers keep that of their input. The user may
  /// give those of a layer that has none.
  void guess_results(const Node& node, const TextField& layer) {
    const std::vector<std::string> tops = layer.values("top");
    for (size_t i = 0; i < tops.size() && i < node.outputs.size(); ++i) {
      TensorType& type = graph_.values[node.outputs[i]].type;
      if (!node.inputs.empty()) {
        type = graph_.value(node.inputs[0]).type;
      } else if (input_shapes_.contains(tops[i])) {
        type.shape = input_shapes_.at(tops[i]);
        sourced_.insert(tops[i]);
      }
    }
    doubt_results(node);
  }

  void doubt_results(const Node& node) {
    for (const std::string& name : node.outputs) {
      if (!name.empty() && !sourced_.contains(name)) {
        graph_.values[name].type.sizes = Sizes::open;
        has_guessed_ = true;
      }
    }
  }

  const std::optional<CaffeWeights>& weights_;
  const InputShapes& input_shapes_;
  UnknownNodes unknown_;
  /// A later layer may then not fit its input, through no fault of the file.
  bool has_guessed_ = false;
  Graph graph_{.opset = caffe::opset};
  std::vector<const TextField*> layers_;
  /// For each of Caffe's blob names: the value that it now holds, and how many layers will write
  /// it.
  std::map<std::string, std::string> current_;
  std::map<std::string, int> writes_left_;
  std::vector<std::string> unread_;
  /// The tops of unknown layers whose shapes the user has given.
  std::set<std::string> sourced_;
};

}  // namespace

std::vector<DeclaredInput> caffe_inputs(std::string_view prototxt) {
  const TextField net = parse_prototxt(prototxt);
  std::vector<NetInput> inputs = inputs_of_net(net);
  for (const TextField* layer : layers_of(net)) {
    if (caffe_layer_type(*layer) == "Input") {
      std::ranges::move(inputs_of_layer(*layer), std::back_inserter(inputs));
    }
  }
  std::vector<DeclaredInput> declared;
  std::ranges::transform(inputs, std::back_inserter(declared), &NetInput::declared);
  return declared;
}

Graph parse_caffe(std::string_view prototxt, const std::optional<CaffeWeights>& weights,
                  const InputShapes& input_shapes, UnknownNodes unknown) {
  return NetReader(weights, input_shapes, unknown).read(parse_prototxt(prototxt));
}

}  // namespace opsweep
