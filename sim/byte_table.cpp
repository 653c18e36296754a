#include "sim/byte_table.h"

#include <algorithm>

#ifdef __x86_64__
#include <immintrin.h>
#endif

namespace opsweep::sim {
namespace {

#ifdef __x86_64__

/// Holds the table as 128 words in four registers. Returns how many bytes it has done.
[[gnu::target("avx512f,avx512bw")]] size_t look_up_avx512(const ByteTable& table,
                                                          std::span<const std::byte> bytes,
                                                          std::byte* to) {
  const __m512i quarters[] = {_mm512_loadu_si512(table.data()), _mm512_loadu_si512(&table[64]),
                              _mm512_loadu_si512(&table[128]), _mm512_loadu_si512(&table[192])};
  size_t done = 0;
  for (; done + 32 <= bytes.size(); done += 32) {
    const __m512i codes =
        _mm512_cvtepu8_epi16(_mm256_loadu_si256(reinterpret_cast<const __m256i*>(&bytes[done])));
    const __m512i places = _mm512_srli_epi16(codes, 1);
    const __m512i words =
        _mm512_mask_blend_epi16(_mm512_test_epi16_mask(codes, _mm512_set1_epi16(128)),
                                _mm512_permutex2var_epi16(quarters[0], places, quarters[1]),
                                _mm512_permutex2var_epi16(quarters[2], places, quarters[3]));
    const __m512i entries = _mm512_mask_srli_epi16(
        words, _mm512_test_epi16_mask(codes, _mm512_set1_epi16(1)), words, 8);
    _mm256_storeu_si256(reinterpret_cast<__m256i*>(to + done),
                        _mm512_maskz_cvtepi16_epi8(~0U, entries));
  }
  return done;
}

#endif

}  // namespace

std::byte* look_up_bytes(const ByteTable& table, std::span<const std::byte> bytes, std::byte* to,
                         [[maybe_unused]] VectorPath path) {
  size_t done = 0;
#ifdef __x86_64__
  if (path >= VectorPath::avx512) {
    done = look_up_avx512(table, bytes, to);
  }
#endif
  return std::transform(bytes.begin() + done, bytes.end(), to + done,
                        [&](std::byte code) { return table[static_cast<size_t>(code)]; });
}

}  // namespace opsweep::sim
