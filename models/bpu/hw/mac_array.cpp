#include "models/bpu/hw/mac_array.h"

#include <algorithm>
#include <cstring>
#include <vector>

#include "core/shape.h"
#include "sim/mac_kernel.h"

namespace opsweep::bpu {
namespace {

using sim::ByteProduct;

/// One part of every element of an operand. The parts add up as Σ factor × (byte − zero).
template <class Byte>
struct Plane {
  std::vector<Byte> bytes;
  int64_t factor = 1;
  Byte zero = 0;
};

std::vector<Plane<uint8_t>> unsigned_planes(std::span<const std::byte> operand, int width) {
  std::vector<Plane<uint8_t>> planes(width);
  for (int part = 0; part < width; ++part) {
    Plane<uint8_t>& plane = planes[part];
    plane.factor = int64_t{1} << (8 * part);
    plane.zero = part == width - 1 ? 0x80 : 0;
    plane.bytes.resize(operand.size() / width);
    for (size_t i = 0; i < plane.bytes.size(); ++i) {
      plane.bytes[i] = static_cast<uint8_t>(operand[i * width + part]) ^ plane.zero;
    }
  }
  return planes;
}

/// An unsigned low byte does not fit a signed multiplier input, so it goes in as 7 bits and 1 bit.
std::vector<Plane<int8_t>> signed_planes(std::span<const std::byte> operand, int width) {
  const auto* bytes = reinterpret_cast<const int8_t*>(operand.data());
  if (width == 1) {
    return {{{bytes, bytes + operand.size()}}};
  }
  std::vector<Plane<int8_t>> planes{{.factor = 1}, {.factor = 2}, {.factor = 256}};
  for (size_t i = 0; i < operand.size(); i += 2) {
    const auto low = static_cast<uint8_t>(bytes[i]);
    planes[0].bytes.push_back(static_cast<int8_t>(low % 2));
    planes[1].bytes.push_back(static_cast<int8_t>(low / 2));
    planes[2].bytes.push_back(bytes[i + 1]);
  }
  return planes;
}

/// Calls `visit(first tap, first input pixel, count)` for each kernel row's run of taps that lie
/// on the input.
template <class Visit>
void for_each_tap_run(const ConvCommand& c, int64_t pixel, Visit visit) {
  const int64_t image = pixel / c.columns.outputs / c.rows.outputs;
  const int64_t top = pixel / c.columns.outputs % c.rows.outputs * c.rows.stride - c.rows.lead;
  const int64_t left = pixel % c.columns.outputs * c.columns.stride - c.columns.lead;
  const int64_t first = std::max<int64_t>(left, 0);
  const int64_t count = std::min<int64_t>(left + c.columns.kernel, c.columns.inputs) - first;
  const int64_t bottom = std::min<int64_t>(top + c.rows.kernel, c.rows.inputs);
  for (int64_t row = std::max<int64_t>(top, 0); row < bottom && count > 0; ++row) {
    visit((row - top) * c.columns.kernel + first - left,
          (image * c.rows.inputs + row) * c.columns.inputs + first, count);
  }
}

/// One group's filters in the kernel's layout, and each filter's sum of weights.
struct PackedFilters {
  PackedFilters(const int8_t* weights, int64_t filters, int64_t terms)
      : quads(ceil_div(terms, 4)),
        blocks(ceil_div(filters, ByteProduct::block_columns)),
        bytes(blocks * quads * 64),
        totals(filters) {
    for (int64_t filter = 0; filter < filters; ++filter, weights += terms) {
      int8_t* column = &bytes[filter / 16 * quads * 64 + filter % 16 * 4];
      for (int64_t term = 0; term < terms; ++term) {
        column[term / 4 * 64 + term % 4] = weights[term];
        totals[filter] += weights[term];
      }
    }
  }

