#include <bit>

#include "core/error.h"
#include "core/vector_path.h"
#include "models/bpu/hw/datapath.h"
#include "models/bpu/hw/ranker.h"

namespace opsweep::bpu {
namespace {

const sim::Fault short_line("bpu", "pool_line_is_128_wide",
                            "Pooling wraps round once a tile's output is over 128 wide.");
const sim::Fault zero_padding("bpu", "max_pool_pads_with_zero",
                              "The padding of a MaxPool counts as zero.");
const sim::Fault whole_window("bpu", "average_counts_padding",
                              "An average always divides by the whole window.");
const sim::Fault window_limit(
    "bpu", "pool_fails_over_12_rows",
    "The driver takes a window of more than 12 rows, and the unit traps on it.");

struct Interval {
  int64_t begin;
  int64_t end;

  int64_t size() const { return std::max<int64_t>(end - begin, 0); }
};

/// The part of one window that lies in [begin, end).
Interval overlap(const Slide& slide, int64_t position, int64_t begin, int64_t end) {
  const int64_t first = position * slide.stride - slide.lead;
  return {std::max(first, begin), std::min(first + slide.kernel, end)};
}

int64_t identity_of(Reduction reduction, int width) {
  return reduction == Reduction::sum ? 0 : Requantiser::saturate(INT64_MIN, width);
}

void fold(Reduction reduction, const int64_t* values, int64_t* into, int64_t count) {
  vectorised([=] {
    if (reduction == Reduction::sum) {
      std::transform(into, into + count, values, into, std::plus());
    } else {
      std::transform(into, into + count, values, into,
                     [](int64_t a, int64_t b) { return std::max(a, b); });
    }
  });
}

/// Pooling, reductions and ranking. Every tap of every window streams through the lanes once. A
/// ranking streams its 32-bit keys once for each stage of a network that keeps `count` in order.
class PoolUnit : public Datapath {
 public:
  PoolUnit(const sc_core::sc_module_name& name, const Config& config) : Datapath(name, config) {}

 private:
  uint32_t compute(const sim::Descriptor& descriptor, std::vector<std::byte>& result) override {
    if (descriptor.opcode == ReduceCommand::opcode) {
      const auto c = descriptor.as<ReduceCommand>();
      return pack(reduce(c), c.output, result);
    }
    if (descriptor.opcode == RankCommand::opcode) {
      const auto c = descriptor.as<RankCommand>();
      const int64_t lanes = c.lanes;
      return pack(rank(c, read(c.input, lanes * c.length), read(c.best, lanes * c.kept),
                       read(c.earlier, lanes * c.taken), config()),
                  c.output, result);
    }
    const auto c = descriptor.as<PoolCommand>();
    return pack(pool(c), c.output, result);
  }

  Lanes reduce(const ReduceCommand& c) {
    const int64_t count = int64_t{c.outer} * c.inner;
    const Lanes input = read(c.input, count * c.length);
    Lanes output = c.partial.width != 0 ? read(c.partial, count)
                                        : Lanes(count, identity_of(c.reduction, c.input.width));
    for (int64_t row = 0; row < int64_t{c.outer} * c.length; ++row) {
      fold(c.reduction, &input[row * c.inner], &output[row / c.length * c.inner], c.inner);
    }
    finish(output, c.scale, c.divisor, c.output.width);
    return output;
  }

  Lanes pool(const PoolCommand& c) {
    const sim::ActiveFault& fault = config().fault;
    fault.inject(window_limit, [&] {
      if (c.rows.kernel > 12) {
        throw Error("the pooling unit trapped");
      }
    });
    const int64_t pitch = c.channels;
    const Lanes input = read(c.input, pitch * c.images * c.rows.inputs * c.columns.inputs);
    const Shape pixels{c.images, c.rows.outputs, c.columns.outputs};
    Lanes output(element_count(pixels) * pitch, identity_of(c.reduction, c.input.width));
    std::vector<int64_t> at(3);
    for (size_t first = 0; first < output.size(); first += pitch, advance(at, pixels)) {
      const Interval rows = overlap(c.rows, at[1], 0, c.rows.inputs);
      const Interval columns =
          overlap(c.columns, fault.either(short_line, at[2], at[2] % 128), 0, c.columns.inputs);
      const int64_t window = int64_t{c.rows.kernel} * c.columns.kernel;
      fault.inject(zero_padding, [&] {
        if (rows.size() * columns.size() < window) {
          std::fill_n(&output[first], pitch, 0);
        }
      });
      for (int64_t row = rows.begin; row < rows.end; ++row) {
        for (int64_t column = columns.begin; column < columns.end; ++column) {
          const int64_t pixel = (at[0] * c.rows.inputs + row) * c.columns.inputs + column;
          fold(c.reduction, &input[pixel * pitch], &output[first], pitch);
        }
      }
      const int64_t taps =
          overlap(c.rows, at[1], c.counted_rows[0], c.counted_rows[1]).size() *
          overlap(c.columns, at[2], c.counted_columns[0], c.counted_columns[1]).size();
      if (c.reduction == Reduction::sum) {
        finish(std::span(output).subspan(first, pitch), c.scale,
               fault.either(whole_window, taps, window), c.output.width);
      }
    }
    if (c.reduction == Reduction::maximum) {
      requantiser().scale_all(output, c.scale, c.output.width);
    }
    return output;
  }

  void finish(std::span<int64_t> lanes, Scale scale, int64_t divisor, int width) const {
    for (int64_t& lane : lanes) {
      lane = divisor <= 1 ? requantiser().scale(lane, scale, width)
                          : requantiser().scale_and_divide(lane, scale, divisor, width);
    }
  }
};

}  // namespace

std::unique_ptr<sim::Unit> make_pool_unit(const Config& config) {
  return std::make_unique<PoolUnit>("pool", config);
}

}  // namespace opsweep::bpu
