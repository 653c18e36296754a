#pragma once

// The BPU's command set: all that the driver and the units know of each other. Operands are dense
// arrays of signed integers in SRAM, with the last dimension innermost. A command's `addresses()`
// are its fields that point into SRAM, which the scheduler fills in.

#include <array>
#include <cstddef>
#include <cstdint>

namespace opsweep::bpu {

enum Queue : uint8_t { conv_queue = 2, pool_queue, elementwise_queue, lut_queue, layout_queue };

struct Operand {
  uint32_t address = 0;
  /// Bytes in an element; 0 if the command has no such operand.
  uint8_t width = 0;
};

/// The factor multiplier / 2^shift.
struct Scale {
  static constexpr int multiplier_bits = 24;
  static constexpr int longest_shift = 96;

  int32_t multiplier = 1;
  int32_t shift = 0;
};

/// (a × first + b × second) / 2^shift.
struct Blend {
  int32_t first = 1;
  int32_t second = 1;
  int32_t shift = 0;
};

/// A record of the convolution engine's table, one for each output channel.
struct ChannelParameters {
  int32_t bias = 0;
  Scale scale;
};

/// A window's movement along one axis of a tile. Places outside the tile's input are padding.
struct Slide {
  uint32_t inputs = 1;
  uint32_t outputs = 1;
  uint16_t kernel = 1;
  uint16_t stride = 1;
  /// How far before the first input the first window begins.
  uint16_t lead = 0;
};

/// input [images, rows, columns, groups, channels] with weights [groups, filters, kernel rows,
/// kernel columns, channels] gives [images, rows, columns, groups, filters].
struct ConvCommand {
  static constexpr uint8_t queue = conv_queue;
  static constexpr uint8_t opcode = 0;

  uint32_t input = 0;
  uint32_t weights = 0;
  uint32_t parameters = 0;
  /// 64-bit sums to start from.
  uint32_t partial = 0;
  uint32_t residual = 0;
  uint32_t output = 0;
  Slide rows;
  Slide columns;
  uint32_t images = 1;
  uint32_t groups = 1;
  uint32_t channels = 1;
  uint32_t filters = 1;
  Blend residual_blend;
  uint8_t input_width = 1;
  uint8_t weight_width = 1;
  /// The width that sums are requantised to, before any residual is added.
  uint8_t result_width = 1;
  /// 0 for no residual.
  uint8_t residual_width = 0;
  /// 8 writes the raw sums, for a later command to continue.
  uint8_t output_width = 1;
  bool continues = false;
  /// The final clamp: a Relu or a Clip.
  int32_t low = INT32_MIN;
  int32_t high = INT32_MAX;

  auto addresses() const {
    return std::array{&input, &weights, &parameters, &partial, &residual, &output};
  }
};

enum class Reduction : uint8_t { maximum, sum };

/// The maximum or the average of each window of [images, rows, columns, channels].
struct PoolCommand {
  static constexpr uint8_t queue = pool_queue;
  static constexpr uint8_t opcode = 0;

  Operand input;
  Operand output;
  Slide rows;
  Slide columns;
  uint32_t images = 1;
  uint32_t channels = 1;
  /// An average divides by the taps in [begin, end), counted from the tile's first input.
  std::array<int32_t, 2> counted_rows{};
  std::array<int32_t, 2> counted_columns{};
  Scale scale;
  Reduction reduction = Reduction::maximum;

  auto addresses() const { return std::array{&input.address, &output.address}; }
};

/// Reduces [outer, length, inner] to [outer, inner], starting from `partial` if it is given.
struct ReduceCommand {
  static constexpr uint8_t queue = pool_queue;
  static constexpr uint8_t opcode = 1;

  Operand input;
  Operand partial;
  Operand output;
  uint32_t outer = 1;
  uint32_t length = 1;
  uint32_t inner = 1;
  uint32_t divisor = 1;
  Scale scale;
  Reduction reduction = Reduction::sum;

  auto addresses() const { return std::array{&input.address, &partial.address, &output.address}; }
};

/// What a ranking writes. A key is a 16-bit value above a 16-bit index, coded so that the better
/// element has the greater key.
enum class Ranked : uint8_t { keys, values, indices };

/// Merges [lanes, length] elements with the [lanes, kept] best keys so far, and writes the
/// [lanes, count] best, in order.
struct RankCommand {
  static constexpr uint8_t queue = pool_queue;
  static constexpr uint8_t opcode = 2;

  Operand input;
  Operand best;
  /// [lanes, taken] keys. Only elements that rank after the last of these compete.
  Operand earlier;
  Operand output;
  uint32_t lanes = 1;
  uint32_t length = 0;
  uint32_t kept = 0;
  uint32_t taken = 0;
  uint32_t count = 1;
  /// The index of the input's first element.
  uint16_t first_index = 0;
  Scale scale;
  Ranked result = Ranked::keys;
  bool smallest = false;
  /// Among equal values.
  bool last_wins = false;

