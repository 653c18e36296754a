#include "models/npu/driver/weight_records.h"

#include "core/ops/matrix.h"
#include "models/npu/hw/elements.h"

namespace opsweep::npu {
namespace {

/// A block that is too long for one record is cut into equal ones, which repeat its scale.
int64_t record_terms_for(int64_t block, int64_t terms) {
  if (block >= terms) {
    return std::clamp<int64_t>(terms, 1, WeightRecord::most_terms);
  }
  int64_t length = std::min(block, WeightRecord::most_terms);
  while (block % length != 0) {
    --length;
  }
  return length;
}

void write_scale(double scale, DType type, std::byte* record) {
  if (type == DType::float8_e8m0fnu) {
    set_element<uint8_t>(record, 0, std::ilogb(scale) + 127);
  } else {
    write_reals(&scale, type, 1, record);
  }
}

/// Elements of a tensor that lie a fixed step apart.
struct Run {
  int64_t first;
  int64_t step;
  int64_t count;
};

/// A tensor holds each code in the low bits of a byte of its own.
void write_codes(const Tensor& tensor, const Run& run, std::byte* packed) {
  const int bits = bits_of(tensor.dtype());
  const auto mask = static_cast<std::byte>((1U << bits) - 1);
  const std::byte* codes = tensor.bytes().data() + run.first;
  for (int64_t i = 0; i < run.count; ++i) {
    packed[i * bits / 8] |= (codes[i * run.step] & mask) << (i * bits % 8);
  }
}

/// [matrices][n][records]. Without the codes' data, for a job that is only timed, those are zeros.
std::vector<std::byte> records_of(const NodeView& node, const WeightRecord& layout) {
  const MatrixProduct sizes = matrix_product_of(node);
  const Quantisation& encoding = node.input(1).quantisation.value();
  // The scales form matrices like the weights', with a term for each block.
  MatrixProduct scales = sizes;
  scales.k = ceil_div(sizes.k, encoding.block);
  const int64_t columns = element_count(sizes.batch_b) * sizes.n;
  std::vector<std::byte> records(columns * ceil_div(sizes.k, layout.terms) * layout.bytes());
  std::byte* record = records.data();
  for (int64_t i = 0; i < columns; ++i) {
    const int64_t matrix = i / sizes.n;
    const int64_t column = i % sizes.n;
    for (int64_t first = 0; first < sizes.k; first += layout.terms) {
      const int64_t block =
          matrix * scales.k * sizes.n + scales.offset_b(first / encoding.block, column);
      write_scale(encoding.scales.at(block), layout.scale_type, record);
      std::byte* codes = record + layout.codes_offset();
      if (layout.has_zero_point) {
        codes[-1] = static_cast<std::byte>(encoding.zero(block));
      }
      if (node.has_data(1)) {
        write_codes(node.data(1),
                    {.first = matrix * sizes.k * sizes.n + sizes.offset_b(first, column),
                     .step = sizes.offset_b(1, 0),
                     .count = std::min(layout.terms, sizes.k - first)},
                    codes);
      }
      record += layout.bytes();
    }
  }
  return records;
}

}  // namespace

bool has_block_weights(const NodeView& node) {
  const std::optional<Quantisation>& encoding = node.input(1).quantisation;
  return encoding && encoding->in_blocks();
}

const char* block_weights_need(const NodeView& node) {
  using enum DType;
  const Quantisation& encoding = node.input(1).quantisation.value();
  const TypeSet integers{int2, uint2, int4, uint4, int8, uint8};
  const TypeSet floats{float4_e2m1fn, float8_e4m3fn, float8_e5m2};
  if (!node.is_constant(1)) {
    return "weights in blocks to be constant";
  }
  if (!(integers | floats).contains(node.input(1).dtype)) {
    return "blocks of integers, float4_e2m1fn, float8_e4m3fn or float8_e5m2";
  }
  if (!TypeSet{float16, float32, float8_e8m0fnu}.contains(encoding.scale_type)) {
    return "the blocks' scales to be float16, float32 or float8_e8m0fnu";
  }
  if (encoding.real_type != node.input(0).real_dtype()) {
    return "weights in blocks to stand for values of the data's type";
  }
  const int64_t from_end = node.rank(1) == 1 || matrix_product_of(node).transposed_b ? 1 : 2;
  return encoding.axis == node.rank(1) - from_end ? nullptr : "blocks that run along the sums";
}

PackedWeights pack_weights(const NodeView& node, Job& job) {
  const MatrixProduct sizes = matrix_product_of(node);
  const TensorType& type = node.input(1);
  const Quantisation& encoding = type.quantisation.value();
  const WeightRecord layout{.code_type = type.dtype,
                            .scale_type = encoding.scale_type,
                            .has_zero_point = !encoding.zero_points.empty(),
                            .terms = record_terms_for(encoding.block, sizes.k)};
  const auto width = static_cast<int>(layout.bytes());
  Shape shape = sizes.batch_b;
  shape.insert(shape.end(), {ceil_div(sizes.k, layout.terms), sizes.n});
  AxisOrder records_last = sim::row_major(shape.size());
  std::swap(records_last.back(), records_last[shape.size() - 2]);
  const int64_t address = job.upload(records_of(node, layout), width).address;
  return {layout,
          {View::dense(address, width, shape, records_last),
           {.type = type.dtype, .coded = true, .zero_point = encoding.zero_point}}};
}

}  // namespace opsweep::npu
