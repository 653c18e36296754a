#include "conformance/targets/encoding_reader.h"

#include <algorithm>
#include <cmath>

#include "conformance/targets/row_reader.h"

namespace opsweep {
namespace {

/// In the order in which a case chooses their scales.
std::vector<std::string> encodable_tensors(const Operator* op) {
  std::vector<std::string> names{"input"};
  if (op == nullptr) {
    names.insert(names.end(), {"weights", "bias"});
  }
  for (size_t i = 0; op != nullptr && i < op->operands.size(); ++i) {
    if (op->operands[i].kind != OperandKind::parameter) {
      names.push_back(op->operands[i].name);
    }
  }
  names.emplace_back("output");
  return names;
}

/// A number, or a string that computes one: "1 / 256".
float read_scale(const TomlNode& node) {
  std::optional<double> scale = node.number();
  if (!scale) {
    const std::string& text = node.text();
    const auto no_feature = [](const std::string& name) -> size_t {
      throw InputError("a fixed scale cannot depend on '{}'; 'like' copies another's", name);
    };
    const FeatureValue value =
        node.within([&] { return evaluate(parse_rule(text, no_feature), {}); });
    scale = value.number() != nullptr ? *value.number() : 0;
  }
  if (!(0x1p-60 <= *scale && *scale <= 0x1p60)) {
    node.fail("a scale is a number from 2^-60 to 2^60");
  }
  return static_cast<float>(*scale);
}

void read_scale_and_zero_point(const TomlNode& table, FixedEncoding& fixed) {
  if (const TomlNode* scale = table.find("scale")) {
    fixed.scale = read_scale(*scale);
  }
  if (const TomlNode* zero_point = table.find("zero_point")) {
    const DType held = fixed.dtype.value_or(fixed.codes);
    if (is_float(held)) {
      zero_point->fail(fmt::format("{} has no zero point", name_of(held)));
    }
    fixed.zero_point = static_cast<int32_t>(zero_point->integer(lowest_of(held), highest_of(held)));
  }
}

bool is_bias(const std::string& tensor, const Operator* op) {
  return op == nullptr ? tensor == "bias" : std::ranges::any_of(op->operands, [&](auto& operand) {
    return operand.name == tensor && operand.kind == OperandKind::bias;
  });
}

FixedEncoding read_tensor_encoding(const TomlNode& table, DType codes, const Operator* op) {
  FixedEncoding fixed{codes, table.key()};
  const bool holds_sums = is_bias(fixed.tensor, op);
  // A bias has the scale of the sums.
  table.allow_only(holds_sums ? std::vector<std::string>{"type"}
                              : std::vector<std::string>{"scale", "zero_point", "like", "type"});
  if (const TomlNode* type = table.find("type")) {
    fixed.dtype = read_dtype(*type);
    if (fixed.tensor == "output" ||
        !(holds_sums ? types::indices : types::narrow_integers).contains(*fixed.dtype)) {
      type->fail(
          "a type is fixed only for a constant: int32 or int64 for a bias, and otherwise an "
          "integer of 8 or 16 bits");
    }
  }
  read_scale_and_zero_point(table, fixed);
  if (const TomlNode* like = table.find("like")) {
    fixed.like = like->text();
    const std::vector<std::string> names = encodable_tensors(op);
    if (table.entries().size() > 1 || fixed.like == "output" || is_bias(fixed.like, op) ||
        std::ranges::find(names, fixed.like) > std::ranges::find(names, fixed.tensor)) {
      like->fail(fmt::format("'like' stands alone, and names an operand before {}", fixed.tensor));
    }
  }
  return fixed;
}

}  // namespace

std::vector<FixedEncoding> read_encodings(const TomlNode& owner, const Target& target,
                                          const Operator* op) {
  const TomlNode* encodings = owner.find("encodings");
  if (encodings == nullptr) {
    return {};
  }
  std::vector<std::string> keys = encodable_tensors(op);
  keys.insert(keys.end(), {"scale", "zero_point"});
  std::vector<FixedEncoding> general;
  std::vector<FixedEncoding> named;
  for (const TomlNode& table : encodings->entries()) {
    std::vector<DType> types = target.quantised_types;
    std::erase_if(types,
                  [&](DType type) { return table.key() != "all" && table.key() != name_of(type); });
    // A file that extends another may drop one of its types, and keep the encodings.
    if (target.quantised_types.empty() || (types.empty() && !parse_dtype(table.key()))) {
      table.fail(fmt::format("'{}' names none of the types in [arithmetic]", table.key()));
    }
    table.allow_only(keys);
    for (const DType codes : types) {
      read_scale_and_zero_point(table, general.emplace_back(FixedEncoding{codes}));
      for (const TomlNode& entry : table.entries()) {
        if (entry.key() != "scale" && entry.key() != "zero_point") {
          named.push_back(read_tensor_encoding(entry, codes, op));
        }
      }
    }
  }
  std::erase_if(general, [](auto& fixed) { return !fixed.scale && !fixed.zero_point; });
  general.insert(general.end(), named.begin(), named.end());
  return general;
}

}  // namespace opsweep