  auto addresses() const {
    return std::array{&input.address, &best.address, &earlier.address, &output.address};
  }
};

enum class Combination : uint8_t {
  blend,    // a × first + b × second, or a × first alone
  product,  // a × b × first
  maximum,  // the greater of a × first and b × second
  minimum,  // the lesser
  greater,  // 1 if a × first > b × second, or else 0
  equal,    // 1 if they are equal, or else 0
  leaky,    // a × first if a is positive, or else a × b × second
  affine,   // a × b.multiplier + b.offset × second, where b is an Affine record
  floor,    // a × first, and the shift rounds down
};

struct Affine {
  int32_t multiplier = 0;
  int32_t offset = 0;
};

/// Combines two operands over four nested loops, shifts, saturates and clamps. A 64-bit output is
/// a sum for a later command to continue, and is not clamped.
struct ElementwiseCommand {
  static constexpr uint8_t queue = elementwise_queue;
  static constexpr uint8_t opcode = 0;
  static constexpr size_t levels = 4;

  Operand a;
  Operand b;
  Operand output;
  std::array<uint32_t, levels> counts{1, 1, 1, 1};
  /// Whether an operand stays put along each loop.
  std::array<bool, levels> a_repeats{};
  std::array<bool, levels> b_repeats{};
  Blend blend;
  int32_t low = INT32_MIN;
  int32_t high = INT32_MAX;
  Combination combination = Combination::blend;

  auto addresses() const { return std::array{&a.address, &b.address, &output.address}; }
};

/// Looks each element up in a table of 32-bit knots, 2^segment_bits codes apart.
struct LutCommand {
  static constexpr uint8_t queue = lut_queue;
  static constexpr uint8_t opcode = 0;
  /// A table for a 16-bit input has 2^10 segments.
  static constexpr int table_bits = 10;

  Operand input;
  Operand output;
  uint32_t table = 0;
  uint32_t knots = 0;
  uint32_t count = 0;
  int32_t first_code = 0;
  uint8_t segment_bits = 0;
  /// The result is shifted right by this much more.
  int8_t shift = 0;
  /// Shifts the input's magnitude until its leading one is bit 20, and the result right by that
  /// one's position. The result takes the input's sign, and zero gives the highest value.
  bool normalise = false;

  auto addresses() const { return std::array{&input.address, &output.address, &table}; }
};

/// Reads its input through nested strided loops, rescales, and writes it densely.
struct PermuteCommand {
  static constexpr uint8_t queue = layout_queue;
  static constexpr uint8_t opcode = 0;
  static constexpr size_t levels = 6;

  Operand input;
  Operand output;
  std::array<uint32_t, levels> counts{1, 1, 1, 1, 1, 1};
  /// In elements.
  std::array<uint32_t, levels> strides{};
  Scale scale;

  auto addresses() const { return std::array{&input.address, &output.address}; }
};

/// A record of a resize's table: the two inputs that an output row or column blends.
struct ResizeStep {
  static constexpr int weight_bits = 20;

  /// −1 if the output lies outside the input.
  int32_t first = 0;
  int32_t second = 0;
  int32_t second_weight = 0;
};

/// Resamples [images, rows, columns, channels] as two tables of steps say.
struct ResizeCommand {
  static constexpr uint8_t queue = layout_queue;
  static constexpr uint8_t opcode = 1;

  struct Axis {
    uint32_t table = 0;
    /// The index, as the table counts, of the tile's first input.
    uint32_t origin = 0;
    uint32_t inputs = 1;
    uint32_t outputs = 1;
  };

  Operand input;
  Operand output;
  Axis rows;
  Axis columns;
  uint32_t images = 1;
  uint32_t channels = 1;
  Scale scale;
  int32_t outside = 0;
  bool interpolates = false;

  auto addresses() const {
    return std::array{&input.address, &output.address, &rows.table, &columns.table};
  }
};

/// Picks [outer, count, inner] from [outer, length, inner], a stretch of a longer axis. Where an
/// index lies outside that stretch, the element comes from `partial`.
struct GatherCommand {
  static constexpr uint8_t queue = layout_queue;
  static constexpr uint8_t opcode = 2;

  Operand input;
  Operand indices;
  Operand partial;
  Operand output;
  uint32_t outer = 1;
  uint32_t count = 1;
  uint32_t inner = 1;
  uint32_t length = 1;
  /// Where the stretch begins, and the whole axis's length, from which negative indices count.
  uint32_t first = 0;
  uint32_t axis_length = 1;
  Scale scale;
  /// The indices are [outer, count, inner], not [count].
  bool index_for_each_element = false;

  auto addresses() const {
    return std::array{&input.address, &indices.address, &partial.address, &output.address};
  }
};

/// Samples [rows, columns, channels], a band of an image, at [points, 2] coordinates (x, then y).
/// It gives [points, channels], starting from the 64-bit sums in `partial` if those are given.
struct SampleCommand {
  static constexpr uint8_t queue = layout_queue;
  static constexpr uint8_t opcode = 3;
  static constexpr int fraction_bits = 20;

  struct Axis {
    /// From a coordinate's code to its distance from the image's centre, in fractions of a pixel.
    Scale reach;
    uint16_t pixels = 1;
  };

  Operand input;
  Operand grid;
  Operand partial;
  /// A 64-bit output takes the raw sums.
  Operand output;
  Axis rows;
  Axis columns;
  uint16_t first_row = 0;
  uint16_t band_rows = 1;
  uint32_t channels = 1;
  uint32_t points = 1;
  Scale scale;
  bool interpolates = false;
  /// A point outside the image moves to its border. Otherwise the outside is zero.
  bool clamps = false;

  auto addresses() const {
    return std::array{&input.address, &grid.address, &partial.address, &output.address};
  }
};

}  // namespace opsweep::bpu
