#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "core/error.h"

namespace opsweep {

/// A TOML value that knows where it was written. Tables keep the file's order, and the accessors
/// throw InputError with the file and line.
class TomlNode {
 public:
  static constexpr size_t largest_file = 4 << 20;

  /// Refuses a file past that size without reading it.
  static std::string read_text(const std::string& file);
  static TomlNode parse(std::string_view text, const std::string& file);

  const std::string& key() const { return key_; }
  bool is_table() const { return kind_ == Kind::table; }
  bool is_array() const { return kind_ == Kind::array; }
  bool is_false() const { return std::holds_alternative<bool>(value_) && !std::get<bool>(value_); }
  bool is_integer() const { return std::holds_alternative<int64_t>(value_); }

  /// A date reads as its ISO text.
  const std::string& text() const;
  int64_t integer(int64_t least, int64_t most) const;
  /// Nothing unless it is an integer or a float.
  std::optional<double> number() const;
  bool boolean() const;
  /// An array's elements; any other value counts as an array of itself.
  std::vector<TomlNode> items() const;
  std::vector<std::string> texts() const;
  /// A table's entries.
  const std::vector<TomlNode>& entries() const;

  const TomlNode* find(std::string_view key) const;
  const TomlNode& at(std::string_view key) const;
  std::string text_or(std::string_view key, const std::string& absent) const;
  std::vector<std::string> texts_at(std::string_view key) const;
  /// Rejects any other key, with a suggestion.
  void allow_only(const std::vector<std::string>& keys) const;

  /// Lays another table over this one. Tables merge, other values replace, and `false` in place of
  /// anything but a boolean removes it.
  void overlay(const TomlNode& other);

  /// Of the keys and values in their order, and not of layout or comments.
  uint64_t hash(uint64_t seed = 0) const;

  const std::string& file() const { return file_; }
  size_t line() const { return line_; }
  /// "chip.toml:12"
  std::string place() const;
  [[noreturn]] void fail(std::string_view message) const;
  /// Adds the file and line to any InputError that the action throws.
  template <class Action>
  std::invoke_result_t<Action> within(Action action) const {
    try {
      return action();
    } catch (const InputError& error) {
      fail(error.what());
    }
  }

 private:
  enum class Kind { scalar, array, table };
  struct Converter;

  template <class T>
  const T& scalar(std::string_view wanted) const;

  std::string key_;
  std::string file_;
  size_t line_ = 0;
  Kind kind_ = Kind::table;
  std::variant<std::monostate, bool, int64_t, std::string, double> value_;
  std::vector<TomlNode> children_;
};

}  // namespace opsweep
