#include "reference_ops/fixed/products.h"

#include "core/error.h"
#include "core/ops/matrix.h"
#include "reference_ops/patches.h"
#include "reference_ops/shifted_plane.h"

namespace opsweep {
namespace {

/// Calls `visit` with the codes as they are stored, and their zero point.
template <class Visit>
void with_codes(const Tensor& codes, Visit visit) {
  const int32_t zero = codes.type().quantisation.value().zero_point;
  const DType type = codes.dtype();
  if (is_float(type) || size_of(type) > 2) {
    throw InputError("a sum of products takes codes of at most 16 bits, not {}", name_of(type));
  }
  if (size_of(type) == 1) {
    return is_unsigned(type) ? visit(codes.data<uint8_t>(), zero)
                             : visit(codes.data<int8_t>(), zero);
  }
  return is_unsigned(type) ? visit(codes.data<uint16_t>(), zero)
                           : visit(codes.data<int16_t>(), zero);
}

void write_codes(std::span<const int64_t> codes, Tensor& output, int64_t first) {
  if (size_of(output.dtype()) == 1) {
    vectorised([&] { std::copy(codes.begin(), codes.end(), output.data<uint8_t>() + first); });
    return;
  }
  for (const int64_t code : codes) {
    output.set_integer(first++, code);
  }
}

/// Whether no sum of so many products can leave 32 bits.
bool fits_32_bits(const TensorType& input, const TensorType& weights, int64_t terms) {
  const auto reach = [](const TensorType& type) {
    const int64_t zero = type.quantisation.value().zero_point;
    return static_cast<double>(
        std::max(highest_of(type.dtype) - zero, zero - lowest_of(type.dtype)));
  };
  return reach(input) * reach(weights) * static_cast<double>(terms) <= INT32_MAX;
}

void convolve_depthwise_codes(const NodeView& node, const ShiftedPlane& plane,
                              const Channels& channels, Tensor& output) {
  const std::vector<int32_t> weights = factors_of(node.data(1));
  const int64_t filters = output.shape()[1];
  const int64_t filters_in_group = filters / node.shape(0)[1];
  std::vector<int32_t> cells(plane.cell_count());
  std::vector<int32_t> places(plane.place_count());
  std::vector<int64_t> sums(plane.line_places().size() * plane.line_length());
  const auto convolve = [&](int64_t index) {
    const int64_t filter = index % filters;
    add_shifted(cells.data(), plane.shifts(), &weights[filter * plane.shifts().size()], 0,
                places.data(), plane.place_count());
    vectorised([&] {
      int64_t* line = sums.data();
      for (const int64_t place : plane.line_places()) {
        line = std::copy_n(&places[place], plane.line_length(), line);
      }
    });
    channels.finish_all(sums, filter);
    write_codes(sums, output, index * std::ssize(sums));
  };
  with_codes(node.data(0), [&](const auto* input, int32_t zero) {
    for (int64_t index = 0; index < output.shape()[0] * filters; ++index) {
      if (index % filters_in_group == 0) {
        plane.load(input, index / filters_in_group, zero, cells.data());
      }
      convolve(index);
    }
  });
}

}  // namespace

std::vector<int32_t> factors_of(const Tensor& codes) {
  std::vector<int32_t> factors(codes.size());
  with_codes(codes, [&](const auto* stored, int32_t zero) {
    vectorised([&] {
      std::transform(stored, stored + codes.size(), factors.begin(),
                     [zero](int32_t code) { return code - zero; });
    });
  });
  return factors;
}

void convolve_codes(const NodeView& node, const Channels& channels, Tensor& output) {
  if (const auto plane = ShiftedPlane::of_depthwise(node);
      plane && fits_32_bits(node.input(0), node.input(1), std::ssize(plane->shifts()))) {
    convolve_depthwise_codes(node, *plane, channels, output);
    return;
  }
  const std::vector<int32_t> weights = factors_of(node.data(1));
  const auto multiply = [&](const Patches<int32_t>& patches) {
    const auto [values, count, terms, interleaved] = patches.rows;
    std::vector<int64_t> sums = integer_products(
        {weights.data() + patches.first_filter * terms, patches.filters, terms}, patches.rows);
    for (int64_t filter = 0; filter < patches.filters; ++filter) {
      const std::span<int64_t> run = std::span(sums).subspan(filter * count, count);
      channels.finish_all(run, patches.first_filter + filter);
      write_codes(run, output, patches.output_index(filter));
    }
  };
  with_codes(node.data(0), [&](const auto* input, int32_t zero) {
    for_each_patches(node, 0, input, zero, multiply);
  });
}

void multiply_codes(const NodeView& node, const Channels& channels, Tensor& output) {
  const MatrixProduct p = matrix_product_of(node);
  const std::vector<int32_t> a = factors_of(node.data(0));
  const std::vector<int32_t> b = factors_of(node.data(1));
  StridedWalk at_a = broadcast_walk(p.batch_a, p.batch);
  StridedWalk at_b = broadcast_walk(p.batch_b, p.batch);
  StridedWalk at_c = broadcast_walk(node.has_input(2) ? node.shape(2) : Shape{}, output.shape());
  for (int64_t batch = 0, at = 0; batch < element_count(p.batch); ++batch) {
    const std::vector<int64_t> sums =
        integer_products({a.data() + at_a.next() * p.m * p.k, p.m, p.k, p.transposed_a},
                         {b.data() + at_b.next() * p.k * p.n, p.n, p.k, !p.transposed_b});
    for (int64_t row = 0; row < p.m; ++row) {
      for (int64_t column = 0; column < p.n; ++column) {
        const int64_t sum = sums[row * p.n + column] + channels.bias(at_c.next(), column);
        output.set_integer(at++, channels.finish(sum, column));
      }
    }
  }
}

}  // namespace opsweep
