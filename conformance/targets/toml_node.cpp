#include "conformance/targets/toml_node.h"

#include <algorithm>
#include <sstream>

#include <toml++/toml.h>

#include "core/digest.h"
#include "core/files.h"

namespace opsweep {
namespace {

/// toml++ limits the nesting of values but not of dotted keys, and recurses over both. A key lies
/// on one line.
void refuse_deep_keys(std::string_view text, const std::string& file) {
  constexpr int most_dots = 1000;
  int64_t line = 1;
  int dots = 0;
  for (const char letter : text) {
    if (letter == '\n') {
      ++line;
      dots = 0;
    } else if (letter == '.' && ++dots > most_dots) {
      throw InputError("{}:{}: the line has more than {} dots", file, line, most_dots);
    }
  }
}

}  // namespace

struct TomlNode::Converter {
  const std::string& file;

  TomlNode convert(const toml::node& source, std::string_view key) const {
    TomlNode node;
    node.key_ = key;
    node.file_ = file;
    node.line_ = source.source().begin.line;
    node.kind_ = source.is_table() ? Kind::table : source.is_array() ? Kind::array : Kind::scalar;
    if (const auto* table = source.as_table()) {
      for (const auto& [name, child] : *table) {
        node.children_.push_back(convert(child, name.str()));
      }
      std::ranges::stable_sort(node.children_, {}, &TomlNode::line_);
    } else if (const auto* array = source.as_array()) {
      for (const toml::node& child : *array) {
        node.children_.push_back(convert(child, key));
      }
    } else if (const auto* flag = source.as_boolean()) {
      node.value_ = flag->get();
    } else if (const auto* integer = source.as_integer()) {
      node.value_ = integer->get();
    } else if (const auto* real = source.as_floating_point()) {
      node.value_ = real->get();
    } else if (const auto* text = source.as_string()) {
      node.value_ = text->get();
    } else if (const auto* date = source.as_date()) {
      node.value_ = (std::ostringstream() << date->get()).str();
    }
    return node;
  }
};

std::string TomlNode::read_text(const std::string& file) {
  std::error_code unreadable;
  if (std::filesystem::file_size(file, unreadable) > largest_file && !unreadable) {
    throw InputError("{}: the file is larger than 4 MiB", file);
  }
  return read_file(file);
}

TomlNode TomlNode::parse(std::string_view text, const std::string& file) {
  refuse_deep_keys(text, file);
  try {
    return Converter{file}.convert(toml::parse(text), "the file");
  } catch (const toml::parse_error& error) {
    throw InputError("{}:{}: {}", file, error.source().begin.line, error.description());
  }
}

std::string TomlNode::place() const { return fmt::format("{}:{}", file_, line_); }

void TomlNode::fail(std::string_view message) const {
  throw InputError("{}: {}", place(), message);
}

template <class T>
const T& TomlNode::scalar(std::string_view wanted) const {
  if (!std::holds_alternative<T>(value_)) {
    fail(fmt::format("'{}' must be {}", key_, wanted));
  }
  return std::get<T>(value_);
}

const std::string& TomlNode::text() const { return scalar<std::string>("a string"); }

bool TomlNode::boolean() const { return scalar<bool>("true or false"); }

int64_t TomlNode::integer(int64_t least, int64_t most) const {
  const int64_t value = scalar<int64_t>("an integer");
  if (value < least || value > most) {
    fail(fmt::format("'{}' is {}, outside {} to {}", key_, value, least, most));
  }
  return value;
}

std::optional<double> TomlNode::number() const {
  if (const auto* whole = std::get_if<int64_t>(&value_)) {
    return static_cast<double>(*whole);
  }
  const auto* real = std::get_if<double>(&value_);
  return real != nullptr ? std::optional(*real) : std::nullopt;
}

std::vector<TomlNode> TomlNode::items() const {
  return is_array() ? children_ : std::vector{*this};
}

std::vector<std::string> TomlNode::texts() const {
  std::vector<std::string> result;
  for (const TomlNode& item : items()) {
    result.push_back(item.text());
  }
  return result;
}

const std::vector<TomlNode>& TomlNode::entries() const {
  if (!is_table()) {
    fail(fmt::format("'{}' must be a table", key_));
  }
  return children_;
}

const TomlNode* TomlNode::find(std::string_view key) const {
  const auto found = std::ranges::find(entries(), key, &TomlNode::key_);
  return found == children_.end() ? nullptr : &*found;
}

const TomlNode& TomlNode::at(std::string_view key) const {
  const TomlNode* found = find(key);
  if (found == nullptr) {
    fail(fmt::format("{} needs the key '{}'", key_, key));
  }
  return *found;
}

std::string TomlNode::text_or(std::string_view key, const std::string& absent) const {
  const TomlNode* found = find(key);
  return found != nullptr ? found->text() : absent;
}

std::vector<std::string> TomlNode::texts_at(std::string_view key) const {
  const TomlNode* found = find(key);
  return found != nullptr ? found->texts() : std::vector<std::string>();
}

void TomlNode::allow_only(const std::vector<std::string>& keys) const {
  for (const TomlNode& entry : entries()) {
    if (std::ranges::find(keys, entry.key_) == keys.end()) {
      entry.fail(fmt::format("unknown key '{}'{}", entry.key_, suggestion(entry.key_, keys)));
    }
  }
}

uint64_t TomlNode::hash(uint64_t seed) const {
  const auto written = []<class T>(const T& value) {
    if constexpr (std::is_same_v<T, std::monostate>) {
      return std::string();
    } else {
      return fmt::to_string(value);
    }
  };
  seed = hash_of(fmt::format("{} {} {}", children_.size(), value_.index(), key_), seed);
  seed = hash_of(std::visit(written, value_), seed);
  for (const TomlNode& child : children_) {
    seed = child.hash(seed);
  }
  return seed;
}

void TomlNode::overlay(const TomlNode& other) {
  for (const TomlNode& entry : other.entries()) {
    const auto own = std::ranges::find(children_, entry.key_, &TomlNode::key_);
    const bool* flag = std::get_if<bool>(&entry.value_);
    if (own == children_.end()) {
      children_.push_back(entry);
    } else if (own->is_table() && entry.is_table()) {
      own->overlay(entry);
    } else if (flag != nullptr && !*flag && !std::holds_alternative<bool>(own->value_)) {
      children_.erase(own);
    } else {
      *own = entry;
    }
  }
}

}  // namespace opsweep
