#include <algorithm>

#include "models/bpu/driver/passes.h"

namespace opsweep::bpu {
namespace {

constexpr int sum_width = 8;
/// The most terms that the array's 32-bit accumulators take before they spill to the wide ones.
constexpr int64_t terms_per_command = 1 << 16;
/// What one more tile costs in commands and latency, as bytes of traffic.
constexpr int64_t tile_overhead = 4096;

/// The largest size up to `extent` that fits: the whole, or a multiple of `block` if one does.
/// Zero if none does.
int64_t largest_fitting(int64_t extent, int64_t block, const std::function<bool(int64_t)>& fits) {
  int64_t low = 0;
  for (int64_t high = extent; low < high;) {
    const int64_t size = (low + high + 1) / 2;
    if (fits(size)) {
      low = size;
    } else {
      high = size - 1;
    }
  }
  return low == extent || low < block ? low : low - low % block;
}

/// The least size that cuts `extent` into as few parts as `size` does, in whole blocks.
int64_t evened(int64_t extent, int64_t size, int64_t block) {
  return std::min(size, align_up(ceil_div(extent, ceil_div(extent, size)), block));
}

/// Cuts a convolution along [groups, filters, channels], and within each such tile of weights along
/// [images, rows, columns].
///
/// Every further tile of weights costs another pass over the input, so they are as large as their
/// part of SRAM allows. A layer's first tile is prefetched while earlier layers run. The others
/// take its place in turn, and the array waits for them.
class ConvTiler {
 public:
  ConvTiler(Job& job, const Convolution& conv)
      : job_(job), conv_(conv), inputs_(job), parameters_(job) {}

  void emit() {
    const Shape& out = conv_.output.shape;
    if (element_count(out) == 0) {
      return;
    }
    fit_filters();
    fit_pixels();
    const Shape pixel_extent{out[0], out[1], out[2]};
    const std::vector<Tile> pixel_tiles = sim::tiles_of(pixel_extent, pixel_size_);
    if (splits_channels()) {
      sums_ = job_.scratch(sum_width, {out[0], out[1], out[2], filter_size_[0], filter_size_[1]});
    }
    const int64_t channels = conv_.input.shape[4];
    for (const Tile& filters :
         sim::tiles_of({out[3], out[4]}, {filter_size_[0], filter_size_[1]})) {
      for (int64_t first = 0; first < channels; first += filter_size_[2]) {
        const int64_t count = std::min(filter_size_[2], channels - first);
        load_weights(conv_.weights.sliced(0, filters.start[0], filters.size[0])
                         .sliced(1, filters.start[1], filters.size[1])
                         .sliced(4, first, count));
        for (const Tile& pixels : pixel_tiles) {
          emit_tile(pixels, filters, first, count);
        }
      }
    }
  }

 private:
  bool splits_channels() const { return filter_size_[2] < conv_.input.shape[4]; }

  void fit_filters() {
    const Shape& w = conv_.weights.shape;
    const int64_t taps = w[2] * w[3];
    const int64_t room = job_.largest_load(conv_.weights);
    const auto fits = [&](int64_t groups, int64_t filters, int64_t channels) {
      const int64_t beside = std::max(taps * channels * conv_.input.width,
                                      filters * int64_t{sizeof(ChannelParameters)});
      return groups * filters * taps * channels * conv_.weights.width <= room &&
             groups * beside <= job_.buffer_bytes() && taps * channels <= terms_per_command;
    };
    // A whole block of filters keeps the array full, even if the channels must be cut for it.
    const Config& config = job_.config();
    const int64_t block = largest_fitting(std::min(w[1], config.array_outputs), 1,
                                          [&](int64_t n) { return fits(1, n, 1); });
    if (block == 0) {
      throw Error("no tile of the weights {} fits SRAM", to_string(w));
    }
    const int64_t channels = evened(
        w[4],
        largest_fitting(w[4], config.array_inputs, [&](int64_t n) { return fits(1, block, n); }),
        config.array_inputs);
    const int64_t filters =
        largest_fitting(w[1], block, [&](int64_t n) { return fits(1, n, channels); });
    const int64_t groups = largest_fitting(w[0], ceil_div(config.array_outputs, filters),
                                           [&](int64_t n) { return fits(n, filters, channels); });
    filter_size_ = {groups, filters, channels};
  }

  int64_t input_bytes(int64_t rows, int64_t columns) const {
    return sim::longest_input_span(conv_.rows, rows) *
           sim::longest_input_span(conv_.columns, columns) * filter_size_[0] * filter_size_[2] *
           conv_.input.width;
  }

