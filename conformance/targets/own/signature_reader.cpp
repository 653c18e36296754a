#include "conformance/targets/own/signature_reader.h"

#include <algorithm>
#include <cctype>
#include <cfloat>
#include <cmath>

#include "conformance/targets/row_reader.h"

namespace opsweep {
namespace {

constexpr size_t most_axes = 8;
constexpr size_t most_dimensions = 32;
constexpr size_t most_values = 256;

double read_number(const TomlNode& node) {
  const std::optional<double> number = node.number();
  if (!number) {
    node.fail(fmt::format("'{}' must hold numbers", node.key()));
  }
  return *number;
}

/// The values to sweep, of which one needs no brackets.
std::vector<TomlNode> listed_values(const TomlNode& node) {
  std::vector<TomlNode> items = node.items();
  if (items.empty() || items.size() > most_values) {
    node.fail(fmt::format("'{}' needs from 1 to {} values", node.key(), most_values));
  }
  return items;
}

/// Reads a value of the kind of the one that it is given.
struct AttributeReader {
  const TomlNode& node;

  int64_t operator()(int64_t /*kind*/) const { return node.integer(INT64_MIN, INT64_MAX); }
  std::string operator()(const std::string& /*kind*/) const { return node.text(); }

  float operator()(float /*kind*/) const {
    const double value = read_number(node);
    if (std::isfinite(value) && std::abs(value) > FLT_MAX) {
      node.fail(fmt::format("'{}' is {}, which float32 does not hold", node.key(), value));
    }
    return static_cast<float>(value);
  }

  template <class Item>
  std::vector<Item> operator()(const std::vector<Item>& /*kind*/) const {
    if (!node.is_array()) {
      node.fail(fmt::format("each value of '{}' is a list, as in [[1], [0, 2]]", node.key()));
    }
    std::vector<Item> list;
    for (const TomlNode& item : node.items()) {
      list.push_back(AttributeReader{item}(Item()));
    }
    return list;
  }
};

/// Ids keep commas, slashes and equals signs for themselves.
template <class Value>
std::string word_for(const Value& value) {
  std::string word;
  if constexpr (std::is_arithmetic_v<Value> || std::is_same_v<Value, std::string>) {
    word = fmt::to_string(value);
  } else {
    word = fmt::format("{}", fmt::join(value, ":"));
  }
  std::ranges::replace_if(
      word,
      [](char letter) {
        return std::isalnum(static_cast<unsigned char>(letter)) == 0 &&
               std::string_view("+-.:").find(letter) == std::string_view::npos;
      },
      '_');
  return word.empty() ? "none" : word;
}

/// The kind that the row's values show, for an attribute whose function does not.
Attribute kind_of_values(const TomlNode& node) {
  bool is_list = false;
  bool is_text = false;
  bool is_real = false;
  for (const TomlNode& value : node.items()) {
    is_list = is_list || value.is_array();
    for (const TomlNode& item : value.items()) {
      is_text = is_text || !item.number();
      is_real = is_real || !item.is_integer();
    }
  }
  if (is_text) {
    return is_list ? Attribute(std::vector<std::string>()) : Attribute(std::string());
  }
  if (is_real) {
    return is_list ? Attribute(std::vector<float>()) : Attribute(0.0F);
  }
  return is_list ? Attribute(std::vector<int64_t>()) : Attribute(int64_t{0});
}

Signature::SweptAttribute read_swept_attribute(const TomlNode& node, const OwnFunction& function) {
  Signature::SweptAttribute swept{node.key()};
  const auto known = function.kinds.find(node.key());
  const auto add = [&]<class Kind>(const Kind& kind) {
    if constexpr (std::is_invocable_v<AttributeReader, const Kind&>) {
      for (const TomlNode& item : listed_values(node)) {
        const Kind value = AttributeReader{item}(kind);
        if (std::ranges::count(swept.words, word_for(value)) > 0) {
          item.fail(fmt::format("'{}' has the value {} twice", node.key(), word_for(value)));
        }
        swept.values.emplace_back(value);
        swept.words.push_back(word_for(value));
      }
    } else {
      node.fail(
          fmt::format("'{}' cannot be swept: only numbers, strings and lists of them can. "
                      "Give it a default in the function",
                      node.key()));
    }
  };
  std::visit(add, known != function.kinds.end() ? known->second : kind_of_values(node));
  return swept;
}

class SignatureReader {
 public:
  SignatureReader(const TomlNode& entry, const OwnFunction& function)
      : entry_(entry), function_(function) {}

