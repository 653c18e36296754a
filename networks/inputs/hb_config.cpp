// An hb_mapper file is read a section at a time. Each key is obeyed, harmless or ignored, and an
// ignored one is noted unless its value changes nothing. A value for several inputs has their parts
// separated by ';'.

#include <algorithm>
#include <cmath>
#include <cstring>
#include <regex>

#include <yaml-cpp/yaml.h>

#include "core/error.h"
#include "core/files.h"
#include "core/formats/model_file.h"
#include "core/ops/operator.h"
#include "core/text.h"
#include "networks/inputs/user_options.h"

namespace opsweep {
namespace {

using Words = std::vector<std::string>;

constexpr size_t largest_file = 1 << 20;

/// What becomes of the keys of one section.
struct SectionKeys {
  Words obeyed;
  /// They bear on the vendor's files and logs, and never on placement, time or values.
  Words harmless;
  /// With the values that ask for nothing else than opsweep does anyway.
  std::map<std::string, Words> ignored;
};

const Words switched_off{"False", "false", "FALSE", "no", "off", "0"};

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
    sort_keys(root, {.obeyed = {"model_parameters", "input_parameters", "calibration_parameters",
                                "compiler_parameters"},
                     .ignored = {{"custom_op", {}}}});
    read_inputs(section(root, "input_parameters"));
    read_calibration(section(root, "calibration_parameters"));
    read_model_section(section(root, "model_parameters"));
    sort_keys(section(root, "compiler_parameters"), {.harmless = {"jobs", "debug", "advice"},
                                                     .ignored = {{"compile_mode", {"latency"}},
                                                                 {"balance_factor", {}},
                                                                 {"core_num", {"1"}},
                                                                 {"optimize_level", {"O3"}},
                                                                 {"input_source", {}},
                                                                 {"max_time_per_fc", {"0"}}}});
    if (!ignored_.empty()) {
      options_.notes.push_back(fmt::format(
          "These settings of the configuration are ignored, and may change placement, time or "
          "values with the vendor's tool: {}.",
          fmt::join(ignored_, ", ")));
    }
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
    return one_of(choices, text(node), node);
  }

  std::string one_of(const Words& choices, std::string word, const YAML::Node& node) const {
    if (!word.empty() && std::ranges::count(choices, word) == 0) {
      fail(node, fmt::format("'{}' is not one of {}{}", word, fmt::join(choices, ", "),
                             suggestion(word, choices)));
    }
    return word;
  }

  std::vector<double> numbers(const YAML::Node& node, const std::string& list) const {
    std::vector<double> values;
    for (const std::string& word : split(list, " ,")) {
      if (word.empty()) {
        continue;
      }
      const auto value = parse_number<double>(word);
      if (!value || !std::isfinite(*value)) {
        fail(node, fmt::format("'{}' is not a number", word));
      }
      values.push_back(*value);
    }
    return values;
  }

  void ignore(const std::string& key, const std::string& value) {
    ignored_.push_back(value.empty() ? key : fmt::format("{} ({})", key, value));
  }

  /// Names what is ignored. The vendor adds keys, so only a near miss of an obeyed one is an error.
  void sort_keys(const YAML::Node& map, const SectionKeys& keys) {
    std::set<std::string> seen;
    for (const auto& entry : map) {
      const std::string key = text(entry.first);
      if (!seen.insert(key).second) {
        fail(entry.first,
             fmt::format("'{}' is here a second time, and one would be lost: join the two", key));
      }
      if (std::ranges::count(keys.obeyed, key) + std::ranges::count(keys.harmless, key) > 0) {
        continue;
      }
      const auto known = keys.ignored.find(key);
      if (const std::string hint = suggestion(key, keys.obeyed);
          known == keys.ignored.end() && !hint.empty()) {
        fail(entry.first, fmt::format("unknown key '{}'{}", key, hint));
      }
      const std::string value = entry.second.IsScalar() ? entry.second.Scalar() : "";
      const auto is_usual = [&](const std::string& word) {
        return word.empty() ||
               (known != keys.ignored.end() && std::ranges::count(known->second, word) > 0);
      };
      if (entry.second.size() > 0 || !std::ranges::all_of(split(value, ";"), is_usual)) {
        ignore(key, value);
      }
    }
  }

  InputPreparation& preparation(size_t input) {
    options_.preparations.resize(std::max(options_.preparations.size(), input + 1));
    return options_.preparations[input];
  }

