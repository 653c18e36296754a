#include <algorithm>
#include <bit>
#include <cmath>

#include "reference_ops/fixed/affine/codes.h"
#include "reference_ops/fixed/affine/exponential.h"

namespace opsweep::affine {
namespace {

constexpr Fractions q15(15);

/// 2 / (1 + e^−|x|), with two integer bits.
int64_t over_one_plus_exponential(int64_t x, int point) {
  return q15.reciprocal((q15.exponential(-std::abs(x), point) + q15.one() + 1) / 2);
}

int64_t logistic(int64_t x, int point) {
  const int64_t y = std::min(2 * over_one_plus_exponential(x, point), q15.one());
  return x == 0 ? 1 << 14 : x > 0 ? y : q15.one() - y;
}

int64_t tanh(int64_t x, int point) {
  const int64_t y = std::min(4 * over_one_plus_exponential(x, point - 1) - (1 << 15), q15.one());
  return x == 0 ? 0 : x > 0 ? y : -y;
}

bool is_symmetric_16(const TensorType& type) {
  return type.dtype == DType::int16 && holds_codes(type) && type.quantisation->zero_point == 0;
}

FixedKernel gate_function(int64_t (*function)(int64_t, int)) {
  return [function](const NodeView& node, const Arithmetic&, Outputs out) {
    node.require(is_symmetric_16(node.input(0)), "reads symmetric int16 codes");
    // Models write such scales with six digits.
    int point = 9;
    while (point <= 15 && std::abs(std::ldexp(node.input(0).scale(), point) - 1) > 1e-3) {
      ++point;
    }
    node.require(point <= 15, "its input's scale is {}, not a power of two from 2^-15 to 2^-9",
                 node.input(0).scale());
    std::vector<int64_t> codes = node.data(0).integers();
    for (int64_t& code : codes) {
      code = function(code, point);
    }
    out[0].set_integers(codes);
  };
}

void gate_norm(const NodeView& node, const Arithmetic& /*arithmetic*/, Outputs out) {
  node.require(is_symmetric_16(node.input(0)) && is_symmetric_16(node.input(1)) &&
                   is_symmetric_16(node.output()),
               "reads and writes symmetric int16 codes");
  const Requantiser requantise(node.input(1).scale() / node.output().scale(), node.output(),
                               profile_named("nnapi"));
  const std::vector<int64_t> codes = node.data(0).integers();
  const int64_t length = node.shape(0)[1];
  for (int64_t first = 0; first < out[0].size(); first += length) {
    int64_t sum = 0;
    Int128 squares = 0;
    for (const int64_t x : std::span(codes).subspan(first, length)) {
      sum += x;
      squares += x * x;
    }
    const int64_t mean = 1024 * sum / length;
    const auto variance = static_cast<uint64_t>(std::max<Int128>(
        ((squares << 20) - Int128{length} * mean * mean) / (Int128{length} << 20), 1));
    const int spare = std::max(static_cast<int>(std::bit_width(variance)) / 2 - 3, 0);
    const double deviation = std::sqrt(static_cast<double>(variance));
    for (int64_t i = 0; i < length; ++i) {
      const auto centred = static_cast<double>((1024 * codes[first + i] - mean) << spare);
      const int64_t normal =
          halved(static_cast<int64_t>(std::floor(centred / deviation + 0.5)), spare);
      out[0].set_integer(
          first + i,
          requantise(halved(normal * node.data(1).integer(i) + node.data(2).integer(i), 10)));
    }
  }
}

const bool registered = define_kernels({
    {"nnapi.GATE_LOGISTIC", gate_function(logistic)},
    {"nnapi.GATE_TANH", gate_function(tanh)},
    {"nnapi.GATE_NORM", gate_norm},
});

}  // namespace
}  // namespace opsweep::affine
