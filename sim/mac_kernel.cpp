#include "sim/mac_kernel.h"

#include <cstring>

#include "core/shape.h"

#ifdef __x86_64__
#include <algorithm>

#include <immintrin.h>
#endif

namespace opsweep::sim {
namespace {

constexpr int64_t columns = ByteProduct::block_columns;

void multiply_portable(const ByteProduct& p) {
  for (int64_t row = 0; row < p.rows; ++row) {
    for (int64_t block = 0; block < p.blocks; ++block) {
      int32_t sums[columns] = {};
      for (int64_t quad = 0; quad < p.quads; ++quad) {
        const uint8_t* a = p.left + (row * p.quads + quad) * 4;
        const int8_t* b = p.right + (block * p.quads + quad) * columns * 4;
        for (int64_t i = 0; i < columns; ++i) {
          sums[i] +=
              a[0] * b[4 * i] + a[1] * b[4 * i + 1] + a[2] * b[4 * i + 2] + a[3] * b[4 * i + 3];
        }
      }
      std::memcpy(p.sums + (row * p.blocks + block) * columns, sums, sizeof sums);
    }
  }
}

#ifdef __x86_64__

int32_t quad_at(const ByteProduct& p, int64_t row, int64_t quad) {
  int32_t bytes = 0;
  std::memcpy(&bytes, p.left + (row * p.quads + quad) * 4, sizeof bytes);
  return bytes;
}

/// Without a dot product of bytes, even and odd bytes are widened apart and multiplied as words,
/// because vpmaddubsw would saturate at 16 bits. This gives some rows as [2][rows][quads] pairs.
[[gnu::always_inline]] inline const int32_t* widened_rows(const ByteProduct& p, int64_t first) {
  constexpr int rows = ByteProduct::row_multiple;
  thread_local std::vector<int32_t> pairs;
  const int64_t count = rows * p.quads;
  pairs.resize(2 * count);
  int32_t* __restrict even = pairs.data();
  const uint8_t* left = p.left + first * p.quads * 4;
  for (int64_t i = 0; i < count; ++i) {
    uint32_t quad = 0;
    std::memcpy(&quad, left + 4 * i, sizeof quad);
    even[i] = static_cast<int32_t>(quad & 0xff00ffU);
    even[count + i] = static_cast<int32_t>(quad >> 8U & 0xff00ffU);
  }
  return even;
}

__attribute__((target("avx2"))) void multiply_avx2(const ByteProduct& p) {
  constexpr int rows = ByteProduct::row_multiple;
  for (int64_t row = 0; row < p.rows; row += rows) {
    const int32_t* pairs = widened_rows(p, row);
    for (int64_t half = 0; half < 2 * p.blocks; ++half) {
      const int8_t* right = p.right + (half / 2 * p.quads * columns + half % 2 * 8) * 4;
      __m256i sums[rows] = {};
      for (int64_t quad = 0; quad < p.quads; ++quad) {
        const __m256i b = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(right + quad * 64));
        const __m256i even = _mm256_srai_epi16(_mm256_slli_epi16(b, 8), 8);
        const __m256i odd = _mm256_srai_epi16(b, 8);
#pragma GCC unroll 8
        for (int i = 0; i < rows; ++i) {
          const int32_t* a = pairs + i * p.quads + quad;
          sums[i] = _mm256_add_epi32(sums[i], _mm256_madd_epi16(_mm256_set1_epi32(*a), even));
          sums[i] = _mm256_add_epi32(sums[i],
                                     _mm256_madd_epi16(_mm256_set1_epi32(a[rows * p.quads]), odd));
        }
      }
#pragma GCC unroll 8
      for (int i = 0; i < rows; ++i) {
        _mm256_storeu_si256(
            reinterpret_cast<__m256i*>(p.sums + (row + i) * p.blocks * columns + half * 8),
            sums[i]);
      }
    }
  }
}

template <int blocks>
__attribute__((target("avx512f,avx512bw"))) void multiply_blocks_avx512(const ByteProduct& p,
                                                                        const int32_t* pairs,
                                                                        int64_t row,
                                                                        int64_t first) {
  constexpr int rows = ByteProduct::row_multiple;
  const int64_t quads = p.quads;
  const int8_t* right = p.right + first * quads * 64;
  __m512i sums[rows * blocks] = {};
  for (int64_t quad = 0; quad < quads; ++quad) {
    __m512i even[blocks];
    __m512i odd[blocks];
#pragma GCC unroll 2
    for (int j = 0; j < blocks; ++j) {
      const __m512i b = _mm512_loadu_si512(right + (j * quads + quad) * 64);
      even[j] = _mm512_srai_epi16(_mm512_slli_epi16(b, 8), 8);
      odd[j] = _mm512_srai_epi16(b, 8);
    }
#pragma GCC unroll 16
    for (int i = 0; i < rows * blocks; ++i) {
      const int32_t* a = pairs + i / blocks * quads + quad;
      sums[i] = _mm512_add_epi32(
          sums[i],
          _mm512_add_epi32(_mm512_madd_epi16(_mm512_set1_epi32(*a), even[i % blocks]),
                           _mm512_madd_epi16(_mm512_set1_epi32(a[rows * quads]), odd[i % blocks])));
    }
  }
#pragma GCC unroll 16
  for (int i = 0; i < rows * blocks; ++i) {
    _mm512_storeu_si512(p.sums + ((row + i / blocks) * p.blocks + first + i % blocks) * columns,
                        sums[i]);
  }
}

__attribute__((target("avx512f,avx512bw"))) void multiply_avx512(const ByteProduct& p) {
  for (int64_t row = 0; row < p.rows; row += ByteProduct::row_multiple) {
    const int32_t* pairs = widened_rows(p, row);
    for (int64_t block = 0; block + 1 < p.blocks; block += 2) {
      multiply_blocks_avx512<2>(p, pairs, row, block);
    }
    if (p.blocks % 2 != 0) {
      multiply_blocks_avx512<1>(p, pairs, row, p.blocks - 1);
    }
  }
}

template <int blocks>
__attribute__((target("avx512f,avx512vnni"))) void multiply_blocks_vnni(const ByteProduct& p,
                                                                        int64_t first) {
  constexpr int rows = ByteProduct::row_multiple;
  for (int64_t row = 0; row < p.rows; row += rows) {
    __m512i sums[rows * blocks] = {};
    for (int64_t quad = 0; quad < p.quads; ++quad) {
#pragma GCC unroll 16
      for (int i = 0; i < rows * blocks; ++i) {
        sums[i] = _mm512_dpbusd_epi32(
            sums[i], _mm512_set1_epi32(quad_at(p, row + i / blocks, quad)),
            _mm512_loadu_si512(p.right + ((first + i % blocks) * p.quads + quad) * 64));
      }
    }
#pragma GCC unroll 16
    for (int i = 0; i < rows * blocks; ++i) {
      _mm512_storeu_si512(p.sums + ((row + i / blocks) * p.blocks + first + i % blocks) * columns,
                          sums[i]);
    }
  }
}

void multiply_vnni(const ByteProduct& p) {
  for (int64_t block = 0; block + 1 < p.blocks; block += 2) {
    multiply_blocks_vnni<2>(p, block);
  }
  if (p.blocks % 2 != 0) {
    multiply_blocks_vnni<1>(p, p.blocks - 1);
  }
}

#endif

}  // namespace

