#include "models/bpu/hw/mac_array.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include "core/shape.h"

namespace opsweep::bpu {
namespace {

using sim::ByteProduct;

/// Each channel has a filter of its own, and the array takes many channels at once.
bool is_depthwise(const ConvCommand& c) { return c.channels == 1 && c.filters == 1; }

/// Calls `visit(first tap, first input pixel, count)` for each kernel row's run of taps that lie
/// on the input.
template <class Visit>
void for_each_tap_run(const ConvCommand& c, int64_t pixel, Visit visit) {
  // A division of 32 bits takes a third of the time.
  const uint32_t line = static_cast<uint32_t>(pixel) / c.columns.outputs;
  const int64_t image = line / c.rows.outputs;
  const int64_t x = pixel - int64_t{line} * c.columns.outputs;
  const int64_t top = (line - image * c.rows.outputs) * c.rows.stride - c.rows.lead;
  const int64_t left = x * c.columns.stride - c.columns.lead;
  const int64_t first = std::max<int64_t>(left, 0);
  const int64_t count = std::min<int64_t>(left + c.columns.kernel, c.columns.inputs) - first;
  const int64_t bottom = std::min<int64_t>(top + c.rows.kernel, c.rows.inputs);
  for (int64_t row = std::max<int64_t>(top, 0); row < bottom && count > 0; ++row) {
    visit((row - top) * c.columns.kernel + first - left,
          (image * c.rows.inputs + row) * c.columns.inputs + first, count);
  }
}

}  // namespace

void MacArray::load(const ConvTile& tile) {
  command_ = tile.command;
  load_inputs(tile.input);
  load_weights(tile.weights);
}

void MacArray::load_inputs(std::span<const std::byte> input) {
  const int width = command_.input_width;
  inputs_.resize(width);
  for (int part = 0; part < width; ++part) {
    InputPlane& plane = inputs_[part];
    plane.factor = int64_t{1} << (8 * part);
    plane.zero = part == width - 1 ? 0x80 : 0;
    plane.bytes.resize(input.size() / width);
    const auto* from = reinterpret_cast<const uint8_t*>(input.data()) + part;
    const auto take = [&](auto step) {
      uint8_t* __restrict to = plane.bytes.data();
      for (size_t i = 0, count = plane.bytes.size(), zero = plane.zero; i < count; ++i) {
        to[i] = from[i * step] ^ zero;
      }
    };
    width == 1 ? take(std::integral_constant<int, 1>()) : take(std::integral_constant<int, 2>());
  }
}

void MacArray::load_weights(std::span<const std::byte> weights) {
  const ConvCommand& c = command_;
  const std::array<int64_t, 4> shape{c.groups, c.filters, c.channels, c.weight_width};
  if (shape == held_shape_ && weights.size() == held_weights_.size() &&
      std::memcmp(weights.data(), held_weights_.data(), weights.size()) == 0) {
    return;
  }
  held_shape_ = shape;
  held_weights_.assign(weights.begin(), weights.end());
  weights_.clear();
  const auto* bytes = reinterpret_cast<const int8_t*>(weights.data());
  if (c.weight_width == 1) {
    add_weight_plane(bytes, 1);
    return;
  }
  // An unsigned low byte does not fit a signed multiplier input, so it goes in as 1 bit and 7.
  std::vector<int8_t> part(weights.size() / 2);
  for (const int factor : {1, 2, 256}) {
    for (size_t i = 0; i < part.size(); ++i) {
      const auto low = static_cast<uint8_t>(bytes[2 * i]);
      part[i] = static_cast<int8_t>(factor == 1   ? low % 2
                                    : factor == 2 ? low / 2
                                                  : bytes[2 * i + 1]);
    }
    add_weight_plane(part.data(), factor);
  }
}

void MacArray::add_weight_plane(const int8_t* bytes, int64_t factor) {
  const ConvCommand& c = command_;
  const int64_t terms = kernel_taps(c) * c.channels;
  WeightPlane& plane = weights_.emplace_back(WeightPlane{factor});
  if (is_depthwise(c)) {
    plane.by_tap.resize(terms * c.groups);
    for (int64_t i = 0; i < std::ssize(plane.by_tap); ++i) {
      plane.by_tap[i % terms * c.groups + i / terms] = bytes[i];
    }
    return;
  }
  for (int64_t group = 0; group < c.groups; ++group) {
    plane.groups.emplace_back().pack(bytes + group * c.filters * terms, c.filters, terms);
  }
}

void MacArray::gather_patches(const InputPlane& input, int64_t group, int64_t first_pixel,
                              int64_t pixels) {
  const ConvCommand c = command_;
  const int64_t pitch = int64_t{c.groups} * c.channels;
  const int64_t length = align_up(kernel_taps(c) * c.channels, 4);
  patches_.assign(align_up(pixels, ByteProduct::row_multiple) * length, input.zero);
  const uint8_t* bytes = input.bytes.data() + group * c.channels;
  for (int64_t row = 0; row < pixels; ++row) {
    uint8_t* patch = &patches_[row * length];
    for_each_tap_run(c, first_pixel + row, [&](int64_t tap, int64_t source, int64_t count) {
      const int64_t together = c.groups == 1 ? count : 1;
      for (int64_t i = 0; i < count; i += together) {
        std::memcpy(patch + (tap + i) * c.channels, bytes + (source + i) * pitch,
                    together * c.channels);
      }
    });
  }
}

void MacArray::multiply_group(const InputPlane& input, const WeightPlane& weights, int64_t group,
                              std::span<int64_t> sums) {
  const sim::PackedColumns& filters = weights.groups[group];
  const int64_t pitch = int64_t{command_.groups} * command_.filters;
  const int64_t pixels = std::ssize(sums) / pitch;
  const int64_t rows = align_up(pixels, ByteProduct::row_multiple);
  const int64_t columns = filters.blocks * ByteProduct::block_columns;
  products_.resize(rows * columns);
  sim::multiply({patches_.data(), filters.bytes.data(), products_.data(), rows, filters.quads,
                 filters.blocks});
  vectorised([&] {
    const int64_t count = command_.filters;
    const int64_t shift = std::countr_zero(static_cast<uint64_t>(input.factor * weights.factor));
    const int32_t zero = input.zero;
    const int32_t* totals = filters.totals.data();
    for (int64_t row = 0; row < pixels; ++row) {
      int64_t* __restrict sum = &sums[row * pitch + group * count];
      const int32_t* product = &products_[row * columns];
      for (int64_t i = 0; i < count; ++i) {
        sum[i] += int64_t{product[i] - zero * totals[i]} << shift;
      }
    }
  });
}

void MacArray::multiply_depthwise(const InputPlane& input, const WeightPlane& weights,
                                  int64_t first_pixel, std::span<int64_t> sums) {
  products_.assign(sums.size(), 0);
  vectorised([&] {
    const ConvCommand c = command_;
    const int64_t lanes = c.groups;
    const int16_t zero = input.zero;
    for (int64_t pixel = 0; pixel * lanes < std::ssize(sums); ++pixel) {
      int32_t* __restrict product = &products_[pixel * lanes];
      for_each_tap_run(c, first_pixel + pixel, [&](int64_t tap, int64_t source, int64_t count) {
        const uint8_t* x = &input.bytes[source * lanes];
        const int8_t* w = &weights.by_tap[tap * lanes];
        for (int64_t i = 0; i < count; ++i, x += lanes, w += lanes) {
          for (int64_t lane = 0; lane < lanes; ++lane) {
            product[lane] += static_cast<int16_t>(static_cast<int16_t>(x[lane] - zero) * w[lane]);
          }
        }
      });
    }
    std::transform(sums.begin(), sums.end(), products_.begin(), sums.begin(),
                   [factor = input.factor * weights.factor](int64_t sum, int32_t product) {
                     return sum + factor * product;
                   });
  });
}

void MacArray::accumulate(int64_t first_pixel, std::span<int64_t> sums) {
  const ConvCommand& c = command_;
  for (const InputPlane& input : inputs_) {
    if (is_depthwise(c)) {
      for (const WeightPlane& weights : weights_) {
        multiply_depthwise(input, weights, first_pixel, sums);
      }
      continue;
    }
    for (int64_t group = 0; group < c.groups; ++group) {
      gather_patches(input, group, first_pixel, std::ssize(sums) / c.groups / c.filters);
      for (const WeightPlane& weights : weights_) {
        multiply_group(input, weights, group, sums);
      }
    }
  }
}

}  // namespace opsweep::bpu
