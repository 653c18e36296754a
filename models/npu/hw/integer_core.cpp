#include "models/npu/hw/integer_core.h"

#include <numeric>
#include <vector>

#include "core/shape.h"
#include "models/npu/hw/elements.h"
#include "sim/mac_kernel.h"

namespace opsweep::npu {
namespace {

using sim::ByteProduct;

/// Narrows a finished sum to the accumulator, scales it, adds the zero point and clamps.
void requantise(const Numerics& numerics, const IntegerBlock& block, int64_t* sums) {
  const int spare_bits = 64 - numerics.accumulator_bits;
  const int64_t largest = INT64_MAX >> spare_bits;
  const int64_t low = int64_t{block.low} - block.output_zero;
  const int64_t high = int64_t{block.high} - block.output_zero;
  for (const Scale scale : block.scales) {
    const int64_t held = numerics.saturates ? std::clamp(*sums, -largest - 1, largest)
                                            : (*sums << spare_bits) >> spare_bits;
    const int64_t high_half =
        scaled_product(held, scale.multiplier, scale.high_shift, Rounding::half_up);
    const int64_t steps = scaled_product(high_half, 1, scale.shift, numerics.rounding);
    *sums++ = std::min(std::max(steps, low), high) + block.output_zero;
  }
}

class SoftwareCore : public IntegerCore {
 public:
  explicit SoftwareCore(const Config& config) : config_(config) {}

  Cycles run(const IntegerBlock& block) override {
    sums_.resize(block.columns);
    if (size_of(block.input_type) == 1 && size_of(block.weight_type) == 1) {
      multiply_bytes(block);
    } else {
      multiply_words(block);
    }
    return block.cycles(config_);
  }

 private:
  /// Few enough that a batch of rows stays in the host's cache.
  static constexpr int64_t rows_at_once = 4 * ByteProduct::row_multiple;

  void finish_row(const IntegerBlock& block, int64_t row) {
    requantise(config_.numerics, block, sums_.data());
    block.drain(row, sums_.data());
  }

  /// Lays the weights out for the kernel as signed bytes, and sums each column.
  void hold_weights(const IntegerBlock& block, int64_t quads) {
    constexpr int64_t width = ByteProduct::block_columns;
    const uint8_t flip = block.weight_type == DType::uint8 ? 0x80 : 0;
    weights_.assign(align_up(block.columns, width) * quads * 4, 0);
    column_sums_.resize(block.columns);
    std::vector<int8_t> codes(quads * 4);
    for (int64_t column = 0; column < block.columns; ++column) {
      const auto* source = reinterpret_cast<const uint8_t*>(block.weights) + column * block.terms;
      std::transform(source, source + block.terms, codes.begin(),
                     [flip](uint8_t code) { return static_cast<int8_t>(code ^ flip); });
      column_sums_[column] = std::accumulate(codes.begin(), codes.end(), 0);
      int8_t* place = weights_.data() + (column / width * quads * width + column % width) * 4;
      for (int64_t quad = 0; quad < quads; ++quad) {
        std::memcpy(place + quad * width * 4, &codes[quad * 4], 4);
      }
    }
  }

  /// The cells multiply unsigned by signed bytes. The zero points come off at the array's edge:
  /// Σ (x − a)(w − b) = Σ x·w − a·Σ w − b·Σ (x − a).
  void multiply_bytes(const IntegerBlock& block) {
    const bool signed_input = block.input_type == DType::int8;
    const int64_t input_zero = block.input_zero + (signed_input ? 128 : 0);
    const int64_t weight_zero = block.weight_zero - (block.weight_type == DType::uint8 ? 128 : 0);
    const int64_t terms = block.terms;
    const int64_t quads = ceil_div(terms, 4);
    const int64_t width = align_up(block.columns, ByteProduct::block_columns);
    hold_weights(block, quads);
    activations_.assign(rows_at_once * quads * 4, 0);
    products_.resize(rows_at_once * width);
    for (int64_t first = 0; first < block.rows; first += rows_at_once) {
      const int64_t rows = std::min(rows_at_once, block.rows - first);
      for (int64_t row = 0; row < rows; ++row) {
        uint8_t* codes = activations_.data() + row * quads * 4;
        block.feed(first + row, reinterpret_cast<std::byte*>(codes));
        if (signed_input) {
          std::transform(codes, codes + terms, codes, [](uint8_t code) { return code ^ 0x80U; });
        }
      }
      sim::multiply({activations_.data(), weights_.data(), products_.data(),
                     align_up(rows, ByteProduct::row_multiple), quads,
                     width / ByteProduct::block_columns});
      for (int64_t row = 0; row < rows; ++row) {
        const uint8_t* codes = activations_.data() + row * quads * 4;
        const int64_t row_term =
            weight_zero == 0
                ? 0
                : weight_zero * (std::accumulate(codes, codes + terms, 0) - terms * input_zero);
        block.seed(first + row, sums_.data());
        for (size_t column = 0; column < sums_.size(); ++column) {
          sums_[column] +=
              products_[row * width + column] - input_zero * column_sums_[column] - row_term;
        }
        finish_row(block, first + row);
      }
    }
  }

  void multiply_words(const IntegerBlock& block) {
    std::vector<int64_t> weights(block.columns * block.terms);
    std::vector<int64_t> inputs(block.terms);
    std::vector<std::byte> codes(block.terms * size_of(block.input_type));
    read_integers(block.weights, block.weight_type, std::ssize(weights), weights.data());
    for (int64_t row = 0; row < block.rows; ++row) {
      block.feed(row, codes.data());
      read_integers(codes.data(), block.input_type, block.terms, inputs.data());
      block.seed(row, sums_.data());
      const int64_t* weight = weights.data();
      for (int64_t& sum : sums_) {
        for (const int64_t input : inputs) {
          __builtin_add_overflow(sum, (input - block.input_zero) * (*weight++ - block.weight_zero),
                                 &sum);
        }
      }
      finish_row(block, row);
    }
  }

  Config config_;
  std::vector<uint8_t> activations_;
  std::vector<int8_t> weights_;
  std::vector<int32_t> column_sums_;
  std::vector<int32_t> products_;
  std::vector<int64_t> sums_;
};

}  // namespace

std::unique_ptr<IntegerCore> make_integer_core(const Config& config) {
  return std::make_unique<SoftwareCore>(config);
}

}  // namespace opsweep::npu
