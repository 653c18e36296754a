#pragma once

#include "models/npu/driver/microcode.h"

// A pass cuts one sweep over whole arrays into tiles, and emits their transfers and commands.

namespace opsweep::npu {

// The vector unit

using Program = std::function<void(Microcode&)>;

/// An input of a vector pass, and how each loop moves through it.
struct Stream {
  struct Move {
    size_t axis = 0;
    /// Never negative, and 0 for a loop that does not move this stream.
    int64_t step = 0;
  };

  Data data;
  std::vector<Move> moves;
};

/// The loops are the output's axes, and then the steps of the program's fold.
void run_loops(Job& job, const std::vector<Stream>& inputs, const Shape& steps, const Data& output,
               const Program& program);
/// The inputs broadcast to `whole`. The program folds over the axes along which the output, which
/// has the same rank, has one element.
void reduce(Job& job, const std::vector<Data>& inputs, const Shape& whole, const Data& output,
            const Program& program);
/// The inputs broadcast to the output.
void map(Job& job, const std::vector<Data>& inputs, const Data& output, const Program& program);

/// Converts between formats on the way. Where it can, it leaves the work to the DMA.
void copy(Job& job, const Data& from, const Data& to);
void fill(Job& job, const Data& to, Lane value);

/// These copy only if they must.
Data converted(Job& job, const Data& data, const Format& format);
Data reshaped(Job& job, const Data& data, const Shape& shape);
Data as_row_major(Job& job, const Data& data);
/// An output in row-major order.
Data dense_result(const NodeView& node, Job& job, size_t index = 0);

/// With its last axis contiguous, so that the DMA moves it in runs.
Data with_runs(Job& job, const Data& data);

/// A vector as an array of this rank that broadcasts along all other axes.
Data along_axis(const Data& vector, size_t axis, size_t rank);
/// A temporary for one value over each stretch of the given axes of `data`.
Data summary_of(Job& job, const Data& data, const std::vector<size_t>& axes, const Format& format);

/// What a softmax over these axes needs besides its input: the largest value, and the sum of the
/// exponentials of the values less that.
struct SoftmaxSummary {
  Data largest;
  Data sum;
};

SoftmaxSummary summarise_softmax(Job& job, const Data& input, const std::vector<size_t>& axes,
                                 Steps rounded);

// The array

/// Sums of products over whole arrays, whose axes are those of an ArrayCommand's codes.
struct Product {
  Data input;
  Data weights;
  Data output;
  Scan rows;
  Scan columns;
  /// [groups][filters]
  View scales;
  /// [groups][filters], or shaped like the output.
  std::optional<View> bias;
  int32_t low = 0;
  int32_t high = 0;
  DType accumulator = DType::float32;
  bool skips_padding = false;
  /// Set for weights in blocks, which have one tap. Their elements are then whole records, and
  /// adjacent along the channels.
  std::optional<WeightRecord> record;
};

void multiply(Job& job, Product product);

/// A product of matrices [batch, m, k] and [batch, k, n] into [batch, m, n], without its scales.
Product product_of_matrices(const Data& a, const Data& b, const Data& output);

// The scalar core

/// An operand of a routine, and the shape of up to four axes in which that sees it: flat if empty.
struct Argument {
  Data data;
  Shape shape;
};

struct Call {
  Routine routine;
  std::vector<Argument> inputs;
  /// Row-major arrays.
  std::vector<Argument> outputs;
  /// Besides one for each element of each operand.
  int64_t instructions = 0;
};

void call(Job& job, const Call& call, std::span<const std::byte> settings = {});

template <class Settings>
std::span<const std::byte> bytes_of(const Settings& settings) {
  static_assert(sizeof(Settings) <= sizeof(ScalarCommand::settings));
  return std::as_bytes(std::span(&settings, 1));
}

}  // namespace opsweep::npu
