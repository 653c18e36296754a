#pragma once

// Fields that are newer than the messages in Debian's libonnx, which keep them as unknown ones.

#include <string>
#include <vector>

#include <google/protobuf/unknown_field_set.h>

namespace opsweep {

constexpr int function_defaults_field = 11;
constexpr int function_types_field = 12;
constexpr int function_overload_field = 13;
constexpr int node_overload_field = 8;

/// The strings or serialised messages that a field holds.
std::vector<std::string> field_by_number(const google::protobuf::MessageLite& message, int number);

/// Adds one such value. Going through the wire format serves a libonnx that knows the field too.
void add_field_by_number(google::protobuf::MessageLite& message, int number,
                         const std::string& value);

std::string overload_of(const google::protobuf::MessageLite& message, int field);

}  // namespace opsweep
