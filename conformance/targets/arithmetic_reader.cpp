#include "conformance/targets/arithmetic_reader.h"

#include <algorithm>

#include "conformance/targets/row_reader.h"

namespace opsweep {
namespace {

void read_bits(const TomlNode& table, std::string_view key, int least, int most, int& bits) {
  if (const TomlNode* node = table.find(key)) {
    bits = static_cast<int>(node->integer(least, most));
  }
}

/// `words` are in the order of the enumerators.
template <class Enum>
void read_word(const TomlNode& table, std::string_view key, const std::vector<std::string>& words,
               Enum& value) {
  if (const TomlNode* node = table.find(key)) {
    const auto found = std::ranges::find(words, node->text());
    if (found == words.end()) {
      node->fail(
          fmt::format("{} is '{}', not one of {}", key, node->text(), fmt::join(words, ", ")));
    }
    value = static_cast<Enum>(found - words.begin());
  }
}

std::optional<DType> read_float_type(const TomlNode& table, std::string_view key) {
  const TomlNode* node = table.find(key);
  if (node == nullptr) {
    return std::nullopt;
  }
  const DType type = read_dtype(*node);
  if (type != DType::float16 && type != DType::float32) {
    node->fail(fmt::format("{} is {}, not float16 or float32", key, name_of(type)));
  }
  return type;
}

}  // namespace

Arithmetic read_arithmetic(const TomlNode& table) {
  table.allow_only({"profile", "types", "weights", "accumulator_bits", "overflow",
                    "multiplier_bits", "double_rounding", "rounding", "table_bits", "interpolation",
                    "accumulator", "floats", "precision", "blocks", "stepwise"});
  Arithmetic arithmetic;
  if (const TomlNode* profile = table.find("profile")) {
    const std::string& name = profile->text();
    try {
      arithmetic = profile_named(name);
    } catch (const InputError& error) {
      profile->fail(error.what());
    }
  }
  read_bits(table, "accumulator_bits", 8, 64, arithmetic.accumulator_bits);
  read_bits(table, "multiplier_bits", 2, 31, arithmetic.multiplier_bits);
  read_bits(table, "table_bits", 1, 16, arithmetic.table_bits);
  read_word(table, "overflow", {"wrap", "saturate"}, arithmetic.overflow);
  read_word(table, "rounding", {"half_even", "half_up", "half_away", "floor"}, arithmetic.rounding);
  read_word(table, "interpolation", {"linear", "none"}, arithmetic.interpolation);
  if (const TomlNode* twice = table.find("double_rounding")) {
    arithmetic.double_rounding = twice->boolean();
  }
  arithmetic.accumulator = read_float_type(table, "accumulator");
  if (const TomlNode* stepwise = table.find("stepwise")) {
    arithmetic.stepwise = stepwise->boolean();
    if (arithmetic.stepwise && !arithmetic.accumulator) {
      stepwise->fail("stepwise arithmetic needs an 'accumulator'");
    }
  }
  arithmetic.float_type = read_float_type(table, "floats");
  arithmetic.precision = read_float_type(table, "precision");
  if (arithmetic.precision == DType::float32 && arithmetic.accumulator == DType::float16) {
    // A file that extends another and narrows its accumulator withdraws the promise.
    arithmetic.precision.reset();
  }
  return arithmetic;
}

}  // namespace opsweep
