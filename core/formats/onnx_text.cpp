// Recursive descent, with one function for each message. A model and a function begin alike, and
// are told apart by their headers' keys and by the types that a graph's inputs and outputs must
// have.

#include "core/formats/onnx_text.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <functional>
#include <map>

#include "core/formats/onnx_newer_fields.h"
#include "core/formats/onnx_text_scanner.h"

namespace opsweep {
namespace {

using onnx::AttributeProto, onnx::TensorProto;

/// At their numbers in TensorProto.DataType.
constexpr std::array<std::string_view, 27> text_type_names{"",
                                                           "float",
                                                           "uint8",
                                                           "int8",
                                                           "uint16",
                                                           "int16",
                                                           "int32",
                                                           "int64",
                                                           "string",
                                                           "bool",
                                                           "float16",
                                                           "double",
                                                           "uint32",
                                                           "uint64",
                                                           "complex64",
                                                           "complex128",
                                                           "bfloat16",
                                                           "float8e4m3fn",
                                                           "float8e4m3fnuz",
                                                           "float8e5m2",
                                                           "float8e5m2fnuz",
                                                           "uint4",
                                                           "int4",
                                                           "float4e2m1",
                                                           "float8e8m0",
                                                           "uint2",
                                                           "int2"};

/// 0 if the word names no element type.
int element_type_named(std::string_view word) {
  const auto* found = std::ranges::find(text_type_names, word);
  return found == text_type_names.end() ? 0 : static_cast<int>(found - text_type_names.begin());
}

/// Each kind of attribute, and the kind that is a list of it.
constexpr std::array<std::pair<AttributeProto::AttributeType, AttributeProto::AttributeType>, 7>
    list_kinds{{{AttributeProto::FLOAT, AttributeProto::FLOATS},
                {AttributeProto::INT, AttributeProto::INTS},
                {AttributeProto::STRING, AttributeProto::STRINGS},
                {AttributeProto::TENSOR, AttributeProto::TENSORS},
                {AttributeProto::GRAPH, AttributeProto::GRAPHS},
                {AttributeProto::SPARSE_TENSOR, AttributeProto::SPARSE_TENSORS},
                {AttributeProto::TYPE_PROTO, AttributeProto::TYPE_PROTOS}}};

std::string in_case(std::string text, int (*change)(int)) {
  std::ranges::transform(text, text.begin(), [&](unsigned char c) { return change(c); });
  return text;
}

std::string kind_name(AttributeProto::AttributeType kind) {
  return in_case(AttributeProto::AttributeType_Name(kind), ::tolower);
}

template <class Message>
using Repeated = google::protobuf::RepeatedPtrField<Message>;

class OnnxTextParser {
 public:
  OnnxTextParser(std::string_view text, const std::string& source) : scan_(text, source) {}

  OnnxText parse() && {
    return starts_a_model() ? std::move(*this).parse_model() : std::move(*this).parse_functions();
  }

  OnnxText parse_model() && {
    result_.graph.start = scan_.place();
    model_header();
    graph(*result_.model.mutable_graph(), &result_.graph);
    return std::move(*this).parse_functions();
  }

  OnnxText parse_functions() && {
    while (!scan_.at_end()) {
      function(*result_.model.add_functions(), result_.functions.emplace_back(scan_.place()));
    }
    return std::move(result_);
  }

 private:
  /// Counts how deep types and graphs nest, so that no text overflows the stack.
  class Level {
   public:
    explicit Level(OnnxTextParser& parser) : depth_(parser.depth_) {
      constexpr int deepest = 24;
      if (++depth_ > deepest) {
        parser.scan_.fail(fmt::format("graphs or types nest more than {} deep", deepest));
      }
    }
    Level(const Level&) = delete;
    Level& operator=(const Level&) = delete;
    ~Level() { --depth_; }

   private:
    int& depth_;
  };

  /// Items with commas between them, up to and with the closing sign.
  template <class Item>
  void items(std::string_view close, Item item) {
    if (scan_.take(close)) {
      return;
    }
    do {
      item();
    } while (scan_.take(","));
    if (!scan_.take(close)) {
      scan_.fail_to_find(fmt::format("',' or '{}'", close));
    }
  }

