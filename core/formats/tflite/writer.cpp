#include "core/formats/tflite/writer.h"

#include <algorithm>

#include <flatbuffers/flatbuffers.h>

#include "core/formats/tflite/export.h"

namespace opsweep {
namespace tflite {
namespace {

using Offset = flatbuffers::Offset<void>;

class Writer {
 public:
  explicit Writer(const Graph& graph) : graph_(graph) {
    builder_.ForceDefaults(true);
    buffers_.push_back(table({}));
  }

  std::string write() {
    const Offset inputs = indices(graph_.inputs);
    std::vector<Offset> operators;
    for (const Node& node : graph_.nodes) {
      operators.push_back(add_operator(node));
    }
    const Offset outputs = indices(graph_.outputs);
    const Offset subgraph = table({{slot::tensors, list(tensors_)},
                                   {slot::graph_inputs, inputs},
                                   {slot::graph_outputs, outputs},
                                   {slot::operators, list(operators)}});
    builder_.Finish(table({{slot::version, 3},
                           {slot::operator_codes, list(codes_)},
                           {slot::subgraphs, list(std::vector{subgraph})},
                           {slot::description, builder_.CreateString("opsweep").Union()},
                           {slot::buffers, list(buffers_)}}),
                    identifier);
    return {reinterpret_cast<const char*>(builder_.GetBufferPointer()), builder_.GetSize()};
  }

 private:
  using Fields = std::vector<std::pair<int, std::variant<int32_t, int8_t, float, Offset>>>;

  Offset table(const Fields& fields) {
    const flatbuffers::uoffset_t start = builder_.StartTable();
    for (const auto& [slot, value] : fields) {
      const flatbuffers::voffset_t field = flatbuffers::FieldIndexToOffset(slot);
      std::visit(
          [&]<class T>(T held) {
            if constexpr (std::is_same_v<T, Offset>) {
              builder_.AddOffset(field, held);
            } else {
              builder_.AddElement<T>(field, held, 0);
            }
          },
          value);
    }
    return builder_.EndTable(start);
  }

  template <class T>
  Offset list(const std::vector<T>& items) {
    return builder_.CreateVector(items).Union();
  }

  Offset int32_list(const std::vector<int64_t>& values) {
    if (!std::ranges::all_of(values, [](int64_t value) { return std::in_range<int32_t>(value); })) {
      throw InputError("TFLite has no sizes past 2^31");
    }
    return list(std::vector<int32_t>(values.begin(), values.end()));
  }

  int32_t add_buffer(const std::string& name, const Value& value) {
    constexpr size_t alignment = 16;
    if (!value.constant) {
      return 0;
    }
    if (!value.data) {
      throw InputError("a TFLite model needs the values of '{}'", name);
    }
    const std::string_view bytes = value.data->chars();
    if (builder_.GetSize() + bytes.size() > FLATBUFFERS_MAX_BUFFER_SIZE / 2) {
      throw InputError("opsweep writes TFLite models of up to 1 GiB");
    }
    builder_.ForceVectorAlignment(bytes.size(), 1, alignment);
    buffers_.push_back(
        table({{slot::data, builder_.CreateVector(bytes.data(), bytes.size()).Union()}}));
    return static_cast<int32_t>(buffers_.size()) - 1;
  }

  Offset add_tensor(const std::string& name) {
    const Value& value = graph_.value(name);
    Fields fields{{slot::shape, int32_list(value.type.shape)},
                  {slot::type, static_cast<int8_t>(type_code_of(value.type.dtype))},
                  {slot::buffer, add_buffer(name, value)},
                  {slot::name, builder_.CreateString(name).Union()}};
    if (value.type.shape.empty() && !value.constant) {
      // Without this, converters read an empty shape as an unknown rank.
      fields.emplace_back(slot::has_rank, int8_t{1});
    }
    if (const std::optional<Quantisation>& codes = value.type.quantisation) {
      const std::vector<int64_t> zero_points(codes->scales.size(), codes->zero_point);
      fields.emplace_back(slot::quantisation, table({{slot::scale, list(codes->scales)},
                                                     {slot::zero_point, list(zero_points)},
                                                     {slot::quantised_axis, codes->axis}}));
    }
    return table(fields);
  }

  Offset indices(const std::vector<std::string>& names) {
    std::vector<int32_t> result;
    for (const std::string& name : names) {
      if (!name.empty() && index_of_.emplace(name, tensors_.size()).second) {
        tensors_.push_back(add_tensor(name));
      }
      result.push_back(name.empty() ? -1 : index_of_.at(name));
    }
    return list(result);
  }

  Fields::value_type::second_type stored(const Field& field, const Attribute& value) {
    switch (field.kind) {
      case Field::integer:
        return static_cast<int32_t>(field.element < 0 ? std::get<int64_t>(value)
                                                      : std::get<Shape>(value)[field.element]);
      case Field::flag:
        return static_cast<int8_t>(std::get<int64_t>(value));
      case Field::real:
        return std::get<float>(value);
      case Field::list:
        return int32_list(std::get<Shape>(value));
      default:
        const std::vector<std::string>& words = words_of(field.kind);
        return static_cast<int8_t>(std::ranges::find(words, std::get<std::string>(value)) -
                                   words.begin());
    }
  }

  Offset add_operator(const Node& node) {
    const int code = builtin_code(node.op);
    if (code_index_.emplace(code, codes_.size()).second) {
      Fields fields{{slot::small_code, static_cast<int8_t>(std::min(code, INT8_MAX))},
                    {slot::code, code}};
      if (node.op == "BROADCAST_TO") {
        fields.emplace_back(slot::code_version, 2);  // its first
      }
      codes_.push_back(table(fields));
    }
    Fields fields{{slot::opcode_index, code_index_.at(code)},
                  {slot::inputs, indices(node.inputs)},
                  {slot::outputs, indices(node.outputs)}};
    const Builtin& builtin = *std::ranges::find(builtins(), node.op, &Builtin::name);
    if (builtin.options != 0) {
      Fields options;
      for (const Field& field : builtin.fields) {
        if (const auto value = node.attributes.find(field.attribute);
            value != node.attributes.end()) {
          options.emplace_back(field.slot, stored(field, value->second));
        }
      }
      if ((node.op == "ADD" || node.op == "SUB") &&
          graph_.value(node.outputs[0]).type.dtype == DType::int16) {
        // By default, scales that are all powers of two select a kernel that takes few of them.
        options.emplace_back(slot::pot_scale_int16, int8_t{0});
      }
      fields.emplace_back(slot::options_type, static_cast<int8_t>(builtin.options));
      fields.emplace_back(slot::options, table(options));
    }
    return table(fields);
  }

  const Graph& graph_;
  flatbuffers::FlatBufferBuilder builder_;
  std::vector<Offset> buffers_;
  std::vector<Offset> tensors_;
  std::vector<Offset> codes_;
  std::map<std::string, int32_t> index_of_;
  std::map<int, int32_t> code_index_;
};

}  // namespace
}  // namespace tflite

TfliteModel write_tflite(const Graph& graph, TfliteUse use) {
  try {
    TfliteModel model;
    Graph stored{graph.opset, {}, graph.values, graph.inputs, graph.outputs};
    for (const Node& node : graph.nodes) {
      model.results.push_back(tflite::export_node({graph, node}, stored));
      if (use == TfliteUse::running) {
        tflite::check_codes({graph, node});
      }
    }
    model.bytes = tflite::Writer(stored).write();
    return model;
  } catch (const InputError& error) {
    return {.objection = error.what()};
  }
}

}  // namespace opsweep
