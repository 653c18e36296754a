// Weights in blocks that share a scale. Codes of fewer than eight bits are packed into bytes along
// the last axis, the first in the low bits.

#include <bit>

#include "core/ops/microsoft/contrib.h"

namespace opsweep::microsoft {
namespace {

int64_t checked_bits(const NodeView& node) {
  const int64_t bits = node.integer("bits");
  node.require(bits == 2 || bits == 4 || bits == 8, "bits is {}, not 2, 4 or 8", bits);
  return bits;
}

int64_t checked_block(const NodeView& node) {
  const int64_t block = node.integer("block_size");
  node.require(
      block >= 16 && block <= max_elements && std::has_single_bit(static_cast<uint64_t>(block)),
      "block_size is {}, not a power of two from 16 up", block);
  return block;
}

/// The code at a position of a run of packed bytes.
int packed_code(const uint8_t* bytes, int64_t position, int64_t bits) {
  return (bytes[position * bits / 8] >> (position * bits % 8)) & ((1 << bits) - 1);
}

/// The first `length` codes of each row of packed bytes, by a table of what each byte holds.
std::string add_unpacking(Parts& parts, const std::string& bytes, int64_t bits, int64_t length) {
  const int64_t per_byte = 8 / bits;
  if (per_byte == 1) {
    return slice(parts, bytes, parts.shape(bytes).size() - 1, 0, length);
  }
  Tensor table(TensorType{DType::uint8, {256, per_byte}});
  for (int64_t i = 0; i < table.size(); ++i) {
    const auto byte = static_cast<uint8_t>(i / per_byte);
    table.set_integer(i, packed_code(&byte, i % per_byte, bits));
  }
  Shape shape = parts.shape(bytes);
  shape.back() *= per_byte;
  const std::string codes =
      parts.add("Gather", {parts.constant(table), cast_to(parts, bytes, DType::int32)});
  return slice(parts, parts.reshape(codes, shape), shape.size() - 1, 0, length);
}

/// Gives each of the `length` places along an axis the value of its block.
std::string add_spreading(Parts& parts, const std::string& values, int64_t axis, int64_t length,
                          int64_t block) {
  Integers blocks(length);
  for (int64_t i = 0; i < length; ++i) {
    blocks[i] = i / block;
  }
  return parts.add("Gather", {values, parts.list(blocks)}, {{"axis", axis}});
}

/// The weights of a MatMulNBits: `n` columns of `k` terms, one column after the other.
struct PackedMatrix {
  static constexpr size_t codes = 1;
  static constexpr size_t scales = 2;
  static constexpr size_t zero_points = 3;

  explicit PackedMatrix(const NodeView& node)
      : k(node.integer("K")),
        n(node.integer("N")),
        bits(checked_bits(node)),
        block(checked_block(node)),
        packs_zero_points(node.has_input(zero_points) &&
                          node.input(zero_points).real_dtype() == DType::uint8) {
    node.require(k > 0 && n > 0 && k <= max_elements / n, "K is {} and N is {}", k, n);
  }

  int64_t blocks() const { return ceil_div(k, block); }
  int64_t column_bytes() const { return blocks() * block * bits / 8; }
  /// How many elements of the input hold one column's zero points.
  int64_t zero_point_width() const {
    return packs_zero_points ? ceil_div(blocks() * bits, 8) : blocks();
  }
  int middle() const { return 1 << (bits - 1); }

