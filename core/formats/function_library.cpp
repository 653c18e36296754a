// A user's functions stay ONNX messages. `Gatherer` cuts one out of its library together with those
// that it calls, and checks them while their places are still known. The references get a call as
// its inlined nodes. An exported model gets the functions as they were written, unless one of their
// nodes means something else at the model's opset: then the function is written anew for that call.

#include "core/formats/function_library.h"

#include <algorithm>
#include <climits>
#include <set>

#include "core/formats/onnx_early_opsets.h"
#include "core/formats/onnx_functions.h"
#include "core/formats/onnx_messages.h"
#include "core/formats/onnx_newer_fields.h"
#include "core/formats/onnx_sparse.h"
#include "core/formats/onnx_text.h"
#include "core/formats/standard_graph.h"

namespace opsweep {
namespace {

using onnx::AttributeProto, onnx::FunctionProto, onnx::ModelProto, onnx::NodeProto;

ModelProto parse_library(const std::string& bytes) {
  ModelProto model;
  if (!model.ParseFromString(bytes)) {
    throw InputError("the functions cannot be read, or nest too deep");
  }
  return model;
}

/// A function may leave the standard's opset to its model.
std::string without_graph(ModelProto model) {
  ModelProto library;
  library.mutable_functions()->Swap(model.mutable_functions());
  library.mutable_opset_import()->Swap(model.mutable_opset_import());
  return library.SerializeAsString();
}

std::string key_of(const std::string& domain, const std::string& type) {
  return OperatorName{is_standard_domain(domain) ? "" : domain, type}.key();
}

/// Visits a node and those of its bodies, to any depth.
template <class NodeType, class Visit>
void visit_nodes(NodeType& node, const Visit& visit) {
  visit(node);
  for (int i = 0; i < node.attribute_size(); ++i) {
    for (int j = 0; j < node.attribute(i).g().node_size(); ++j) {
      if constexpr (std::is_const_v<NodeType>) {
        visit_nodes(node.attribute(i).g().node(j), visit);
      } else {
        visit_nodes(*node.mutable_attribute(i)->mutable_g()->mutable_node(j), visit);
      }
    }
  }
}

template <class Visit>
void visit_function(const FunctionProto& function, const Visit& visit) {
  for (const NodeProto& node : function.node()) {
    visit_nodes(node, visit);
  }
}

template <class Importer>
std::optional<int64_t> standard_opset(const Importer& importer) {
  for (const auto& import : importer.opset_import()) {
    if (is_standard_domain(import.domain())) {
      return import.version();
    }
  }
  return std::nullopt;
}

/// Leaves the version of a domain that is there already.
template <class Importer>
void import_domain(Importer& importer, const std::string& domain, int64_t version) {
  if (is_standard_domain(domain) ? !standard_opset(importer)
                                 : std::ranges::count(importer.opset_import(), domain,
                                                      &onnx::OperatorSetIdProto::domain) == 0) {
    auto& import = *importer.add_opset_import();
    import.set_domain(domain);
    import.set_version(version);
  }
}

std::vector<AttributeProto> defaults_of(const FunctionProto& function) {
  std::vector<AttributeProto> defaults;
  for (const std::string& bytes : field_by_number(function, function_defaults_field)) {
    if (!defaults.emplace_back().ParseFromString(bytes)) {
      throw InputError("the function '{}' has an unreadable default", function.name());
    }
  }
  return defaults;
}

/// A target file and its run may be far from the folder that such data lies in.
void refuse_external_data(const AttributeProto& attribute) {
  const auto is_external = [](const onnx::TensorProto& tensor) {
    return tensor.data_location() == onnx::TensorProto::EXTERNAL;
  };
  if (is_external(attribute.t()) || is_external(attribute.sparse_tensor().values()) ||
      is_external(attribute.sparse_tensor().indices()) ||
      std::ranges::any_of(attribute.g().initializer(), is_external)) {
    throw InputError("'{}' has external data; a function must hold its constants",
                     attribute.name());
  }
}

Attribute value_of(const AttributeProto& attribute) {
  refuse_external_data(attribute);
  onnx::GraphProto holder;
  holder.add_node()->set_op_type("Constant");
  *holder.mutable_node(0)->add_attribute() = attribute;
  return read_onnx_graph(holder).nodes.at(0).attributes.at(attribute.name());
}

/// Gathers one function and those that it calls, and checks them where a place can be named.
class Gatherer {
 public:
  explicit Gatherer(const FunctionLibrary& library)
      : library_(library), all_(parse_library(library.bytes)) {}