  int64_t quads;
  int64_t blocks;
  std::vector<int8_t> bytes;
  std::vector<int64_t> totals;
};

void gather_patch(const ConvCommand& c, const Plane<uint8_t>& input, int64_t group, int64_t pixel,
                  uint8_t* patch) {
  const int64_t pitch = int64_t{c.groups} * c.channels;
  for_each_tap_run(c, pixel, [&](int64_t tap, int64_t source, int64_t count) {
    const int64_t together = c.groups == 1 ? count : 1;
    for (int64_t i = 0; i < count; i += together) {
      std::memcpy(patch + (tap + i) * c.channels,
                  &input.bytes[(source + i) * pitch + group * c.channels], together * c.channels);
    }
  });
}

void multiply_group(const ConvCommand& c, const Plane<uint8_t>& input, const PackedFilters& filters,
                    int64_t factor, int64_t group, std::span<int64_t> sums) {
  const int64_t rows_at_once =
      std::min<int64_t>(align_up(output_pixels(c), ByteProduct::row_multiple), 64);
  const int64_t columns = filters.blocks * ByteProduct::block_columns;
  std::vector<uint8_t> patches(rows_at_once * filters.quads * 4);
  std::vector<int32_t> products(rows_at_once * columns);
  for (int64_t first = 0; first < output_pixels(c); first += rows_at_once) {
    const int64_t rows = std::min(rows_at_once, output_pixels(c) - first);
    std::ranges::fill(patches, input.zero);
    for (int64_t row = 0; row < rows; ++row) {
      gather_patch(c, input, group, first + row, &patches[row * filters.quads * 4]);
    }
    sim::multiply({patches.data(), filters.bytes.data(), products.data(),
                   align_up(rows, ByteProduct::row_multiple), filters.quads, filters.blocks});
    for (int64_t row = 0; row < rows; ++row) {
      int64_t* sum = &sums[((first + row) * c.groups + group) * c.filters];
      for (int64_t i = 0; i < c.filters; ++i) {
        sum[i] += factor * (products[row * columns + i] - input.zero * filters.totals[i]);
      }
    }
  }
}

void multiply_depthwise(const ConvCommand& c, const Plane<uint8_t>& input,
                        const Plane<int8_t>& weights, std::span<int64_t> sums) {
  const int64_t taps = kernel_taps(c);
  const int64_t lanes = c.groups;
  std::vector<int8_t> by_tap(weights.bytes.size());
  for (int64_t i = 0; i < std::ssize(by_tap); ++i) {
    by_tap[i % taps * lanes + i / taps] = weights.bytes[i];
  }
  const int64_t factor = input.factor * weights.factor;
  for (int64_t pixel = 0; pixel < output_pixels(c); ++pixel) {
    for_each_tap_run(c, pixel, [&](int64_t tap, int64_t source, int64_t count) {
      for (int64_t i = 0; i < count; ++i) {
        const uint8_t* x = &input.bytes[(source + i) * lanes];
        const int8_t* w = &by_tap[(tap + i) * lanes];
        for (int64_t lane = 0; lane < lanes; ++lane) {
          sums[pixel * lanes + lane] += factor * (x[lane] - input.zero) * w[lane];
        }
      }
    });
  }
}

}  // namespace

void accumulate_products(const ConvCommand& command, std::span<const std::byte> input,
                         std::span<const std::byte> weights, std::span<int64_t> sums) {
  const auto input_planes = unsigned_planes(input, command.input_width);
  const int64_t terms = kernel_taps(command) * command.channels;
  for (const Plane<int8_t>& part : signed_planes(weights, command.weight_width)) {
    if (is_depthwise(command)) {
      for (const Plane<uint8_t>& plane : input_planes) {
        multiply_depthwise(command, plane, part, sums);
      }
      continue;
    }
    for (int64_t group = 0; group < command.groups; ++group) {
      const PackedFilters filters(&part.bytes[group * command.filters * terms], command.filters,
                                  terms);
      for (const Plane<uint8_t>& plane : input_planes) {
        multiply_group(command, plane, filters, plane.factor * part.factor, group, sums);
      }
    }
  }
}

}  // namespace opsweep::bpu