  Signature read() && {
    if (const TomlNode* table = entry_.find("attributes")) {
      std::vector<std::string> names;
      std::ranges::transform(function_.attributes, std::back_inserter(names), &AttributeSpec::name);
      allow_only(*table, names, "attribute");
      for (const TomlNode& node : table->entries()) {
        signature_.attributes.push_back(read_swept_attribute(node, function_));
      }
      // Cases must not depend on the order of a table's keys.
      std::ranges::sort(signature_.attributes, {}, &Signature::SweptAttribute::name);
    }
    const TomlNode* inputs = entry_.find("inputs");
    if (inputs != nullptr) {
      allow_only(*inputs, function_.inputs, "input");
    }
    for (const std::string& name : function_.inputs) {
      const TomlNode* node = inputs != nullptr ? inputs->find(name) : nullptr;
      signature_.inputs.push_back(node != nullptr ? read_input(*node)
                                                  : Signature::Input{name, true});
    }
    if (const TomlNode* table = entry_.find("dimensions")) {
      for (const TomlNode& node : table->entries()) {
        read_dimension(node);
      }
    }
    return std::move(signature_);
  }

 private:
  void allow_only(const TomlNode& table, const std::vector<std::string>& names,
                  std::string_view what) const {
    for (const TomlNode& node : table.entries()) {
      if (std::ranges::count(names, node.key()) == 0) {
        node.fail(fmt::format("{} has no {} '{}' (it has {})", function_.name, what, node.key(),
                              names.empty() ? "none" : fmt::to_string(fmt::join(names, ", "))));
      }
    }
  }

  size_t slot_of(const std::string& name) {
    auto& dimensions = signature_.dimensions;
    const size_t slot =
        std::ranges::find(dimensions, name, &Signature::Dimension::name) - dimensions.begin();
    if (slot < dimensions.size()) {
      return slot;
    }
    if (slot == most_dimensions) {
      throw InputError("the shapes name more than {} dimensions", most_dimensions);
    }
    Signature::Dimension& dimension = dimensions.emplace_back(name);
    if (std::ranges::count(function_.attributes, name, &AttributeSpec::name) == 0) {
      // Each starts at a size of its own, so that axes that were mixed up show. The others are
      // one, and sizes at and just past those of common tiles.
      dimension.values = {4 + 2 * static_cast<int64_t>(slot), 1, 3, 16, 17, 33, 65};
    }
    return slot;
  }

  Expression read_size(const TomlNode& node) {
    const std::string text =
        node.number() ? std::to_string(node.integer(1, int64_t{1} << 32)) : node.text();
    return node.within([&] {
      if (text == "...") {
        throw InputError("\"...\" may only begin a shape");
      }
      Expression size = parse_rule(text, [&](const std::string& name) { return slot_of(name); });
      if (size.kind >= Expression::Kind::less) {
        throw InputError("\"{}\" is a condition, not a size", text);
      }
      return size;
    });
  }

  void read_shape(const TomlNode& node, Signature::Input& input) {
    const std::vector<TomlNode> items = node.items();
    if (!node.is_array() || items.size() > most_axes) {
      node.fail(
          fmt::format(R"(a shape is a list of at most {} sizes, as in ["rows", 64])", most_axes));
    }
    input.has_leading_axes = !items.empty() && !items[0].number() && items[0].text() == "...";
    for (size_t i = input.has_leading_axes ? 1 : 0; i < items.size(); ++i) {
      input.sizes.push_back(read_size(items[i]));
    }
  }

