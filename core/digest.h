#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace opsweep {

/// XXH3, which gives the same value on every machine. Chain calls through `seed`.
uint64_t hash_of(std::string_view bytes, uint64_t seed = 0);

/// A hash as 16 hexadecimal digits.
std::string to_digest(uint64_t hash);

}  // namespace opsweep
