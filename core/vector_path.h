#pragma once

namespace opsweep {

enum class VectorPath { portable, avx2, avx512_vnni };

/// The widest path that this processor has, capped by the environment variable OPSWEEP_VECTOR
/// (portable, avx2 or avx512_vnni). No path changes a result.
VectorPath vector_path();

}  // namespace opsweep
