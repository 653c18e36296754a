#pragma once

#include <cstddef>
#include <cstring>

#include "core/error.h"
#include "models/npu/hw/rounding.h"

// Conversions between elements in memory and the 64-bit words that the units compute on.

namespace opsweep::npu {

/// A float16 in memory.
class Half {
 public:
  Half() = default;
  explicit Half(double value);
  explicit operator double() const;

 private:
  uint16_t bits_;
};

template <class Element>
constexpr bool is_real = !std::is_integral_v<Element>;

/// Calls `visit` with a value of the C++ type that stores `type`.
template <class Visit>
decltype(auto) with_element(DType type, Visit visit) {
  switch (type) {
    case DType::float16:
      return visit(Half{});
    case DType::float32:
      return visit(float{});
    case DType::float64:
      return visit(double{});
    case DType::int8:
      return visit(int8_t{});
    case DType::int16:
      return visit(int16_t{});
    case DType::int32:
      return visit(int32_t{});
    case DType::int64:
    case DType::uint64:
      return visit(int64_t{});
    case DType::boolean:
    case DType::uint8:
      return visit(uint8_t{});
    case DType::uint16:
      return visit(uint16_t{});
    case DType::uint32:
      return visit(uint32_t{});
    default:
      throw Error("the NPU cannot hold {}", name_of(type));
  }
}

template <class Element>
Element element_at(const std::byte* array, int64_t index) {
  Element element;
  std::memcpy(&element, array + index * sizeof element, sizeof element);
  return element;
}

template <class Element>
void set_element(std::byte* array, int64_t index, Element element) {
  std::memcpy(array + index * sizeof element, &element, sizeof element);
}

/// Each converts `count` consecutive elements.
void read_reals(const std::byte* from, DType type, int64_t count, double* to);
void read_integers(const std::byte* from, DType type, int64_t count, int64_t* to);
void write_reals(const double* from, DType type, int64_t count, std::byte* to);
void write_integers(const int64_t* from, DType type, int64_t count, std::byte* to);

}  // namespace opsweep::npu
