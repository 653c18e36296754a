#include "models/npu/hw/lane_alu.h"

#include "core/error.h"
#include "core/vector_path.h"
#include "models/npu/hw/rounding.h"

namespace opsweep::npu {
namespace {

/// Applies a formula of up to three words, seen as `Number`s, in each lane.
template <class Number>
struct Lanes {
  const int64_t* a;
  const int64_t* b;
  const int64_t* c;
  int64_t* result;
  size_t count;

  template <class Formula>
  void operator()(Formula formula) const {
    int64_t* __restrict to = result;
    for (size_t i = 0, end = count; i < end; ++i) {
      const auto x = std::bit_cast<Number>(a[i]);
      if constexpr (std::is_invocable_v<Formula, Number>) {
        to[i] = word_of(formula(x));
      } else if constexpr (std::is_invocable_v<Formula, Number, Number>) {
        to[i] = word_of(formula(x, std::bit_cast<Number>(b[i])));
      } else {
        to[i] = word_of(formula(x, b[i], c[i]));
      }
    }
  }

  /// For what is both common and slow on the portable path.
  template <class Formula>
  void in_vectors(Formula formula) const {
    vectorised([&] { Lanes (*this)(formula); });
  }

  static int64_t word_of(double value) { return std::bit_cast<int64_t>(value); }
  static int64_t word_of(std::integral auto value) { return static_cast<int64_t>(value); }
};

double evaluate(Function function, double x) {
  switch (function) {
    case Function::acos:
      return std::acos(x);
    case Function::acosh:
      return std::acosh(x);
    case Function::asin:
      return std::asin(x);
    case Function::asinh:
      return std::asinh(x);
    case Function::atan:
      return std::atan(x);
    case Function::atanh:
      return std::atanh(x);
    case Function::ceil:
      return std::ceil(x);
    case Function::cos:
      return std::cos(x);
    case Function::cosh:
      return std::cosh(x);
    case Function::erf:
      return std::erf(x);
    case Function::erfc:
      return std::erfc(x);
    case Function::exp:
      return std::exp(x);
    case Function::expm1:
      return std::expm1(x);
    case Function::floor:
      return std::floor(x);
    case Function::log:
      return std::log(x);
    case Function::log1p:
      return std::log1p(x);
    case Function::round:
      return std::nearbyint(x);
    case Function::sin:
      return std::sin(x);
    case Function::sinh:
      return std::sinh(x);
    case Function::sqrt:
      return std::sqrt(x);
    case Function::tan:
      return std::tan(x);
    case Function::tanh:
      return std::tanh(x);
    case Function::truncate:
      break;
  }
  return std::trunc(x);
}

double larger(double x, double y) {
  if (x == y) {
    return std::signbit(x) ? y : x;
  }
  return x > y || std::isnan(x) ? x : y;
}

[[noreturn]] void reject(const Instruction& instruction) {
  throw Error("the vector unit has no opcode {} for {}", static_cast<int>(instruction.opcode),
              instruction.on_reals ? "reals" : "integers");
}

void execute_on_reals(const Instruction& instruction, const Lanes<double>& each) {
  switch (instruction.opcode) {
    case Opcode::add:
      return each([](double x, double y) { return x + y; });
    case Opcode::subtract:
      return each([](double x, double y) { return x - y; });
    case Opcode::multiply:
      return each([](double x, double y) { return x * y; });
    case Opcode::divide:
      return each([](double x, double y) { return x / y; });
    case Opcode::remainder:
      return each([](double x, double y) { return std::fmod(x, y); });
    case Opcode::power:
      return each([](double x, double y) { return std::pow(x, y); });
    case Opcode::maximum:
      return each([](double x, double y) { return larger(x, y); });
    case Opcode::minimum:
      return each([](double x, double y) { return -larger(-x, -y); });
    case Opcode::less:
      return each([](double x, double y) { return x < y; });
    case Opcode::less_equal:
      return each([](double x, double y) { return x <= y; });
    case Opcode::equal:
      return each([](double x, double y) { return x == y; });
    case Opcode::negate:
      return each([](double x) { return -x; });
    case Opcode::absolute:
      return each([](double x) { return std::abs(x); });
    case Opcode::to_integer:
      return each([&](double x) { return rounded_integer(x, instruction.rounding); });
    case Opcode::narrow:
      return each([type = instruction.type](double x) { return narrowed(x, type); });
    case Opcode::function:
      return each([&](double x) { return evaluate(instruction.function, x); });
    default:
      reject(instruction);
  }
}

uint64_t whole_power(int64_t base, int64_t exponent) {
  if (exponent < 0 && base != 1 && base != -1) {
    return 0;
  }
  uint64_t result = 1;
  for (int bit = 63; bit >= 0; --bit) {
    result *= result * ((exponent >> bit & 1) != 0 ? base : 1);
  }
  return result;
}

/// Formulas take `Bits` where they wrap.
void execute_on_integers(const Instruction& instruction, const Lanes<int64_t>& each) {
  using Bits = uint64_t;
  using Word = int64_t;
  const Rounding rounding = instruction.rounding;
  switch (instruction.opcode) {
    case Opcode::add:
      return each.in_vectors([](Bits x, Bits y) { return x + y; });
    case Opcode::subtract:
      return each([](Bits x, Bits y) { return x - y; });
    case Opcode::multiply:
      return each.in_vectors([](Bits x, Bits y) { return x * y; });
    case Opcode::divide:
      return each([](Word x, Word y) -> Bits {
        return y == 0 ? 0 : y == -1 ? -static_cast<Bits>(x) : x / y;
      });
    case Opcode::remainder:
      return each([](Word x, Word y) { return y == 0 || y == -1 ? 0 : x % y; });
    case Opcode::power:
      return each([](Word x, Word y) { return whole_power(x, y); });
    case Opcode::maximum:
      return each.in_vectors([](Word x, Word y) { return std::max(x, y); });
    case Opcode::minimum:
      return each.in_vectors([](Word x, Word y) { return std::min(x, y); });
    case Opcode::less:
      return each([](Word x, Word y) { return x < y; });
    case Opcode::less_equal:
      return each([](Word x, Word y) { return x <= y; });
    case Opcode::equal:
      return each([](Word x, Word y) { return x == y; });
    case Opcode::select:
      return each([](Word x, Word y, Word z) { return x != 0 ? y : z; });
    case Opcode::negate:
      return each([](Bits x) { return -x; });
    case Opcode::absolute:
      return each([](Bits x) { return x > INT64_MAX ? -x : x; });
    case Opcode::bit_and:
      return each([](Bits x, Bits y) { return x & y; });
    case Opcode::bit_or:
      return each([](Bits x, Bits y) { return x | y; });
    case Opcode::bit_xor:
      return each([](Bits x, Bits y) { return x ^ y; });
    case Opcode::shift_left:
      return each([](Bits x, Bits y) { return y < 64 ? x << y : 0; });
    case Opcode::shift_right:
      return each([](Bits x, Bits y) { return y < 64 ? x >> y : 0; });
    case Opcode::bit_width:
      return each([](Bits x) { return std::bit_width(x); });
    case Opcode::scale:
      return scaled_products(each.a, each.b, each.c, each.count, rounding, each.result);
    case Opcode::divide_round:
      return each([=](Word x, Word y) { return y > 0 ? rounded_quotient(x, y, rounding) : 0; });
    case Opcode::to_real:
      return each([](Word x) { return static_cast<double>(x); });
    default:
      reject(instruction);
  }
}

}  // namespace

void execute_in_lanes(const Instruction& instruction, std::span<const Register> registers,
                      size_t lanes, Register& result) {
  const int64_t* a = registers[instruction.a].data();
  const int64_t* b = registers[instruction.b].data();
  const int64_t* c = registers[instruction.c].data();
  if (instruction.on_reals) {
    execute_on_reals(instruction, {a, b, c, result.data(), lanes});
  } else {
    execute_on_integers(instruction, {a, b, c, result.data(), lanes});
  }
}

}  // namespace opsweep::npu