  /// A function has a domain and none of the keys that only models have. With neither, it is a
  /// graph if its first result has a type.
  bool starts_a_model() const {
    TextScanner ahead = scan_;
    if (!ahead.take("<")) {
      return !ahead.at_end() && has_typed_results(ahead);
    }
    bool has_domain = false;
    while (!ahead.at_end() && !ahead.take(">")) {
      if (ahead.peek() == '"') {
        ahead.quoted();
      } else if (ahead.peek_word().empty()) {
        ahead.take(std::string(1, ahead.peek()));
      } else if (const std::string key = ahead.word("a key"); key == "domain") {
        has_domain = true;
      } else if (key == "ir_version" || key == "producer_name" || key == "producer_version" ||
                 key == "model_version" || key == "metadata_props") {
        return true;
      }
    }
    return !has_domain && has_typed_results(ahead);
  }

  static bool has_typed_results(TextScanner ahead) {
    while (!ahead.at_end() && !ahead.take("=>")) {
      ahead.take(std::string(1, ahead.peek()));
    }
    return ahead.take("(") && is_type_word(ahead.peek_word());
  }

  static bool is_type_word(std::string_view word) {
    return element_type_named(word) != 0 || word == "seq" || word == "map" || word == "optional" ||
           word == "sparse_tensor";
  }

  using Readers = std::map<std::string, std::function<void()>>;

  void header(const Readers& readers) {
    if (!scan_.take("<")) {
      return;
    }
    items(">", [&] {
      const std::string key(scan_.peek_word());
      if (!key.empty() && !readers.contains(key)) {
        std::vector<std::string> keys;
        std::ranges::transform(readers, std::back_inserter(keys), &Readers::value_type::first);
        scan_.fail(
            fmt::format("the header's key '{}' is not one of {}", key, fmt::join(keys, ", ")));
      }
      scan_.word("a key of the header");
      scan_.expect(":");
      readers.at(key)();
    });
  }

  void opsets(Repeated<onnx::OperatorSetIdProto>& imports) {
    scan_.expect("[");
    items("]", [&] {
      onnx::OperatorSetIdProto& import = *imports.Add();
      import.set_domain(scan_.quoted());
      scan_.expect(":");
      import.set_version(scan_.number<int64_t>("a version"));
    });
  }

  void string_pairs(Repeated<onnx::StringStringEntryProto>& pairs) {
    scan_.expect("[");
    items("]", [&] {
      onnx::StringStringEntryProto& pair = *pairs.Add();
      pair.set_key(scan_.quoted());
      scan_.expect(":");
      pair.set_value(scan_.quoted());
    });
  }

  void model_header() {
    onnx::ModelProto& model = result_.model;
    header({{"ir_version", [&] { model.set_ir_version(scan_.number<int64_t>("a version")); }},
            {"model_version", [&] { model.set_model_version(scan_.number<int64_t>("a version")); }},
            {"opset_import", [&] { opsets(*model.mutable_opset_import()); }},
            {"producer_name", [&] { model.set_producer_name(scan_.quoted()); }},
            {"producer_version", [&] { model.set_producer_version(scan_.quoted()); }},
            {"domain", [&] { model.set_domain(scan_.quoted()); }},
            {"doc_string", [&] { model.set_doc_string(scan_.quoted()); }},
            {"metadata_props", [&] { string_pairs(*model.mutable_metadata_props()); }}});
  }

  int element_type() {
    const int number = element_type_named(scan_.peek_word());
    if (number == 0) {
      scan_.fail_to_find("an element type such as float or int64");
    }
    scan_.word("a type");
    return number;
  }

