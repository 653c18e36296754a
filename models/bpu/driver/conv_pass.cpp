#include <algorithm>
#include <cmath>

#include "models/bpu/driver/passes.h"

namespace opsweep::bpu {
namespace {

constexpr int sum_width = 8;
/// The most terms that the array's 32-bit accumulators take before they spill to the wide ones.
constexpr int64_t terms_per_command = 1 << 16;
/// The weights of a tile's cost, in cycles. They are not the true bandwidths, so that a job has the
/// same tiles on faster hardware. A byte of input may come from either memory.
constexpr double cycles_per_input_byte = 1.0 / 16;
constexpr double cycles_per_tile = 256;
/// In a cascade, a whole row of tiles has to be in SRAM before the next layer can begin on it.
constexpr double cycles_per_band_byte = 1.0 / 4;
/// Cutting the filters further than SRAM demands keeps a layer out of cascades, so it has to pay.
constexpr double worthwhile_cut = 0.9;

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

/// Sizes of the weights or of a tile of them. The filters and channels are those of one group.
struct FilterSizes {
  int64_t groups = 0;
  int64_t filters = 0;
  int64_t channels = 0;
};

struct PixelSizes {
  int64_t images = 0;
  int64_t rows = 0;
  int64_t columns = 0;

  Shape shape() const { return {images, rows, columns}; }
};

/// Cuts a convolution along [groups, filters, channels], and within each such tile of weights along
/// [images, rows, columns].
///
/// Every further tile of weights costs another pass over the input, so they are as large as a load
/// may be, unless smaller ones leave room for much better tiles of pixels.
class ConvTiler {
 public:
  ConvTiler(Job& job, const Convolution& conv)
      : job_(job),
        conv_(conv),
        inputs_(job),
        parameters_(job),
        all_filters_{conv.weights.shape[0], conv.weights.shape[1], conv.weights.shape[4]},
        all_pixels_{conv.output.shape[0], conv.output.shape[1], conv.output.shape[2]} {}

  void emit() {
    if (element_count(conv_.output.shape) == 0) {
      return;
    }
    fit_filters();
    choose_tiles();
    if (!conv_.knots.empty()) {
      knots_ = job_.load(job_.table(conv_.knots));
    }
    const std::vector<Tile> pixel_tiles = sim::tiles_of(all_pixels_.shape(), pixel_size_.shape());
    if (splits_channels()) {
      sums_ = job_.scratch(sum_width, {all_pixels_.images, all_pixels_.rows, all_pixels_.columns,
                                       filter_size_.groups, filter_size_.filters});
    }
    for (const Tile& filter_tile : sim::tiles_of({all_filters_.groups, all_filters_.filters},
                                                 {filter_size_.groups, filter_size_.filters})) {
      const auto [groups, filters] = filter_tile.spans<2>();
      for (int64_t first = 0; first < all_filters_.channels; first += filter_size_.channels) {
        const Span channels{first, std::min(filter_size_.channels, all_filters_.channels - first)};
        weights_ =
            job_.load(conv_.weights.sliced(0, groups).sliced(1, filters).sliced(4, channels));
        for (const Tile& pixels : pixel_tiles) {
          emit_tile(pixels, filter_tile, channels);
        }
      }
    }
  }

 private:
  bool splits_channels() const { return filter_size_.channels < all_filters_.channels; }

  void fit_filters() {
    const int64_t taps = element_count(conv_.weights.shape, 2, 4);
    const int64_t room = job_.largest_load(conv_.weights);
    const auto fits = [&](int64_t groups, int64_t filters, int64_t channels) {
      const int64_t beside = std::max(taps * channels * conv_.input.width,
                                      filters * int64_t{sizeof(ChannelParameters)});
      return groups * filters * taps * channels * conv_.weights.width <= room &&
             groups * beside <= job_.buffer_bytes() && taps * channels <= terms_per_command;
    };
    // A whole block of filters keeps the array full, even if the channels must be cut for it.
    const Config& config = job_.config();
    const int64_t block = largest_fitting(std::min(all_filters_.filters, config.array_outputs), 1,
                                          [&](int64_t n) { return fits(1, n, 1); });
    if (block == 0) {
      throw Error("no tile of the weights {} fits SRAM", to_string(conv_.weights.shape));
    }
    const int64_t channels = evened(all_filters_.channels,
                                    largest_fitting(all_filters_.channels, config.array_inputs,
                                                    [&](int64_t n) { return fits(1, block, n); }),
                                    config.array_inputs);
    const int64_t filters = evened(all_filters_.filters,
                                   largest_fitting(all_filters_.filters, block,
                                                   [&](int64_t n) { return fits(1, n, channels); }),
                                   block);
    const int64_t groups =
        largest_fitting(all_filters_.groups, ceil_div(config.array_outputs, filters),
                        [&](int64_t n) { return fits(n, filters, channels); });
    filter_size_ = {groups, filters, channels};
  }

  /// Tries the largest tile of weights, and then halves of it, by groups or else by filters.
  void choose_tiles() {
    const int64_t block = job_.config().array_outputs;
    double least = INFINITY;
    for (FilterSizes trial = filter_size_;;) {
      const auto [pixels, cost] = fit_pixels(trial);
      if (cost < least * worthwhile_cut) {
        least = cost;
        filter_size_ = trial;
        pixel_size_ = pixels;
      }
      const int64_t least_groups = ceil_div(block, trial.filters);
      if (trial.groups > least_groups) {
        trial.groups = align_up(ceil_div(trial.groups, 2), least_groups);
      } else if (trial.filters > block) {
        trial.filters = align_up(ceil_div(trial.filters, 2), block);
      } else {
        return;
      }
    }
  }

