#include "core/digest.h"

#include <fmt/format.h>
#include <xxhash.h>

namespace opsweep {

uint64_t hash_of(std::string_view bytes, uint64_t seed) {
  return XXH3_64bits_withSeed(bytes.data(), bytes.size(), seed);
}

std::string to_digest(uint64_t hash) { return fmt::format("{:016x}", hash); }

}  // namespace opsweep
