#include "models/npu/hw/integer_core.h"

#include <numeric>
#include <vector>

#include "core/shape.h"
#include "models/npu/hw/elements.h"
#include "models/npu/hw/requantiser.h"
#include "sim/mac_kernel.h"

namespace opsweep::npu {
namespace {

using sim::ByteProduct;

const sim::Fault narrow_pairs(
    "npu", "pairs_saturate_at_16_bits",
    "Two products of an unsigned and a signed byte are added in 16 bits.");

/// The cells multiply unsigned by signed bytes. The zero points come off at the array's edge:
/// Σ (x − a)(w − b) = Σ x·w − a·Σ w − b·Σ (x − a).
struct ByteForm {
  explicit ByteForm(const IntegerBlock& block)
      : input_flip(block.input_type == DType::int8 ? 0x80 : 0),
        weight_flip(block.weight_type == DType::uint8 ? 0x80 : 0),
        input_zero(block.input_zero + input_flip),
        weight_zero(block.weight_zero - weight_flip) {}

  uint8_t input_flip;
  uint8_t weight_flip;
  int32_t input_zero;
  int32_t weight_zero;
};

class SoftwareCore : public IntegerCore {
 public:
  explicit SoftwareCore(const Config& config) : config_(config), requantiser_(config) {}

  Cycles run(const IntegerBlock& block) override {
    const int64_t width = block.groups * block.columns;
    // Few enough that their sums stay in the host's cache.
    const int64_t at_once = std::clamp<int64_t>(align_up(2048 / width, 8), 16, 64);
    const auto accumulate = hold_weights(block);
    requantiser_.load(block);
    pitch_ = align_up(block.groups * block.terms * size_of(block.input_type), 4);
    for (int64_t first = 0; first < block.rows; first += at_once) {
      rows_ = std::min(at_once, block.rows - first);
      codes_.resize(align_up(rows_, ByteProduct::row_multiple) * pitch_);
      sums_.resize(rows_ * width);
      block.feed(first, rows_, pitch_, reinterpret_cast<std::byte*>(codes_.data()));
      block.seed(first, rows_, sums_.data());
      (this->*accumulate)(block);
      requantiser_.finish(sums_);
      block.drain(first, rows_, sums_.data());
    }
    return block.groups * block.cycles(config_);
  }

 private:
  using Accumulate = void (SoftwareCore::*)(const IntegerBlock&);

  /// Lays the weights out for the method that suits the block, unless it holds them already.
  Accumulate hold_weights(const IntegerBlock& block) {
    const int64_t each = block.columns * block.terms;
    if (size_of(block.input_type) > 1 || size_of(block.weight_type) > 1) {
      words_.resize(block.groups * each);
      read_integers(block.weights, block.weight_type, std::ssize(words_), words_.data());
      return &SoftwareCore::multiply_words;
    }
    const auto* weights = reinterpret_cast<const int8_t*>(block.weights);
    const ByteForm form(block);
    bool is_depthwise =
        block.channels == 1 && block.columns == 1 && block.groups > 1 && block.terms < 1 << 15;
    // That fault lies in the general path.
    config_.fault.corrupt(narrow_pairs, is_depthwise, false);
    if (is_depthwise) {
      by_tap_.resize(block.groups * each);
      for (int64_t group = 0; group < block.groups; ++group) {
        for (int64_t tap = 0; tap < each; ++tap) {
          by_tap_[tap * block.groups + group] = static_cast<int16_t>(
              static_cast<int8_t>(*weights++ ^ form.weight_flip) - form.weight_zero);
        }
      }
      return &SoftwareCore::multiply_depthwise;
    }
    const std::string_view bytes(reinterpret_cast<const char*>(weights), block.groups * each);
    if (held_ != std::tuple(block.groups, block.columns, block.weight_type, bytes)) {
      held_ = {block.groups, block.columns, block.weight_type, std::string(bytes)};
      packed_.resize(block.groups);
      for (int64_t group = 0; group < block.groups; ++group) {
        packed_[group].pack(weights + group * each, block.columns, block.terms, form.weight_flip);
      }
    }
    return &SoftwareCore::multiply_bytes;
  }

  /// One group's activations as unsigned bytes, in rows of whole quads.
  const uint8_t* rows_of_group(const IntegerBlock& block, int64_t group) {
    const int64_t length = align_up(block.terms, 4);
    std::vector<uint8_t>& rows = block.groups == 1 ? codes_ : group_codes_;
    rows.resize(align_up(rows_, ByteProduct::row_multiple) * length);
    for (int64_t row = 0; block.groups > 1 && row < rows_; ++row) {
      for (int64_t term = 0; term < block.terms; term += block.channels) {
        std::copy_n(&codes_[row * pitch_ + block.place_of(group, term)], block.channels,
                    &rows[row * length + term]);
      }
    }
    if (const uint8_t flip = ByteForm(block).input_flip; flip != 0) {
      vectorised([&] {
        std::transform(rows.begin(), rows.end(), rows.begin(),
                       [flip](uint8_t code) { return code ^ flip; });
      });
    }
    return rows.data();
  }