  int64_t input_bytes(const FilterSizes& weights, int64_t rows, int64_t columns) const {
    return sim::longest_input_span(conv_.rows, rows) *
           sim::longest_input_span(conv_.columns, columns) * weights.groups * weights.channels *
           conv_.input.width;
  }

  /// Of the whole convolution: the array's time with its idle lanes, and the loads with their
  /// halos.
  double cost_of(const FilterSizes& weights, const PixelSizes& pixels) const {
    const Config& config = job_.config();
    const auto blocks = [](int64_t extent, int64_t size, int64_t block) {
      const int64_t count = extent / size * ceil_div(size, block) + ceil_div(extent % size, block);
      return static_cast<double>(count);
    };
    const auto passes = static_cast<double>(ceil_div(all_filters_.groups, weights.groups) *
                                            ceil_div(all_filters_.filters, weights.filters) *
                                            ceil_div(all_filters_.channels, weights.channels));
    const auto steps = static_cast<double>(
        all_pixels_.images * ceil_div(weights.groups * weights.filters, config.array_outputs) *
        conv_.rows.kernel * ceil_div(conv_.columns.kernel * weights.channels, config.array_inputs));
    const double in_array = steps * blocks(all_pixels_.rows, pixels.rows, config.array_rows) *
                            blocks(all_pixels_.columns, pixels.columns, config.array_columns);
    const auto tiles = static_cast<double>(ceil_div(all_pixels_.images, pixels.images) *
                                           ceil_div(all_pixels_.rows, pixels.rows) *
                                           ceil_div(all_pixels_.columns, pixels.columns));
    const auto loaded =
        static_cast<double>(pixels.images * input_bytes(weights, pixels.rows, pixels.columns));
    const auto band = static_cast<double>(input_bytes(weights, pixels.rows, all_pixels_.columns));
    return passes * (in_array + tiles * (cycles_per_tile + loaded * cycles_per_input_byte) +
                     band * cycles_per_band_byte);
  }

  /// The cheapest tile of pixels for a tile of weights, and its cost: infinite if none fits.
  std::pair<PixelSizes, double> fit_pixels(const FilterSizes& weights) const {
    const Config& config = job_.config();
    const int width = conv_.initial || splits_channels()
                          ? sum_width
                          : std::max({conv_.output.width, conv_.table_input_width,
                                      conv_.residual.value_or(View()).width});
    const auto bytes = [&](int64_t rows, int64_t columns) {
      return std::max(input_bytes(weights, rows, columns),
                      rows * columns * weights.groups * weights.filters * width);
    };
    std::pair<PixelSizes, double> best{{}, INFINITY};
    for (int64_t parts = 1; parts < 2 * all_pixels_.columns; parts += ceil_div(parts, 4)) {
      int64_t columns = ceil_div(all_pixels_.columns, parts);
      if (columns > config.array_columns) {
        columns = std::min(all_pixels_.columns, align_up(columns, config.array_columns));
      }
      int64_t rows = largest_fitting(all_pixels_.rows, config.array_rows, [&](int64_t n) {
        return bytes(n, columns) <= job_.buffer_bytes();
      });
      if (rows == 0) {
        continue;
      }
      rows = evened(all_pixels_.rows, rows, config.array_rows);
      const PixelSizes pixels{
          std::min(all_pixels_.images, job_.buffer_bytes() / bytes(rows, columns)), rows, columns};
      if (const double cost = cost_of(weights, pixels); cost < best.second) {
        best = {pixels, cost};
      }
      if (rows == all_pixels_.rows) {
        break;  // narrower tiles cannot be any taller
      }
    }
    return best;
  }

  void emit_tile(const Tile& pixels, const Tile& filter_tile, Span channels) {
    const auto [images, rows, columns] = pixels.spans<3>();
    const auto [groups, filters] = filter_tile.spans<2>();
    const Tile out = Tile::of({images, rows, columns, groups, filters});
    const Tile in_sums = Tile::of({images, rows, columns, {0, groups.size}, {0, filters.size}});
    const sim::InputSpan input_rows = sim::input_span(conv_.rows, rows);
    const sim::InputSpan input_columns = sim::input_span(conv_.columns, columns);
    const bool is_last = channels.start + channels.size == all_filters_.channels;

    const Buffer table = parameters_.load(conv_.parameters.tile(filter_tile));
    const Buffer x = inputs_.load(
        conv_.input.tile(Tile::of({images, input_rows, input_columns, groups, channels})));
    Buffer partial;
    if (channels.start > 0) {
      partial = job_.load(sums_.tile(in_sums));
    } else if (conv_.initial) {
      partial = job_.load(conv_.initial->tile(out));
    }
    const Buffer residual =
        is_last && conv_.residual ? job_.load(conv_.residual->tile(out)) : Buffer();
    const int result_width = conv_.knots.empty() ? conv_.output.width : conv_.table_input_width;
    const Buffer y = job_.allocate(is_last ? result_width : sum_width, element_count(out.size));

    ConvCommand command = conv_.command;
    command.rows = slide_of(conv_.rows, input_rows, rows.size);
    command.columns = slide_of(conv_.columns, input_columns, columns.size);
    command.images = images.size;
    command.groups = groups.size;
    command.filters = filters.size;
    command.channels = channels.size;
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
  FilterSizes all_filters_;
  PixelSizes all_pixels_;
  /// Of one tile.
  FilterSizes filter_size_;
  PixelSizes pixel_size_;
};

}  // namespace

void convolve(Job& job, const Convolution& convolution) { ConvTiler(job, convolution).emit(); }

}  // namespace opsweep::bpu
