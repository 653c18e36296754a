#include "core/formats/onnx_text_scanner.h"

#include <algorithm>
#include <cctype>

namespace opsweep {
namespace {

bool is_decimal(char letter) { return '0' <= letter && letter <= '9'; }

bool is_word_part(char letter) {
  return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_';
}

std::string_view leading_word(std::string_view text) {
  return text.substr(0, std::ranges::find_if_not(text, is_word_part) - text.begin());
}

bool continues_a_character(char byte) { return (static_cast<unsigned char>(byte) >> 6U) == 2; }

}  // namespace

TextScanner::TextScanner(std::string_view text, std::string source)
    : text_(text), source_(std::move(source)) {
  constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
  if (text_.starts_with(byte_order_mark)) {
    text_.remove_prefix(byte_order_mark.size());
  }
}

void TextScanner::advance(size_t count) {
  for (const char letter : text_.substr(0, count)) {
    if (letter == '\n') {
      ++line_;
      column_ = 1;
    } else if (!continues_a_character(letter)) {
      ++column_;
    }
  }
  text_.remove_prefix(std::min(count, text_.size()));
}

bool TextScanner::at_end() {
  advance(text_.find_first_not_of(" \t\r\n\f\v"));
  while (text_.starts_with('#')) {
    advance(text_.find_first_of("\r\n"));
    advance(text_.find_first_not_of(" \t\r\n\f\v"));
  }
  return text_.empty();
}

char TextScanner::peek() { return at_end() ? '\0' : text_.front(); }

bool TextScanner::take(std::string_view sign) {
  const bool found = !at_end() && text_.starts_with(sign);
  advance(found ? sign.size() : 0);
  return found;
}

void TextScanner::expect(std::string_view sign) {
  if (!take(sign)) {
    fail_to_find(fmt::format("'{}'", sign));
  }
}

std::string_view TextScanner::peek_word() {
  return is_decimal(peek()) ? std::string_view() : leading_word(text_);
}

std::string TextScanner::word(std::string_view what) {
  std::string found(peek_word());
  if (found.empty()) {
    fail_to_find(what);
  }
  advance(found.size());
  return found;
}

std::string TextScanner::quoted() {
  if (peek() != '"') {
    fail_to_find("a string in double quotes");
  }
  std::string value;
  for (size_t i = 1; i < text_.size(); ++i) {
    if (text_[i] == '"') {
      advance(i + 1);
      return value;
    }
    if (text_[i] == '\\' && i + 1 < text_.size()) {
      ++i;
    }
    value += text_[i];
  }
  fail("this string is never closed");
}

std::string TextScanner::name(std::string_view what) {
  return peek() == '"' ? quoted() : word(what);
}

std::string_view TextScanner::peek_number() {
  size_t end = peek() == '-' ? 1 : 0;
  if (end < text_.size() && is_decimal(text_[end])) {
    end = std::min(text_.find_first_not_of("0123456789.", end), text_.size());
    if (end < text_.size() && (text_[end] == 'e' || text_[end] == 'E')) {
      end = text_.find_first_not_of("0123456789", text_.find_first_not_of("+-", end + 1));
    }
    return text_.substr(0, end);
  }
  std::string word(leading_word(text_.substr(end)));
  std::ranges::transform(word, word.begin(), [](unsigned char c) { return std::tolower(c); });
  const bool is_special = word == "inf" || word == "infinity" || word == "nan";
  return text_.substr(0, is_special ? end + word.size() : 0);
}

bool TextScanner::integer_is_next() {
  const std::string_view text = peek_number();
  return !text.empty() && text.find_first_not_of("-0123456789") == std::string_view::npos;
}

std::string TextScanner::place() {
  at_end();
  return fmt::format("{}:{}:{}", source_, line_, column_);
}

void TextScanner::fail(std::string_view message) { throw InputError("{}: {}", place(), message); }

void TextScanner::fail_to_find(std::string_view what) {
  constexpr size_t longest_quote = 40;
  if (at_end()) {
    fail(fmt::format("expected {}, but the text ends", what));
  }
  if (const auto byte = static_cast<unsigned char>(text_.front()); std::isprint(byte) == 0) {
    fail(fmt::format("expected {}, not a character outside ASCII (byte 0x{:02X})", what, byte));
  }
  const size_t length = std::max({peek_number().size(), peek_word().size(), size_t{1}});
  fail(
      fmt::format("expected {}, not '{}'", what, text_.substr(0, std::min(length, longest_quote))));
}

}  // namespace opsweep