  /// Calls `use` with the position and the value of each input that has one.
  void for_each_input(const YAML::Node& list,
                      const std::function<void(size_t, const std::string&)>& use) const {
    const Words values = split(text(list), ";");
    for (size_t i = 0; i < values.size(); ++i) {
      if (!values[i].empty() && values[i] != "None") {
        use(i, values[i]);
      }
    }
  }

  void read_inputs(const YAML::Node& inputs) {
    sort_keys(inputs, {.obeyed = {"input_name", "input_shape", "norm_type", "mean_value",
                                  "scale_value", "input_type_train", "input_layout_train"},
                       .ignored = {{"input_batch", {"1"}},
                                   {"separate_batch", switched_off},
                                   {"input_type_rt", {"featuremap"}},
                                   {"input_layout_rt", {}},
                                   {"input_space_and_range", {"regular"}},
                                   {"std_value", {}}}});
    const Words& names = options_.input_order = split(text(inputs["input_name"]), ";");
    for_each_input(inputs["input_shape"], [&](size_t i, const std::string& spelling) {
      Shape shape;
      try {
        shape = parse_input_shape("=" + spelling).second;
      } catch (const InputError&) {
        fail(inputs["input_shape"], fmt::format("'{}' is not like 1x3x224x224", spelling));
      }
      if (i < names.size() && !names[i].empty()) {
        options_.input_shapes[names[i]] = shape;
      } else {
        preparation(i).shape = shape;
      }
    });
    for_each_input(inputs["input_type_train"], [&](size_t i, const std::string& colours) {
      preparation(i).is_bgr = colours == "bgr";
      if (colours != "rgb" && colours != "bgr" && colours != "gray" && colours != "featuremap") {
        ignore("input_type_train", colours);
      }
    });
    for_each_input(inputs["input_layout_train"], [&](size_t i, const std::string& layout) {
      preparation(i).channels_last =
          one_of({"NCHW", "NHWC"}, layout, inputs["input_layout_train"]) == "NHWC";
    });
    read_normalisations(inputs);
  }

  void read_normalisations(const YAML::Node& inputs) {
    const Words known{"no_preprocess", "data_mean", "data_scale", "data_mean_and_scale"};
    Words kinds = split(text(inputs["norm_type"]), ";");
    for_each_input(inputs["norm_type"], [&](size_t, const std::string& kind) {
      if (std::ranges::count(known, kind) == 0) {
        fail(inputs["norm_type"],
             fmt::format("unknown norm_type '{}'{}", kind, suggestion(kind, known)));
      }
    });
    for (const std::string part : {"mean", "scale"}) {
      const std::string key = part + "_value";
      Words lists = split(text(inputs[key]), ";");
      lists.resize(std::max(lists.size(), kinds.size()));
      kinds.resize(lists.size());
      for (size_t i = 0; i < lists.size(); ++i) {
        const std::vector<double> values = numbers(inputs[key], lists[i] == "None" ? "" : lists[i]);
        const bool is_used = kinds[i].find(part) != std::string::npos;
        if (is_used && values.empty()) {
          fail(inputs["norm_type"], fmt::format("{} needs a {}", kinds[i], key));
        }
        if (is_used && part == "mean") {
          preparation(i).means = values;
        } else if (is_used) {
          preparation(i).scales = values;
        } else if (!values.empty()) {
          ignore(key, "norm_type does not ask for it");
        }
      }
    }
  }

  void read_optimisation(const std::string& item, const std::string& source) {
    static const std::regex by_operator(R"(set_(\w{1,64})_(input|output)_(int8|int16))");
    constexpr size_t longest_item = 100;
    std::smatch parts;
    if (item == "set_all_nodes_int16") {
      options_.all_wide = true;
    } else if (item.size() > longest_item || !std::regex_match(item, parts, by_operator)) {
      ignore("optimization", item);
    } else if (parts[1] == "model" && parts[2] == "output") {
      options_.output_codes = parse_dtype(parts.str(3));
    } else if (operators().find(parts.str(1)) == nullptr) {
      ignore("optimization", item + ", which names no operator");
    } else {
      // Codes for an operator that is otherwise left in float ask for it on the accelerator.
      NodeOverride wish{parts.str(1), source, true};
      wish.selects = NodeOverride::Selects::op;
      if (parts[2] == "input") {
        wish.inputs = parse_dtype(parts.str(3));
      } else {
        wish.outputs = parse_dtype(parts.str(3));
      }
      options_.overrides.push_back(std::move(wish));
    }
  }