  /// Without brackets it is a scalar, and with empty ones its rank is unknown.
  template <class Type>
  void shaped_type(Type& type) {
    type.set_elem_type(element_type());
    if (!scan_.take("[")) {
      type.mutable_shape();
      return;
    }
    items("]", [&] {
      auto& dimension = *type.mutable_shape()->add_dim();
      if (scan_.name_is_next()) {
        dimension.set_dim_param(scan_.name("a dimension"));
      } else if (!scan_.take("?")) {
        dimension.set_dim_value(scan_.number<int64_t>("a dimension"));
      }
    });
  }

  void type(onnx::TypeProto& proto) {
    const Level level(*this);
    if (element_type_named(scan_.peek_word()) != 0 || !is_type_word(scan_.peek_word())) {
      shaped_type(*proto.mutable_tensor_type());
      return;
    }
    const std::string kind = scan_.word("a type");
    scan_.expect("(");
    if (kind == "seq") {
      type(*proto.mutable_sequence_type()->mutable_elem_type());
    } else if (kind == "optional") {
      type(*proto.mutable_optional_type()->mutable_elem_type());
    } else if (kind == "map") {
      proto.mutable_map_type()->set_key_type(element_type());
      scan_.expect(",");
      type(*proto.mutable_map_type()->mutable_value_type());
    } else {
      shaped_type(*proto.mutable_sparse_tensor_type());
    }
    scan_.expect(")");
  }

  onnx::ValueInfoProto value_info() {
    onnx::ValueInfoProto value;
    if (is_type_word(scan_.peek_word())) {
      type(*value.mutable_type());
    }
    value.set_name(scan_.name("a name"));
    return value;
  }

  void tensor_element(TensorProto& tensor) {
    switch (tensor.data_type()) {
      case TensorProto::FLOAT:
      case TensorProto::COMPLEX64:
        return tensor.add_float_data(real());
      case TensorProto::DOUBLE:
      case TensorProto::COMPLEX128:
        return tensor.add_double_data(scan_.number<double>("a number"));
      case TensorProto::INT64:
        return tensor.add_int64_data(scan_.number<int64_t>("an integer"));
      case TensorProto::UINT32:
      case TensorProto::UINT64:
        return tensor.add_uint64_data(scan_.number<uint64_t>("an integer from 0"));
      case TensorProto::STRING:
        return tensor.add_string_data(scan_.quoted());
      default:
        return tensor.add_int32_data(
            scan_.number<int32_t>("an integer (a narrow float is written as its bits)"));
    }
  }

  void tensor_values(const onnx::TypeProto& type, TensorProto& tensor) {
    const auto& shape = type.tensor_type().shape().dim();
    if (!type.tensor_type().has_shape() ||
        !std::ranges::all_of(shape, [](auto& size) { return size.has_dim_value(); })) {
      scan_.fail("a tensor with values needs a shape of numbers");
    }
    tensor.set_data_type(type.tensor_type().elem_type());
    for (const auto& size : shape) {
      tensor.add_dims(size.dim_value());
    }
    if (scan_.peek() == '[') {
      tensor.set_data_location(TensorProto::EXTERNAL);
      string_pairs(*tensor.mutable_external_data());
      return;
    }
    scan_.expect("{");
    items("}", [&] { tensor_element(tensor); });
  }

  float real() { return scan_.number<float>("a number"); }

  /// A type is a tensor's if values follow it.
  void tensor_or_type(AttributeProto& value) {
    onnx::TypeProto declared;
    type(declared);
    if (scan_.peek() != '{' && scan_.peek() != '=' && scan_.peek() != '[' &&
        !scan_.name_is_next()) {
      value.set_type(AttributeProto::TYPE_PROTO);
      *value.mutable_tp() = std::move(declared);
      return;
    }
    value.set_type(AttributeProto::TENSOR);
    value.mutable_t()->set_name(scan_.name_is_next() ? scan_.name("a name") : "");
    scan_.take("=");
    tensor_values(declared, *value.mutable_t());
  }

