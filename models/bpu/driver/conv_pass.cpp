#include <algorithm>

#include "models/bpu/driver/passes.h"

namespace opsweep::bpu {
namespace {

constexpr int sum_width = 8;
/// The most terms that the array's 32-bit accumulators take before they spill to the wide ones.
constexpr int64_t terms_per_command = 1 << 16;

/// Cuts a convolution along [groups, filters, channels] and along [images, rows, columns].
class ConvTiler {
 public:
  ConvTiler(Job& job, const Convolution& conv)
      : job_(job), conv_(conv), inputs_(job), weights_(job), parameters_(job) {
    fit_filters();
    fit_pixels();
  }

  void emit() {
    const Shape& out = conv_.output.shape;
    const auto pixel_tiles = sim::tiles_of({out[0], out[1], out[2]}, pixel_size_);
    const auto filter_tiles = sim::tiles_of({out[3], out[4]}, {filter_size_[0], filter_size_[1]});
    // The operand of the outer loop is read once, the other once for each outer tile.
    const int64_t input_reads = ceil_div(out[4], filter_size_[1]);
    const bool filters_outside = (input_reads - 1) * conv_.input.bytes() <=
                                 (std::ssize(pixel_tiles) - 1) * conv_.weights.bytes();
    for (const Tile& outer : filters_outside ? filter_tiles : pixel_tiles) {
      for (const Tile& inner : filters_outside ? pixel_tiles : filter_tiles) {
        emit_output_tile(filters_outside ? inner : outer, filters_outside ? outer : inner);
      }
    }
  }

 private:
  void fit_filters() {
    const Shape& w = conv_.weights.shape;
    const int64_t taps = w[2] * w[3];
    const Shape extent{w[0], w[1], w[4]};
    const auto fits = [&](const Shape& t) {
      const int64_t largest =
          std::max({t[1] * taps * t[2] * conv_.weights.width, taps * t[2] * conv_.input.width,
                    t[1] * int64_t{sizeof(ChannelParameters)}});
      return t[0] * largest <= job_.buffer_bytes() && taps * t[2] <= terms_per_command;
    };
    filter_size_ = sim::fit_outer_first(extent, fits);
    // Whole blocks of filters keep the array full.
    const int64_t block = job_.config().array_outputs;
    if (filter_size_[1] < extent[1] && filter_size_[1] > block) {
      filter_size_[1] -= filter_size_[1] % block;
    }
  }

  void fit_pixels() {
    const Shape& out = conv_.output.shape;
    const bool holds_sums = conv_.initial || filter_size_[2] < conv_.input.shape[4];
    const int width = holds_sums
                          ? sum_width
                          : std::max(conv_.output.width, conv_.residual.value_or(View()).width);
    pixel_size_ = sim::fit_outer_first({out[0], out[1], out[2]}, [&](const Shape& t) {
      const int64_t input = sim::longest_input_span(conv_.rows, t[1]) *
                            sim::longest_input_span(conv_.columns, t[2]) * filter_size_[2] *
                            conv_.input.width;
      const int64_t output = t[1] * t[2] * filter_size_[1] * width;
      return t[0] * filter_size_[0] * std::max(input, output) <= job_.buffer_bytes();
    });
  }

  void emit_output_tile(const Tile& pixels, const Tile& filters) {
    Tile out = pixels;
    out.start.insert(out.start.end(), filters.start.begin(), filters.start.end());
    out.size.insert(out.size.end(), filters.size.begin(), filters.size.end());
    const sim::InputSpan rows = sim::input_span(conv_.rows, out.start[1], out.size[1]);
    const sim::InputSpan columns = sim::input_span(conv_.columns, out.start[2], out.size[2]);
    const View input = conv_.input.sliced(0, out.start[0], out.size[0])
                           .sliced(1, rows.start, rows.size)
                           .sliced(2, columns.start, columns.size)
                           .sliced(3, out.start[3], out.size[3]);
    const View weights =
        conv_.weights.sliced(0, out.start[3], out.size[3]).sliced(1, out.start[4], out.size[4]);

    ConvCommand command = conv_.command;
    command.rows = slide_of(conv_.rows, rows, out.size[1]);
    command.columns = slide_of(conv_.columns, columns, out.size[2]);
    command.images = out.size[0];
    command.groups = out.size[3];
    command.filters = out.size[4];
    command.input_width = input.width;
    command.weight_width = weights.width;

    Buffer sums = conv_.initial ? job_.load(conv_.initial->tile(out)) : Buffer();
    for (int64_t first = 0; first < input.shape[4]; first += filter_size_[2]) {
      command.channels = std::min(filter_size_[2], input.shape[4] - first);
      const bool is_last = first + command.channels == input.shape[4];
      const Buffer w = weights_.load(weights.sliced(4, first, command.channels));
      const Buffer table = parameters_.load(conv_.parameters.tile(filters));
      const Buffer x = inputs_.load(input.sliced(4, first, command.channels));
      const Buffer residual =
          is_last && conv_.residual ? job_.load(conv_.residual->tile(out)) : Buffer();
      const Buffer y =
          job_.allocate(is_last ? conv_.output.width : sum_width, element_count(out.size));
      command.input = x.address;
      command.weights = w.address;
      command.parameters = table.address;
      command.partial = sums.address;
      command.continues = sums.width != 0;
      command.residual = residual.address;
      command.residual_width = residual.width;
      command.output = y.address;
      command.output_width = y.width;
      job_.emit(command, {x, w, table, sums, residual}, y);
      sums = y;
    }
    job_.store(sums, conv_.output.tile(out));
  }

  Job& job_;
  const Convolution& conv_;
  sim::Resident inputs_;
  sim::Resident weights_;
  sim::Resident parameters_;
  Shape filter_size_;
  Shape pixel_size_;
};

}  // namespace

void convolve(Job& job, const Convolution& convolution) { ConvTiler(job, convolution).emit(); }

}  // namespace opsweep::bpu
