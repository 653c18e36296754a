#pragma once

#include <cstdint>

#ifdef __x86_64__
#include <immintrin.h>
#endif

// The innermost step of a matrix product: sums += factor × columns, with `terms` terms in a lane.

namespace opsweep {

struct OneTerm {
  static constexpr int64_t terms = 1;

  template <class Factor>
  static Factor lane(Factor first, Factor /*second*/) {
    return first;
  }

  template <class Vector, class Lane>
  static void add(Vector& sums, Lane factor, const Vector& columns) {
    sums += factor * columns;
  }
};

#ifdef __x86_64__

/// Two 16-bit factors in each 32-bit lane, whose products one instruction adds.
struct TwoTerms {
  static constexpr int64_t terms = 2;
  using Narrow = int32_t __attribute__((vector_size(32)));
  using Wide = int32_t __attribute__((vector_size(64)));

  static int32_t lane(int32_t first, int32_t second) { return (first & 0xffff) | second << 16; }

  [[gnu::target("avx2")]] static void add(Narrow& sums, int32_t factor, const Narrow& columns) {
    sums += Narrow(_mm256_madd_epi16(_mm256_set1_epi32(factor), __m256i(columns)));
  }

  [[gnu::target("avx512f,avx512bw")]] static void add(Wide& sums, int32_t factor,
                                                      const Wide& columns) {
    sums += Wide(_mm512_madd_epi16(_mm512_set1_epi32(factor), __m512i(columns)));
  }
};

struct TwoTermsFused : TwoTerms {
  [[gnu::target("avx512f,avx512vnni")]] static void add(Wide& sums, int32_t factor,
                                                        const Wide& columns) {
    sums = Wide(_mm512_dpwssd_epi32(__m512i(sums), _mm512_set1_epi32(factor), __m512i(columns)));
  }
};

#endif

}  // namespace opsweep
