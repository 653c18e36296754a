#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/dtype.h"

/// What the reader and the writer both know of the .tflite format.
namespace opsweep::tflite {

constexpr const char* identifier = "TFL3";

/// The slots of the fields that opsweep uses, by table.
namespace slot {
enum Model { version, operator_codes, subgraphs, description, buffers };
enum OperatorCode { small_code, custom_code, code_version, code };
enum SubGraph { tensors, graph_inputs, graph_outputs, operators };
enum Tensor { shape, type, buffer, name, quantisation, is_variable, sparsity, signature, has_rank };
enum Sparsity { traversal_order, block_map, levels };
enum Level { level_format, dense_size, segments_type, segments, indices_type, indices };
enum Quantisation { scale = 2, zero_point, details_type, quantised_axis = 6 };
enum Operator { opcode_index, inputs, outputs, options_type, options, intermediates = 8 };
enum AddOptions { pot_scale_int16 = 1 };
enum Buffer { data, offset, size };
}  // namespace slot

/// Nothing for a type that opsweep does not have.
std::optional<DType> dtype_of(int type_code);
int type_code_of(DType type);

/// A number stands for an operator that is newer than opsweep's list.
std::string builtin_name(int code);
int builtin_code(std::string_view name);

/// One field of an operator's options.
struct Field {
  enum Kind { integer, flag, real, padding, activation, list };

  int slot;
  Kind kind;
  /// The attribute that it holds, and its place there if that is a list of two.
  std::string attribute;
  int element = -1;
  int initial = 0;
};

/// The words of a `padding` or an `activation`, by their numbers.
const std::vector<std::string>& words_of(Field::Kind kind);

/// A TFLite operator, and the one of ours that means the same.
struct Builtin {
  std::string name;
  std::string op;
  /// The number of its options table in the format's union, and that table's fields.
  int options = 0;
  std::vector<Field> fields;
  /// By position, the attribute that a constant input holds. Other inputs stay tensors.
  std::vector<std::string> inputs;
};

const std::vector<Builtin>& builtins();

}  // namespace opsweep::tflite
