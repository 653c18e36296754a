#pragma once

#include <string>

namespace opsweep {

std::string first_line(const std::string& text);
/// Cut to about `most` bytes, between two characters.
std::string shortened(const std::string& text, size_t most);

}  // namespace opsweep