void PackedColumns::pack(const int8_t* weights, int64_t count, int64_t terms, uint8_t flip) {
  quads = ceil_div(terms, 4);
  blocks = ceil_div(count, columns);
  bytes.resize(blocks * quads * columns * 4);
  totals.resize(count);
  // Sixteen columns at a time, padded with zeros to whole quads.
  std::vector<uint32_t> staged(columns * quads);
  for (int64_t first = 0; first < count; first += columns) {
    vectorised([&, terms, flip, length = quads] {
      for (int64_t i = 0; i < std::min(columns, count - first); ++i) {
        const int8_t* from = weights + (first + i) * terms;
        auto* __restrict to = reinterpret_cast<int8_t*>(staged.data() + i * length);
        int32_t total = 0;
        for (int64_t term = 0, end = terms; term < end; ++term) {
          total += to[term] = static_cast<int8_t>(from[term] ^ flip);
        }
        totals[first + i] = total;
      }
    });
    const uint32_t* from = staged.data();
    int8_t* to = bytes.data() + first * quads * 4;
    for (int64_t quad = 0, length = quads; quad < length; ++quad) {
#pragma GCC unroll 16
      for (int64_t i = 0; i < columns; ++i, to += 4) {
        std::memcpy(to, from + i * length + quad, 4);
      }
    }
  }
}

void multiply(const ByteProduct& product, [[maybe_unused]] VectorPath path) {
#ifdef __x86_64__
  if (path != VectorPath::portable) {
    (path == VectorPath::avx2     ? multiply_avx2
     : path == VectorPath::avx512 ? multiply_avx512
                                  : multiply_vnni)(product);
    return;
  }
#endif
  multiply_portable(product);
}

}  // namespace opsweep::sim
