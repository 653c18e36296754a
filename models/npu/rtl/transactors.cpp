// Turns the NPU's blocks of codes into beats on the ports of npu_blocks.

#include <verilated_vcd_c.h>

#include "Vblocks.h"
#include "models/npu/hw/integer_core.h"
#include "sim/rtl_harness.h"

namespace opsweep::npu {
namespace {

using Harness = sim::RtlHarness<Vblocks, VerilatedContext, VerilatedVcdC>;

constexpr int64_t array_rows =
    std::extent_v<std::remove_reference_t<decltype(Vblocks::activations)>>;
constexpr int64_t array_columns =
    std::extent_v<std::remove_reference_t<decltype(Vblocks::weights)>>;

/// All rows of a block's activations and sums.
struct Operands {
  explicit Operands(const IntegerBlock& block)
      : codes(block.rows * block.groups * block.terms),
        sums(block.rows * block.groups * block.columns) {
    block.feed(0, block.rows, block.groups * block.terms, codes.data());
    block.seed(0, block.rows, sums.data());
  }

  std::vector<std::byte> codes;
  std::vector<int64_t> sums;
};

/// The address generator for one group. Folds of the same columns follow each other, and each is
/// its weights and then all the rows. An idle cell gets the zero point.
class Folds {
 public:
  Folds(const IntegerBlock& block, int64_t group, Operands& operands, Vblocks& top)
      : block_(block),
        group_(group),
        operands_(operands),
        top_(top),
        term_folds_(std::max<int64_t>(ceil_div(block.terms, array_rows), 1)) {}

  int64_t count() const { return term_folds_ * ceil_div(block_.columns, array_columns); }

  void offer_weights(int64_t fold, int64_t beat) const {
    const int64_t term = first_term(fold) + array_rows - 1 - beat;
    top_.finishes = !block_.scales.empty() && fold % term_folds_ == term_folds_ - 1;
    for (int64_t i = 0; i < columns_of(fold); ++i) {
      const int64_t column = group_ * block_.columns + first_column(fold) + i;
      top_.weights[i] = term < block_.terms
                            ? static_cast<int>(block_.weights[column * block_.terms + term])
                            : block_.weight_zero;
      const Scale scale = block_.scales.empty() ? Scale() : block_.scales[column];
      top_.multipliers[i] = scale.multiplier;
      top_.high_shifts[i] = std::max<int>(scale.high_shift, INT8_MIN);
      top_.shifts[i] = std::max<int>(scale.shift, INT8_MIN);
    }
  }

  void offer_row(int64_t fold, int64_t row) const {
    const std::byte* codes = operands_.codes.data() + row * block_.groups * block_.terms;
    for (int64_t i = 0, term = first_term(fold); i < array_rows; ++i, ++term) {
      top_.activations[i] = term < block_.terms
                                ? static_cast<int>(codes[block_.place_of(group_, term)])
                                : block_.input_zero;
    }
    std::copy_n(sums_of(fold, row), columns_of(fold), top_.seeds);
  }

  void collect(int64_t fold, int64_t row) const {
    for (int64_t i = 0; i < columns_of(fold); ++i) {
      sums_of(fold, row)[i] = sim::lane_of(top_.results, i);
    }
  }

 private:
  int64_t* sums_of(int64_t fold, int64_t row) const {
    return &operands_.sums[(row * block_.groups + group_) * block_.columns + first_column(fold)];
  }
  int64_t first_term(int64_t fold) const { return fold % term_folds_ * array_rows; }
  int64_t first_column(int64_t fold) const { return fold / term_folds_ * array_columns; }
  int64_t columns_of(int64_t fold) const {
    return std::min(array_columns, block_.columns - first_column(fold));
  }

  const IntegerBlock& block_;
  int64_t group_;
  Operands& operands_;
  Vblocks& top_;
  int64_t term_folds_;
};

class RtlCore : public IntegerCore {
 public:
  RtlCore(const sim::RtlOptions& options, const Numerics& numerics)
      : harness_(options, [](Vblocks& top) { top.weights_valid = top.in_valid = 0; }),
        numerics_(numerics) {}

  Cycles run(const IntegerBlock& block) override {
    Vblocks& top = harness_.begin();
    configure(block, top);
    const Operands given(block);
    Operands operands = given;
    const int64_t beats =
        block.groups * Folds(block, 0, operands, top).count() * (array_rows + block.rows);
    const Cycles cycles = harness_.run(beats, [&] {
      // An attempt that a reset cut off has left sums in place of the seeds.
      operands.sums = given.sums;
      for (int64_t group = 0; group < block.groups; ++group) {
        stream(block, Folds(block, group, operands, top), top);
      }
    });
    block.drain(0, block.rows, operands.sums.data());
    return cycles;
  }

 private:
  void stream(const IntegerBlock& block, const Folds& folds, Vblocks& top) {
    const int64_t beats = array_rows + block.rows;
    for (int64_t offered = 0, collected = 0;
         collected < folds.count() * block.rows && !harness_.is_cut_off();) {
      const auto [fold, beat] = std::div(offered, beats);
      const int64_t row = beat - array_rows;
      // A row's seeds are its sums from the fold before.
      const bool has_seeds = row < 0 || collected > (fold - 1) * block.rows + row;
      if (top.weights_valid == 0 && top.in_valid == 0 && fold < folds.count() && has_seeds &&
          harness_.is_willing()) {
        if (row < 0) {
          folds.offer_weights(fold, beat);
          top.weights_valid = 1;
        } else {
          folds.offer_row(fold, row);
          top.in_valid = 1;
        }
      }
      top.out_ready = harness_.is_willing();
      harness_.settle();
      const bool taken =
          (top.weights_valid & top.weights_ready) != 0 || (top.in_valid & top.in_ready) != 0;
      const bool given = (top.out_valid & top.out_ready) != 0;
      if (given) {
        folds.collect(collected / block.rows, collected % block.rows);
        ++collected;
      }
      harness_.clock(taken || given);
      if (taken) {
        ++offered;
        top.weights_valid = top.in_valid = 0;
      }
    }
  }

  void configure(const IntegerBlock& block, Vblocks& top) const {
    if (size_of(block.input_type) > 1 || size_of(block.weight_type) > 1) {
      throw Error("the RTL array multiplies only bytes");
    }
    top.accumulator_bits = numerics_.accumulator_bits;
    top.saturates = numerics_.saturates;
    top.tie_rule = static_cast<int>(numerics_.rounding);
    top.weights_signed = block.weight_type == DType::int8;
    top.weight_zero = sim::low_bits(block.weight_zero, 9);
    top.activations_signed = block.input_type == DType::int8;
    top.activation_zero = sim::low_bits(block.input_zero, 9);
    top.output_zero = block.output_zero;
    top.low = block.low;
    top.high = block.high;
  }

  Harness harness_;
  Numerics numerics_;
};

}  // namespace

extern "C" void opsweep_npu_cores(const sim::RtlOptions& options, IntegerCoreFactory& make_core) {
  make_core = [options](const Config& config) {
    return std::make_unique<RtlCore>(options, config.numerics);
  };
}

}  // namespace opsweep::npu
