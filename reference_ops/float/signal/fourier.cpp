// A device may add up the definition's terms, or use an FFT. Either spreads the roundings of the
// whole lane over each bin, so the bound comes from the lane's norms and not from the bin's value.

#include "core/ops/signal/fourier.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>

#include "core/float_format.h"
#include "reference_ops/float/bounded.h"
#include "reference_ops/float/signal/fft.h"
#include "reference_ops/float/tolerance.h"

namespace opsweep {
namespace {

/// An angle of up to 2π is rounded twice, and its sine and cosine are good to an ULP.
constexpr int64_t twiddle_roundings = 15;
/// With a complex product and an addition.
constexpr int64_t butterfly_roundings = twiddle_roundings + 3 + 1;

/// How far the bins of one forward transform may be off.
class LaneError {
 public:
  LaneError(const Signal& lane, DType type) : type_(type) {
    double magnitude = 0;
    for (const std::complex<double>& x : lane) {
      magnitude += std::abs(x.real()) + std::abs(x.imag());
      // A part times a sine or a cosine has half its square, on average.
      terms_.take(x.real() / std::numbers::sqrt2);
      terms_.take(x.imag() / std::numbers::sqrt2);
    }
    const FloatFormat format = format_of(type);
    // Which bins an infinity, a NaN or an overflow reaches depends on the algorithm.
    if (!(magnitude <= format.largest())) {
      return;
    }
    const int64_t length = std::ssize(lane);
    const int64_t working = Fft::working_length(length);
    const int64_t stages = std::countr_zero(static_cast<uint64_t>(working));
    const double norm = std::sqrt(2 * terms_.squares);
    // Bluestein's three transforms and three products convolve the lane with a chirp of norm
    // √(2n). A convolution's roundings are relative to the product of the two norms.
    const bool chirps = working != length;
    const int64_t roundings = butterfly_roundings * (chirps ? 3 * stages + 3 : stages);
    const double reach =
        chirps ? std::max(std::sqrt(2 * static_cast<double>(length)) * norm, magnitude) : magnitude;
    const double roundoff = format.ulp(1) / 2;
    const double direct =
        (summation_error(type, 2 * length) + twiddle_roundings * roundoff) * magnitude;
    const double underflows = 4 * static_cast<double>(working) * format.ulp(0);
    // In float64 the reference errs as much as a device.
    worst_ = (type == DType::float64 ? 2 : 1) *
             (std::max(direct, summation_error(type, roundings) * reach) + underflows);
    // Each rounding is uniform, and the stages keep the root mean square of what they are given.
    const double deviation =
        roundoff * norm * std::sqrt(static_cast<double>(roundings * (chirps ? 2 : 1)) / 3);
    likely_ = deviations * deviation + underflows;
  }

  Bounded around(double value) const {
    Terms terms = terms_;
    terms.sum = value;
    const double of_direct_sum = size_of(type_) == 2 ? terms.squared_error(type_, deviations) : 0;
    return {value, type_, worst_, std::fmax(likely_ * likely_, of_direct_sum)};
  }

 private:
  static constexpr double deviations = 4;

  DType type_;
  Terms terms_;
  double worst_ = INFINITY;
  double likely_ = INFINITY;
};

/// The inverse transform's result from the forward one's.
Bounded over_length(const Bounded& sum, int64_t length) {
  const auto n = static_cast<double>(length);
  Bounded result(sum.value / n, sum.type, sum.error / n, sum.likely_squared / (n * n));
  // A device may divide the terms first, and each may then underflow.
  result.error += n * format_of(sum.type).ulp(0);
  return std::isfinite(result.value) ? result.rounded(2, result.value) : result;
}

/// Transforms a lane of `fourier.length` points, and emits its results `stride` elements apart.
void transform_lane(const Fourier& fourier, const Fft& fft, DType type, Signal& lane, int64_t first,
                    int64_t stride, const Emit& emit) {
  const int64_t length = fourier.length;
  if (fourier.inverse && fourier.onesided) {
    for (int64_t bin = fourier.bins(); bin < length; ++bin) {
      lane[bin] = std::conj(lane[length - bin]);
    }
  }
  const bool is_real = std::ranges::all_of(lane, [](auto x) { return x.imag() == 0; });
  const LaneError error(lane, type);
  fft.apply(lane);
  for (int64_t i = 0; i < fourier.results(); ++i) {
    // The inverse has the same sums in the opposite order.
    const std::complex<double> sum = lane[fourier.inverse ? (length - i) % length : i];
    const bool is_own_mirror = is_real && 2 * i % length == 0;
    for (int64_t part = 0; part < fourier.result_parts(); ++part) {
      const double imaginary = is_own_mirror ? 0 : sum.imag();
      const Bounded result = error.around(part == 0 ? sum.real() : imaginary);
      emit(0, first + i * stride + part, fourier.inverse ? over_length(result, length) : result);
    }
  }
}

std::complex<double> signal_point(const Tensor& signal, bool is_complex, int64_t index) {
  return is_complex ? std::complex(signal.real(2 * index), signal.real(2 * index + 1))
                    : std::complex(signal.real(index));
}

void dft(const NodeView& node, const Emit& emit) {
  const Tensor& input = node.data(0);
  const size_t axis = dft_axis(node);
  const auto [outer, given, inner] =
      split_around({input.shape().begin(), input.shape().end() - 1}, axis, axis + 1);
  if (outer * inner == 0) {
    return;
  }
  const Fourier fourier = dft_of(node);
  const Fft fft(fourier.length);
  const bool is_complex = is_complex_signal(node);
  const int64_t used = std::min(given, fourier.inverse ? fourier.bins() : fourier.length);
  Signal lane;
  for (int64_t i = 0; i < outer * inner; ++i) {
    lane.assign(fourier.length, 0);
    for (int64_t n = 0; n < used; ++n) {
      lane[n] = signal_point(input, is_complex, (i / inner * given + n) * inner + i % inner);
    }
    const int64_t first = i / inner * fourier.results() * inner + i % inner;
    transform_lane(fourier, fft, input.dtype(), lane, first * fourier.result_parts(),
                   inner * fourier.result_parts(), emit);
  }
}

/// The product with the window is one of the two roundings that every sum is allowed besides.
void stft(const NodeView& node, const Emit& emit) {
  const Tensor& input = node.data(0);
  if (input.size() == 0) {
    return;
  }
  const auto [fourier, step, frames] = stft_of(node);
  const Fft fft(fourier.length);
  const bool is_complex = is_complex_signal(node);
  const std::vector<double> window =
      node.has_input(2) ? node.data(2).reals() : std::vector<double>(fourier.length, 1);
  Signal lane(fourier.length);
  for (int64_t frame = 0; frame < input.shape()[0] * frames; ++frame) {
    const int64_t start = frame / frames * input.shape()[1] + frame % frames * step;
    for (int64_t n = 0; n < fourier.length; ++n) {
      lane[n] = signal_point(input, is_complex, start + n) * window[n];
    }
    transform_lane(fourier, fft, input.dtype(), lane, 2 * frame * fourier.bins(), 2, emit);
  }
}

const bool registered =
    float_kernels().add({{"DFT", bounded_kernel(dft)}, {"STFT", bounded_kernel(stft)}});

}  // namespace
}  // namespace opsweep
