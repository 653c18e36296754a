// Cuts a product for the systolic array. Each tile of pixels and filters is one chain of commands,
// one for each tile of terms, which hand their partial sums on through SRAM. Floats are summed
// channel by channel and integers tap by tap, so the terms' axes are cut in that order. Weights in
// blocks are cut between their records, so for them a tile counts records in place of channels.

#include <algorithm>

#include "models/npu/driver/passes.h"
#include "sim/driver/tiling.h"

namespace opsweep::npu {
namespace {

/// A tile has three parts: pixels [images, rows, columns], filters [groups, filters] and terms
/// [row taps, column taps, channels].
struct Cut {
  Shape pixels;
  Shape filters;
  Shape terms;
};

enum PixelAxis { image_axis, row_axis, column_axis };
enum FilterAxis { group_axis, filter_axis };
enum TermAxis { row_tap_axis, column_tap_axis, channel_axis };

/// The part of a scan that a range of outputs and one of taps make, and the inputs that it reads.
std::pair<Scan, Span> part_of(const Scan& scan, Span outputs, Span taps) {
  const int64_t first = scan.first + outputs.start * scan.stride + taps.start * scan.tap_step;
  const int64_t reach = std::max<int64_t>(taps.size - 1, 0) * scan.tap_step;
  const int64_t start = std::clamp<int64_t>(first + std::min<int64_t>(reach, 0), 0, scan.inputs);
  const int64_t last = first + (outputs.size - 1) * scan.stride + std::max<int64_t>(reach, 0);
  Scan part = scan;
  part.inputs = static_cast<int32_t>(std::clamp<int64_t>(last + 1, start, scan.inputs) - start);
  part.outputs = static_cast<int32_t>(outputs.size);
  part.taps = static_cast<int32_t>(taps.size);
  part.first = static_cast<int32_t>(first - start);
  return {part, {part.inputs == 0 ? 0 : start, part.inputs}};
}

int64_t longest_part(const Scan& scan, int64_t outputs, int64_t taps) {
  const int64_t reach = std::max<int64_t>(taps - 1, 0) * std::abs(scan.tap_step);
  return std::min<int64_t>(scan.inputs, (outputs - 1) * scan.stride + reach + 1);
}

class ProductPass {
 public:
  ProductPass(Job& job, Product product)
      : job_(job),
        product_(std::move(product)),
        inputs_(job),
        weights_(job),
        scales_(job),
        biases_(job) {
    const bool reals = is_float(product_.input.format.type);
    term_order_ = reals ? AxisOrder{2, 0, 1} : AxisOrder{0, 1, 2};
    const AxisOrder weight_order{0, 1, 2 + term_order_[0], 2 + term_order_[1], 2 + term_order_[2]};
    const Shape& kernel = product_.weights.shape();
    const Shape& output = product_.output.shape();
    whole_ = {{output[0], output[1], output[2]},
              {kernel[0], kernel[1]},
              {kernel[2], kernel[3], kernel[4]}};
    // A sum of no terms is not cut into tiles, so it must read no input, which might not fit.
    if (element_count(whole_.terms) == 0) {
      whole_.terms[channel_axis] = 0;
    }
    product_.input = with_runs(job, product_.input);
    kernel_ = product_.weights.view.permuted(weight_order);
    if (!product_.record) {
      kernel_ = with_runs(job, product_.weights.seen_as(kernel_)).view;
    }
  }

  void emit() {
    const Cut size = fit();
    const std::vector<Tile> pixel_tiles = sim::tiles_of(whole_.pixels, size.pixels);
    const std::vector<Tile> filter_tiles = sim::tiles_of(whole_.filters, size.filters);
    std::vector<Tile> term_tiles =
        sim::tiles_of(in_term_order(whole_.terms), in_term_order(size.terms));
    for (Tile& tile : term_tiles) {
      tile = {from_term_order(tile.start), from_term_order(tile.size)};
    }
    if (term_tiles.empty()) {
      term_tiles = {{Shape(3), whole_.terms}};
    }
    // The operand of the outer loop is loaded once, and the other again for each of its tiles.
    const int64_t input_loads = ceil_div(whole_.filters[filter_axis], size.filters[filter_axis]);
    const bool filters_outside =
        (input_loads - 1) * product_.input.view.bytes() * (pixel_tiles.size() > 1 ? 1 : 0) <
        (std::ssize(pixel_tiles) - 1) * kernel_.bytes();
    for (const Tile& outer : filters_outside ? filter_tiles : pixel_tiles) {
      for (const Tile& inner : filters_outside ? pixel_tiles : filter_tiles) {
        emit_sums(filters_outside ? inner : outer, filters_outside ? outer : inner, term_tiles);
      }
    }
  }

