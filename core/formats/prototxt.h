#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/error.h"

namespace opsweep {

/// A field of a protobuf text file that is read without a schema, as Caffe's forks each have their
/// own. A repeated field appears once for each value.
struct TextField {
  std::string name;
  int line = 0;
  /// A number, a word or an unquoted string; empty for a message.
  std::string value;
  std::vector<TextField> fields;

  /// The last field of that name, or null.
  const TextField* find(std::string_view field) const;
  std::vector<const TextField*> all(std::string_view field) const;
  std::vector<std::string> values(std::string_view field) const;

  /// true and false are 1 and 0. These throw InputError, with the line, for another kind of value.
  int64_t integer() const;
  float real() const;
  [[noreturn]] void fail(std::string_view cause) const;
};

/// Throws InputError with the line and the cause.
TextField parse_prototxt(std::string_view text);

}  // namespace opsweep