  int64_t k;
  int64_t n;
  int64_t bits;
  int64_t block;
  bool packs_zero_points;
};

OutputTypes infer_packed_matmul(const NodeView& node) {
  refuse_features(node, {"g_idx", "weight_prepacked"});
  const PackedMatrix matrix(node);
  const int64_t level = node.integer("accuracy_level");
  node.require(level >= 0 && level <= 4, "accuracy_level is {}, outside 0 to 4", level);
  Shape shape = node.shape(0);
  node.require(!shape.empty() && shape.back() == matrix.k, "A is {}, but K is {}", to_string(shape),
               matrix.k);
  require_shape(node, PackedMatrix::codes,
                {matrix.n, matrix.blocks(), matrix.block * matrix.bits / 8});
  // Earlier versions of the quantiser write flat lists.
  const auto require_by_column = [&](size_t i, int64_t width) {
    if (node.has_input(i) && node.shape(i) != Shape{matrix.n * width}) {
      require_shape(node, i, {matrix.n, width});
    }
  };
  require_by_column(PackedMatrix::scales, matrix.blocks());
  require_by_column(PackedMatrix::zero_points, matrix.zero_point_width());
  require_type_of(node, PackedMatrix::scales, 0);
  require_shape(node, 5, {matrix.n});
  shape.back() = matrix.n;
  return with_shape(node, shape);
}

double zero_point_of(const NodeView& node, const PackedMatrix& matrix, int64_t column,
                     int64_t block) {
  if (!node.has_data(PackedMatrix::zero_points)) {
    return matrix.middle();
  }
  const Tensor& zeros = node.data(PackedMatrix::zero_points);
  const int64_t first = column * matrix.zero_point_width();
  return matrix.packs_zero_points ? packed_code(zeros.data<uint8_t>() + first, block, matrix.bits)
                                  : zeros.real(first + block);
}

/// A k × n tensor of the codes.
Tensor unpacked_codes(const NodeView& node, const PackedMatrix& matrix, const TensorType& type) {
  Tensor codes(type);
  const auto* bytes = node.data(PackedMatrix::codes).data<uint8_t>();
  auto* unpacked = codes.data<uint8_t>();
  for (int64_t column = 0; column < matrix.n; ++column) {
    const uint8_t* own = bytes + column * matrix.column_bytes();
    for (int64_t term = 0; term < matrix.k; ++term) {
      unpacked[term * matrix.n + column] = packed_code(own, term, matrix.bits);
    }
  }
  return codes;
}

/// The weights as a constant in blocks, which an accelerator can keep in that form.
std::string add_coded_weights(const NodeView& node, Parts& parts, const PackedMatrix& matrix) {
  Quantisation quantisation;
  quantisation.block = matrix.block;
  quantisation.real_type = quantisation.scale_type = node.input(0).real_dtype();
  quantisation.scales.clear();
  // A model that is only checked has lost its larger float tensors.
  const bool has_scales = node.has_data(PackedMatrix::scales);
  for (int64_t block = 0; block < matrix.blocks(); ++block) {
    for (int64_t column = 0; column < matrix.n; ++column) {
      quantisation.scales.push_back(static_cast<float>(
          has_scales ? node.data(PackedMatrix::scales).real(column * matrix.blocks() + block) : 1));
      if (matrix.packs_zero_points) {
        quantisation.zero_points.push_back(
            static_cast<int32_t>(zero_point_of(node, matrix, column, block)));
      }
    }
  }
  quantisation.zero_point = matrix.packs_zero_points ? 0 : matrix.middle();
  const DType type = matrix.bits == 2   ? DType::uint2
                     : matrix.bits == 4 ? DType::uint4
                                        : DType::uint8;
  return parts.constant(unpacked_codes(node, matrix, {type, {matrix.k, matrix.n}, quantisation}));
}

std::vector<double> real_weights(const NodeView& node, const PackedMatrix& matrix) {
  std::vector<double> weights =
      unpacked_codes(node, matrix, {DType::uint8, {matrix.k, matrix.n}}).reals();
  std::vector<double> scales(matrix.n);
  std::vector<double> zeros(matrix.n);
  for (int64_t term = 0; term < matrix.k; ++term) {
    for (int64_t column = 0; column < matrix.n; ++column) {
      if (term % matrix.block == 0) {
        const int64_t block = term / matrix.block;
        scales[column] = node.data(PackedMatrix::scales).real(column * matrix.blocks() + block);
        zeros[column] = zero_point_of(node, matrix, column, block);
      }
      double& weight = weights[term * matrix.n + column];
      weight = (weight - zeros[column]) * scales[column];
    }
  }
  return weights;
}

/// For weights that arrive while the model runs.
std::string add_computed_weights(const NodeView& node, Parts& parts, const PackedMatrix& matrix) {
  const auto by_column = [&](size_t i, int64_t width) {
    return parts.reshape(parts.input(i), {matrix.n, width});
  };
  const auto spread = [&](const std::string& values) {
    return add_spreading(parts, values, 1, matrix.k, matrix.block);
  };
  std::string zeros = parts.scalar(matrix.middle());
  if (node.has_input(PackedMatrix::zero_points)) {
    zeros = by_column(PackedMatrix::zero_points, matrix.zero_point_width());
    zeros =
        spread(matrix.packs_zero_points ? add_unpacking(parts, zeros, matrix.bits, matrix.blocks())
                                        : zeros);
  }
  const std::string codes = add_unpacking(
      parts, by_column(PackedMatrix::codes, matrix.column_bytes()), matrix.bits, matrix.k);
  const std::string scales = spread(by_column(PackedMatrix::scales, matrix.blocks()));
  return parts.transpose(dequantised(parts, codes, scales, zeros), {1, 0});
}

std::string add_weights(const NodeView& node, Parts& parts) {
  const PackedMatrix matrix(node);
  Names sources;
  for (size_t i = PackedMatrix::codes; i <= PackedMatrix::zero_points; ++i) {
    if (node.has_input(i) && !node.is_constant(i)) {
      return add_computed_weights(node, parts, matrix);
    }
    if (node.has_input(i)) {
      sources.push_back(parts.input(i));
    }
  }
  const bool has_whole_zero_points =
      matrix.packs_zero_points || !node.has_input(PackedMatrix::zero_points);
  if (has_whole_zero_points && node.has_data(PackedMatrix::codes) &&
      floats.contains(node.input(0).real_dtype())) {
    return add_coded_weights(node, parts, matrix);
  }
  return parts.derived({matrix.k, matrix.n}, sources, [&] { return real_weights(node, matrix); });
}

Names expand_packed_matmul(const NodeView& node, Parts& parts) {
  const std::string product = parts.add("MatMul", {parts.input(0), add_weights(node, parts)});
  return {plus(parts, product, parts.input(5))};
}

/// The table of a GatherBlockQuantized.
struct PackedTable {
  explicit PackedTable(const NodeView& node)
      : shape(node.shape(0)),
        gather_axis(node.normalised_axis(node.integer("gather_axis"), node.rank(0))),
        block_axis(node.normalised_axis(node.integer("quantize_axis"), node.rank(0))),
        holds_floats(is_float(node.input(0).dtype)),
        bits(node.input(0).dtype == DType::uint8 ? checked_bits(node) : 8),
        block(holds_floats && node.integer("block_size") == 0
                  ? std::max<int64_t>(shape[block_axis], 1)
                  : checked_block(node)) {
    shape.back() *= 8 / bits;
  }

