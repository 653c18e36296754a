#include "core/formats/caffe_reader.h"

#include <algorithm>

#include "core/formats/caffe_settings.h"
#include "core/ops/caffe/layer.h"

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

class NetReader {
 public:
  NetReader(const std::optional<CaffeWeights>& weights, const InputShapes& input_shapes,
            UnknownNodes unknown)
      : weights_(weights), input_shapes_(input_shapes), unknown_(unknown) {}

  Graph read(const TextField& net) && {
    read_net_inputs(net);
    for (const TextField& field : net.fields) {
      if ((field.name == "layer" || field.name == "layers") && runs_at_inference(field)) {
        layers_.push_back(&field);
        for (const std::string& top : field.values("top")) {
          ++writes_left_[top];
        }
      }
    }
    if (layers_.empty()) {
      throw InputError("the file has no layers");
    }
    for (const TextField* layer : layers_) {
      read_layer(*layer);
    }
    for (const auto& [name, shape] : input_shapes_) {
      if (std::ranges::count(graph_.inputs, name) == 0) {
        throw InputError("the model has no input '{}'; its inputs are {}", name,
                         fmt::join(graph_.inputs, ", "));
      }
    }
    graph_.outputs = std::move(unread_);
    return std::move(graph_);
  }

 private:
  void add_input(const TextField& where, const std::string& name, std::optional<Shape> shape) {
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

  /// The older spelling, outside any layer: four `input_dim`s or one `input_shape` for each.
  void read_net_inputs(const TextField& net) {
    const auto inputs = net.all("input");
    const auto dimensions = net.all("input_dim");
    const auto shapes = net.all("input_shape");
    if (!dimensions.empty() && dimensions.size() != 4 * inputs.size()) {
      dimensions[0]->fail("must appear four times for each input");
    }
    for (size_t i = 0; i < inputs.size(); ++i) {
      std::optional<Shape> shape;
      if (i < shapes.size()) {
        shape = caffe_shape(*shapes[i]);
      } else if (!dimensions.empty()) {
        shape.emplace();
        std::ranges::transform(std::span(dimensions).subspan(4 * i, 4), std::back_inserter(*shape),
                               &TextField::integer);
      }
      add_input(*inputs[i], inputs[i]->value, shape);
    }
  }

  static std::vector<const TextField*> shapes_in(const TextField& layer,
                                                 std::string_view settings) {
    const TextField* found = layer.find(settings);
    return found != nullptr ? found->all("shape") : std::vector<const TextField*>();
  }

  void read_input_layer(const TextField& layer) {
    const auto shapes = shapes_in(layer, "input_param");
    const std::vector<std::string> tops = layer.values("top");
    for (size_t i = 0; i < tops.size(); ++i) {
      --writes_left_[tops[i]];
      add_input(layer, tops[i],
                shapes.empty() ? std::optional<Shape>()
                               : caffe_shape(*shapes[std::min(i, shapes.size() - 1)]));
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
    if (spelling == nullptr &&
        (unknown_ == UnknownNodes::refused || layer.find("bottom") == nullptr)) {
      layer.fail(fmt::format("'{}' has the unknown type '{}'{}", node.name, type,
                             type.ends_with("Data") || type.ends_with("DATA")
                                 ? "; give the deploy form of the model, which has an Input layer"
                                 : suggestion(type, caffe::layers().names())));
    }
    if (spelling != nullptr) {
      node.attributes = caffe_attributes(layer, type);
    }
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
      define_results(node, spelling);
    } catch (const InputError& error) {
      if (!has_guessed_ || node.inputs.empty()) {
        throw InputError("line {}: {}", layer.line, error.what());
      }
      guess_results(node);
    }
    graph_.nodes.push_back(std::move(node));
  }

  void define_results(Node& node, const caffe::Layer* spelling) {
    if (spelling == nullptr) {
      guess_results(node);
      return;
    }
    if (spelling->blobs) {
      add_blobs(node, *spelling);
    }
    define_outputs(graph_, node);
  }

  /// The file declares no shapes, and most custom layers keep that of their input.
  void guess_results(const Node& node) {
    for (const std::string& name : node.outputs) {
      graph_.value(name).type = graph_.value(node.inputs.at(0)).type;
    }
    has_guessed_ = true;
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
};

}  // namespace

Graph parse_caffe(std::string_view prototxt, const std::optional<CaffeWeights>& weights,
                  const InputShapes& input_shapes, UnknownNodes unknown) {
  return NetReader(weights, input_shapes, unknown).read(parse_prototxt(prototxt));
}

}  // namespace opsweep
