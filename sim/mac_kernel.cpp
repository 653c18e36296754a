#include "sim/mac_kernel.h"

#include <cstring>

#ifdef __x86_64__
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

/// Even and odd bytes are widened apart, because vpmaddubsw would saturate at 16 bits.
__attribute__((target("avx2"))) void multiply_avx2(const ByteProduct& p) {
  constexpr int rows = ByteProduct::row_multiple;
  const __m256i low_bytes = _mm256_set1_epi16(0xff);
  for (int64_t half = 0; half < 2 * p.blocks; ++half) {
    const int8_t* right = p.right + (half / 2 * p.quads * columns + half % 2 * 8) * 4;
    for (int64_t row = 0; row < p.rows; row += rows) {
      __m256i sums[rows] = {};
      for (int64_t quad = 0; quad < p.quads; ++quad) {
        const __m256i b = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(right + quad * 64));
        const __m256i even = _mm256_srai_epi16(_mm256_slli_epi16(b, 8), 8);
        const __m256i odd = _mm256_srai_epi16(b, 8);
#pragma GCC unroll 8
        for (int i = 0; i < rows; ++i) {
          const __m256i a = _mm256_set1_epi32(quad_at(p, row + i, quad));
          sums[i] =
              _mm256_add_epi32(sums[i], _mm256_madd_epi16(_mm256_and_si256(a, low_bytes), even));
          sums[i] = _mm256_add_epi32(sums[i], _mm256_madd_epi16(_mm256_srli_epi16(a, 8), odd));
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

void multiply(const ByteProduct& product, [[maybe_unused]] VectorPath path) {
#ifdef __x86_64__
  if (path != VectorPath::portable) {
    (path == VectorPath::avx2 ? multiply_avx2 : multiply_vnni)(product);
    return;
  }
#endif
  multiply_portable(product);
}

}  // namespace opsweep::sim