  Shape blocks() const {
    Shape counts = shape;
    counts[block_axis] = ceil_div(shape[block_axis], block);
    return counts;
  }

  /// In codes, not in bytes.
  Shape shape;
  size_t gather_axis;
  size_t block_axis;
  bool holds_floats;
  /// Below 8 only where the operator itself packs codes into bytes.
  int64_t bits;
  int64_t block;
};

OutputTypes infer_packed_gather(const NodeView& node) {
  const PackedTable table(node);
  const DType codes = node.input(0).dtype;
  node.require(codes != DType::uint8 || table.gather_axis == 0,
               "gathers uint8 data only along axis 0");
  node.require(table.bits == 8 || (table.block_axis + 1 == table.shape.size() && node.rank(0) > 1),
               "opsweep implements packed uint8 data only in blocks along a last axis that is not "
               "gathered");
  node.require(codes == DType::uint8 || table.holds_floats || node.integer("bits") == 4,
               "bits is {}, but the data are {}", node.integer("bits"), name_of(codes));
  node.require(!table.holds_floats || !node.has_input(3), "float data take no zero points");
  Shape blocks = table.blocks();
  for (size_t axis = 0; table.holds_floats && axis < blocks.size(); ++axis) {
    if (axis != table.block_axis && node.rank(2) == node.rank(0) && node.shape(2)[axis] == 1) {
      blocks[axis] = 1;
    }
  }
  require_shape(node, 2, blocks);
  blocks.back() = ceil_div(blocks.back() * table.bits, 8);
  require_shape(node, 3, blocks);
  require_type_of(node, 3, 0);
  Shape shape = table.shape;
  const auto place = shape.erase(shape.begin() + static_cast<ptrdiff_t>(table.gather_axis));
  shape.insert(place, node.shape(1).begin(), node.shape(1).end());
  return {{node.input(2).real_dtype(), shape}};
}

/// Only the rows that are asked for are dequantised. An index outside the table gives zeros.
Names expand_packed_gather(const NodeView& node, Parts& parts) {
  const PackedTable table(node);
  const auto axis = static_cast<int64_t>(table.gather_axis);
  const int64_t rows = table.shape[axis];
  const std::string asked = cast_to(parts, parts.input(1), DType::int64);
  const auto number = [&](int64_t value) {
    return scalar_like(parts, asked, static_cast<double>(value));
  };
  const std::string inside = parts.add("And", {parts.add("Less", {number(-rows - 1), asked}),
                                               parts.add("Less", {asked, number(rows)})});
  const std::string indices = parts.add("Where", {inside, asked, number(0)});
  const auto gathered = [&](const std::string& values) {
    return parts.add("Gather", {values, indices}, {{"axis", axis}});
  };
  // Gather takes no type of less than a byte.
  const auto movable = [&](size_t i) {
    const bool as_is = node.input(i).dtype == DType::uint8;
    const DType wider = table.holds_floats ? DType::float16 : DType::int8;
    return as_is ? parts.input(i) : converted_to(parts, parts.input(i), wider);
  };
  const auto for_each_code = [&](std::string values, int64_t bits) {
    const int64_t length = table.shape[table.block_axis];
    if (table.block_axis == table.gather_axis) {
      values = add_spreading(parts, values, axis, length, table.block);
      return gathered(values);
    }
    if (parts.shape(values)[axis] != rows) {
      Shape shape = parts.shape(values);
      shape[axis] = rows;
      values = parts.add("Expand", {values, parts.list(shape)});
    }
    values = gathered(values);
    if (bits < 8) {
      values = add_unpacking(parts, values, bits, table.blocks().back());
    }
    const int64_t shift = table.block_axis > table.gather_axis ? node.rank(1) - 1 : 0;
    return add_spreading(parts, values, static_cast<int64_t>(table.block_axis) + shift, length,
                         table.block);
  };
  std::string codes = gathered(movable(0));
  if (table.bits < 8) {
    codes = add_unpacking(parts, codes, table.bits, table.shape.back());
  }
  const std::string scales = for_each_code(parts.input(2), 8);
  std::string zeros;
  if (node.has_input(3)) {
    zeros = for_each_code(movable(3), table.bits);
  } else if (node.input(0).dtype == DType::uint8) {
    zeros = scalar_like(parts, scales, 1 << (table.bits - 1));
  }
  const std::string reals = dequantised(parts, codes, scales, zeros);
  Shape by_index = node.shape(1);
  by_index.resize(by_index.size() + table.shape.size() - axis - 1, 1);
  return {
      parts.add("Where", {parts.reshape(inside, by_index), reals, scalar_like(parts, reals, 0)})};
}

constexpr TypeSet table_integers{DType::uint8, DType::int4, DType::uint4};
constexpr TypeSet table_floats{DType::float8_e4m3fn, DType::float8_e4m3fnuz, DType::float8_e5m2,
                               DType::float8_e5m2fnuz, DType::float4_e2m1fn};

const bool registered =
    define("MatMulNBits",
           {.operands = {{"a"},
                         typed_parameter("b", {DType::uint8}),
                         {"scales", OperandKind::parameter},
                         typed_parameter("zero_points", floats | TypeSet{DType::uint8},
                                         Arity::optional),
                         typed_parameter("g_idx", {DType::int32}, Arity::optional),
                         {"bias", OperandKind::weights, Arity::optional}},
            .attributes = {{"K"},
                           {"N"},
                           {"bits", 4},
                           {"block_size"},
                           {"accuracy_level", 0},
                           {"weight_prepacked", 0}},
            .infer = infer_packed_matmul,
            .terms = [](auto& node) { return node.integer("K"); }},
           expand_packed_matmul) &&
    define(
        "GatherBlockQuantized",
        {.operands = {typed_parameter("data", table_integers | table_floats),
                      typed_parameter("indices", types::indices),
                      {.name = "scales", .domain = {-1, 1}},
                      typed_parameter("zero_points", table_integers, Arity::optional)},
         .attributes = {{"bits", 4}, {"block_size", 128}, {"gather_axis", 0}, {"quantize_axis", 1}},
         .infer = infer_packed_gather},
        expand_packed_gather);

}  // namespace
}  // namespace opsweep::microsoft