  OwnFunction gather(int index) && {
    used_ = {index};
    for (size_t next = 0; next < used_.size(); ++next) {
      check(used_[next]);
    }
    const FunctionProto& proto = all_.functions(index);
    OwnFunction function{.name = key_of(proto.domain(), proto.name()),
                         .inputs = {proto.input().begin(), proto.input().end()},
                         .outputs = {proto.output().begin(), proto.output().end()}};
    at(index, 0, [&] {
      check_name(proto);
      function.opset = opset();
      read_attributes(proto, function);
    });
    ModelProto kept;
    for (const int each : used_) {
      FunctionProto& copy = *kept.add_functions() = all_.functions(each);
      import_domain(copy, "", function.opset);
      visit_function(all_.functions(each),
                     [&](const NodeProto& node) { import_domain(copy, node.domain(), 1); });
    }
    function.library = kept.SerializeAsString();
    return function;
  }

 private:
  /// Position 0 is the function's own, and its nodes follow.
  template <class Action>
  void at(int function, int position, Action action) const {
    try {
      action();
    } catch (const InputError& error) {
      throw InputError("{}: {}", library_.places.at(function).at(position), error.what());
    }
  }

  static void check_name(const FunctionProto& proto) {
    if (!is_exported_whole({.domain = proto.domain()})) {
      throw InputError("the domain '{}' is opsweep's; give the function another", proto.domain());
    }
    if (proto.name().find('.') != std::string::npos ||
        key_of(proto.domain(), proto.name()).find(definition_mark) != std::string::npos) {
      throw InputError("an operator's name has no '.' or '{}'", definition_mark);
    }
    if (!overload_of(proto, function_overload_field).empty()) {
      throw InputError("an overload may be called, but cannot be an operator itself");
    }
    if (proto.input().empty() || proto.output().empty()) {
      throw InputError("the function '{}' needs an input and an output", proto.name());
    }
  }

  int opset() const {
    std::optional<int64_t> version;
    for (const int each : used_) {
      version = version ? version : standard_opset(all_.functions(each));
    }
    version = version ? version : standard_opset(all_);
    if (!version) {
      throw InputError(R"(the function names no ONNX opset, as in <opset_import: ["" : 18]>)");
    }
    if (*version < oldest_opset || *version > newest_opset) {
      throw InputError("opset {} is outside the supported {} to {}", *version, oldest_opset,
                       newest_opset);
    }
    return static_cast<int>(*version);
  }

  static void read_attributes(const FunctionProto& proto, OwnFunction& function) {
    for (const std::string& name : proto.attribute()) {
      function.attributes.push_back({name});
    }
    for (const AttributeProto& initial : defaults_of(proto)) {
      function.attributes.push_back({initial.name(), value_of(initial)});
      function.kinds.emplace(initial.name(), value_of(initial));
    }
    static const std::map<int, Attribute> samples{
        {AttributeProto::INT, int64_t{0}},
        {AttributeProto::FLOAT, 0.0F},
        {AttributeProto::STRING, std::string()},
        {AttributeProto::INTS, std::vector<int64_t>()},
        {AttributeProto::FLOATS, std::vector<float>()},
        {AttributeProto::STRINGS, std::vector<std::string>()},
        {AttributeProto::TENSOR, Tensor(TensorType())}};
    visit_function(proto, [&](const NodeProto& node) {
      for (const AttributeProto& attribute : node.attribute()) {
        if (!attribute.ref_attr_name().empty() && samples.contains(attribute.type())) {
          function.kinds.emplace(attribute.ref_attr_name(), samples.at(attribute.type()));
        }
      }
    });
  }

  /// -1 for a node that calls no function.
  int callee(const NodeProto& node) const {
    for (int i = 0; i < all_.functions_size(); ++i) {
      const FunctionProto& function = all_.functions(i);
      if (function.name() == node.op_type() && function.domain() == node.domain() &&
          overload_of(function, function_overload_field) ==
              overload_of(node, node_overload_field)) {
        return i;
      }
    }
    return -1;
  }