  void read_calibration(const YAML::Node& map) {
    // A picture is always read, whatever preprocess_on says.
    sort_keys(map,
              {.obeyed = {"cal_data_dir", "cal_data_type", "calibration_type", "max_percentile",
                          "run_on_cpu", "run_on_bpu", "optimization", "preprocess_on"},
               .ignored = {{"per_channel", switched_off}}});
    for_each_input(map["cal_data_type"], [&](size_t i, const std::string& type) {
      preparation(i).raw_type = parse_dtype(type);
      if (!preparation(i).raw_type) {
        fail(map["cal_data_type"], fmt::format("'{}' is not a type such as float32", type));
      }
    });
    for (const std::string& item : split(text(map["optimization"]), ",; ")) {
      if (!item.empty()) {
        read_optimisation(item, place(map["optimization"].Mark()));
      }
    }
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
    } else if (type == "load" || type == "skip") {
      ignore("calibration_type", type);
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
  }

  void read_model_section(const YAML::Node& model) {
    sort_keys(model, {.obeyed = {"march", "node_info", "set_node_data_type", "output_nodes"},
                      .harmless = {"onnx_model", "prototxt", "caffe_model", "working_dir",
                                   "output_model_file_prefix", "log_level", "debug_mode"},
                      .ignored = {{"layer_out_dump", switched_off},
                                  {"remove_node_type", {}},
                                  {"remove_node_name", {}}}});
    options_.march = text(model["march"]);
    if (!options_.march.empty()) {
      options_.march_source = place(model["march"].Mark());
    }
    for_each_input(model["output_nodes"],
                   [&](size_t, const std::string& name) { options_.output_nodes.push_back(name); });
    for (const char* key : {"set_node_data_type", "node_info"}) {
      if (model[key] && model[key].IsScalar()) {
        read_short_form(model[key]);
        continue;
      }
      for (const auto& entry : section(model, key)) {
        read_node(entry.first, entry.second);
      }
    }
  }

  /// "first:int16;second:int16" gives output types.
  void read_short_form(const YAML::Node& list) {
    for (const std::string& item : split(list.Scalar(), ";")) {
      const size_t colon = item.rfind(':');
      if (item.ends_with(":int16") || item.ends_with(":int8")) {
        options_.overrides.push_back({.node = item.substr(0, colon),
                                      .source = place(list.Mark()),
                                      .outputs = parse_dtype(item.substr(colon + 1))});
      } else if (!item.empty()) {
        fail(list, fmt::format("'{}' is not like NAME:int16", item));
      }
    }
  }

  std::optional<DType> codes(const YAML::Node& node) const {
    return parse_dtype(choice(node, {"int8", "int16"}));
  }

  void read_node(const YAML::Node& name, const YAML::Node& wishes) {
    const Words keys{"ON", "InputType", "OutputType"};
    NodeOverride result{text(name), place(name.Mark())};
    if (wishes.IsScalar() && wishes.Scalar().starts_with("int")) {
      result.outputs = codes(wishes);
    } else if (!wishes.IsMap()) {
      fail(name, "a node's entry must be a map of ON, InputType and OutputType");
    }
    for (const auto& entry : wishes) {
      const std::string key = text(entry.first);
      const auto index = key.starts_with("InputType")
                             ? parse_number<size_t>(key.substr(std::strlen("InputType")))
                             : std::nullopt;
      // YAML 1.1 reads a bare ON as a boolean, so a file that Python has saved again has `true`.
      if (key == "ON" || key == "true") {
        if (const std::string side = choice(entry.second, {"BPU", "CPU"}); !side.empty()) {
          result.accelerated = side == "BPU";
        }
      } else if (key == "OutputType") {
        result.outputs = codes(entry.second);
      } else if (key == "InputType") {
        result.inputs = codes(entry.second);
      } else if (index) {
        result.input_at[*index] = codes(entry.second).value_or(DType::int8);
      } else {
        fail(entry.first, fmt::format("unknown key '{}'{}", key, suggestion(key, keys)));
      }
    }
    options_.overrides.push_back(std::move(result));
  }

  std::filesystem::path path_;
  ModelOptions options_;
  Words ignored_;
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
