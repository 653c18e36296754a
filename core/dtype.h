#pragma once

#include <array>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string_view>
#include <vector>

namespace opsweep {

enum class DType : uint8_t {
  float32,
  float16,
  bfloat16,
  float64,
  int8,
  int16,
  int32,
  int64,
  uint8,
  uint16,
  uint32,
  uint64,
  boolean,
  string,  // types a value of a graph; no tensor holds one
};

std::string_view name_of(DType type);
std::optional<DType> parse_dtype(std::string_view name);

constexpr int size_of(DType type) {
  constexpr std::array<uint8_t, 14> sizes{4, 2, 2, 8, 1, 2, 4, 8, 1, 2, 4, 8, 1, 1};
  return sizes[static_cast<size_t>(type)];
}

constexpr bool is_float(DType type) { return type <= DType::float64; }
constexpr bool is_unsigned(DType type) { return type >= DType::uint8; }

/// The range of an integer type. uint64's highest is capped at int64's.
constexpr int64_t highest_of(DType type) {
  const int bits = type == DType::boolean ? 1 : 8 * size_of(type) - (is_unsigned(type) ? 0 : 1);
  return bits >= 63 ? INT64_MAX : (int64_t{1} << bits) - 1;
}

constexpr int64_t lowest_of(DType type) { return is_unsigned(type) ? 0 : -highest_of(type) - 1; }

class TypeSet {
 public:
  constexpr TypeSet(std::initializer_list<DType> types = {}) {
    for (const DType type : types) {
      bits_ |= 1U << static_cast<unsigned>(type);
    }
  }

  constexpr TypeSet operator|(TypeSet other) const {
    other.bits_ |= bits_;
    return other;
  }

  constexpr TypeSet operator&(TypeSet other) const {
    other.bits_ &= bits_;
    return other;
  }

  constexpr bool contains(DType type) const {
    return ((bits_ >> static_cast<unsigned>(type)) & 1U) != 0;
  }

  std::vector<DType> members() const;

 private:
  uint32_t bits_ = 0;
};

/// The groups in which ONNX states its type constraints.
namespace types {
constexpr TypeSet ieee{DType::float32, DType::float16, DType::float64};
constexpr TypeSet bfloat{DType::bfloat16};
constexpr TypeSet wide_integers{DType::int32, DType::int64, DType::uint32, DType::uint64};
constexpr TypeSet narrow_integers{DType::int8, DType::int16, DType::uint8, DType::uint16};
constexpr TypeSet signed_integers{DType::int8, DType::int16, DType::int32, DType::int64};
constexpr TypeSet unsigned_integers{DType::uint8, DType::uint16, DType::uint32, DType::uint64};
constexpr TypeSet indices{DType::int32, DType::int64};
constexpr TypeSet integers = wide_integers | narrow_integers;
constexpr TypeSet boolean{DType::boolean};
constexpr TypeSet classic = ieee | integers | boolean;
constexpr TypeSet all = classic | bfloat;
}  // namespace types

}  // namespace opsweep
