#pragma once

#include <string>

#include <nlohmann/json_fwd.hpp>

namespace opsweep {

/// Include <nlohmann/json.hpp> only in files that build or read one: it is slow to compile.
using Json = nlohmann::ordered_json;

/// Bytes that are not UTF-8, as in a damaged node name, become U+FFFD.
std::string to_text(const Json& json, int indent = -1);

/// A discarded value for bad text, and for text nested more than 32 deep, since copying and
/// printing recurse.
Json parse_shallow(std::string_view text);
/// The same, but throws InputError with the cause.
Json parse_json(std::string_view text);

/// Text that cannot end the HTML script element that it stands in.
std::string script_safe(const Json& json);

/// An empty object. One that has to grow copies all that it holds.
Json object_with_room(size_t members);

Json text_or_null(std::string_view text);

}  // namespace opsweep
