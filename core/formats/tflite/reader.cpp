#include "core/formats/tflite/reader.h"

#include <algorithm>
#include <cmath>

#include "core/formats/tflite/import.h"
#include "core/formats/tflite/table.h"
#include "core/ops/nnapi/operation.h"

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
  if (table.scalar<uint8_t>(slot::details_type) != 0) {
    throw InputError("its quantisation is blockwise or custom, which opsweep does not read");
  }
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
  if (std::ranges::count(zero_points, zero) != std::ssize(zero_points) ||
      zero < std::max<int64_t>(lowest_of(type.dtype), INT32_MIN) ||
      zero > std::min<int64_t>(highest_of(type.dtype), INT32_MAX)) {
    throw InputError("its zero points differ, or do not fit {}", name_of(type.dtype));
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

 private:
  std::string label(int32_t index) const {
    const std::string_view name = item_at(tensors_, index, "tensor").bytes(slot::name);
    return name.empty() ? fmt::format("tensor_{}", index)
                        : std::string(name.substr(0, longest_name));
  }

  TensorType declared_type(int32_t index) const {
    return naming(fmt::format("tensor '{}'", label(index)), [&] {
      const Table& tensor = tensors_[index];
      if (tensor.has(slot::sparsity)) {
        throw InputError("it is sparse, which opsweep does not read");
      }
      const std::vector<int32_t> shape = tensor.scalars<int32_t>(slot::shape, largest_rank);
      TensorType type{dtype_of(tensor.scalar<int8_t>(slot::type)), {shape.begin(), shape.end()}};
      element_count(type.shape);  // throws for a size that is negative or overflows
      type.quantisation = read_quantisation(tensor.table(slot::quantisation), type);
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
    const Tensor data = naming(fmt::format("tensor '{}'", label(index)), [&] {
      const std::string_view bytes =
          bytes_of(item_at(buffers_, tensors_[index].scalar<uint32_t>(slot::buffer), "buffer"));
      if (bytes.empty() && type.elements() > 0) {
        throw InputError("it has no data, and no earlier operator produces it");
      }
      const auto shared = loaded_.find({bytes.data(), bytes.size()});
      return shared != loaded_.end() ? shared->second.viewed_as(type)
                                     : loaded_
                                           .emplace(std::pair(bytes.data(), bytes.size()),
                                                    Tensor::of_bytes(type, bytes))
                                           .first->second;
    });
    return define(index, {type, true, data});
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

  void add_unknown(const std::string& name, const std::vector<int32_t>& inputs,
                   const std::vector<int32_t>& outputs) {
    Node node{.op = "tflite." + name};
    for (const int32_t index : inputs) {
      node.inputs.push_back(index == -1 ? "" : value_of(index));
    }
    for (const int32_t index : outputs) {
      node.outputs.push_back(define(index, {declared_type(index)}));
    }
    node.name = node.outputs[0];
    graph_.nodes.push_back(std::move(node));
  }

  void add_operator(const Table& op) {
    const Table& code = item_at(codes_, op.scalar<uint32_t>(slot::opcode_index), "operator code");
    const std::string name = builtin_name(
        std::max<int32_t>(code.scalar<int8_t>(slot::small_code), code.scalar<int32_t>(slot::code)));
    const std::vector<int32_t> inputs = op.scalars<int32_t>(slot::inputs, most_operands);
    const std::vector<int32_t> outputs = op.scalars<int32_t>(slot::outputs, most_operands);
    if (handles_variable(name, inputs, outputs)) {
      return;
    }
    const auto builtin = std::ranges::find(builtins(), name, &Builtin::name);
    if (builtin == builtins().end()) {
      const std::string custom(
          name == "CUSTOM" ? code.bytes(slot::custom_code).substr(0, longest_name) : "");
      if (unknown_ == UnknownNodes::refused || outputs.empty()) {
        throw InputError("opsweep does not know TFLite's {} operator{}", name,
                         name == "CUSTOM" ? fmt::format(" '{}'", custom) : "");
      }
      add_unknown(custom.empty() ? name : custom, inputs, outputs);
      return;
    }
    StoredOperator stored{*builtin};
    for (const int32_t index : inputs) {
      stored.inputs.push_back(index == -1 ? "" : value_of(index));
    }
    for (const int32_t index : outputs) {
      stored.outputs.push_back(define(index, {declared_type(index)}));
    }
    const bool has_options = op.scalar<uint8_t>(slot::options_type) == builtin->options;
    for (const Field& field : builtin->fields) {
      if (!has_options && op.has(slot::options)) {
        throw InputError("{} has the options of another operator", name);
      }
      Attribute value = read_field(op.table(slot::options), field);
      if (field.element >= 0) {
        Attribute& pair = stored.options.try_emplace(field.attribute, Integers(2)).first->second;
        std::get<Integers>(pair)[field.element] = std::get<int64_t>(value);
      } else {
        stored.options[field.attribute] = std::move(value);
      }
    }
    import_operator(stored, graph_);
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
  Graph graph_{.opset = nnapi::opset};
};

}  // namespace
}  // namespace tflite

bool is_tflite(std::string_view bytes) {
  return bytes.size() >= 8 && bytes.substr(4, 4) == tflite::identifier;
}

Graph parse_tflite(std::string_view bytes, const InputShapes& input_shapes, UnknownNodes unknown) {
  if (!is_tflite(bytes)) {
    throw InputError("not a TFLite model: it lacks the mark {}", tflite::identifier);
  }
  const auto* start = reinterpret_cast<const uint8_t*>(bytes.data());
  flatbuffers::Verifier verifier(start,
                                 std::min<size_t>(bytes.size(), FLATBUFFERS_MAX_BUFFER_SIZE - 1));
  return tflite::Reader(bytes, tflite::Table::root(start, verifier), unknown).read(input_shapes);
}

}  // namespace opsweep