  void check_node(const NodeProto& node, const std::vector<std::string>& attributes) {
    if (const int called = callee(node); called >= 0) {
      if (std::ranges::count(used_, called) == 0) {
        used_.push_back(called);
      }
    } else if (const Operator& op = find_operator(key_of(node.domain(), node.op_type()));
               op.random || op.declared_only) {
      throw InputError("{} cannot define an operator, since {}", node.op_type(),
                       op.random ? "its results are random" : "no reference computes it");
    }
    for (const AttributeProto& attribute : node.attribute()) {
      refuse_external_data(attribute);
      const std::string& name = attribute.ref_attr_name();
      if (!name.empty() && std::ranges::count(attributes, name) == 0) {
        throw InputError("the function has no attribute '{}'{}", name,
                         suggestion(name, attributes));
      }
    }
  }

  void check(int index) {
    const FunctionProto& function = all_.functions(index);
    std::vector<std::string> attributes(function.attribute().begin(), function.attribute().end());
    std::set<std::string> defined{""};
    const auto define = [&](const std::string& name) {
      if (!name.empty() && !defined.insert(name).second) {
        throw InputError("'{}' is defined twice", name);
      }
    };
    const auto use = [&](const std::string& name) {
      if (!defined.contains(name)) {
        throw InputError("'{}' is not defined before it is used{}", name,
                         suggestion(name, {std::next(defined.begin()), defined.end()}));
      }
    };
    at(index, 0, [&] {
      if (is_standard_domain(function.domain())) {
        throw InputError(R"(the function '{}' needs a domain of its own, as in <domain: "acme">)",
                         function.name());
      }
      std::ranges::transform(defaults_of(function), std::back_inserter(attributes),
                             [](const AttributeProto& initial) { return initial.name(); });
      std::ranges::for_each(function.input(), define);
    });
    for (int position = 0; const NodeProto& node : function.node()) {
      at(index, ++position, [&] {
        visit_nodes(node, [&](const NodeProto& each) { check_node(each, attributes); });
        std::ranges::for_each(node.input(), use);
        std::ranges::for_each(node.output(), define);
      });
    }
    for (const std::string& name : function.output()) {
      if (name.empty() || !defined.contains(name)) {
        at(index, 0, [&] { throw InputError("no node gives the output '{}'", name); });
      }
    }
  }

