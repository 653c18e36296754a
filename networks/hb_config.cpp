#include <algorithm>
#include <charconv>
#include <cmath>

#include <yaml-cpp/yaml.h>

#include "core/error.h"
#include "core/files.h"
#include "core/formats/model_file.h"
#include "networks/user_options.h"

namespace opsweep {
namespace {

using Words = std::vector<std::string>;

constexpr size_t largest_file = 1 << 20;

/// The pieces between any of the separators, without their outer spaces.
Words split(const std::string& text, const char* separators) {
  Words pieces;
  for (size_t begin = 0; begin < text.size();) {
    const size_t end = std::min(text.find_first_of(separators, begin), text.size());
    std::string piece = text.substr(begin, end - begin);
    piece.erase(piece.find_last_not_of(" \t\n") + 1);
    pieces.push_back(piece.erase(0, piece.find_first_not_of(" \t\n")));
    begin = end + 1;
  }
  return pieces;
}

class HbConfigReader {
 public:
  explicit HbConfigReader(std::filesystem::path path) : path_(std::move(path)) {}

  ModelOptions read(const YAML::Node& root) {
    if (!root.IsMap()) {
      fail(root, "this is not an hb_mapper configuration, which is a map of sections");
    }
    check_spelling(root, {"model_parameters", "input_parameters", "calibration_parameters"},
                   {"compiler_parameters", "custom_op"});
    read_inputs(section(root, "input_parameters"));
    read_calibration(section(root, "calibration_parameters"));
    read_nodes(section(root, "model_parameters"));
    return std::move(options_);
  }

  std::string place(const YAML::Mark& mark) const {
    return fmt::format("{}:{}", path_.string(), std::max(mark.line, 0) + 1);
  }

 private:
  [[noreturn]] void fail(const YAML::Node& node, const std::string& cause) const {
    throw InputError("{}: {}", place(node.Mark()), cause);
  }

  YAML::Node section(const YAML::Node& parent, const std::string& key) const {
    const YAML::Node node = parent[key];
    if (!node || node.IsNull() || (node.IsScalar() && node.Scalar().empty())) {
      return YAML::Node(YAML::NodeType::Map);
    }
    if (!node.IsMap()) {
      fail(node, key + " must be a map");
    }
    return node;
  }

  std::string text(const YAML::Node& node) const {
    if (node && !node.IsNull() && !node.IsScalar()) {
      fail(node, "expected one value here");
    }
    return node && node.IsScalar() ? node.Scalar() : "";
  }

  std::string choice(const YAML::Node& node, const Words& choices) const {
    std::string word = text(node);
    if (!word.empty() && std::ranges::count(choices, word) == 0) {
      fail(node, fmt::format("'{}' is not one of {}{}", word, fmt::join(choices, ", "),
                             suggestion(word, choices)));
    }
    return word;
  }

  std::vector<double> numbers(const YAML::Node& node, const std::string& list) const {
    std::vector<double> values;
    for (const std::string& word : split(list, " ,")) {
      const char* end = word.data() + word.size();
      if (!word.empty()) {
        const auto parsed = std::from_chars(word.data(), end, values.emplace_back());
        if (parsed.ptr != end || parsed.ec != std::errc() || !std::isfinite(values.back())) {
          fail(node, fmt::format("'{}' is not a number", word));
        }
      }
    }
    return values;
  }

  /// The vendor has many keys that mean nothing here, so only a near miss of ours is an error.
  void check_spelling(const YAML::Node& map, const Words& used, const Words& ignored) const {
    for (const auto& entry : map) {
      const std::string key = text(entry.first);
      if (std::ranges::count(used, key) + std::ranges::count(ignored, key) == 0) {
        if (const std::string hint = suggestion(key, used); !hint.empty()) {
          fail(entry.first, fmt::format("unknown key '{}'{}", key, hint));
        }
      }
    }
  }

  void read_inputs(const YAML::Node& inputs) {
    check_spelling(inputs, {"input_name", "input_shape", "norm_type", "mean_value", "scale_value"},
                   {"input_batch", "input_type_rt", "input_type_train", "std_value"});
    const Words& names = options_.input_order = split(text(inputs["input_name"]), ";");
    const Words shapes = split(text(inputs["input_shape"]), ";");
    for (size_t i = 0; i < std::min(names.size(), shapes.size()); ++i) {
      try {
        if (!shapes[i].empty()) {
          options_.input_shapes.insert(parse_input_shape(names[i] + "=" + shapes[i]));
        }
      } catch (const InputError&) {
        fail(inputs["input_shape"], fmt::format("'{}' is not like 1x3x224x224", shapes[i]));
      }
    }
    const Words kinds = split(text(inputs["norm_type"]), ";");
    for (size_t i = 0; i < kinds.size(); ++i) {
      const auto values = [&](const char* key) {
        const Words lists = split(text(inputs[key]), ";");
        const auto found = numbers(inputs[key], i < lists.size() ? lists[i] : "");
        if (found.empty()) {
          fail(inputs["norm_type"], fmt::format("{} needs a {}", kinds[i], key));
        }
        return found;
      };
      const Words known{"no_preprocess", "data_mean", "data_scale", "data_mean_and_scale"};
      if (!kinds[i].empty() && std::ranges::count(known, kinds[i]) == 0) {
        fail(inputs["norm_type"],
             fmt::format("unknown norm_type '{}'{}", kinds[i], suggestion(kinds[i], known)));
      }
      Normalisation& normalisation = options_.normalisations.emplace_back();
      if (kinds[i].starts_with("data_mean")) {
        normalisation.means = values("mean_value");
      }
      if (kinds[i].ends_with("scale")) {
        normalisation.scales = values("scale_value");
      }
    }
  }

