#pragma once

#include <bit>
#include <functional>

#include "models/npu/driver/job.h"

namespace opsweep::npu {

class Microcode;

/// A value in each lane of the vector unit: a register, or a literal that has none yet. Arithmetic
/// on these appends instructions to their program. It is real if any operand is.
struct Lane {
  Lane(double value) : real(true), literal(std::bit_cast<int64_t>(value)) {}
  template <std::integral Integer>
  Lane(Integer value) : literal(value) {}
  Lane(Microcode& code, uint8_t index, bool real) : code(&code), index(index), real(real) {}

  Microcode* code = nullptr;
  uint8_t index = 0;
  bool real = false;
  int64_t literal = 0;
};

Lane combine(Opcode opcode, Lane a, Lane b);
inline Lane operator+(Lane a, Lane b) { return combine(Opcode::add, a, b); }
inline Lane operator-(Lane a, Lane b) { return combine(Opcode::subtract, a, b); }
inline Lane operator*(Lane a, Lane b) { return combine(Opcode::multiply, a, b); }
inline Lane operator/(Lane a, Lane b) { return combine(Opcode::divide, a, b); }
inline Lane operator&(Lane a, Lane b) { return combine(Opcode::bit_and, a, b); }
inline Lane operator<(Lane a, Lane b) { return combine(Opcode::less, a, b); }
inline Lane operator>(Lane a, Lane b) { return combine(Opcode::less, b, a); }
inline Lane equal(Lane a, Lane b) { return combine(Opcode::equal, a, b); }
inline Lane maximum(Lane a, Lane b) { return combine(Opcode::maximum, a, b); }
inline Lane minimum(Lane a, Lane b) { return combine(Opcode::minimum, a, b); }
inline Lane power(Lane a, Lane b) { return combine(Opcode::power, a, b); }
Lane operator-(Lane x);
Lane absolute(Lane x);
Lane bit_width(Lane x);
Lane choose(Lane condition, Lane if_so, Lane if_not);
/// A value that lies between the bounds, or is a NaN, keeps its bits. The upper bound wins.
Lane held_between(Lane x, Lane low, Lane high);

Lane as_real(Lane x);
Lane as_integer(Lane x, Rounding rounding);
Lane narrow(Lane x, DType type);
Lane apply(Function function, Lane x);
/// a·b / 2^shift and a / b, on integers.
Lane scaled(Lane a, Lane b, Lane shift, Rounding rounding);
Lane quotient(Lane a, Lane b, Rounding rounding);

/// Rounds the result of each step of a formula to one type. In binary64 that is no instruction. A
/// lane has more than twice float32's digits, so a sum, product, quotient or root comes out as if
/// it had been rounded once. So do exp and tanh: at no float32 does glibc's binary64 result lie
/// within its own error of a tie.
struct Steps {
  DType type = DType::float64;

  /// float32 if the numerics are stepwise and the node has no codes.
  static Steps of(const NodeView& node, const Numerics& numerics);

  Lane operator()(Lane x) const { return type == DType::float64 ? x : narrow(x, type); }
  Format format() const { return {type}; }
};

/// A program for the vector unit. It reads the pass's inputs, may fold over its steps once, and
/// ends by writing the output.
class Microcode {
 public:
  Microcode(const Numerics& numerics, std::vector<Format> inputs, const Format& output)
      : numerics_(numerics), inputs_(std::move(inputs)), output_(output) {}

  const Numerics& numerics() const { return numerics_; }
  const Format& input(size_t i) const { return inputs_.at(i); }
  const Format& output() const { return output_; }

  /// An input's element, less its zero point if it is a code.
  Lane steps(size_t i);
  /// An input's element, dequantised if it is a code.
  Lane value(size_t i) { return dequantised(steps(i), input(i)); }
  static Lane dequantised(Lane steps, const Format& format);
  /// An entry of a table that fits one buffer. A program has one table at most.
  Lane look_up(const Data& table, Lane entry);

  /// Starts from a literal, and applies `step` at each step of the pass. What comes before it in
  /// the program runs at each step too.
  Lane fold(Lane initial, const std::function<Lane(Lane)>& step);
  /// The fold that adds, by default at the lanes' own width.
  Lane total(Lane term, Steps rounded = {});

  /// R and R₁ of docs/fixed-point.md.
  Lane rescaled(Lane steps, double factor) const;
  Lane rescaled_once(Lane steps, double factor) const;
  /// An input's steps in the output's scale.
  Lane in_output_steps(size_t i);

  /// Ends with a value, which is quantised if the output holds codes.
  void write(Lane value);
  /// Ends with a number of the output's steps, which saturates.
  void write_steps(Lane steps);

  Lane append(Instruction instruction, std::initializer_list<Lane> operands, bool gives_real);
  const std::vector<Instruction>& instructions() const { return instructions_; }
  const std::optional<Data>& table() const { return table_; }

 private:
  uint8_t register_of(const Lane& lane);

  const Numerics& numerics_;
  std::vector<Format> inputs_;
  Format output_;
  std::vector<Instruction> instructions_;
  std::optional<Data> table_;
};

}  // namespace opsweep::npu
