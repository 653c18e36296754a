#pragma once

#include "core/shape.h"
#include "models/npu/config.h"
#include "sim/descriptor.h"

// What the driver and the hardware agree on. Addresses are in SRAM unless a comment says DRAM.

namespace opsweep::npu {

constexpr uint8_t array_queue = sim::store_queue + 1;
constexpr uint8_t vector_queue = array_queue + 1;
constexpr uint8_t scalar_queue = vector_queue + 1;

/// What stored elements mean. A code stands for scale × (code − zero_point).
struct Format {
  DType type = DType::float32;
  bool coded = false;
  int32_t zero_point = 0;
  float scale = 1;

  bool operator==(const Format&) const = default;
};

// The systolic array

/// How the feeder moves along one axis of a tile. Output o and tap t read the position
/// first + o·stride + t·tap_step, which is padding outside [0, inputs).
struct Scan {
  int32_t inputs = 1;
  int32_t outputs = 1;
  int32_t taps = 1;
  int32_t stride = 1;
  int32_t tap_step = 1;
  int32_t first = 0;
};

/// A real factor as multiplier / 2^(high_shift + shift). The first shift rounds ties up, and the
/// second by the tie rule. A negative one shifts left.
struct Scale {
  int32_t multiplier = 0;
  int16_t high_shift = 0;
  int16_t shift = 0;
};

/// Weights that are quantised in blocks lie in records. One holds a scale, then a byte of zero
/// point if it has one, and then the codes of consecutive terms of one sum, the first in the lowest
/// bits. A sum's last record is as long as the others, and may be only partly used.
struct WeightRecord {
  static constexpr int64_t most_terms = 256;

  DType code_type = DType::int4;
  DType scale_type = DType::float32;
  bool has_zero_point = false;
  int64_t terms = 0;

  int64_t codes_offset() const { return size_of(scale_type) + (has_zero_point ? 1 : 0); }
  int64_t bytes() const { return codes_offset() + ceil_div(terms * bits_of(code_type), 8); }
};

/// Sums of products over a tile. The tile's arrays are dense:
///
///     input    [images][rows.inputs][columns.inputs][groups][channels]
///     output   [images][rows.outputs][columns.outputs][groups][filters]
///     weights  [groups][filters][rows.taps][columns.taps][channels]     codes
///              [groups][filters][channels][rows.taps][columns.taps]     floats
///              [groups][filters][records]                               floats in blocks
struct ArrayCommand {
  static constexpr uint8_t queue = array_queue;
  static constexpr uint8_t opcode = 0;
  static constexpr int64_t most_terms = 1 << 16;
  static constexpr int partial_sum_bytes = 8;

  uint32_t input = 0;
  uint32_t weights = 0;
  /// [groups][filters], or shaped like the output. int32 for codes, and float64 for floats.
  uint32_t bias = 0;
  /// [groups][filters]: a Scale for codes, and a float64 factor for floats.
  uint32_t scales = 0;
  uint32_t partial_sums = 0;
  uint32_t output = 0;
  Scan rows;
  Scan columns;
  uint32_t images = 1;
  uint32_t groups = 1;
  uint32_t channels = 1;
  uint32_t filters = 1;
  int32_t input_zero = 0;
  int32_t weight_zero = 0;
  int32_t output_zero = 0;
  /// The codes between which the requantiser holds its results.
  int32_t low = 0;
  int32_t high = 0;
  DType input_type = DType::uint8;
  DType weight_type = DType::uint8;
  DType output_type = DType::uint8;
  /// For floats.
  DType accumulator = DType::float32;
  /// The sums start from `partial_sums`, and not from zero.
  bool resumes : 1 = false;
  /// The output gets results, and not partial sums.
  bool finishes : 1 = true;
  bool has_bias : 1 = false;
  bool bias_for_each_pixel : 1 = false;
  /// In float mode, padding adds nothing even where its weight is infinite.
  bool skips_padding : 1 = false;
  /// These describe the weights' records. Without zero points of their own, they have weight_zero.
  bool records_have_zero_points : 1 = false;
  DType record_scale_type = DType::float32;
  /// 0 for weights that are not in blocks.
  uint16_t record_terms = 0;

  bool has_records() const { return record_terms > 0; }
  WeightRecord record() const {
    return {weight_type, record_scale_type, records_have_zero_points, record_terms};
  }
  int64_t pixels() const { return int64_t{images} * rows.outputs * columns.outputs; }
  int64_t terms() const { return int64_t{channels} * rows.taps * columns.taps; }