  void read_calibration(const YAML::Node& map) {
    check_spelling(map,
                   {"cal_data_dir", "calibration_type", "max_percentile", "run_on_cpu",
                    "run_on_bpu", "optimization"},
                   {"cal_data_type"});
    for (const std::string& folder : split(text(map["cal_data_dir"]), ";")) {
      options_.sample_folders.push_back(path_.parent_path() / folder);
    }
    const std::string type =
        choice(map["calibration_type"], {"max", "kl", "default", "mix", "load", "skip"});
    if (type == "kl") {
      options_.calibration.method = Calibration::Method::kl;
    } else if (type == "default" || type == "mix") {
      options_.notes.push_back(fmt::format(
          "The vendor's calibration_type '{}' is a search of its own, and is read as 'max'.",
          type));
    }
    const YAML::Node percentile = map["max_percentile"];
    for (const double share : numbers(percentile, text(percentile))) {
      if (share < 0.5 || share > 1) {
        fail(percentile, fmt::format("max_percentile is {}, not from 0.5 to 1", share));
      }
      if (type != "kl" && share < 1) {
        options_.calibration = {Calibration::Method::percentile, share};
      }
    }
    for (const std::string key : {"run_on_cpu", "run_on_bpu"}) {
      for (const std::string& name : split(text(map[key]), ";")) {
        if (!name.empty()) {
          options_.overrides.push_back({name, place(map[key].Mark()), key == "run_on_bpu"});
        }
      }
    }
    options_.all_wide = text(map["optimization"]).find("set_all_nodes_int16") != std::string::npos;
  }

  void read_nodes(const YAML::Node& model) {
    check_spelling(model, {"node_info"}, {});
    const YAML::Node info = model["node_info"];
    if (!info || !info.IsScalar()) {
      for (const auto& entry : section(model, "node_info")) {
        read_node(entry.first, entry.second);
      }
      return;
    }
    // The short form, "first:int16;second:int16", gives output types.
    for (const std::string& item : split(info.Scalar(), ";")) {
      const size_t colon = item.rfind(':');
      if (item.ends_with(":int16") || item.ends_with(":int8")) {
        options_.overrides.push_back({.node = item.substr(0, colon),
                                      .source = place(info.Mark()),
                                      .wide_output = item.ends_with("16")});
      } else if (!item.empty()) {
        fail(info, fmt::format("'{}' is not like NAME:int16", item));
      }
    }
  }

  void read_node(const YAML::Node& name, const YAML::Node& wishes) {
    if (!wishes.IsMap()) {
      fail(name, "a node's entry must be a map of ON, InputType and OutputType");
    }
    const Words keys{"ON", "InputType", "OutputType"};
    const Words types{"int8", "int16"};
    NodeOverride result{text(name), place(name.Mark())};
    for (const auto& entry : wishes) {
      const std::string key = text(entry.first);
      size_t index = 0;
      // YAML 1.1 reads a bare ON as a boolean, so a file that Python has saved again has `true`.
      if (key == "ON" || key == "true") {
        result.accelerated = choice(entry.second, {"BPU", "CPU"}) == "BPU";
      } else if (key == "OutputType") {
        result.wide_output = choice(entry.second, types) == "int16";
      } else if (key == "InputType") {
        result.all_inputs_wide = choice(entry.second, types) == "int16";
      } else if (key.starts_with("InputType") &&
                 std::from_chars(&key[keys[1].size()], key.data() + key.size(), index).ptr ==
                     key.data() + key.size()) {
        if (choice(entry.second, types) == "int16") {
          result.wide_inputs.push_back(index);
        }
      } else {
        fail(entry.first, fmt::format("unknown key '{}'{}", key, suggestion(key, keys)));
      }
    }
    options_.overrides.push_back(std::move(result));
  }

  std::filesystem::path path_;
  ModelOptions options_;
};

}  // namespace

ModelOptions read_hb_config(const std::filesystem::path& path) {
  std::error_code unreadable;
  if (const auto size = std::filesystem::file_size(path, unreadable);
      !unreadable && size > largest_file) {
    throw InputError("{}: {} bytes is more than the {} that a configuration may have",
                     path.string(), size, largest_file);
  }
  HbConfigReader reader(path);
  try {
    return reader.read(YAML::Load(read_file(path)));
  } catch (const YAML::Exception& error) {
    throw InputError("{}: {}", reader.place(error.mark), error.msg);
  }
}

}  // namespace opsweep
