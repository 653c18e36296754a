#include "core/formats/tflite/reader.h"

#include <algorithm>
#include <cmath>

#include "core/formats/tflite/import.h"
#include "core/formats/tflite/sparsity.h"
#include "core/formats/tflite/table.h"
#include "core/ops/nnapi/operation.h"
#include "core/ops/unknown_operator.h"
#include "core/packing.h"

namespace opsweep {
namespace tflite {
namespace {

constexpr size_t largest_rank = 64;
constexpr size_t most_operands = 4096;
constexpr size_t longest_name = 4096;

template <class Item>
const Item& item_at(const std::vector<Item>& items, int64_t index, const char* what) {
  if (index < 0 || index >= std::ssize(items)) {
    throw InputError("it names {} {}, of {}", what, index, items.size());
  }
  return items[index];
}

/// Adds what is being read to any InputError.
template <class Action>
auto naming(const std::string& what, Action action) {
  try {
    return action();
  } catch (const InputError& error) {
    throw InputError("{}: {}", what, error.what());
  }
}

std::optional<Quantisation> read_quantisation(const Table& table, const TensorType& type) {
  const auto most = static_cast<size_t>(
      type.shape.empty() ? 1 : std::max<int64_t>(std::ranges::max(type.shape), 1));
  Quantisation codes{table.scalars<float>(slot::scale, most)};
  if (is_float(type.dtype) || type.dtype == DType::boolean ||
      std::ranges::all_of(codes.scales, [](float scale) { return scale == 0; })) {
    return std::nullopt;
  }
  if (!std::ranges::all_of(codes.scales,
                           [](float scale) { return std::isfinite(scale) && scale > 0; })) {
    throw InputError("one of its scales is not a positive number");
  }
  const std::vector<int64_t> zero_points = table.scalars<int64_t>(slot::zero_point, most);
  const int64_t zero = zero_points.empty() ? 0 : zero_points[0];
  if (zero < std::max<int64_t>(lowest_of(type.dtype), INT32_MIN) ||
      zero > std::min<int64_t>(highest_of(type.dtype), INT32_MAX)) {
    throw InputError("its zero point does not fit {}", name_of(type.dtype));
  }
  codes.zero_point = static_cast<int32_t>(zero);
  if (codes.per_channel()) {
    // Old converters gave a depthwise layer's bias the axis of its filter.
    codes.axis = type.shape.size() == 1 ? 0 : table.scalar<int32_t>(slot::quantised_axis);
    if (item_at(type.shape, codes.axis, "axis") != std::ssize(codes.scales)) {
      throw InputError("it has {} scales for {} channels", codes.scales.size(),
                       type.shape[codes.axis]);
    }
  }
  return codes;
}

/// Why opsweep cannot hold the tensor, if it cannot.
std::optional<std::string> obstacle_in(const Table& tensor) {
  const int code = tensor.scalar<uint8_t>(slot::type);
  if (!dtype_of(code)) {
    return fmt::format("its type, number {} in TFLite, is not one that opsweep has", code);
  }
  const Table codes = tensor.table(slot::quantisation);
  if (codes.scalar<uint8_t>(slot::details_type) != 0) {
    return "its quantisation is blockwise or custom, which opsweep does not read";
  }
  const std::vector<int64_t> zero_points = codes.scalars<int64_t>(slot::zero_point, SIZE_MAX);
  if (std::ranges::adjacent_find(zero_points, std::not_equal_to()) != zero_points.end()) {
    return "its zero points differ from channel to channel, which opsweep does not read";
  }
  return std::nullopt;
}

Attribute read_field(const Table& options, const Field& field) {
  switch (field.kind) {
    case Field::integer:
      return options.scalar<int32_t>(field.slot, field.initial);
    case Field::flag:
      return options.scalar<int8_t>(field.slot);
    case Field::real:
      return options.scalar<float>(field.slot);
    case Field::list: {
      const std::vector<int32_t> values = options.scalars<int32_t>(field.slot, largest_rank);
      return Integers(values.begin(), values.end());
    }
    default:
      return item_at(words_of(field.kind), options.scalar<int8_t>(field.slot),
                     field.attribute.c_str());
  }
}

/// The state of a recurrent layer before the first call.
Tensor state_at_rest(const TensorType& type) {
  constexpr int64_t largest_state = 1 << 26;
  if (type.elements() > largest_state) {
    throw InputError("a layer's state may have at most {} elements", largest_state);
  }
  Tensor state(type);
  for (int64_t i = 0; type.quantisation && i < state.size(); ++i) {
    state.set_integer(i, type.quantisation->zero_point);
  }
  return state;
}

Attributes read_options(const Table& op, const Builtin& builtin) {
  Attributes options;
  const bool has_options = op.scalar<uint8_t>(slot::options_type) == builtin.options;
  for (const Field& field : builtin.fields) {
    if (!has_options && op.has(slot::options)) {
      throw Contradiction("{} has the options of another operator", builtin.name);
    }
    Attribute value = read_field(op.table(slot::options), field);
    if (field.element >= 0) {
      Attribute& pair = options.try_emplace(field.attribute, Integers(2)).first->second;
      std::get<Integers>(pair)[field.element] = std::get<int64_t>(value);
    } else {
      options[field.attribute] = std::move(value);
    }
  }
  return options;
}

class Reader {
 public:
  Reader(std::string_view file, const Table& model, UnknownNodes unknown)
      : file_(file),
        unknown_(unknown),
        codes_(model.tables(slot::operator_codes)),
        buffers_(model.tables(slot::buffers)),
        subgraph_(item_at(model.tables(slot::subgraphs), 0, "subgraph")),
        tensors_(subgraph_.tables(slot::tensors)),
        names_(tensors_.size()) {}

