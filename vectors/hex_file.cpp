#include "vectors/hex_file.h"

#include <algorithm>
#include <cctype>
#include <vector>

#include "core/error.h"

namespace opsweep {
namespace {

constexpr std::string_view digits = "0123456789abcdef";
constexpr std::string_view blanks = " \t\r\n\f";

class HexReader {
 public:
  explicit HexReader(std::string_view text)
      : text_(text), at_(text.starts_with("\xEF\xBB\xBF") ? 3 : 0) {}

  /// Empty at the end of the text.
  std::string_view next_token() {
    while ((at_ = std::min(text_.find_first_not_of(blanks, at_), text_.size())) < text_.size()) {
      const std::string_view rest = text_.substr(at_);
      if (!rest.starts_with("//") && !rest.starts_with("/*")) {
        const std::string_view token = rest.substr(0, rest.find_first_of(" \t\r\n\f/", 1));
        at_ += token.size();
        return token;
      }
      const std::string_view closer = rest[1] == '/' ? "\n" : "*/";
      at_ += std::min(rest.find(closer, 2), rest.size()) + closer.size();
    }
    return {};
  }

  /// The number as `bytes` little-endian bytes.
  std::string number(std::string_view token, int64_t bytes) const {
    std::string value(bytes, '\0');
    int64_t place = 0;
    for (auto each = token.rbegin(); each != token.rend(); ++each) {
      const auto letter = static_cast<char>(std::tolower(static_cast<unsigned char>(*each)));
      const size_t digit = digits.find(letter);
      if (letter == 'x' || letter == 'z') {
        fail(token, "has an X or Z digit");
      }
      if (letter == '_') {
        continue;
      }
      if (digit == std::string_view::npos) {
        fail(token, "is not a hexadecimal number");
      }
      if (digit != 0 && place >= 2 * bytes) {
        fail(token, fmt::format("is wider than {} bits", 8 * bytes));
      }
      if (digit != 0) {
        value[place / 2] = static_cast<char>(value[place / 2] | digit << (4 * (place % 2)));
      }
      ++place;
    }
    if (place == 0) {
      fail(token, "is not a hexadecimal number");
    }
    return value;
  }

  [[noreturn]] void fail(std::string_view token, std::string_view cause) const {
    throw InputError("line {}: '{}' {}", 1 + std::ranges::count(text_.substr(0, at_), '\n'),
                     token.substr(0, 80), cause);
  }

 private:
  std::string_view text_;
  size_t at_;
};

}  // namespace

std::string write_hex(std::string_view image, int64_t word_bytes) {
  std::string text;
  for (int64_t word = 0; word < std::ssize(image); word += word_bytes) {
    for (int64_t i = word + word_bytes; i-- > word;) {
      const auto byte = static_cast<unsigned char>(image[i]);
      text += {digits[byte / 16], digits[byte % 16]};
    }
    text += '\n';
  }
  return text;
}

std::string parse_hex(std::string_view text, int64_t word_bytes, int64_t words) {
  HexReader reader(text);
  std::string image(words * word_bytes, '\0');
  std::vector<bool> given(words);
  uint64_t address = 0;
  for (auto token = reader.next_token(); !token.empty(); token = reader.next_token()) {
    if (token[0] == '@') {
      reader.number(token.substr(1), sizeof address)
          .copy(reinterpret_cast<char*>(&address), sizeof address);
      continue;
    }
    if (address >= given.size()) {
      reader.fail(token, fmt::format("lies past the last of {} words", words));
    }
    reader.number(token, word_bytes).copy(&image[address * word_bytes], word_bytes);
    given[address++] = true;
  }
  if (const int64_t count = std::count(given.begin(), given.end(), true); count < words) {
    throw InputError("it has {} words, not {}", count, words);
  }
  return image;
}

}  // namespace opsweep
