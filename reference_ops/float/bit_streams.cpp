#include "core/ops/bit_streams.h"

#include "reference_ops/float/kernel.h"
#include "reference_ops/lanes.h"

namespace opsweep {
namespace {

void pack_codes(const NodeView& node, Outputs out) {
  const Tensor& codes = node.data(0);
  const BitStream stream = bit_stream_of(node, out[0].dtype());
  const Lanes from = lanes_along(codes.shape(), {node.axis()});
  const Lanes to = lanes_along(out[0].shape(), {node.axis()});
  const int64_t count = std::ssize(from.steps);
  for (size_t lane = 0; lane < from.starts.size(); ++lane) {
    for (int64_t first = 0, bit = 0; first < count; first += stream.group_size) {
      uint64_t group = 0;
      for (int64_t i = std::min(first + stream.group_size, count); i-- > first;) {
        const auto code = static_cast<uint64_t>(codes.integer(from.starts[lane] + from.steps[i]));
        node.require(code < stream.radix, "the code {} is not below {}", code, stream.radix);
        group = group * stream.radix + code;
      }
      for (int64_t i = 0; i < stream.group_bits; ++i, ++bit, group /= 2) {
        const int64_t at = to.starts[lane] + to.steps[bit / stream.word_bits];
        const auto value = static_cast<int64_t>(group % 2) << (bit % stream.word_bits);
        out[0].set_integer(at, out[0].integer(at) + value);
      }
    }
  }
}

void unpack_codes(const NodeView& node, Outputs out) {
  const Tensor& words = node.data(0);
  const BitStream stream = bit_stream_of(node, words.dtype());
  const Lanes from = lanes_along(words.shape(), {node.axis()});
  const Lanes to = lanes_along(out[0].shape(), {node.axis()});
  const int64_t count = std::ssize(to.steps);
  for (size_t lane = 0; lane < to.starts.size(); ++lane) {
    for (int64_t first = 0, bit = 0; first < count; first += stream.group_size) {
      uint64_t group = 0;
      for (int64_t i = 0; i < stream.group_bits; ++i, ++bit) {
        const int64_t word = words.integer(from.starts[lane] + from.steps[bit / stream.word_bits]);
        group += static_cast<uint64_t>((word >> (bit % stream.word_bits)) % 2) << i;
      }
      node.require(group < stream.group_values, "a group is {}, not below {}", group,
                   stream.group_values);
      for (int64_t i = first; i < std::min(first + stream.group_size, count); ++i) {
        out[0].set_integer(to.starts[lane] + to.steps[i],
                           static_cast<int64_t>(group % stream.radix));
        group /= stream.radix;
      }
    }
  }
}

const bool registered = float_kernels().add({{"Pack", {pack_codes}}, {"Unpack", {unpack_codes}}});

}  // namespace
}  // namespace opsweep
