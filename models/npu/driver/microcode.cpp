#include "models/npu/driver/microcode.h"

#include <algorithm>

namespace opsweep::npu {
namespace {

Lane emit(const Instruction& instruction, std::initializer_list<Lane> operands, bool gives_real) {
  const auto* held =
      std::ranges::find_if(operands, [](const Lane& lane) { return lane.code != nullptr; });
  if (held == operands.end()) {
    throw Error("an instruction has only literals for operands");
  }
  return held->code->append(instruction, operands, gives_real);
}

}  // namespace

Lane combine(Opcode opcode, Lane a, Lane b) {
  const bool compares =
      opcode == Opcode::less || opcode == Opcode::less_equal || opcode == Opcode::equal;
  if (a.real || b.real) {
    return emit({.opcode = opcode, .on_reals = true}, {as_real(a), as_real(b)}, !compares);
  }
  return emit({opcode}, {a, b}, false);
}

Lane operator-(Lane x) { return emit({.opcode = Opcode::negate, .on_reals = x.real}, {x}, x.real); }

Lane absolute(Lane x) {
  return emit({.opcode = Opcode::absolute, .on_reals = x.real}, {x}, x.real);
}

Lane bit_width(Lane x) { return emit({Opcode::bit_width}, {x}, false); }

Lane choose(Lane condition, Lane if_so, Lane if_not) {
  if (if_so.real || if_not.real) {
    return emit({Opcode::select}, {condition, as_real(if_so), as_real(if_not)}, true);
  }
  return emit({Opcode::select}, {condition, if_so, if_not}, false);
}

Lane held_between(Lane x, Lane low, Lane high) {
  const Lane raised = choose(x < low, low, x);
  return choose(raised > high, high, raised);
}

Lane as_real(Lane x) {
  if (x.real) {
    return x;
  }
  return x.code == nullptr ? Lane(static_cast<double>(x.literal))
                           : emit({Opcode::to_real}, {x}, true);
}

Lane as_integer(Lane x, Rounding rounding) {
  return x.real ? emit({.opcode = Opcode::to_integer, .on_reals = true, .rounding = rounding}, {x},
                       false)
                : x;
}

Lane narrow(Lane x, DType type) {
  return emit({.opcode = Opcode::narrow, .on_reals = true, .type = type}, {as_real(x)}, true);
}

Lane apply(Function function, Lane x) {
  return emit({.opcode = Opcode::function, .on_reals = true, .function = function}, {as_real(x)},
              true);
}

Lane scaled(Lane a, Lane b, Lane shift, Rounding rounding) {
  return emit({.opcode = Opcode::scale, .rounding = rounding}, {a, b, shift}, false);
}

Lane quotient(Lane a, Lane b, Rounding rounding) {
  return emit({.opcode = Opcode::divide_round, .rounding = rounding}, {a, b}, false);
}

Steps Steps::of(const NodeView& node, const Numerics& numerics) {
  return {numerics.stepwise && !touches_codes(node) ? DType::float32 : DType::float64};
}

uint8_t Microcode::register_of(const Lane& lane) {
  if (lane.code != nullptr) {
    return lane.index;
  }
  const auto known = std::ranges::find_if(instructions_, [&](const Instruction& instruction) {
    return instruction.opcode == Opcode::constant && instruction.immediate == lane.literal;
  });
  return known != instructions_.end() ? known - instructions_.begin()
                                      : append({.immediate = lane.literal}, {}, lane.real).index;
}

Lane Microcode::append(Instruction instruction, std::initializer_list<Lane> operands,
                       bool gives_real) {
  const std::array fields{&instruction.a, &instruction.b, &instruction.c};
  for (size_t i = 0; i < operands.size(); ++i) {
    *fields.at(i) = register_of(operands.begin()[i]);
  }
  if (instructions_.size() == VectorCommand::most_instructions) {
    throw Error("a vector program has more than {} instructions", instructions_.size());
  }
  instructions_.push_back(instruction);
  return {*this, static_cast<uint8_t>(instructions_.size() - 1), gives_real};
}

Lane Microcode::steps(size_t i) {
  const Format& format = input(i);
  return append({.opcode = Opcode::load,
                 .a = static_cast<uint8_t>(i),
                 .type = format.type,
                 .immediate = format.zero_point},
                {}, is_float(format.type));
}

Lane Microcode::dequantised(Lane steps, const Format& format) {
  return format.coded ? narrow(steps * format.scale, DType::float32) : steps;
}

Lane Microcode::look_up(const Data& table, Lane entry) {
  table_ = table;
  return append({.opcode = Opcode::lookup,
                 .type = table.format.type,
                 .immediate = element_count(table.shape())},
                {entry}, is_float(table.format.type));
}

Lane Microcode::fold(Lane initial, const std::function<Lane(Lane)>& step) {
  const Lane state =
      append({.opcode = Opcode::state, .immediate = initial.literal}, {}, initial.real);
  append({Opcode::commit}, {step(state)}, false);
  return state;
}

Lane Microcode::total(Lane term, Steps rounded) {
  return fold(term.real ? Lane(0.0) : Lane(0), [&](Lane sum) { return rounded(sum + term); });
}

Lane Microcode::rescaled(Lane steps, double factor) const {
  if (factor == 1) {
    return steps;
  }
  const Scale scale = encode_scale(factor, numerics_);
  if (scale.high_shift == 0) {
    return scaled(steps, scale.multiplier, scale.shift, numerics_.rounding);
  }
  const Lane high_half = scaled(steps, scale.multiplier, scale.high_shift, Rounding::half_up);
  return scale.shift == 0 ? high_half : scaled(high_half, 1, scale.shift, numerics_.rounding);
}

Lane Microcode::rescaled_once(Lane steps, double factor) const {
  const Scale scale = encode_single_scale(factor, numerics_.multiplier_bits);
  return scaled(steps, scale.multiplier, scale.shift, numerics_.rounding);
}

Lane Microcode::in_output_steps(size_t i) {
  return rescaled(steps(i), static_cast<double>(input(i).scale) / output_.scale);
}

void Microcode::write(Lane value) {
  if (value.code == nullptr) {
    value = {*this, register_of(value), value.real};
  }
  if (output_.coded) {
    const Lane ratio = narrow(narrow(value, DType::float32) / output_.scale, DType::float32);
    write_steps(as_integer(ratio, numerics_.rounding));
  } else if (is_float(output_.type)) {
    append({.opcode = Opcode::store, .on_reals = true, .type = output_.type}, {as_real(value)},
           false);
  } else if (value.real) {
    write_steps(as_integer(apply(Function::truncate, value), Rounding::floor));
  } else {
    append({.opcode = Opcode::store, .type = output_.type}, {value}, false);
  }
}

void Microcode::write_steps(Lane steps) {
  append({.opcode = Opcode::saturate, .type = output_.type, .immediate = output_.zero_point},
         {steps}, false);
}

}  // namespace opsweep::npu
