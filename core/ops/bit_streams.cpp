#include "core/ops/bit_streams.h"

#include <bit>

#include "core/formats/onnx_types.h"
#include "core/ops/counts.h"
#include "core/ops/operands.h"

namespace opsweep {
namespace {

constexpr TypeSet word_types{DType::uint8, DType::uint32};

OutputTypes infer_pack(const NodeView& node) {
  const DType words = dtype_from_onnx(node.integer("output_type"));
  node.require(word_types.contains(words), "output_type cannot be {}", name_of(words));
  Shape shape = node.shape(0);
  shape[node.axis()] = bit_stream_of(node, words).words_for(shape[node.axis()]);
  return {{words, shape}};
}

OutputTypes infer_unpack(const NodeView& node) {
  const int64_t count = count_input(node, 1, 0);
  const int64_t words = bit_stream_of(node, node.input(0).dtype).words_for(count);
  Shape shape = node.shape(0);
  node.require(shape[node.axis()] == words, "{} codes take {} words, not {}", count, words,
               shape[node.axis()]);
  shape[node.axis()] = count;
  return {{DType::uint8, shape}};
}

const bool registered = operators().add({
    {"Pack",
     {.family = "bit_pack",
      .versions = {29},
      .operands = {{"input"}},
      .attributes = {{"axis", -1}, {"bits"}, {"group_size"}, {"output_type", 2}, {"radix"}},
      .types = {{{DType::uint8}}},
      .infer = infer_pack,
      .features = {axis_feature()}}},
    {"Unpack",
     {.family = "bit_unpack",
      .versions = {29},
      .operands = {{"input"}, typed_parameter("count", {DType::int64})},
      .attributes = {{"axis", -1}, {"bits"}, {"group_size"}, {"radix"}},
      .types = {{word_types}},
      .infer = infer_unpack,
      .features = {axis_feature()}}},
});

}  // namespace

BitStream bit_stream_of(const NodeView& node, DType words) {
  const bool by_bits = node.has("bits");
  node.require(node.has("radix") != by_bits && node.has("group_size") != by_bits,
               "needs either bits, or radix and group_size");
  BitStream stream{.group_values = 1, .word_bits = int64_t{8} * size_of(words)};
  if (by_bits) {
    const int64_t bits = node.integer("bits");
    node.require(1 <= bits && bits <= 8, "bits is {}, outside [1, 8]", bits);
    stream.radix = uint64_t{1} << bits;
  } else {
    const int64_t radix = node.integer("radix");
    node.require(2 <= radix && radix <= 256, "radix is {}, outside [2, 256]", radix);
    stream.radix = radix;
    stream.group_size = node.integer("group_size");
    node.require(stream.group_size > 0, "group_size is {}, below 1", stream.group_size);
  }
  for (int64_t i = 0; i < stream.group_size; ++i) {
    node.require(stream.group_values <= INT64_MAX / stream.radix, "{}^{} does not fit in int64",
                 stream.radix, stream.group_size);
    stream.group_values *= stream.radix;
  }
  stream.group_bits = static_cast<int64_t>(std::bit_width(stream.group_values - 1));
  return stream;
}

}  // namespace opsweep