 private:
  Shape in_term_order(const Shape& terms) const {
    return {terms[term_order_[0]], terms[term_order_[1]], terms[term_order_[2]]};
  }

  Shape from_term_order(const Shape& ordered) const {
    Shape terms(3);
    for (size_t i = 0; i < 3; ++i) {
      terms[term_order_[i]] = ordered[i];
    }
    return terms;
  }

  /// The input's channels that some of the weights' stand for.
  Span input_channels(Span of_weights) const {
    if (!product_.record) {
      return of_weights;
    }
    const int64_t start = of_weights.start * product_.record->terms;
    const int64_t left = product_.input.shape().back() - start;
    return {start, std::min(of_weights.size * product_.record->terms, left)};
  }

  bool fits(const Cut& size) const {
    const int64_t room = job_.buffer_bytes();
    const int64_t columns = element_count(size.filters);
    const int64_t channels = input_channels({0, size.terms[channel_axis]}).size;
    const int64_t terms = size.terms[row_tap_axis] * size.terms[column_tap_axis] * channels;
    const int64_t inputs =
        size.pixels[image_axis] *
        longest_part(product_.rows, size.pixels[row_axis], size.terms[row_tap_axis]) *
        longest_part(product_.columns, size.pixels[column_axis], size.terms[column_tap_axis]) *
        size.filters[group_axis] * channels;
    const bool wide = size.terms != whole_.terms || bias_for_each_pixel();
    const int64_t sum_bytes = wide ? ArrayCommand::partial_sum_bytes : product_.output.view.width;
    return terms <= ArrayCommand::most_terms && inputs * product_.input.view.width <= room &&
           columns * element_count(size.terms) * kernel_.width <= job_.largest_load(kernel_) &&
           columns * product_.scales.width <= room &&
           element_count(size.pixels) * columns * sum_bytes <= room;
  }

  /// Each fold of weights should see many pixels. So a tile takes one array's width of filters,
  /// then the terms that fit beside a few pixels, then all the pixels that it can, and then more
  /// filters.
  Cut fit() const {
    constexpr int64_t few_pixels = 32;
    constexpr int64_t least_run = 32;
    const int64_t array_columns = job_.config().array_columns;
    const int64_t group_width = std::max(whole_.filters[filter_axis], whole_.terms[channel_axis]);
    Cut size{{1, 1, 1},
             {std::min(whole_.filters[group_axis], ceil_div(least_run, group_width)),
              std::min(whole_.filters[filter_axis], array_columns)},
             {1, 1, 1}};
    const auto grow = [&](Shape Cut::* part, const Shape& limit) {
      size.*part = sim::fit_outer_first(limit, [&](const Shape& trial) {
        Cut cut = size;
        cut.*part = trial;
        return fits(cut);
      });
    };
    grow(&Cut::filters, Shape(size.filters));
    const int64_t columns = std::min(whole_.pixels[column_axis], few_pixels);
    grow(&Cut::pixels, {1, std::min(whole_.pixels[row_axis], few_pixels / columns), columns});
    size.terms =
        from_term_order(sim::fit_outer_first(in_term_order(whole_.terms), [&](const Shape& trial) {
          return fits({size.pixels, size.filters, from_term_order(trial)});
        }));
    grow(&Cut::pixels, whole_.pixels);
    const int64_t first_filters = size.filters[filter_axis];
    grow(&Cut::filters, whole_.filters);
    if (size.filters[filter_axis] < whole_.filters[filter_axis]) {
      size.filters[filter_axis] =
          std::max(size.filters[filter_axis] / array_columns * array_columns, first_filters);
    }
    return size;
  }

  bool bias_for_each_pixel() const { return product_.bias && product_.bias->rank() > 2; }

