// Eigen has no product that widens: 16-bit pairs into 32-bit lanes, and those into 64-bit totals.
// Both operands are copied into panels that fit the cache, and a run of terms is summed in
// registers for as long as it cannot overflow them.

#include "reference_ops/integer_products.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <memory>

#include "core/shape.h"
#include "core/vector_path.h"
#include "reference_ops/product_steps.h"

namespace opsweep {
namespace {

using Factor = int32_t;
using Total = int64_t;

/// A run of lanes is summed in registers, and then added to its total.
constexpr int64_t run_terms = 128;
constexpr int64_t rows_at_once = 256;
/// Not a power of two, so that rows do not evict each other from the cache.
constexpr int64_t left_pitch = run_terms + 8;

/// Multiplies in vectors of `Lane`s, `height` rows of `a` by two vectors of rows of `b` at a time.
template <class Step, class Lane, int bytes, int height>
class Multiplication {
 public:
  static void run(const Rows<Factor>& a, const Rows<Factor>& b, Total* totals) {
    const auto left =
        std::make_unique_for_overwrite<Lane[]>(std::min(a.count, rows_at_once) * left_pitch);
    alignas(64) std::array<Lane, run_terms * width> panel;
    for (int64_t top = 0; top < a.count; top += rows_at_once) {
      const int64_t rows = std::min(rows_at_once, a.count - top);
      for (int64_t first = 0; first < a.length; first += run_terms * Step::terms) {
        const int64_t terms = std::min(run_terms * Step::terms, a.length - first);
        const int64_t steps = (terms + Step::terms - 1) / Step::terms;
        copy<left_pitch, 1>(a, top, rows, first, terms, left.get());
        for (int64_t column = 0; column < b.count; column += width) {
          const int64_t columns = std::min(width, b.count - column);
          if (columns == width) {
            copy<1, width>(b, column, width, first, terms, panel.data());
          } else {
            std::fill_n(panel.begin(), steps * width, 0);
            copy<1, width>(b, column, columns, first, terms, panel.data());
          }
          for (int64_t row = 0; row < rows;) {
            const Block block{&left[row * left_pitch],
                              panel.data(),
                              steps,
                              totals + (top + row) * b.count + column,
                              b.count,
                              columns};
            row += row + height <= rows ? add<height>(block) : add<1>(block);
          }
        }
      }
    }
  }

 private:
  typedef Lane Vector __attribute__((vector_size(bytes)));
  static constexpr int64_t lanes = bytes / sizeof(Lane);
  static constexpr int64_t width = 2 * lanes;

  struct Block {
    const Lane* left;
    const Lane* panel;
    int64_t steps;
    Total* totals;
    int64_t pitch;
    int64_t columns;
  };

  /// Reads in the order of the source's memory.
  template <int64_t row_step, int64_t term_step>
  static void copy(const Rows<Factor> from, int64_t top, int64_t rows, int64_t first, int64_t terms,
                   Lane* __restrict to) {
    const Factor* corner = from.values + from.offset(top, first);
    const int64_t whole = terms / Step::terms;
    for (int64_t step = 0; from.interleaved && step < whole; ++step) {
      const Factor* line = corner + step * Step::terms * from.count;
      for (int64_t row = 0; row < rows; ++row) {
        to[row * row_step + step * term_step] =
            Step::lane(line[row], line[row + (Step::terms - 1) * from.count]);
      }
    }
    for (int64_t row = 0; !from.interleaved && row < rows; ++row) {
      const Factor* line = corner + row * from.length;
      for (int64_t step = 0; step < whole; ++step) {
        to[row * row_step + step * term_step] =
            Step::lane(line[step * Step::terms], line[(step + 1) * Step::terms - 1]);
      }
    }
    for (int64_t row = 0; whole * Step::terms < terms && row < rows; ++row) {
      to[row * row_step + whole * term_step] = Step::lane(from.at(top + row, first + terms - 1), 0);
    }
  }

  template <int rows>
  static int add(const Block& block) {
    Vector held[rows * 2];
#pragma GCC unroll 16
    for (int i = 0; i < rows * 2; ++i) {
      held[i] = Vector{};
      __builtin_prefetch(block.totals + i / 2 * block.pitch + i % 2 * (block.columns - 1));
    }
    for (int64_t term = 0; term < block.steps; ++term) {
      Vector columns[2];
      std::memcpy(&columns[0], block.panel + term * width, bytes);
      std::memcpy(&columns[1], block.panel + term * width + lanes, bytes);
#pragma GCC unroll 16
      for (int i = 0; i < rows * 2; ++i) {
        Step::add(held[i], block.left[i / 2 * left_pitch + term], columns[i % 2]);
      }
    }
    alignas(64) Lane sums[rows * width];
#pragma GCC unroll 16
    for (int i = 0; i < rows * 2; ++i) {
      std::memcpy(sums + i * lanes, &held[i], bytes);
    }
    const auto add_rows = [&](int64_t columns) {
      for (int row = 0; row < rows; ++row) {
        Total* __restrict totals = block.totals + row * block.pitch;
        for (int64_t i = 0; i < columns; ++i) {
          totals[i] += sums[row * width + i];
        }
      }
    };
    // With a constant count, the usual case is unrolled.
    if (block.columns == width) {
      add_rows(width);
    } else {
      add_rows(block.columns);
    }
    return rows;
  }
};

#ifdef __x86_64__
template <class Loops>
[[gnu::target("avx512f,avx512bw,avx512dq,avx512vl,avx512vnni,fma"),
  gnu::flatten]] void compiled_for_vnni(const Loops& loops) {
  loops();
}
#else
using TwoTerms = OneTerm;
#endif

/// `Step` serves the vector paths.
template <class Step, class Lane>
std::vector<Total> products(const Rows<Factor>& a, const Rows<Factor>& b) {
  std::vector<Total> totals(a.count * b.count);
  const auto with = [&]<class Chosen, int bytes, int height>() {
    return [&] { Multiplication<Chosen, Lane, bytes, height>::run(a, b, totals.data()); };
  };
  const VectorPath path = vector_path();
#ifdef __x86_64__
  if constexpr (Step::terms == 2) {
    if (path == VectorPath::avx512_vnni) {
      compiled_for_vnni(with.template operator()<TwoTermsFused, 64, 8>());
      return totals;
    }
  }
  if (path >= VectorPath::avx512) {
    compiled_for_avx512(with.template operator()<Step, 64, 8>());
  } else if (path == VectorPath::avx2) {
    compiled_for_avx2(with.template operator()<Step, 32, 4>());
  }
#endif
  if (path == VectorPath::portable) {
    with.template operator()<OneTerm, 16, 4>()();
  }
  return totals;
}

/// At least the largest magnitude.
int64_t reach_of(std::span<const int32_t> values) {
  int32_t bits = 0;
  vectorised([&] {
    int32_t found = 0;
    for (const int32_t value : values) {
      found |= value ^ (value >> 31);
    }
    bits = found;
  });
  return int64_t{bits} + 1;
}

}  // namespace

std::vector<int64_t> integer_products(const Rows<int32_t>& a, const Rows<int32_t>& b) {
  const int64_t left = reach_of(a.all());
  const int64_t right = reach_of(b.all());
  if (std::max(left, right) <= 1 << 15 && left * right <= INT32_MAX / (2 * run_terms)) {
    return products<TwoTerms, int32_t>(a, b);
  }
  return left * right <= INT32_MAX / run_terms ? products<OneTerm, int32_t>(a, b)
                                               : products<OneTerm, int64_t>(a, b);
}

}  // namespace opsweep
