#include "models/npu/hw/elements.h"

#include "core/vector_path.h"

namespace opsweep::npu {
namespace {

constexpr unsigned sign_bit = 0x8000;
constexpr unsigned infinity_bits = 0x7c00;
/// Scaling by it lines the exponent field of a normal float16 up with that of a float32.
constexpr double bias_gap = 0x1p112;

}  // namespace

Half::Half(double value) {
  const double magnitude = std::abs(nearest_half(value));
  const unsigned bits =
      std::isnan(value)       ? infinity_bits | 0x200U
      : std::isinf(magnitude) ? infinity_bits
      : magnitude < 0x1p-14
          ? static_cast<unsigned>(magnitude * 0x1p24)
          : std::bit_cast<uint32_t>(static_cast<float>(magnitude / bias_gap)) >> 13U;
  bits_ = bits | (std::signbit(value) ? sign_bit : 0);
}

Half::operator double() const {
  const unsigned bits = bits_ & ~sign_bit;
  const double magnitude = bits > infinity_bits    ? NAN
                           : bits == infinity_bits ? HUGE_VAL
                           : bits < 0x400          ? bits * 0x1p-24
                                                   : std::bit_cast<float>(bits << 13U) * bias_gap;
  return (bits_ & sign_bit) != 0 ? -magnitude : magnitude;
}

void read_reals(const std::byte* from, DType type, int64_t count, double* to) {
  with_element(type, [&]<class Element>(Element) {
    for (int64_t i = 0; i < count; ++i) {
      to[i] = static_cast<double>(element_at<Element>(from, i));
    }
  });
}

void read_integers(const std::byte* from, DType type, int64_t count, int64_t* to) {
  with_element(type, [&]<class Element>(Element) {
    if constexpr (!is_real<Element>) {
      vectorised([&] {
        const std::byte* elements = from;
        int64_t* __restrict words = to;
        for (int64_t i = 0, end = count; i < end; ++i) {
          words[i] = element_at<Element>(elements, i);
        }
      });
    }
  });
}

void write_reals(const double* from, DType type, int64_t count, std::byte* to) {
  with_element(type, [&]<class Element>(Element) {
    if constexpr (is_real<Element>) {
      for (int64_t i = 0; i < count; ++i) {
        set_element(to, i, static_cast<Element>(from[i]));
      }
    }
  });
}

void write_integers(const int64_t* from, DType type, int64_t count, std::byte* to) {
  with_element(type, [&]<class Element>(Element) {
    if constexpr (!is_real<Element>) {
      vectorised([&] {
        const int64_t* words = from;
        std::byte* __restrict elements = to;
        for (int64_t i = 0, end = count; i < end; ++i) {
          set_element(elements, i, static_cast<Element>(words[i]));
        }
      });
    }
  });
}

}  // namespace opsweep::npu