  const FunctionLibrary& library_;
  ModelProto all_;
  std::vector<int> used_;
};

bool means_the_same_at(const ModelProto& library, int from, int to) {
  bool same = true;
  for (const FunctionProto& function : library.functions()) {
    visit_function(function, [&](const NodeProto& node) {
      const Operator* op = operators().find(key_of(node.domain(), node.op_type()));
      same = same && (op == nullptr || !changes_meaning(*op, from, to));
    });
  }
  return same;
}

/// The function written again for this one node, whose parts are of its model's opset.
FunctionProto specialised(const NodeView& node) {
  const OwnFunction& own = *node.op().function;
  const Graph parts = own.parts(node);
  FunctionProto function;
  function.set_domain(node.op().domain);
  function.set_name(OperatorName::of(own.name).type);
  for (const AttributeSpec& attribute : own.attributes) {
    function.add_attribute(attribute.name);
  }
  for (size_t i = 0; i < node.input_count(); ++i) {
    function.add_input(node.has_input(i) ? node.node().inputs[i] : fmt::format("absent_{}", i));
  }
  function.mutable_output()->Add(parts.outputs.begin(), parts.outputs.end());
  for (const auto& [name, value] : parts.values) {
    if (value.constant && std::ranges::count(node.node().inputs, name) == 0) {
      write_onnx_node({name, "Constant", {}, {name}, {{"value", value.data.value()}}},
                      *function.add_node());
    }
  }
  for (const Node& part : parts.nodes) {
    write_onnx_node(part, *function.add_node());
    import_domain(function, OperatorName::of(part.op).domain, 1);
  }
  return function;
}

}  // namespace

FunctionLibrary FunctionLibrary::of_text(std::string_view text, const std::string& source) {
  OnnxText parsed = parse_onnx_text(text, source);
  FunctionLibrary library{without_graph(std::move(parsed.model))};
  for (OnnxText::Places& places : parsed.functions) {
    places.nodes.insert(places.nodes.begin(), places.start);
    library.places.push_back(std::move(places.nodes));
  }
  return library;
}

FunctionLibrary FunctionLibrary::of_model(std::string_view model, const std::string& source) {
  ModelProto proto;
  if (model.size() > INT_MAX ||
      !proto.ParseFromArray(model.data(), static_cast<int>(model.size()))) {
    throw InputError("{}: neither UTF-8 text nor a whole ONNX model", source);
  }
  FunctionLibrary library;
  for (const FunctionProto& function : proto.functions()) {
    auto& places = library.places.emplace_back(1, fmt::format("{}: {}", source, function.name()));
    for (int i = 0; i < function.node_size(); ++i) {
      places.push_back(fmt::format("{}, node {}", places[0], i));
    }
  }
  library.bytes = without_graph(std::move(proto));
  return library;
}

std::vector<std::string> FunctionLibrary::names() const {
  const ModelProto model = parse_library(bytes);
  std::vector<std::string> keys;
  for (const FunctionProto& function : model.functions()) {
    const std::string overload = overload_of(function, function_overload_field);
    keys.push_back(key_of(function.domain(), function.name()) + (overload.empty() ? "" : ":") +
                   overload);
  }
  return keys;
}

OwnFunction FunctionLibrary::function(size_t index) const {
  return Gatherer(*this).gather(static_cast<int>(index));
}

Graph inlined_call(const OwnFunction& function, const Node& call) {
  ModelProto model = parse_library(function.library);
  write_onnx_node(call, *model.mutable_graph()->add_node());
  // Every value has one writer, so a call's outputs set it apart.
  inline_functions(model, function.opset, fmt::format("{}.", fmt::join(call.outputs, ",")));
  respell_early_nodes(*model.mutable_graph(), function.opset);
  check_sparse_size(model.graph());
  Graph body = read_onnx_graph(model.graph());
  body.opset = function.opset;
  return body;
}

bool changes_meaning(const Operator& op, int from, int to) {
  return op.upgrade &&
         std::ranges::upper_bound(op.versions, from) != std::ranges::upper_bound(op.versions, to);
}

void adopt_own_operators(const OwnOperators& own, ModelProto& model) {
  std::optional<int> opset;
  const auto adopt = [&](google::protobuf::RepeatedPtrField<NodeProto>& nodes) {
    for (int position = 0; NodeProto& outer : nodes) {
      visit_nodes(outer, [&](NodeProto& node) {
        const auto found = own.find(key_of(node.domain(), node.op_type()));
        if (found == own.end()) {
          return;
        }
        if (node.name().empty()) {
          node.set_name(fmt::format("{}_{}", node.op_type(), position));
        }
        node.set_op_type(found->second.substr(node.domain().size() + 1));
        opset = find_operator(found->second).function->opset;
      });
      ++position;
    }
  };
  adopt(*model.mutable_graph()->mutable_node());
  for (FunctionProto& function : *model.mutable_functions()) {
    adopt(*function.mutable_node());
  }
  if (opset && model.functions().empty()) {
    import_domain(model, "", *opset);
  }
}

void add_definition(const NodeView& node, ModelProto& model) {
  // The first versions with the defaults of a function's attributes, and with overloads and types.
  constexpr int64_t ir_of_defaults = 9;
  constexpr int64_t ir_of_overloads = 10;
  const OwnFunction& own = *node.op().function;
  ModelProto library = parse_library(own.library);
  if (!means_the_same_at(library, own.opset, node.opset())) {
    library.clear_functions();
    *library.add_functions() = specialised(node);
  }
  for (FunctionProto& function : *library.mutable_functions()) {
    const auto is_same = [&](const FunctionProto& other) {
      return other.name() == function.name() && other.domain() == function.domain() &&
             overload_of(other, function_overload_field) ==
                 overload_of(function, function_overload_field);
    };
    if (std::ranges::any_of(model.functions(), is_same)) {
      continue;
    }
    import_domain(model, function.domain(), 1);
    // ONNX wants one version of each domain in a model and its functions.
    for (auto& import : *function.mutable_opset_import()) {
      import.set_version(is_standard_domain(import.domain()) ? node.opset() : 1);
      import_domain(model, import.domain(), import.version());
    }
    const bool is_newer = !overload_of(function, function_overload_field).empty() ||
                          !field_by_number(function, function_types_field).empty();
    model.set_ir_version(std::max(model.ir_version(), is_newer ? ir_of_overloads : ir_of_defaults));
    *model.add_functions() = std::move(function);
  }
}

}  // namespace opsweep
