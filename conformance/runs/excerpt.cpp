#include "conformance/runs/excerpt.h"

namespace opsweep {

std::string first_line(const std::string& text) { return text.substr(0, text.find('\n')); }

std::string shortened(const std::string& text, size_t most) {
  while (most < text.size() && (text[most] & 0xC0) == 0x80) {
    ++most;
  }
  return most < text.size() ? text.substr(0, most) + "..." : text;
}

}  // namespace opsweep
