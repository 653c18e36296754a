#include "reference_ops/float/signal/fft.h"

#include <bit>

#include "reference_ops/float/signal/turns.h"

namespace opsweep {
namespace {

/// The library's product may be fused, and treats infinities in its own way.
std::complex<double> complex_product(std::complex<double> a, std::complex<double> b) {
  return {a.real() * b.real() - a.imag() * b.imag(), a.real() * b.imag() + a.imag() * b.real()};
}

void reverse_index_bits(Signal& values) {
  for (size_t i = 1, reversed = 0; i < values.size(); ++i) {
    size_t bit = values.size() / 2;
    for (; (reversed & bit) != 0; bit /= 2) {
      reversed ^= bit;
    }
    reversed ^= bit;
    if (i < reversed) {
      std::swap(values[i], values[reversed]);
    }
  }
}

}  // namespace

int64_t Fft::working_length(int64_t length) {
  const auto points = static_cast<uint64_t>(length);
  return std::has_single_bit(points) ? length : static_cast<int64_t>(std::bit_ceil(2 * points - 1));
}

Fft::Fft(int64_t length) : working_length_(working_length(length)), roots_(working_length_ / 2) {
  const auto working = static_cast<int64_t>(working_length_);
  for (int64_t i = 0; i < working / 2; ++i) {
    roots_[i] = std::conj(turned(i, working));
  }
  if (working == length) {
    return;
  }
  chirp_spectrum_.resize(working);
  for (int64_t i = 0, square = 0; i < length; ++i) {
    const std::complex<double> point = turned(square, 2 * length);
    chirp_.push_back(std::conj(point));
    chirp_spectrum_[i] = point / static_cast<double>(working);
    chirp_spectrum_[(working - i) % working] = chirp_spectrum_[i];
    square = (square + 2 * i + 1) % (2 * length);
  }
  by_halves(chirp_spectrum_);
}

void Fft::by_halves(Signal& values) const {
  reverse_index_bits(values);
  for (size_t half = 1; half < working_length_; half *= 2) {
    const size_t stride = working_length_ / (2 * half);
    for (size_t first = 0; first < working_length_; first += 2 * half) {
      for (size_t i = 0; i < half; ++i) {
        const std::complex<double> odd =
            complex_product(values[first + half + i], roots_[i * stride]);
        values[first + half + i] = values[first + i] - odd;
        values[first + i] += odd;
      }
    }
  }
}

void Fft::apply(Signal& values) const {
  if (chirp_.empty()) {
    by_halves(values);
    return;
  }
  Signal work(working_length_);
  for (size_t i = 0; i < chirp_.size(); ++i) {
    work[i] = complex_product(values[i], chirp_[i]);
  }
  by_halves(work);
  // Between two conjugations a forward transform is an inverse one.
  for (size_t i = 0; i < working_length_; ++i) {
    work[i] = std::conj(complex_product(work[i], chirp_spectrum_[i]));
  }
  by_halves(work);
  for (size_t i = 0; i < chirp_.size(); ++i) {
    values[i] = complex_product(std::conj(work[i]), chirp_[i]);
  }
}

}  // namespace opsweep
