#pragma once

#include <cstdint>

namespace opsweep {

enum class VectorPath : uint8_t { portable, avx2, avx512, avx512_vnni };

/// The widest path that this processor has, capped by the environment variable OPSWEEP_VECTOR
/// (portable, avx2, avx512 or avx512_vnni). No path changes a result.
VectorPath vector_path();

#ifdef __x86_64__
template <class Loops>
[[gnu::target("avx2,fma"), gnu::flatten]] void compiled_for_avx2(const Loops& loops) {
  loops();
}

template <class Loops>
[[gnu::target("avx512f,avx512bw,avx512dq,avx512vl,fma"), gnu::flatten]] void compiled_for_avx512(
    const Loops& loops) {
  loops();
}
#endif

/// Runs plain loops, of which the compiler makes a copy for each path. A loop vectorises only if
/// what it reads besides its arrays is in local variables.
template <class Loops>
void vectorised(const Loops& loops) {
#ifdef __x86_64__
  if (const VectorPath path = vector_path(); path != VectorPath::portable) {
    path == VectorPath::avx2 ? compiled_for_avx2(loops) : compiled_for_avx512(loops);
    return;
  }
#endif
  loops();
}

}  // namespace opsweep