  AttributeProto single_value(AttributeProto::AttributeType wanted) {
    const std::string place = scan_.place();
    AttributeProto value;
    if (scan_.integer_is_next() && wanted != AttributeProto::FLOAT) {
      value.set_type(AttributeProto::INT);
      value.set_i(scan_.number<int64_t>("an integer"));
    } else if (!scan_.peek_number().empty()) {
      value.set_type(AttributeProto::FLOAT);
      value.set_f(real());
    } else if (is_type_word(scan_.peek_word())) {
      tensor_or_type(value);
    } else if (scan_.peek() == '"' && wanted != AttributeProto::GRAPH) {
      value.set_type(AttributeProto::STRING);
      value.set_s(scan_.quoted());
    } else if (scan_.name_is_next()) {
      value.set_type(AttributeProto::GRAPH);
      graph(*value.mutable_g());
    } else {
      scan_.fail_to_find("a value");
    }
    if (wanted != AttributeProto::UNDEFINED && value.type() != wanted) {
      throw InputError("{}: expected a value of kind {}, not {}", place, kind_name(wanted),
                       kind_name(value.type()));
    }
    return value;
  }

  static void append(AttributeProto item, AttributeProto& list) {
    switch (item.type()) {
      case AttributeProto::INT:
        return list.add_ints(item.i());
      case AttributeProto::FLOAT:
        return list.add_floats(item.f());
      case AttributeProto::STRING:
        return list.add_strings(item.s());
      case AttributeProto::TENSOR:
        return list.add_tensors()->Swap(item.mutable_t());
      case AttributeProto::GRAPH:
        return list.add_graphs()->Swap(item.mutable_g());
      default:
        return list.add_type_protos()->Swap(item.mutable_tp());
    }
  }

  /// The first item says what the list holds, unless its kind is given.
  void list_value(AttributeProto& list) {
    using Kinds = decltype(list_kinds)::value_type;
    const auto* kinds = std::ranges::find(list_kinds, list.type(), &Kinds::second);
    if (list.has_type() && kinds == list_kinds.end()) {
      scan_.fail(fmt::format("expected one {}, not a list", kind_name(list.type())));
    }
    scan_.expect("[");
    if (!list.has_type() && scan_.peek() == ']') {
      scan_.fail(fmt::format("an empty list needs its kind, as in '{}: ints = []'", list.name()));
    }
    items("]", [&] {
      AttributeProto item =
          single_value(list.has_type() ? kinds->first : AttributeProto::UNDEFINED);
      kinds = std::ranges::find(list_kinds, item.type(), &Kinds::first);
      list.set_type(kinds->second);
      append(std::move(item), list);
    });
  }

  /// From after its name.
  AttributeProto attribute(const std::string& name) {
    AttributeProto proto;
    proto.set_name(name);
    if (scan_.take(":")) {
      AttributeProto::AttributeType kind{};
      if (!AttributeProto::AttributeType_Parse(in_case(std::string(scan_.peek_word()), ::toupper),
                                               &kind)) {
        scan_.fail_to_find("a kind of attribute, such as float, int, ints, string or tensor");
      }
      scan_.word("a kind");
      if (kind != AttributeProto::UNDEFINED) {
        proto.set_type(kind);
      }
    }
    scan_.expect("=");
    if (scan_.take("@")) {
      proto.set_ref_attr_name(scan_.name("an attribute's name"));
    } else if (scan_.peek() == '[') {
      list_value(proto);
    } else {
      proto.MergeFrom(single_value(proto.type()));
    }
    return proto;
  }

  void node_attributes(onnx::NodeProto& node) {
    if (scan_.take("<")) {
      items(">", [&] { *node.add_attribute() = attribute(scan_.word("an attribute's name")); });
    }
  }

  /// Nothing before a comma stands for an absent value.
  void value_names(Repeated<std::string>& names) {
    while (scan_.name_is_next() || scan_.peek() == ',') {
      names.Add(scan_.peek() == ',' ? "" : scan_.name("a name"));
      if (!scan_.take(",")) {
        return;
      }
    }
  }