  Graph read(const InputShapes& input_shapes) && {
    for (const int32_t index : subgraph_.scalars<int32_t>(slot::graph_inputs, most_operands)) {
      add_input(index, input_shapes);
    }
    for (const auto& [name, shape] : input_shapes) {
      if (std::ranges::count(graph_.inputs, name) == 0) {
        throw InputError("the model has no input '{}'; its inputs are {}", name,
                         fmt::join(graph_.inputs, ", "));
      }
    }
    int position = 0;
    for (const Table& op : subgraph_.tables(slot::operators)) {
      naming(fmt::format("operator {}", position++), [&] { add_operator(op); });
    }
    for (const int32_t index : subgraph_.scalars<int32_t>(slot::graph_outputs, most_operands)) {
      graph_.outputs.push_back(value_of(index));
    }
    for (const auto& [handle, state] : variables_) {
      if (std::ranges::count(graph_.inputs, state) == 0 && !graph_.is_output(state)) {
        graph_.outputs.push_back(state);
      }
    }
    return std::move(graph_);
  }

  std::vector<DeclaredInput> inputs() const {
    std::vector<DeclaredInput> declared;
    for (const int32_t index : subgraph_.scalars<int32_t>(slot::graph_inputs, most_operands)) {
      const Table& tensor = item_at(tensors_, index, "tensor");
      const std::vector<int32_t> sizes = tensor.scalars<int32_t>(
          tensor.has(slot::signature) ? slot::signature : slot::shape, largest_rank);
      declared.push_back({label(index), Shape(sizes.begin(), sizes.end())});
    }
    return declared;
  }

 private:
  std::string label(int32_t index) const {
    const std::string_view name = item_at(tensors_, index, "tensor").bytes(slot::name);
    return name.empty() ? fmt::format("tensor_{}", index)
                        : std::string(name.substr(0, longest_name));
  }

  TensorType declared_type(int32_t index) const {
    return naming(fmt::format("tensor '{}'", label(index)), [&] {
      const Table& tensor = tensors_[index];
      const std::optional<std::string> obstacle = obstacle_in(tensor);
      if (obstacle && unknown_ == UnknownNodes::refused) {
        throw InputError("{}", *obstacle);
      }
      const std::vector<int32_t> shape = tensor.scalars<int32_t>(slot::shape, largest_rank);
      TensorType type{.shape = {shape.begin(), shape.end()}};
      element_count(type.shape);  // throws for a size that is negative or overflows
      if (!obstacle) {
        type.dtype = dtype_of(tensor.scalar<uint8_t>(slot::type)).value();
        type.quantisation = read_quantisation(tensor.table(slot::quantisation), type);
      }
      return type;
    });
  }

  /// Gives a tensor its name in the graph. The file's names need not be unique.
  const std::string& define(int32_t index, Value value) {
    const std::string name = label(index);
    if (!names_[index].empty()) {
      throw InputError("tensor '{}' is defined twice", name);
    }
    names_[index] =
        graph_.unused_name(graph_.values.contains(name) ? fmt::format("{}_{}", name, index) : name);
    graph_.values[names_[index]] = std::move(value);
    return names_[index];
  }

