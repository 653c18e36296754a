#pragma once

#include <charconv>
#include <string>
#include <string_view>

#include "core/error.h"

namespace opsweep {

/// The words, numbers and signs of ONNX's text syntax. Each reader first skips white space and
/// comments.
class TextScanner {
 public:
  TextScanner(std::string_view text, std::string source);

  /// The next character; 0 at the end.
  char peek();
  bool at_end();
  bool take(std::string_view sign);
  void expect(std::string_view sign);

  /// Empty if none is next.
  std::string_view peek_word();
  std::string word(std::string_view what);
  std::string quoted();
  /// A word, or any text in quotes.
  std::string name(std::string_view what);
  bool name_is_next() { return peek() == '"' || !peek_word().empty(); }

  /// The text of the next number, which may be inf or nan. Empty if none is next.
  std::string_view peek_number();
  bool integer_is_next();
  template <class Number>
  Number number(std::string_view what) {
    const std::string_view text = peek_number();
    Number value{};
    const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
    if (error == std::errc::result_out_of_range) {
      fail(fmt::format("{} is out of range", text));
    }
    if (error != std::errc() || end != text.end()) {
      fail_to_find(what);
    }
    advance(text.size());
    return value;
  }

  /// "source:line:column" of what is next.
  std::string place();
  [[noreturn]] void fail(std::string_view message);
  [[noreturn]] void fail_to_find(std::string_view what);

 private:
  void advance(size_t count);

  /// What is left.
  std::string_view text_;
  std::string source_;
  int line_ = 1;
  int column_ = 1;
};

}  // namespace opsweep
