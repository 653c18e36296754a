#include "core/formats/tflite/schema.h"

#include <algorithm>
#include <sstream>

#include "core/error.h"

namespace opsweep::tflite {
namespace {

constexpr std::pair<int, DType> type_codes[]{
    {0, DType::float32},  {1, DType::float16},  {2, DType::int32},   {3, DType::uint8},
    {4, DType::int64},    {6, DType::boolean},  {7, DType::int16},   {9, DType::int8},
    {10, DType::float64}, {12, DType::uint64},  {15, DType::uint32}, {16, DType::uint16},
    {17, DType::int4},    {18, DType::bfloat16}};

/// In the order of their codes.
constexpr const char* all_names =
    "ADD AVERAGE_POOL_2D CONCATENATION CONV_2D DEPTHWISE_CONV_2D DEPTH_TO_SPACE DEQUANTIZE "
    "EMBEDDING_LOOKUP FLOOR FULLY_CONNECTED HASHTABLE_LOOKUP L2_NORMALIZATION L2_POOL_2D "
    "LOCAL_RESPONSE_NORMALIZATION LOGISTIC LSH_PROJECTION LSTM MAX_POOL_2D MUL RELU RELU_N1_TO_1 "
    "RELU6 RESHAPE RESIZE_BILINEAR RNN SOFTMAX SPACE_TO_DEPTH SVDF TANH CONCAT_EMBEDDINGS "
    "SKIP_GRAM CALL CUSTOM EMBEDDING_LOOKUP_SPARSE PAD UNIDIRECTIONAL_SEQUENCE_RNN GATHER "
    "BATCH_TO_SPACE_ND SPACE_TO_BATCH_ND TRANSPOSE MEAN SUB DIV SQUEEZE "
    "UNIDIRECTIONAL_SEQUENCE_LSTM STRIDED_SLICE BIDIRECTIONAL_SEQUENCE_RNN EXP TOPK_V2 SPLIT "
    "LOG_SOFTMAX DELEGATE BIDIRECTIONAL_SEQUENCE_LSTM CAST PRELU MAXIMUM ARG_MAX MINIMUM LESS NEG "
    "PADV2 GREATER GREATER_EQUAL LESS_EQUAL SELECT SLICE SIN TRANSPOSE_CONV SPARSE_TO_DENSE TILE "
    "EXPAND_DIMS EQUAL NOT_EQUAL LOG SUM SQRT RSQRT SHAPE POW ARG_MIN FAKE_QUANT REDUCE_PROD "
    "REDUCE_MAX PACK LOGICAL_OR ONE_HOT LOGICAL_AND LOGICAL_NOT UNPACK REDUCE_MIN FLOOR_DIV "
    "REDUCE_ANY SQUARE ZEROS_LIKE FILL FLOOR_MOD RANGE RESIZE_NEAREST_NEIGHBOR LEAKY_RELU "
    "SQUARED_DIFFERENCE MIRROR_PAD ABS SPLIT_V UNIQUE CEIL REVERSE_V2 ADD_N GATHER_ND COS WHERE "
    "RANK ELU REVERSE_SEQUENCE MATRIX_DIAG QUANTIZE MATRIX_SET_DIAG ROUND HARD_SWISH IF WHILE "
    "NON_MAX_SUPPRESSION_V4 NON_MAX_SUPPRESSION_V5 SCATTER_ND SELECT_V2 DENSIFY SEGMENT_SUM "
    "BATCH_MATMUL PLACEHOLDER_FOR_GREATER_OP_CODES CUMSUM CALL_ONCE BROADCAST_TO RFFT2D CONV_3D "
    "IMAG REAL COMPLEX_ABS HASHTABLE HASHTABLE_FIND HASHTABLE_IMPORT HASHTABLE_SIZE REDUCE_ALL "
    "CONV_3D_TRANSPOSE VAR_HANDLE READ_VARIABLE ASSIGN_VARIABLE BROADCAST_ARGS "
    "RANDOM_STANDARD_NORMAL BUCKETIZE RANDOM_UNIFORM MULTINOMIAL GELU DYNAMIC_UPDATE_SLICE "
    "RELU_0_TO_1 UNSORTED_SEGMENT_PROD UNSORTED_SEGMENT_MAX UNSORTED_SEGMENT_SUM ATAN2 "
    "UNSORTED_SEGMENT_MIN SIGN BITCAST BITWISE_XOR RIGHT_SHIFT ";

const std::vector<std::string>& names() {
  static const std::vector<std::string> list = [] {
    std::istringstream words(all_names);
    return std::vector(std::istream_iterator<std::string>(words), {});
  }();
  return list;
}

using Fields = std::vector<Field>;

Field activation_at(int slot) { return {slot, Field::activation, "activation"}; }

/// Widths come before heights.
Fields window(Fields others) {
  others.insert(others.end(), {{0, Field::padding, "padding"},
                               {1, Field::integer, "strides", 1},
                               {2, Field::integer, "strides", 0}});
  return others;
}

Fields dilated_window(int first, Fields others = {}) {
  others.insert(others.end(), {activation_at(first),
                               {first + 1, Field::integer, "dilations", 1, 1},
                               {first + 2, Field::integer, "dilations", 0, 1}});
  return window(std::move(others));
}

Fields resize(int first) {
  return {{first, Field::flag, "align_corners"}, {first + 1, Field::flag, "half_pixel_centers"}};
}

Fields lstm(Fields others) {
  others.insert(
      others.end(),
      {activation_at(0), {1, Field::real, "cell_clip"}, {2, Field::real, "projection_clip"}});
  return others;
}

std::vector<Builtin> list_builtins() {
  const Fields fused{activation_at(0)};
  const Fields pool = window(
      {{3, Field::integer, "filter", 1}, {4, Field::integer, "filter", 0}, activation_at(5)});
  const Fields reducer{{0, Field::flag, "keep_dims"}};
  const Fields block{{0, Field::integer, "block_size"}};
  const Fields index_type{{0, Field::flag, "output_type"}};
  std::vector<Builtin> list{
      {"ADD", "nnapi.ADD", 11, fused},
      {"ARG_MAX", "nnapi.ARGMAX", 40, index_type, {"", "axis"}},
      {"ARG_MIN", "nnapi.ARGMIN", 57, index_type, {"", "axis"}},
      {"AVERAGE_POOL_2D", "nnapi.AVERAGE_POOL_2D", 5, pool},
      {"BATCH_MATMUL",
       "nnapi.BATCH_MATMUL",
       101,
       {{0, Field::flag, "adj_x"}, {1, Field::flag, "adj_y"}}},
      {"BATCH_TO_SPACE_ND", "nnapi.BATCH_TO_SPACE_ND", 0, {}, {"", "block", "crops"}},
      {"CONCATENATION", "nnapi.CONCATENATION", 10, {{0, Field::integer, "axis"}, activation_at(1)}},
      {"CONV_2D", "nnapi.CONV_2D", 1, dilated_window(3)},
      {"DEPTH_TO_SPACE", "nnapi.DEPTH_TO_SPACE", 94, block},
      {"DEPTHWISE_CONV_2D", "nnapi.DEPTHWISE_CONV_2D", 2,
       dilated_window(4, {{3, Field::integer, "multiplier"}})},
      {"DIV", "nnapi.DIV", 29, fused},
      {"EXPAND_DIMS", "nnapi.EXPAND_DIMS", 0, {}, {"", "axis"}},
      {"FILL", "nnapi.FILL", 0, {}, {"shape", ""}},
      {"FLOOR_DIV", "nnapi.DIV"},
      {"FULLY_CONNECTED",
       "nnapi.FULLY_CONNECTED",
       8,
       {activation_at(0), {1, Field::flag, "weights_format"}, {2, Field::flag, "keep_dims"}}},
      {"GATHER",
       "nnapi.GATHER",
       23,
       {{0, Field::integer, "axis"}, {1, Field::integer, "batch_dims"}}},
      {"L2_NORMALIZATION", "nnapi.L2_NORMALIZATION", 12, fused},
      {"L2_POOL_2D", "nnapi.L2_POOL_2D", 5, pool},
      {"LOCAL_RESPONSE_NORMALIZATION",
       "nnapi.LOCAL_RESPONSE_NORMALIZATION",
       13,
       {{0, Field::integer, "radius"},
        {1, Field::real, "bias"},
        {2, Field::real, "alpha"},
        {3, Field::real, "beta"}}},
      {"MAX_POOL_2D", "nnapi.MAX_POOL_2D", 5, pool},
      {"MEAN", "nnapi.MEAN", 27, reducer, {"", "axes"}},
      {"MUL", "nnapi.MUL", 21, fused},
      {"PAD", "nnapi.PAD", 0, {}, {"", "paddings"}},
      {"PADV2", "nnapi.PAD_V2", 0, {}, {"", "paddings", "value"}},
      {"REDUCE_MAX", "nnapi.REDUCE_MAX", 27, reducer, {"", "axes"}},
      {"REDUCE_MIN", "nnapi.REDUCE_MIN", 27, reducer, {"", "axes"}},
      {"REDUCE_PROD", "nnapi.REDUCE_PROD", 27, reducer, {"", "axes"}},
      {"RELU_N1_TO_1", "nnapi.RELU1"},
      {"RESHAPE", "nnapi.RESHAPE", 0, {}, {"", "shape"}},
      {"RESIZE_BILINEAR", "nnapi.RESIZE_BILINEAR", 15, resize(2), {"", "size"}},
      {"RESIZE_NEAREST_NEIGHBOR", "nnapi.RESIZE_NEAREST_NEIGHBOR", 74, resize(0), {"", "size"}},
      {"REVERSE_V2", "nnapi.REVERSE", 0, {}, {"", "axes"}},
      {"SOFTMAX", "nnapi.SOFTMAX", 9, {{0, Field::real, "beta"}}},
      {"SPACE_TO_BATCH_ND", "nnapi.SPACE_TO_BATCH_ND", 0, {}, {"", "block", "paddings"}},
      {"SPACE_TO_DEPTH", "nnapi.SPACE_TO_DEPTH", 19, block},
      {"SQUEEZE", "nnapi.SQUEEZE", 30, {{0, Field::list, "axes"}}},
      {"STRIDED_SLICE",
       "nnapi.STRIDED_SLICE",
       32,
       {{0, Field::integer, "begin_mask"},
        {1, Field::integer, "end_mask"},
        {2, Field::integer, "ellipsis_mask"},
        {3, Field::integer, "new_axis_mask"},
        {4, Field::integer, "shrink_axis_mask"},
        {5, Field::flag, "offset"}},
       {"", "begin", "end", "strides"}},
      {"SUB", "nnapi.SUB", 28, fused},
      {"SUM", "nnapi.REDUCE_SUM", 27, reducer, {"", "axes"}},
      {"TILE", "nnapi.TILE", 0, {}, {"", "multiples"}},
      {"TRANSPOSE", "nnapi.TRANSPOSE", 0, {}, {"", "perm"}},
      {"TRANSPOSE_CONV",
       "nnapi.TRANSPOSE_CONV_2D",
       49,
       window({activation_at(3)}),
       {"output_size"}},
      // Arm NN's list has none of the rest.
      {"ADD_N", "Sum"},
      {"BROADCAST_TO", "Expand", 0, {}, {"", "shape"}},
      {"CEIL", "Ceil"},
      {"COS", "Cos"},
      {"DENSIFY", "Identity"},
      {"GELU", "Gelu", 116, {{0, Field::flag, "approximate"}}},
      {"LEAKY_RELU", "LeakyRelu", 75, {{0, Field::real, "alpha"}}},
      {"LSTM", "nnapi.UNIDIRECTIONAL_SEQUENCE_LSTM", 14, lstm({{3, Field::flag, "basic_kernel"}})},
      {"MIRROR_PAD", "Pad", 77, {{0, Field::flag, "symmetric"}}, {"", "paddings"}},
      {"PACK", "opsweep.Pack", 59, {{0, Field::integer, "count"}, {1, Field::integer, "axis"}}},
      {"RELU_0_TO_1", "Clip"},
      {"ROUND", "Round"},
      {"SELECT_V2", "Where"},
      {"SHAPE", "Constant"},
      {"SIGN", "Sign"},
      {"SLICE", "nnapi.STRIDED_SLICE", 0, {}, {"", "begin", "end"}},
      {"SPLIT", "Split", 35, {{0, Field::integer, "count"}}, {"axis"}},
      {"SPLIT_V", "Split", 79, {{0, Field::integer, "count"}}, {"", "split", "axis"}},
      {"SQUARE", "nnapi.MUL"},
      {"SQUARED_DIFFERENCE", "nnapi.MUL"},
      {"SVDF", "nnapi.SVDF", 6, {{0, Field::integer, "rank"}, activation_at(1)}},
      {"UNIDIRECTIONAL_SEQUENCE_LSTM", "nnapi.UNIDIRECTIONAL_SEQUENCE_LSTM", 71,
       lstm({{3, Field::flag, "time_major"}, {5, Field::flag, "diagonal_recurrent_tensors"}})},
      {"UNPACK", "opsweep.Unpack", 64, {{0, Field::integer, "count"}, {1, Field::integer, "axis"}}},
  };
  for (const std::string name :
       {"ABS",      "CAST",        "DEQUANTIZE",    "ELU",        "EQUAL",    "EXP",
        "FLOOR",    "GREATER",     "GREATER_EQUAL", "HARD_SWISH", "LESS",     "LESS_EQUAL",
        "LOG",      "LOGICAL_AND", "LOGICAL_NOT",   "LOGICAL_OR", "LOGISTIC", "LOG_SOFTMAX",
        "MAXIMUM",  "MINIMUM",     "NEG",           "NOT_EQUAL",  "POW",      "PRELU",
        "QUANTIZE", "RANK",        "RELU",          "RELU6",      "RSQRT",    "SIN",
        "SQRT",     "TANH"}) {
    list.push_back({name, "nnapi." + name});
  }
  return list;
}

}  // namespace

std::optional<DType> dtype_of(int type_code) {
  const auto* found = std::ranges::find(type_codes, type_code, &std::pair<int, DType>::first);
  return found == std::end(type_codes) ? std::nullopt : std::optional(found->second);
}

int type_code_of(DType type) {
  const auto* found = std::ranges::find(type_codes, type, &std::pair<int, DType>::second);
  // The writer does not pack elements.
  if (found == std::end(type_codes) || bits_of(type) < 8) {
    throw InputError("TFLite has no tensors of {}", name_of(type));
  }
  return found->first;
}

std::string builtin_name(int code) {
  return 0 <= code && code < std::ssize(names()) ? names()[code] : fmt::format("number {}", code);
}

int builtin_code(std::string_view name) {
  return static_cast<int>(std::ranges::find(names(), name) - names().begin());
}

const std::vector<std::string>& words_of(Field::Kind kind) {
  static const std::vector<std::string> paddings{"same", "valid"};
  static const std::vector<std::string> activations{"none", "relu", "relu1", "relu6", "tanh"};
  return kind == Field::padding ? paddings : activations;
}

const std::vector<Builtin>& builtins() {
  static const std::vector<Builtin> list = list_builtins();
  return list;
}

}  // namespace opsweep::tflite