  void add_input(int32_t index, const InputShapes& given) {
    TensorType type = declared_type(index);
    if (const auto shape = given.find(label(index)); shape != given.end()) {
      if (shape->second.size() != type.shape.size()) {
        throw InputError("input '{}' has rank {}, so its shape cannot be {}", shape->first,
                         type.shape.size(), to_string(shape->second));
      }
      is_resized_ = is_resized_ || type.shape != shape->second;
      type.shape = shape->second;
      element_count(type.shape);  // throws for a size that overflows
    }
    if (type.quantisation && type.quantisation->per_channel()) {
      throw InputError("input '{}' has a scale for each channel", label(index));
    }
    graph_.inputs.push_back(define(index, {type}));
  }

  /// The buffers of a large model follow its tables.
  std::string_view bytes_of(const Table& buffer) const {
    const auto offset = buffer.scalar<uint64_t>(slot::offset);
    const auto size = buffer.scalar<uint64_t>(slot::size);
    if (offset <= 1) {
      return buffer.bytes(slot::data);
    }
    if (offset > file_.size() || size > file_.size() - offset) {
      throw InputError("its data lies past the end of the file");
    }
    return file_.substr(offset, size);
  }

  /// A tensor that nothing has produced must be a constant.
  std::string value_of(int32_t index) {
    if (!item_at(names_, index, "tensor").empty()) {
      return names_[index];
    }
    const TensorType type = declared_type(index);
    if (obstacle_in(tensors_[index])) {
      return define(index, {type, true});
    }
    const Tensor data =
        naming(fmt::format("tensor '{}'", label(index)), [&] { return data_of(index, type); });
    return define(index, {type, true, data});
  }

  Tensor data_of(int32_t index, const TensorType& type) {
    const Table& tensor = tensors_[index];
    const std::string_view bytes =
        bytes_of(item_at(buffers_, tensor.scalar<uint32_t>(slot::buffer), "buffer"));
    if (tensor.has(slot::sparsity)) {
      return dense_tensor(tensor.table(slot::sparsity), type, bytes);
    }
    if (tensor.scalar<uint8_t>(slot::is_variable) != 0) {
      return state_at_rest(type);
    }
    if (bytes.empty() && type.elements() > 0) {
      throw InputError("it has no data, and no earlier operator produces it");
    }
    if (bits_of(type.dtype) < 8) {
      return unpacked(type, bytes);
    }
    const std::pair place(bytes.data(), bytes.size());
    if (!loaded_.contains(place)) {
      loaded_.emplace(place, Tensor::of_bytes(type, bytes));
    }
    return loaded_.at(place).viewed_as(type);
  }

  /// A variable's value before the call is an input, so the subgraph that first sets it is left
  /// out.
  bool handles_variable(const std::string& name, const std::vector<int32_t>& inputs,
                        const std::vector<int32_t>& outputs) {
    if (name == "ASSIGN_VARIABLE") {
      variables_[item_at(inputs, 0, "input")] = value_of(item_at(inputs, 1, "input"));
    } else if (name == "READ_VARIABLE") {
      const int32_t result = item_at(outputs, 0, "output");
      std::string& state = variables_[item_at(inputs, 0, "input")];
      if (state.empty()) {
        add_input(result, {});
        state = graph_.inputs.back();
      }
      label(result);  // throws for a tensor that the model lacks
      names_[result] = state;
    }
    return name == "ASSIGN_VARIABLE" || name == "READ_VARIABLE" || name == "VAR_HANDLE" ||
           name == "CALL_ONCE";
  }

  /// Throws InputError if one of the tensors has only a stand-in for its type.
  void require_readable(const std::vector<int32_t>& indices) const {
    for (const int32_t index : indices) {
      if (const auto obstacle = index == -1 ? std::nullopt : obstacle_in(tensors_[index])) {
        throw InputError("tensor '{}': {}", label(index), *obstacle);
      }
    }
  }

  std::vector<Quantisation> intermediates_of(const Table& op) const {
    std::vector<Quantisation> codes;
    for (const int32_t index : op.scalars<int32_t>(slot::intermediates, most_operands)) {
      codes.push_back(declared_type(index).quantisation.value_or(Quantisation()));
    }
    return codes;
  }

