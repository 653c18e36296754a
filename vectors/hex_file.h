#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace opsweep {

/// Memory as $readmemh takes it: a word to a line, whose lowest byte is the first in memory.
std::string write_hex(std::string_view image, int64_t word_bytes);

/// Reads what $writememh or $fdisplay wrote, with comments and @addresses. Throws InputError for an
/// X or Z digit, or unless it gives exactly these words.
std::string parse_hex(std::string_view text, int64_t word_bytes, int64_t words);

}  // namespace opsweep
