#include "core/formats/onnx_newer_fields.h"

#include <google/protobuf/message_lite.h>

namespace opsweep {

std::vector<std::string> field_by_number(const google::protobuf::MessageLite& message, int number) {
  google::protobuf::UnknownFieldSet fields;
  fields.ParseFromString(message.SerializeAsString());
  std::vector<std::string> values;
  for (int i = 0; i < fields.field_count(); ++i) {
    const auto& field = fields.field(i);
    if (field.number() == number &&
        field.type() == google::protobuf::UnknownField::TYPE_LENGTH_DELIMITED) {
      values.emplace_back(field.length_delimited());
    }
  }
  return values;
}

void add_field_by_number(google::protobuf::MessageLite& message, int number,
                         const std::string& value) {
  google::protobuf::UnknownFieldSet fields;
  fields.AddLengthDelimited(number, value);
  std::string bytes;
  fields.SerializeToString(&bytes);
  message.MergeFromString(bytes);
}

std::string overload_of(const google::protobuf::MessageLite& message, int field) {
  const std::vector<std::string> values = field_by_number(message, field);
  return values.empty() ? "" : values.back();
}

}  // namespace opsweep