  ArrayCommand command_for(const Tile& pixels, const Tile& filters) const {
    const WeightRecord record = product_.record.value_or(WeightRecord());
    return {.images = static_cast<uint32_t>(pixels.size[image_axis]),
            .groups = static_cast<uint32_t>(filters.size[group_axis]),
            .filters = static_cast<uint32_t>(filters.size[filter_axis]),
            .input_zero = product_.input.format.zero_point,
            .weight_zero = product_.weights.format.zero_point,
            .output_zero = product_.output.format.zero_point,
            .low = product_.low,
            .high = product_.high,
            .input_type = product_.input.format.type,
            .weight_type = product_.weights.format.type,
            .output_type = product_.output.format.type,
            .accumulator = product_.accumulator,
            .has_bias = product_.bias.has_value(),
            .bias_for_each_pixel = bias_for_each_pixel(),
            .skips_padding = product_.skips_padding,
            .records_have_zero_points = record.has_zero_point,
            .record_scale_type = record.scale_type,
            .record_terms = static_cast<uint16_t>(record.terms)};
  }

  /// Loads a tile's inputs and weights, and sets the command's scans.
  std::vector<Buffer> load(const Tile& pixels, const Tile& filter_tile, const Tile& terms,
                           ArrayCommand& command) {
    const auto [images, rows, columns] = pixels.spans<3>();
    const auto [groups, filters] = filter_tile.spans<2>();
    const auto [row_taps, column_taps, weight_channels] = terms.spans<3>();
    const Span channels = input_channels(weight_channels);
    const auto [row_scan, input_rows] = part_of(product_.rows, rows, row_taps);
    const auto [column_scan, input_columns] = part_of(product_.columns, columns, column_taps);
    const auto [outer, middle, inner] =
        Tile{in_term_order(terms.start), in_term_order(terms.size)}.spans<3>();
    std::vector<Buffer> buffers{
        inputs_.load(product_.input.view.tile(
            Tile::of({images, input_rows, input_columns, groups, channels}))),
        weights_.load(kernel_.tile(Tile::of({groups, filters, outer, middle, inner})))};
    command.rows = row_scan;
    command.columns = column_scan;
    command.channels = channels.size;
    command.input = buffers[0].address;
    command.weights = buffers[1].address;
    return buffers;
  }

  void emit_sums(const Tile& pixels, const Tile& filters, const std::vector<Tile>& term_tiles) {
    Tile outputs = pixels;
    outputs.start.insert(outputs.start.end(), filters.start.begin(), filters.start.end());
    outputs.size.insert(outputs.size.end(), filters.size.begin(), filters.size.end());
    ArrayCommand command = command_for(pixels, filters);
    Buffer sums;
    for (const Tile& terms : term_tiles) {
      command.resumes = &terms != &term_tiles.front();
      command.finishes = &terms == &term_tiles.back();
      command.partial_sums = sums.address;
      std::vector<Buffer> reads = load(pixels, filters, terms, command);
      reads.push_back(sums);
      if (command.finishes) {
        command.scales = reads.emplace_back(scales_.load(product_.scales.tile(filters))).address;
      }
      if (command.finishes && product_.bias) {
        const View bias = product_.bias->tile(bias_for_each_pixel() ? outputs : filters);
        command.bias = reads.emplace_back(biases_.load(bias)).address;
      }
      sums = job_.allocate(
          command.finishes ? product_.output.view.width : ArrayCommand::partial_sum_bytes,
          element_count(outputs.size));
      command.output = sums.address;
      job_.emit(command, reads, sums);
    }
    job_.store(sums, product_.output.view.tile(outputs));
  }

  Job& job_;
  Product product_;
  /// The order in which a sum takes its terms' axes, and the weights with their axes in that order.
  AxisOrder term_order_;
  View kernel_;
  Cut whole_;
  sim::Resident inputs_;
  sim::Resident weights_;
  sim::Resident scales_;
  sim::Resident biases_;
};

}  // namespace

void multiply(Job& job, Product product) {
  if (product.output.view.bytes() > 0) {
    ProductPass(job, std::move(product)).emit();
  }
}

Product product_of_matrices(const Data& a, const Data& b, const Data& output) {
  const auto as_pixels = [](const Data& matrices) {
    return matrices.seen_as(matrices.view.permuted({1, 0, 2}).with_rank(5));
  };
  const auto rows = static_cast<int32_t>(a.shape()[1]);
  return {.input = as_pixels(a),
          .weights = b.seen_as(b.view.permuted({0, 2, 1}).with_axis(2).with_axis(2)),
          .output = as_pixels(output),
          .columns = {.inputs = rows, .outputs = rows}};
}

}  // namespace opsweep::npu