  void multiply_bytes(const IntegerBlock& block) {
    for (int64_t group = 0; group < block.groups; ++group) {
      const sim::PackedColumns& weights = packed_[group];
      const uint8_t* rows = rows_of_group(block, group);
      const int64_t height = align_up(rows_, ByteProduct::row_multiple);
      const int64_t width = weights.blocks * ByteProduct::block_columns;
      products_.resize(height * width);
      sim::multiply(
          {rows, weights.bytes.data(), products_.data(), height, weights.quads, weights.blocks});
      config_.fault.inject(narrow_pairs, [&] {
        for (int64_t row = 0; row < rows_; ++row) {
          saturate_pairs(weights, rows + row * weights.quads * 4, &products_[row * width]);
        }
      });
      vectorised([&] {
        const ByteForm form(block);
        const int32_t* totals = weights.totals.data();
        const auto [terms, columns] = std::pair(block.terms, block.columns);
        for (int64_t row = 0; row < rows_; ++row) {
          const uint8_t* codes = rows + row * weights.quads * 4;
          const int64_t row_term =
              form.weight_zero == 0 ? 0
                                    : form.weight_zero * (std::accumulate(codes, codes + terms, 0) -
                                                          terms * form.input_zero);
          int64_t* __restrict sums = &sums_[(row * block.groups + group) * columns];
          const int32_t* products = &products_[row * width];
          for (int64_t i = 0; i < columns; ++i) {
            sums[i] += (products[i] - form.input_zero * totals[i]) - row_term;
          }
        }
      });
    }
  }

  static void saturate_pairs(const sim::PackedColumns& packed, const uint8_t* codes,
                             int32_t* products) {
    for (size_t column = 0; column < packed.totals.size(); ++column) {
      const int8_t* weights =
          packed.bytes.data() + (column / 16 * packed.quads * 16 + column % 16) * 4;
      products[column] = 0;
      for (int64_t term = 0; term < 4 * packed.quads; term += 2) {
        const int8_t* pair = weights + term / 4 * 64 + term % 4;
        products[column] +=
            std::clamp(codes[term] * pair[0] + codes[term + 1] * pair[1], INT16_MIN, INT16_MAX);
      }
    }
  }

  /// Each group has one column and one channel, so the host's vectors run across the groups.
  void multiply_depthwise(const IntegerBlock& block) {
    products_.assign(sums_.size(), 0);
    vectorised([&] {
      const ByteForm form(block);
      const int64_t groups = block.groups;
      for (int64_t row = 0; row < rows_; ++row) {
        int32_t* __restrict products = &products_[row * groups];
        for (int64_t tap = 0; tap < block.terms; ++tap) {
          const uint8_t* codes = &codes_[row * pitch_ + tap * groups];
          const int16_t* weights = &by_tap_[tap * groups];
          for (int64_t i = 0; i < groups; ++i) {
            products[i] +=
                static_cast<int16_t>((codes[i] ^ form.input_flip) - form.input_zero) * weights[i];
          }
        }
      }
      std::transform(sums_.begin(), sums_.end(), products_.begin(), sums_.begin(), std::plus());
    });
  }

  void multiply_words(const IntegerBlock& block) {
    std::vector<int64_t> all(block.groups * block.terms);
    std::vector<int64_t> inputs(block.terms);
    int64_t* sum = sums_.data();
    for (int64_t row = 0; row < rows_; ++row) {
      read_integers(reinterpret_cast<std::byte*>(codes_.data()) + row * pitch_, block.input_type,
                    std::ssize(all), all.data());
      const int64_t* weight = words_.data();
      for (int64_t group = 0; group < block.groups; ++group) {
        for (int64_t term = 0; term < block.terms; term += block.channels) {
          std::copy_n(&all[block.place_of(group, term)], block.channels, &inputs[term]);
        }
        for (int64_t column = 0; column < block.columns; ++column, ++sum) {
          uint64_t total = *sum;  // unsigned, so that it wraps
          for (const int64_t input : inputs) {
            total +=
                static_cast<uint64_t>(input - block.input_zero) * (*weight++ - block.weight_zero);
          }
          *sum = static_cast<int64_t>(total);
        }
      }
    }
  }

  Config config_;
  Requantiser requantiser_;

  std::vector<sim::PackedColumns> packed_;
  std::tuple<int64_t, int64_t, DType, std::string> held_{0, 0, DType::uint8, ""};
  std::vector<int16_t> by_tap_;
  std::vector<int64_t> words_;

  /// The rows at hand.
  int64_t rows_ = 0;
  int64_t pitch_ = 0;
  std::vector<uint8_t> codes_;
  std::vector<uint8_t> group_codes_;
  std::vector<int32_t> products_;
  std::vector<int64_t> sums_;
};

}  // namespace

std::unique_ptr<IntegerCore> make_integer_core(const Config& config) {
  return std::make_unique<SoftwareCore>(config);
}

}  // namespace opsweep::npu
