#include "conformance/cases/block_weights.h"

#include <utility>

#include "core/float_format.h"
#include "reference_ops/quantisation.h"

namespace opsweep {
namespace {

constexpr int64_t most_blocks = 1 << 20;

int32_t middle_code(DType type) {
  return is_float(type) ? 0 : static_cast<int32_t>((lowest_of(type) + highest_of(type) + 1) / 2);
}

/// Unequal, so that blocks that were mixed up show.
float draw_block_scale(DataSet data, double filling, DType scale_type, Random& random) {
  if (data == DataSet::sparse) {
    return 1;
  }
  const double scale = filling * random.real(0.2, 1);
  const double held = round_to(data == DataSet::ties ? DType::float8_e8m0fnu : scale_type, scale);
  return static_cast<float>(round_to(scale_type, held));
}

double draw_block_code(DataSet data, DType type, int32_t zero, Random& random) {
  const double highest =
      is_float(type) ? format_of(type).largest() : static_cast<double>(highest_of(type));
  const double lowest = is_float(type) ? -highest : static_cast<double>(lowest_of(type));
  if (data == DataSet::sparse) {
    // Never the zero point, so that every term counts.
    const double code = zero + random.sign();
    return lowest <= code && code <= highest ? code : 2.0 * zero - code;
  }
  if (data == DataSet::extremes) {
    return random.chance(0.5) ? lowest : highest;
  }
  if (!is_float(type)) {
    return static_cast<double>(random.integer(lowest_of(type), highest_of(type)));
  }
  const double any = decode_float(type, random.integer(0, (1 << bits_of(type)) - 1));
  // Most patterns of a wide exponent are too small to count in a sum.
  return std::isfinite(any) && random.chance(0.5) ? any : random.real(lowest, highest);
}

bool chooses_blocks(Draft& draft) {
  return !draft.target().blocks.types.empty() && types::scales.contains(draft.real_dtype()) &&
         draft.choice("blocks") != "none";
}

}  // namespace

Knobs block_weight_knobs(const BlockFormats& formats) {
  if (formats.types.empty()) {
    return {};
  }
  std::vector<std::string> names{"none"};
  for (const DType type : formats.types) {
    names.emplace_back(name_of(type));
  }
  const int64_t zero_points = formats.zero_points ? 1 : 0;
  return {
      Knob::choice("blocks", names),
      Knob::number("block_size", formats.sizes[0], 1, BlockFormats::largest_size, formats.sizes),
      Knob::number("block_zero_points", zero_points, 0, zero_points, {0}),
      Knob::flag("several_blocks", true)};
}

void make_room_for_blocks(Draft& draft) {
  if (!chooses_blocks(draft)) {
    return;
  }
  draft.at_least("constant_b", 1);
  if (draft.flag("several_blocks")) {
    // Two whole blocks and part of a third, whose odd length leaves a byte of codes half full.
    const int64_t size = draft.number("block_size");
    draft.at_least("k", 2 * size + size / 4 * 2 + 1);
  }
}

bool hold_in_blocks(Draft& draft, const NodeView& product, TensorType& weights) {
  if (!chooses_blocks(draft)) {
    return false;
  }
  const BlockFormats& formats = draft.target().blocks;
  const DType codes = parse_dtype(draft.choice("blocks")).value();
  // The sums run along the other of the last two axes.
  const auto last = static_cast<int>(weights.shape.size()) - 1;
  Quantisation blocks{.zero_point = middle_code(codes),
                      .axis = product.op().weight_axis(product) == last ? last - 1 : last,
                      .block = draft.number("block_size"),
                      .real_type = draft.real_dtype(),
                      .scale_type = formats.scale_type.value_or(draft.real_dtype())};
  const int64_t count = element_count(blocks.scales_shape(weights.shape));
  Draft::require(count <= most_blocks);
  blocks.scales.assign(count, 1);
  if (!is_float(codes) && draft.flag("block_zero_points")) {
    blocks.zero_points.assign(count, std::exchange(blocks.zero_point, 0));
  }
  weights = {codes, weights.shape, std::move(blocks)};
  return true;
}

Tensor draw_block_weights(DataSet data, const Domain& domain, TensorType& weights, Random& random) {
  const DType type = weights.dtype;
  Quantisation& blocks = weights.quantisation.value();
  const double reach =
      is_float(type) ? format_of(type).largest() : std::ldexp(1.0, bits_of(type) - 1);
  for (float& scale : blocks.scales) {
    scale = draw_block_scale(data, domain.high / reach, blocks.scale_type, random);
  }
  for (int32_t& zero : blocks.zero_points) {
    zero = static_cast<int32_t>(random.integer(lowest_of(type), highest_of(type)));
  }
  const ChannelOf block_of(weights);
  Tensor codes(weights);
  for (int64_t i = 0; i < codes.size(); ++i) {
    codes.set_real(i, draw_block_code(data, type, blocks.zero(block_of(i)), random));
  }
  return codes;
}

}  // namespace opsweep