  static Domain read_range(const TomlNode& node) {
    const std::vector<TomlNode> ends = node.items();
    if (ends.size() != 2 || !(read_number(ends[0]) <= read_number(ends[1])) ||
        !(std::max(-read_number(ends[0]), read_number(ends[1])) <= 0x1p60)) {
      node.fail("'range' is the least and the greatest value, as in [0.5, 2], within ±2^60");
    }
    return {.low = read_number(ends[0]), .high = read_number(ends[1]), .binding = true};
  }

  static Signature::Supply read_supply(const TomlNode& node) {
    std::vector<bool> flags;
    for (const TomlNode& item : listed_values(node)) {
      flags.push_back(item.boolean());
    }
    using enum Signature::Supply;
    if (std::ranges::count(flags, !flags[0]) > 0) {
      return either;
    }
    return flags[0] ? constant : input;
  }

  void read_values(const TomlNode& node, Signature::Input& input) {
    if (node.find("range") != nullptr) {
      node.fail("an input has 'values' or a 'range', not both");
    }
    const TomlNode& values = node.at("values");
    std::ranges::transform(values.items(), std::back_inserter(input.values.emplace()), read_number);
    input.supply = Signature::Supply::constant;
    if (node.find("shape") == nullptr) {
      input.has_leading_axes = false;
      if (values.is_array()) {
        input.sizes = {Expression{.value = input.values->size()}};
      }
    }
  }

  Signature::Input read_input(const TomlNode& node) {
    Signature::Input input{node.key(), true};
    if (!node.is_table()) {
      read_shape(node, input);
      return input;
    }
    node.allow_only({"shape", "type", "constant", "optional", "range", "nonzero", "values"});
    if (const TomlNode* shape = node.find("shape")) {
      read_shape(*shape, input);
    }
    if (node.find("values") != nullptr) {
      read_values(node, input);
    }
    if (const TomlNode* type = node.find("type")) {
      input.type = read_dtype(*type);
      if (input.type == DType::string) {
        type->fail("an input cannot hold strings");
      }
    }
    if (const TomlNode* constant = node.find("constant")) {
      input.supply = read_supply(*constant);
    }
    if (const TomlNode* optional = node.find("optional")) {
      input.is_optional = optional->boolean();
    }
    if (const TomlNode* range = node.find("range")) {
      input.domain = read_range(*range);
    }
    if (const TomlNode* nonzero = node.find("nonzero")) {
      input.domain.excludes_zero = nonzero->boolean();
    }
    return input;
  }

  void read_dimension(const TomlNode& node) {
    const auto found =
        std::ranges::find(signature_.dimensions, node.key(), &Signature::Dimension::name);
    if (found == signature_.dimensions.end()) {
      std::vector<std::string> names;
      std::ranges::transform(signature_.dimensions, std::back_inserter(names),
                             &Signature::Dimension::name);
      node.fail(fmt::format("no shape has the dimension '{}'{}", node.key(),
                            suggestion(node.key(), names)));
    }
    if (found->values.empty()) {
      node.fail(
          fmt::format("'{}' is an attribute; list its values under 'attributes'", node.key()));
    }
    const TomlNode* listed = node.is_table() ? node.find("values") : &node;
    if (node.is_table()) {
      node.allow_only({"values", "min", "max"});
      if (const TomlNode* least = node.find("min")) {
        found->least = least->integer(found->least, found->most);
      }
      if (const TomlNode* most = node.find("max")) {
        found->most = most->integer(found->least, found->most);
      }
      found->values[0] = std::clamp(found->values[0], found->least, found->most);
    }
    if (listed != nullptr) {
      found->values.clear();
      for (const TomlNode& item : listed_values(*listed)) {
        found->values.push_back(item.integer(found->least, found->most));
      }
    }
  }

  const TomlNode& entry_;
  const OwnFunction& function_;
  Signature signature_;
};

}  // namespace

Signature read_signature(const TomlNode& entry, const OwnFunction& function) {
  return SignatureReader(entry, function).read();
}

}  // namespace opsweep