  /// Chooses the tile that reads the least, its halo included.
  void fit_pixels() {
    const Shape& out = conv_.output.shape;
    const Config& config = job_.config();
    const int width = conv_.initial || splits_channels()
                          ? sum_width
                          : std::max({conv_.output.width, conv_.table_input_width,
                                      conv_.residual.value_or(View()).width});
    const auto bytes = [&](int64_t rows, int64_t columns) {
      return std::max(input_bytes(rows, columns),
                      rows * columns * filter_size_[0] * filter_size_[1] * width);
    };
    double least = 0;
    for (int64_t parts = 1; parts < 2 * out[2]; parts += ceil_div(parts, 4)) {
      int64_t columns = ceil_div(out[2], parts);
      if (columns > config.array_columns) {
        columns = std::min(out[2], align_up(columns, config.array_columns));
      }
      int64_t rows = largest_fitting(out[1], config.array_rows, [&](int64_t n) {
        return bytes(n, columns) <= job_.buffer_bytes();
      });
      if (rows == 0) {
        continue;
      }
      rows = evened(out[1], rows, config.array_rows);
      const double idle = static_cast<double>(align_up(rows, config.array_rows) *
                                              align_up(columns, config.array_columns)) /
                          static_cast<double>(rows * columns);
      const double cost = idle *
                          static_cast<double>(ceil_div(out[1], rows) * ceil_div(out[2], columns)) *
                          static_cast<double>(input_bytes(rows, columns) + tile_overhead);
      if (pixel_size_.empty() || cost < least) {
        least = cost;
        pixel_size_ = {std::min(out[0], job_.buffer_bytes() / bytes(rows, columns)), rows, columns};
      }
    }
  }

  void load_weights(const View& tile) {
    if (weights_.width != 0 && job_.largest_load(tile) > job_.buffer_bytes()) {
      weights_ = job_.reload(weights_, tile);
    } else {
      weights_ = job_.load(tile);
    }
  }

  void emit_tile(const Tile& pixels, const Tile& filters, int64_t first_channel, int64_t channels) {
    Tile out = pixels;
    out.start.insert(out.start.end(), filters.start.begin(), filters.start.end());
    out.size.insert(out.size.end(), filters.size.begin(), filters.size.end());
    const Tile in_sums{{out.start[0], out.start[1], out.start[2], 0, 0}, out.size};
    const sim::InputSpan rows = sim::input_span(conv_.rows, out.start[1], out.size[1]);
    const sim::InputSpan columns = sim::input_span(conv_.columns, out.start[2], out.size[2]);
    const bool is_last = first_channel + channels == conv_.input.shape[4];

    const Buffer table = parameters_.load(conv_.parameters.tile(filters));
    const Buffer x = inputs_.load(
        conv_.input.tile({{out.start[0], rows.start, columns.start, out.start[3], first_channel},
                          {out.size[0], rows.size, columns.size, out.size[3], channels}}));
    Buffer partial;
    if (first_channel > 0 || conv_.initial) {
      partial = job_.load(first_channel > 0 ? sums_.tile(in_sums) : conv_.initial->tile(out));
    }
    const Buffer residual =
        is_last && conv_.residual ? job_.load(conv_.residual->tile(out)) : Buffer();
    const int result_width = conv_.knots.empty() ? conv_.output.width : conv_.table_input_width;
    const Buffer y = job_.allocate(is_last ? result_width : sum_width, element_count(out.size));

    ConvCommand command = conv_.command;
    command.rows = slide_of(conv_.rows, rows, out.size[1]);
    command.columns = slide_of(conv_.columns, columns, out.size[2]);
    command.images = out.size[0];
    command.groups = out.size[3];
    command.filters = out.size[4];
    command.channels = channels;
    command.input = x.address;
    command.input_width = x.width;
    command.weights = weights_.address;
    command.weight_width = weights_.width;
    command.parameters = table.address;
    command.partial = partial.address;
    command.continues = partial.width != 0;
    command.residual = residual.address;
    command.residual_width = residual.width;
    command.output = y.address;
    command.output_width = y.width;
    job_.emit(command, {x, weights_, table, partial, residual}, y);
    if (is_last) {
      job_.store(conv_.knots.empty() ? y : through_table(y), conv_.output.tile(out));
    } else {
      job_.store(y, sums_.tile(in_sums));
    }
  }

  Buffer through_table(const Buffer& input) {
    if (knots_.width == 0) {
      knots_ = job_.load(job_.table(conv_.knots));
    }
    LutCommand command = conv_.table;
    command.table = knots_.address;
    command.knots = conv_.knots.size();
    command.count = input.bytes / input.width;
    Buffer output = job_.allocate(conv_.output.width, command.count);
    command.input = operand(input);
    command.output = operand(output);
    job_.emit(command, {input, knots_}, output);
    return output;
  }

  Job& job_;
  const Convolution& conv_;
  sim::Resident inputs_;
  sim::Resident parameters_;
  Buffer weights_;
  Buffer knots_;
  /// The running sums of one tile of filters, if its channels are cut.
  View sums_;
  Shape filter_size_;
  Shape pixel_size_;
};

}  // namespace

void convolve(Job& job, const Convolution& convolution) { ConvTiler(job, convolution).emit(); }

}  // namespace opsweep::bpu
