#include "core/vector_path.h"

#include <algorithm>
#include <array>
#include <cstdlib>

#include "core/error.h"

namespace opsweep {
namespace {

VectorPath widest_supported() {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") &&
      __builtin_cpu_supports("avx512vl")) {
    return __builtin_cpu_supports("avx512vnni") ? VectorPath::avx512_vnni : VectorPath::avx512;
  }
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
    return VectorPath::avx2;
  }
#endif
  return VectorPath::portable;
}

VectorPath widest_allowed() {
  constexpr std::array<std::string_view, 4> names{"portable", "avx2", "avx512", "avx512_vnni"};
  const char* requested = std::getenv("OPSWEEP_VECTOR");
  if (requested == nullptr) {
    return VectorPath::avx512_vnni;
  }
  const auto* found = std::ranges::find(names, requested);
  if (found == names.end()) {
    throw InputError("OPSWEEP_VECTOR is '{}', not one of {}", requested, fmt::join(names, ", "));
  }
  return static_cast<VectorPath>(found - names.begin());
}

}  // namespace

VectorPath vector_path() {
  static const VectorPath path = std::min(widest_supported(), widest_allowed());
  return path;
}

}  // namespace opsweep
