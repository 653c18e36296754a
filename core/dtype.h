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
  float8_e4m3fn,
  float8_e4m3fnuz,
  float8_e5m2,
  float8_e5m2fnuz,
  int4,
  uint4,
  float4_e2m1fn,
  float8_e8m0fnu,
  int2,
  uint2,
  count,  // not a type: the table below must have so many rows
};

/// How a type's bits stand for a value.
enum class Coding : uint8_t {
  twos_complement,
  natural,
  truth,
  text,
  /// Floats whose top exponent holds the infinities and NaNs.
  ieee,
  /// Floats with no infinity, and NaN where all other bits than the sign are set.
  top_is_nan,
  /// Floats with no infinity, and NaN in the place of −0.
  minus_zero_is_nan,
  /// Floats with neither.
  finite,
  /// An exponent alone, with no sign and no zero. All bits set is NaN.
  power_of_two,
};

struct TypeTraits {
  DType type;
  /// As NumPy or ml_dtypes has it.
  std::string_view name;
  int bits;
  Coding coding;
  /// Its number in TensorProto.DataType, and the opset that brought it.
  int onnx_number;
  int first_opset = 1;
  /// Of a float.
  int exponent_bits = 0;
  int exponent_bias = 0;
};

/// All that opsweep knows of each type. Storage, rounding, packing and files follow from it.
inline constexpr std::array<TypeTraits, static_cast<size_t>(DType::count)> type_table{{
    {DType::float32, "float32", 32, Coding::ieee, 1, 1, 8, 127},
    {DType::float16, "float16", 16, Coding::ieee, 10, 1, 5, 15},
    {DType::bfloat16, "bfloat16", 16, Coding::ieee, 16, 13, 8, 127},
    {DType::float64, "float64", 64, Coding::ieee, 11, 1, 11, 1023},
    {DType::int8, "int8", 8, Coding::twos_complement, 3},
    {DType::int16, "int16", 16, Coding::twos_complement, 5},
    {DType::int32, "int32", 32, Coding::twos_complement, 6},
    {DType::int64, "int64", 64, Coding::twos_complement, 7},
    {DType::uint8, "uint8", 8, Coding::natural, 2},
    {DType::uint16, "uint16", 16, Coding::natural, 4},
    {DType::uint32, "uint32", 32, Coding::natural, 12},
    {DType::uint64, "uint64", 64, Coding::natural, 13},
    {DType::boolean, "bool", 8, Coding::truth, 9},
    {DType::string, "string", 8, Coding::text, 8},
    {DType::float8_e4m3fn, "float8_e4m3fn", 8, Coding::top_is_nan, 17, 19, 4, 7},
    {DType::float8_e4m3fnuz, "float8_e4m3fnuz", 8, Coding::minus_zero_is_nan, 18, 19, 4, 8},
    {DType::float8_e5m2, "float8_e5m2", 8, Coding::ieee, 19, 19, 5, 15},
    {DType::float8_e5m2fnuz, "float8_e5m2fnuz", 8, Coding::minus_zero_is_nan, 20, 19, 5, 16},
    {DType::int4, "int4", 4, Coding::twos_complement, 22, 21},
    {DType::uint4, "uint4", 4, Coding::natural, 21, 21},
    {DType::float4_e2m1fn, "float4_e2m1fn", 4, Coding::finite, 23, 23, 2, 1},
    {DType::float8_e8m0fnu, "float8_e8m0fnu", 8, Coding::power_of_two, 24, 24, 8, 127},
    {DType::int2, "int2", 2, Coding::twos_complement, 26, 25},
    {DType::uint2, "uint2", 2, Coding::natural, 25, 25},
}};

constexpr const TypeTraits& traits_of(DType type) { return type_table[static_cast<size_t>(type)]; }

constexpr std::string_view name_of(DType type) { return traits_of(type).name; }
std::optional<DType> parse_dtype(std::string_view name);

constexpr int bits_of(DType type) { return traits_of(type).bits; }
/// The bytes that an element takes in a Tensor, which gives even the narrowest a whole one.
constexpr int size_of(DType type) { return (bits_of(type) + 7) / 8; }

constexpr bool is_float(DType type) { return traits_of(type).coding >= Coding::ieee; }
/// It has no negative values.
constexpr bool is_unsigned(DType type) {
  const Coding coding = traits_of(type).coding;
  return is_float(type) ? coding == Coding::power_of_two : coding != Coding::twos_complement;
}
/// An integer of less than a byte, or a float of less than two.
constexpr bool is_low_bit(DType type) { return bits_of(type) < (is_float(type) ? 16 : 8); }

/// The range of an integer type. uint64's highest is capped at int64's.
constexpr int64_t highest_of(DType type) {
  const int bits = type == DType::boolean ? 1 : bits_of(type) - (is_unsigned(type) ? 0 : 1);
  return bits >= 63 ? INT64_MAX : (int64_t{1} << bits) - 1;
}

constexpr int64_t lowest_of(DType type) { return is_unsigned(type) ? 0 : -highest_of(type) - 1; }

class TypeSet {
 public:
  constexpr TypeSet(std::initializer_list<DType> types = {}) {
    for (const DType type : types) {
      bits_ |= uint64_t{1} << static_cast<unsigned>(type);
    }
  }

  static constexpr TypeSet where(bool (*holds)(DType)) {
    TypeSet set;
    for (const TypeTraits& traits : type_table) {
      set = holds(traits.type) ? set | TypeSet{traits.type} : set;
    }
    return set;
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
  uint64_t bits_ = 0;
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
/// All that operators compute in.
constexpr TypeSet all = classic | bfloat;
constexpr TypeSet float8{DType::float8_e4m3fn, DType::float8_e4m3fnuz, DType::float8_e5m2,
                         DType::float8_e5m2fnuz};
constexpr TypeSet scales{DType::float32, DType::float16, DType::bfloat16, DType::float8_e8m0fnu};
/// These are only stored, moved and converted.
constexpr TypeSet low_bit = TypeSet::where(is_low_bit);
}  // namespace types

}  // namespace opsweep
