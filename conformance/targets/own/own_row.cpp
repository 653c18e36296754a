#include "conformance/targets/own/own_row.h"

#include <algorithm>
#include <charconv>

#include "conformance/targets/own/function_operator.h"
#include "conformance/targets/own/signature_reader.h"
#include "core/files.h"
#include "core/formats/function_library.h"

namespace opsweep {
namespace {

/// A model always holds control characters, such as the tag of its first field.
bool is_plain_text(std::string_view bytes) {
  return std::ranges::none_of(
      bytes, [](unsigned char byte) { return byte < '\t' || ('\r' < byte && byte < ' '); });
}

std::string to_hexadecimal(std::string_view bytes) {
  std::string text;
  for (const unsigned char byte : bytes) {
    fmt::format_to(std::back_inserter(text), "{:02x}", byte);
  }
  return text;
}

std::string from_hexadecimal(std::string_view text) {
  std::string bytes;
  for (size_t i = 0; i + 1 < text.size(); i += 2) {
    unsigned char byte = 0;
    std::from_chars(&text[i], &text[i] + 2, byte, 16);
    bytes += static_cast<char>(byte);
  }
  return bytes;
}

/// Runs keep a target's files as text. Of a model they keep only the functions, in hexadecimal.
FunctionLibrary read_library(const TomlNode& name, std::map<std::string, std::string>& files) {
  const std::string path = std::filesystem::path(name.file()).parent_path() / name.text();
  const std::string of_model = path + " (its functions)";
  if (!files.contains(path) && !files.contains(of_model)) {
    std::string bytes = name.within([&] { return read_file(path); });
    const bool is_text = is_plain_text(bytes);
    if (!is_text) {
      bytes = FunctionLibrary::of_model(bytes, path).bytes;
    }
    if (bytes.size() > TomlNode::largest_file) {
      name.fail(fmt::format("the functions of {} are larger than 4 MiB", path));
    }
    if (is_text) {
      files[path] = bytes;
    } else {
      files[of_model] = to_hexadecimal(bytes);
    }
  }
  return files.contains(path)
             ? FunctionLibrary::of_text(files.at(path), path)
             : FunctionLibrary::of_model(from_hexadecimal(files.at(of_model)), path);
}

/// The function that `operator` or the row's key names, with or without its domain. A row need not
/// be named after the only one.
size_t chosen_function(const TomlNode& entry, const TomlNode& source,
                       const std::vector<std::string>& names) {
  if (names.empty()) {
    source.fail(R"(it holds no function; one begins as <domain: "acme", opset_import: ["" : 18]>)");
  }
  const std::string wanted = entry.text_or("operator", entry.key());
  const auto is_wanted = [&](const std::string& name) {
    return name == wanted || OperatorName::of(name).type == wanted;
  };
  const int64_t found = std::ranges::count_if(names, is_wanted);
  if (found == 0 && names.size() == 1 && entry.find("operator") == nullptr) {
    return 0;
  }
  if (found != 1) {
    source.fail(fmt::format("{} function is named '{}'; set 'operator' to one of {}",
                            found == 0 ? "no" : "more than one", wanted, fmt::join(names, ", ")));
  }
  return std::ranges::find_if(names, is_wanted) - names.begin();
}

/// Throws InputError, with the shapes, unless the row's initial case is valid in this type.
void try_initial_case(const Row& row, DType dtype) {
  const Signature& signature = *row.signature;
  const OwnFunction& function = *find_operator(row.op).function;
  Graph graph{.opset = row.opsets.front()};
  Node node{row.key, row.op};
  for (const Signature::SweptAttribute& attribute : signature.attributes) {
    node.attributes[attribute.name] = attribute.values.front();
  }
  Facts dimensions;
  for (const Signature::Dimension& dimension : signature.dimensions) {
    dimensions.emplace_back(dimension.values.empty() ? NodeView(graph, node).integer(dimension.name)
                                                     : dimension.values.front());
  }
  Shape leading{2, 3, 4, 5};
  leading.resize(signature.leading_rank());
  std::vector<std::string> tried;
  for (const Signature::Input& input : signature.inputs) {
    Value& value = graph.values[node.inputs.emplace_back(input.name)];
    value = {{input.type.value_or(dtype), input.shape(leading, dimensions)},
             input.supply == Signature::Supply::constant};
    if (input.values) {
      value.data = input.tensor(value.type);
    }
    tried.push_back(fmt::format("{} as {}", input.name, to_string(value.type)));
  }
  for (size_t i = 0; i < function.outputs.size(); ++i) {
    node.outputs.push_back(fmt::format("@{}", i));
  }
  try {
    define_outputs(graph, node);
  } catch (const InputError& error) {
    throw InputError("{} does not take {}: {}", function.name, fmt::join(tried, ", "),
                     error.what());
  }
}

DType real_dtype_of(const CaseType& type) { return type.quantised ? DType::float32 : type.dtype; }

std::vector<CaseType> listed_types(const TomlNode& list, const Row& row) {
  std::vector<std::string> names;
  std::ranges::transform(row.types, std::back_inserter(names), &CaseType::name);
  std::vector<CaseType> types;
  for (const TomlNode& item : list.items()) {
    const auto found = std::ranges::find(row.types, item.text(), &CaseType::name);
    if (found == row.types.end()) {
      item.fail(fmt::format("unknown type '{}'{}", item.text(), suggestion(item.text(), names)));
    }
    if (std::ranges::count(types, found->name, &CaseType::name) == 0) {
      item.within([&] { try_initial_case(row, real_dtype_of(*found)); });
      types.push_back(*found);
    }
  }
  if (types.empty()) {
    list.fail("'types' is empty");
  }
  return types;
}

}  // namespace

bool is_own_row(const TomlNode& entry) {
  return entry.find("function") != nullptr || entry.find("function_file") != nullptr;
}

std::vector<std::string> own_row_keys() {
  return {"function", "function_file", "types", "inputs", "dimensions", "attributes"};
}

void read_own_operator(const TomlNode& entry, Target& target, Row& row) {
  const TomlNode* text = entry.find("function");
  const TomlNode* file = entry.find("function_file");
  if (text != nullptr && file != nullptr) {
    file->fail(
        "a row has 'function' or 'function_file'; remove one, or set an inherited one to false");
  }
  if (text != nullptr && text->text().find('{') == std::string::npos) {
    text->fail("'function' is the text of a function; a path goes in 'function_file'");
  }
  const FunctionLibrary library =
      text != nullptr ? FunctionLibrary::of_text(text->text(), text->place() + ": function")
                      : read_library(*file, target.files);
  const TomlNode& source = text != nullptr ? *text : *file;
  OwnFunction function = library.function(chosen_function(entry, source, library.names()));
  row.signature = std::make_shared<const Signature>(read_signature(entry, function));
  std::vector<bool> has_own_type;
  for (const Signature::Input& input : row.signature->inputs) {
    has_own_type.push_back(input.type.has_value());
  }
  row.op = source.within([&] { return declare_function(std::move(function), has_own_type); });
  for (const Row& other : target.rows) {
    if (other.signature && other.op != row.op && public_name(other.op) == public_name(row.op)) {
      source.fail(fmt::format("the row {} gives {} another function, or other inputs a 'type'",
                              other.key, public_name(row.op)));
    }
  }
}

void choose_own_types(const TomlNode& entry, Row& row) {
  if (const TomlNode* list = entry.find("types")) {
    row.types = listed_types(*list, row);
    return;
  }
  const bool has_data =
      std::ranges::any_of(row.signature->inputs, [](auto& input) { return !input.type; });
  std::string objection;
  std::erase_if(row.types, [&](const CaseType& type) {
    if (has_data ? !(types::ieee | types::bfloat).contains(real_dtype_of(type))
                 : type.dtype != DType::float32) {
      return true;
    }
    try {
      try_initial_case(row, real_dtype_of(type));
      return false;
    } catch (const InputError& error) {
      objection = objection.empty() ? error.what() : objection;
      return true;
    }
  });
  if (row.types.empty()) {
    entry.fail(objection);
  }
}

void add_dimension_features(const Row& row, std::vector<Feature>& features) {
  // The knobs of every case and of a grid, and then those of the leading axes.
  std::vector<std::string> knobs{"output_type", "spell_defaults", "data"};
  constexpr int most_leading_axes = 11;
  for (int axis = 0; row.signature->leading_rank() > 0 && axis <= most_leading_axes; ++axis) {
    knobs.push_back(axis < most_leading_axes ? fmt::format("d{}", axis) : "rank");
  }
  for (size_t i = 0; i < row.signature->dimensions.size(); ++i) {
    const Signature::Dimension& dimension = row.signature->dimensions[i];
    const std::string& name = dimension.name;
    if (std::ranges::count(features, name, &Feature::name) > 0 ||
        std::ranges::count(features, "option." + name, &Feature::name) > 0 ||
        std::ranges::count(knobs, name) > 0) {
      throw InputError(
          "{}: '{}' already has a meaning in rules or cases, so it cannot name a dimension",
          row.place, name);
    }
    if (row.signature->determines(i)) {
      features.push_back({name, "a dimension of the inputs' shapes",
                          [signature = row.signature, i](const NodeView& node) {
                            return signature->dimensions_of(node)[i];
                          },
                          static_cast<double>(dimension.least)});
    }
  }
}

}  // namespace opsweep
