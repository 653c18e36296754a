#include "core/json.h"

#include <nlohmann/json.hpp>

namespace opsweep {

std::string to_text(const Json& json, int indent) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

Json parse_shallow(std::string_view text) {
  constexpr int deepest = 32;
  int depth = 0;
  bool quoted = false;
  for (size_t i = 0; i < text.size() && depth <= deepest; ++i) {
    const char letter = text[i];
    if (letter == '\\') {
      ++i;
    } else if (letter == '"') {
      quoted = !quoted;
    } else if (!quoted && (letter == '[' || letter == '{')) {
      ++depth;
    } else if (!quoted && (letter == ']' || letter == '}')) {
      --depth;
    }
  }
  return Json::parse(depth > deepest ? "" : text, nullptr, false);
}

std::string script_safe(const Json& json) {
  std::string text;
  for (const char letter : to_text(json)) {
    text += letter == '<' ? std::string_view("\\u003c") : std::string_view(&letter, 1);
  }
  return text;
}

Json text_or_null(std::string_view text) { return text.empty() ? Json() : Json(text); }

}  // namespace opsweep