  auto addresses() const {
    return std::array{&input, &weights, &bias, &scales, &partial_sums, &output};
  }
};

// The vector unit

/// Operands are a, b and c. A lane holds an int64 or a binary64 value; comparisons give 0 or 1.
enum class Opcode : uint8_t {
  constant,  // the immediate
  load,      // an element of stream `a`, less the immediate
  lookup,    // entry a of the table, which has `immediate` entries
  state,     // the running value of a fold, which starts as the immediate
  commit,    // `state` becomes a; the instructions up to here run for each step
  store,     // a, wrapped or rounded to the type
  saturate,  // stores a plus the immediate, held within the type
  add,
  subtract,
  multiply,
  divide,  // integers truncate, and a zero divisor gives 0
  remainder,
  power,
  maximum,  // a NaN wins, and −0 is below +0
  minimum,
  less,
  less_equal,
  equal,
  select,  // b where a is not 0, else c
  negate,
  absolute,
  bit_and,
  bit_or,
  bit_xor,
  shift_left,
  shift_right,  // of the bits, without the sign
  bit_width,
  scale,         // a·b / 2^c, rounded, and held within int64
  divide_round,  // a / b for b > 0, rounded
  to_real,
  to_integer,  // rounded and held within int64; a NaN gives 0
  narrow,      // a real, rounded to the type
  function,
};

enum class Function : uint8_t {
  acos,
  acosh,
  asin,
  asinh,
  atan,
  atanh,
  ceil,
  cos,
  cosh,
  erf,
  erfc,
  exp,
  expm1,
  floor,
  log,
  log1p,
  round,
  sin,
  sinh,
  sqrt,
  tan,
  tanh,
  truncate,
};

/// Instruction i writes register i.
struct Instruction {
  Opcode opcode = Opcode::constant;
  uint8_t a = 0;
  uint8_t b = 0;
  uint8_t c = 0;
  bool on_reals = false;
  DType type = DType::float64;
  Rounding rounding = Rounding::floor;
  Function function = Function::exp;
  int64_t immediate = 0;
};

/// Runs a program in each lane. The outer loops number the lanes, and the others the steps of a
/// fold. The output is dense, an element for each lane.
struct VectorCommand {
  static constexpr uint8_t queue = vector_queue;
  static constexpr uint8_t opcode = 0;
  static constexpr size_t levels = 7;
  static constexpr size_t most_streams = 4;
  static constexpr int64_t most_elements = UINT16_MAX;
  static constexpr int64_t most_instructions = UINT8_MAX;
  static constexpr int state_bytes = 8;

  struct Stream {
    uint32_t address = 0;
    /// In elements.
    std::array<uint16_t, levels> strides{};
    /// Of an element; 0 if there is no such stream.
    uint8_t width = 0;
  };

  std::array<Stream, most_streams> streams{};
  uint32_t program = 0;
  uint32_t table = 0;
  uint32_t states = 0;
  uint32_t output = 0;
  std::array<uint16_t, levels> counts{1, 1, 1, 1, 1, 1, 1};
  uint8_t lane_levels = 0;
  uint8_t length = 0;
  /// How many instructions, constants apart, run for each step, and how many after the last.
  uint8_t step_issues = 0;
  uint8_t final_issues = 0;
  /// The fold starts from `states`.
  bool resumes : 1 = false;
  /// The output gets results, and not the fold's states.
  bool finishes : 1 = true;
  /// Of what it writes for each lane.
  uint8_t output_width = 0;

  auto addresses() const {
    return std::array{&streams[0].address,
                      &streams[1].address,
                      &streams[2].address,
                      &streams[3].address,
                      &program,
                      &table,
                      &states,
                      &output};
  }
};

// The scalar core

/// A dense array in DRAM.
struct ScalarOperand {
  uint64_t address = 0;
  Format format;
  std::array<int64_t, 4> shape{1, 1, 1, 1};

  int64_t elements() const { return shape[0] * shape[1] * shape[2] * shape[3]; }
  int64_t bytes() const { return elements() * size_of(format.type); }
};

/// The firmware's entry points. models/npu/hw/firmware states each one's operands.
enum class Routine : uint8_t {
  rank,
  gather,
  scatter,
  one_hot,
  detection_output,
  proposal,
  bbox_transform,
  heatmap_keypoint,
};

struct RankSettings {
  bool largest = true;
  /// The last of equal elements ranks first.
  bool prefers_last = false;
};

struct ScatterSettings {
  enum class Reduction : uint8_t { none, add, multiply, maximum, minimum };

  Reduction reduction = Reduction::none;
};

struct OneHotSettings {
  bool wraps_negative = true;
};

struct DetectionSettings {
  enum class Code : uint8_t { corner, centre_size, corner_size };

  double overlap_limit = 0;
  double overlap_decay = 1;
  double least_score = 0;
  int64_t background = 0;
  /// Negative for no limit.
  int64_t most_for_class = -1;
  int64_t most_for_image = -1;
  Code code = Code::corner;
  bool applies_variances = true;
};

struct ProposalSettings {
  double overlap_limit = 0;
  double least_side = 0;
  double cell_size = 0;
  int64_t most_candidates = -1;
};

struct BboxSettings {
  std::array<double, 4> weights{};
  bool scales_result = true;
};

/// Calls a routine. Its table in DRAM lists the inputs, then the outputs.
struct ScalarCommand {
  static constexpr uint8_t queue = scalar_queue;
  static constexpr uint8_t opcode = 0;

  uint64_t table = 0;
  /// The routine's worst case for these sizes, so that time does not depend on the data.
  uint64_t instructions = 0;
  std::array<std::byte, 64> settings{};
  Routine routine = Routine::rank;
  uint8_t inputs = 0;
  uint8_t outputs = 0;
};

}  // namespace opsweep::npu