  void node(onnx::NodeProto& proto) {
    if (scan_.take("[")) {
      proto.set_name(scan_.name_is_next() ? scan_.name("a name") : "");
      scan_.expect("]");
    }
    value_names(*proto.mutable_output());
    if (!scan_.take("=")) {
      scan_.fail_to_find(proto.output().empty() ? "a node or '}'" : "'='");
    }
    std::vector<std::string> path;
    do {
      path.push_back(scan_.word("an operator"));
    } while (scan_.take("."));
    proto.set_op_type(path.back());
    proto.set_domain(fmt::format("{}", fmt::join(path.begin(), path.end() - 1, ".")));
    if (scan_.take(":")) {
      add_field_by_number(proto, node_overload_field, scan_.word("an overload"));
    }
    node_attributes(proto);
    scan_.expect("(");
    value_names(*proto.mutable_input());
    if (!scan_.take(")")) {
      scan_.fail_to_find(scan_.peek_number().empty() ? "',' or ')'"
                                                     : "a name (a number needs a Constant node)");
    }
    node_attributes(proto);
  }

  void nodes(Repeated<onnx::NodeProto>& list, OnnxText::Places* places) {
    scan_.expect("{");
    while (!scan_.take("}")) {
      if (places != nullptr) {
        places->nodes.push_back(scan_.place());
      }
      node(*list.Add());
    }
  }

  /// False if no values follow.
  bool initializer(const onnx::ValueInfoProto& value, onnx::GraphProto& proto) {
    if (!scan_.take("=")) {
      return false;
    }
    TensorProto& tensor = *proto.add_initializer();
    tensor.set_name(value.name());
    tensor_values(value.type(), tensor);
    return true;
  }

  void graph(onnx::GraphProto& proto, OnnxText::Places* places = nullptr) {
    const Level level(*this);
    proto.set_name(scan_.name("a graph's name"));
    if (scan_.take("(")) {
      items(")", [&] { initializer(*proto.add_input() = value_info(), proto); });
    }
    scan_.expect("=>");
    scan_.expect("(");
    items(")", [&] { *proto.add_output() = value_info(); });
    if (scan_.take("<")) {
      items(">", [&] {
        if (onnx::ValueInfoProto value = value_info(); !initializer(value, proto)) {
          *proto.add_value_info() = std::move(value);
        }
      });
    }
    nodes(*proto.mutable_node(), places);
  }

  std::string function_value(onnx::FunctionProto& proto) {
    const onnx::ValueInfoProto value = value_info();
    if (value.has_type()) {
      add_field_by_number(proto, function_types_field, value.SerializeAsString());
    }
    return value.name();
  }

  void function_attribute(onnx::FunctionProto& proto) {
    const std::string name = scan_.name("an attribute's name");
    if (scan_.peek() == ':' || scan_.peek() == '=') {
      add_field_by_number(proto, function_defaults_field, attribute(name).SerializeAsString());
    } else {
      proto.add_attribute(name);
    }
  }

  void function(onnx::FunctionProto& proto, OnnxText::Places& places) {
    header({{"domain", [&] { proto.set_domain(scan_.quoted()); }},
            {"opset_import", [&] { opsets(*proto.mutable_opset_import()); }},
            {"doc_string", [&] { proto.set_doc_string(scan_.quoted()); }},
            {"overload",
             [&] { add_field_by_number(proto, function_overload_field, scan_.quoted()); }}});
    proto.set_name(scan_.name("a function's name"));
    if (scan_.take("<")) {
      items(">", [&] { function_attribute(proto); });
    }
    scan_.expect("(");
    items(")", [&] { proto.add_input(function_value(proto)); });
    scan_.expect("=>");
    scan_.expect("(");
    items(")", [&] { proto.add_output(function_value(proto)); });
    if (scan_.take("<")) {
      items(">", [&] { function_value(proto); });
    }
    nodes(*proto.mutable_node(), &places);
  }

  TextScanner scan_;
  OnnxText result_;
  int depth_ = 0;
};

}  // namespace

OnnxText parse_onnx_text(std::string_view text, const std::string& source) {
  return OnnxTextParser(text, source).parse();
}

OnnxText parse_onnx_model_text(std::string_view text, const std::string& source) {
  return OnnxTextParser(text, source).parse_model();
}

}  // namespace opsweep
