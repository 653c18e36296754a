#include "models/npu/hw/integer_core.h"

#include <numeric>
#include <vector>

#include "core/shape.h"
#include "models/npu/hw/elements.h"
#include "sim/mac_kernel.h"

namespace opsweep::npu {
namespace {

using sim::ByteProduct;

const sim::Fault narrow_pairs(
    "npu", "pairs_saturate_at_16_bits",
    "Two products of an unsigned and a signed byte are added in 16 bits.");
const sim::Fault one_rounding("npu", "requantiser_rounds_once",
                              "The requantiser does not round the product's high half first.");
const sim::Fault first_scales("npu", "scales_wrap_at_array_width",
                              "Later folds of filters get the first fold's multipliers.");

class SoftwareCore : public IntegerCore {
 public:
  explicit SoftwareCore(const Config& config) : config_(config) {}

  Cycles run(const IntegerBlock& block) override {
    sums_.resize(block.columns);
    hold_scales(block.scales);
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

  void hold_scales(std::span<const Scale> scales) {
    multipliers_.clear();
    high_shifts_.clear();
    shifts_.clear();
    for (size_t i = 0; i < scales.size(); ++i) {
      const Scale scale = scales[config_.fault(first_scales) ? i % config_.array_columns : i];
      const int64_t moved = config_.fault(one_rounding) ? scale.high_shift : 0;
      multipliers_.push_back(scale.multiplier);
      high_shifts_.push_back(scale.high_shift - moved);
      shifts_.push_back(scale.shift + moved);
    }
    ones_.assign(scales.size(), 1);
  }

  /// Narrows finished sums to the accumulator, scales them, adds the zero point and clamps.
  void finish_row(const IntegerBlock& block, int64_t row) {
    const Numerics& numerics = config_.numerics;
    const size_t count = multipliers_.size();
    int64_t* sums = sums_.data();
    vectorised([&] {
      const int64_t spare = 64 - numerics.accumulator_bits;
      const int64_t largest = numerics.saturates ? INT64_MAX >> spare : INT64_MAX;
      std::transform(sums, sums + count, sums, [=](int64_t sum) {
        return (std::min(std::max(sum, -largest - 1), largest) << spare) >> spare;
      });
    });
    scaled_products(sums, multipliers_.data(), high_shifts_.data(), count, Rounding::half_up, sums);
    scaled_products(sums, ones_.data(), shifts_.data(), count, numerics.rounding, sums);
    vectorised([&] {
      const int64_t zero = block.output_zero;
      std::transform(sums, sums + count, sums,
                     [zero, low = block.low - zero, high = block.high - zero](int64_t steps) {
                       return std::min(std::max(steps, low), high) + zero;
                     });
    });
    block.drain(row, sums);
  }

  /// Lays the weights out for the kernel as signed bytes, unless it holds them already.
  void hold_weights(const IntegerBlock& block) {
    const std::string_view bytes(reinterpret_cast<const char*>(block.weights),
                                 block.columns * block.terms);
    if (held_ != std::tuple(block.columns, block.weight_type, bytes)) {
      held_ = {block.columns, block.weight_type, std::string(bytes)};
      weights_.pack(reinterpret_cast<const int8_t*>(block.weights), block.columns, block.terms,
                    block.weight_type == DType::uint8 ? 0x80 : 0);
    }
  }

  void saturate_pairs(const IntegerBlock& block, const uint8_t* codes, int32_t* products) const {
    for (int64_t column = 0; column < block.columns; ++column) {
      const int8_t* weights =
          &weights_.bytes[(column / 16 * weights_.quads * 16 + column % 16) * 4];
      products[column] = 0;
      for (int64_t term = 0; term < 4 * weights_.quads; term += 2) {
        const int8_t* pair = weights + term / 4 * 64 + term % 4;
        products[column] +=
            std::clamp(codes[term] * pair[0] + codes[term + 1] * pair[1], INT16_MIN, INT16_MAX);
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
    hold_weights(block);
    activations_.resize(rows_at_once * quads * 4);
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
      sim::multiply({activations_.data(), weights_.bytes.data(), products_.data(),
                     align_up(rows, ByteProduct::row_multiple), quads,
                     width / ByteProduct::block_columns});
      for (int64_t row = 0; row < rows; ++row) {
        const uint8_t* codes = activations_.data() + row * quads * 4;
        const int64_t row_term =
            weight_zero == 0
                ? 0
                : weight_zero * (std::accumulate(codes, codes + terms, 0) - terms * input_zero);
        block.seed(first + row, sums_.data());
        if (config_.fault(narrow_pairs)) {
          saturate_pairs(block, codes, &products_[row * width]);
        }
        vectorised([&] {
          int64_t* __restrict sums = sums_.data();
          const int32_t* products = &products_[row * width];
          const int32_t* totals = weights_.totals.data();
          const auto zero = static_cast<int32_t>(input_zero);
          for (int64_t i = 0, end = block.columns, rest = row_term; i < end; ++i) {
            sums[i] += int64_t{products[i]} - int64_t{zero} * totals[i] - rest;
          }
        });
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
  sim::PackedColumns weights_;
  std::tuple<int64_t, DType, std::string> held_{-1, DType::uint8, ""};
  std::vector<int64_t> multipliers_;
  std::vector<int64_t> high_shifts_;
  std::vector<int64_t> shifts_;
  std::vector<int64_t> ones_;
  std::vector<int32_t> products_;
  std::vector<int64_t> sums_;
};

}  // namespace

std::unique_ptr<IntegerCore> make_integer_core(const Config& config) {
  return std::make_unique<SoftwareCore>(config);
}

}  // namespace opsweep::npu
