#pragma once

#include <optional>
#include <vector>

#include "core/ops/window.h"
#include "core/vector_path.h"

namespace opsweep {

/// One input plane, laid out so that a window can slide over it with no taps gathered. It is padded
/// with zeros and dealt into a copy for each phase of the strides. The sum at place p then takes
/// tap t from cell p + shifts()[t]. The places between two lines of outputs hold sums of no use.
class ShiftedPlane {
 public:
  /// Unset unless each filter reads one channel, and this layout costs less than gathering.
  static std::optional<ShiftedPlane> of_depthwise(const NodeView& convolution);

  int64_t cell_count() const { return cell_count_; }
  int64_t place_count() const { return line_places_.back() + line_length_; }
  /// In the order of the weights.
  const std::vector<int64_t>& shifts() const { return shifts_; }
  /// Where each line of outputs starts.
  const std::vector<int64_t>& line_places() const { return line_places_; }
  int64_t line_length() const { return line_length_; }

  /// Writes one plane of `input`, less `zero`, to cells that began as zeros.
  template <class Cell, class Source>
  void load(const Source* input, int64_t plane, Cell zero, Cell* cells) const {
    vectorised([&] {
      const int64_t stride = stride_;
      const Cell offset = zero;
      for (const auto [cell, source, length] : runs_) {
        const Source* from = input + plane * input_count_ + source;
        Cell* __restrict to = cells + cell;
        for (int64_t i = 0; stride == 1 && i < length; ++i) {
          to[i] = from[i] - offset;
        }
        for (int64_t i = 0; stride != 1 && i < length; ++i) {
          to[i] = from[i * stride] - offset;
        }
      }
    });
  }

 private:
  struct Run {
    int64_t cell;
    int64_t source;
    int64_t length;
  };

  ShiftedPlane(const Window& window, const Shape& phase_shape);

  int64_t input_count_;
  int64_t cell_count_;
  int64_t stride_;
  int64_t line_length_;
  std::vector<Run> runs_;
  std::vector<int64_t> shifts_;
  std::vector<int64_t> line_places_;
};

/// Sets each of `count` sums to `start` + Σ weights[t] × cells[place + shifts[t]].
template <class Number>
void add_shifted(const Number* cells, std::span<const int64_t> shifts, const Number* weights,
                 Number start, Number* __restrict sums, int64_t count) {
  // Few enough to stay in the first cache while the taps pass over them, three at a time.
  constexpr int64_t at_once = 512;
  vectorised([=] {
    for (int64_t first = 0; first < count; first += at_once) {
      const int64_t end = std::min(first + at_once, count);
      std::fill(sums + first, sums + end, start);
      size_t tap = 0;
      for (; tap + 3 <= shifts.size(); tap += 3) {
        const Number* a = cells + shifts[tap];
        const Number* b = cells + shifts[tap + 1];
        const Number* c = cells + shifts[tap + 2];
        const Number u = weights[tap];
        const Number v = weights[tap + 1];
        const Number w = weights[tap + 2];
        for (int64_t i = first; i < end; ++i) {
          sums[i] += u * a[i] + v * b[i] + w * c[i];
        }
      }
      for (; tap < shifts.size(); ++tap) {
        const Number* a = cells + shifts[tap];
        const Number u = weights[tap];
        for (int64_t i = first; i < end; ++i) {
          sums[i] += u * a[i];
        }
      }
    }
  });
}

}  // namespace opsweep