  void add_unknown(Node node, const std::string& reason) {
    // The file's sizes are for the inputs that it states.
    for (const std::string& name : node.outputs) {
      graph_.value(name).type.sizes = is_resized_ ? Sizes::unranked : Sizes::exact;
    }
    node.name =
        node.outputs.empty() ? fmt::format("operator_{}", graph_.nodes.size()) : node.outputs[0];
    mark_unknown(node, reason);
    graph_.nodes.push_back(std::move(node));
  }

  void add_operator(const Table& op) {
    const Table& code = item_at(codes_, op.scalar<uint32_t>(slot::opcode_index), "operator code");
    const std::string name = builtin_name(
        std::max<int32_t>(code.scalar<int8_t>(slot::small_code), code.scalar<int32_t>(slot::code)));
    const std::string custom(
        name == "CUSTOM" ? code.bytes(slot::custom_code).substr(0, longest_name) : "");
    const std::vector<int32_t> inputs = op.scalars<int32_t>(slot::inputs, most_operands);
    const std::vector<int32_t> outputs = op.scalars<int32_t>(slot::outputs, most_operands);
    if (handles_variable(name, inputs, outputs)) {
      return;
    }
    Node node{.op = "tflite." + (custom.empty() ? name : custom)};
    for (const int32_t index : inputs) {
      node.inputs.push_back(index == -1 ? "" : value_of(index));
    }
    for (const int32_t index : outputs) {
      node.outputs.push_back(define(index, {declared_type(index)}));
    }
    const size_t earlier_nodes = graph_.nodes.size();
    try {
      const auto builtin = std::ranges::find(builtins(), name, &Builtin::name);
      if (builtin == builtins().end()) {
        throw InputError("opsweep does not know TFLite's {} operator{}", name,
                         custom.empty() ? "" : fmt::format(" '{}'", custom));
      }
      require_readable(inputs);
      require_readable(outputs);
      import_operator(
          {*builtin, node.inputs, node.outputs, read_options(op, *builtin), intermediates_of(op)},
          graph_);
    } catch (const Contradiction&) {
      throw;
    } catch (const InputError& error) {
      if (unknown_ == UnknownNodes::refused) {
        throw;
      }
      graph_.nodes.resize(earlier_nodes);
      add_unknown(std::move(node), error.what());
    }
  }

  std::string_view file_;
  UnknownNodes unknown_;
  std::vector<Table> codes_;
  std::vector<Table> buffers_;
  Table subgraph_;
  std::vector<Table> tensors_;
  /// By tensor; empty until it is defined.
  std::vector<std::string> names_;
  /// Tensors may share a buffer.
  std::map<std::pair<const char*, size_t>, Tensor> loaded_;
  /// Each variable's present value, by the tensor that is its handle.
  std::map<int32_t, std::string> variables_;
  /// The user has given an input another shape than the file does.
  bool is_resized_ = false;
  Graph graph_{.opset = nnapi::opset};
};

template <class Use>
auto with_reader(std::string_view bytes, UnknownNodes unknown, Use use) {
  if (!is_tflite(bytes)) {
    throw InputError("not a TFLite model: it lacks the mark {}", identifier);
  }
  const auto* start = reinterpret_cast<const uint8_t*>(bytes.data());
  flatbuffers::Verifier verifier(start,
                                 std::min<size_t>(bytes.size(), FLATBUFFERS_MAX_BUFFER_SIZE - 1),
                                 /*max_depth=*/64, /*max_tables=*/UINT32_MAX);
  return use(Reader(bytes, Table::root(start, verifier), unknown));
}

}  // namespace
}  // namespace tflite

bool is_tflite(std::string_view bytes) {
  return bytes.size() >= 8 && bytes.substr(4, 4) == tflite::identifier;
}

Graph parse_tflite(std::string_view bytes, const InputShapes& input_shapes, UnknownNodes unknown) {
  return tflite::with_reader(
      bytes, unknown, [&](tflite::Reader reader) { return std::move(reader).read(input_shapes); });
}

std::vector<DeclaredInput> tflite_inputs(std::string_view bytes) {
  return tflite::with_reader(bytes, UnknownNodes::kept,
                             [](const tflite::Reader& reader) { return reader.inputs(); });
}

}  // namespace opsweep
