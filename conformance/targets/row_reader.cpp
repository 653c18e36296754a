// A row's rules are parsed against the features of its operator. Each feature that one names gets
// a slot in the row, so that a node is asked only for those. A column first takes the rules of the
// groups that it uses, then drops those that it omits, and lays its own over the rest by name.

#include "conformance/targets/row_reader.h"

#include <algorithm>

#include "conformance/targets/encoding_reader.h"
#include "conformance/targets/own/own_row.h"
#include "conformance/targets/rules/content_features.h"
#include "conformance/targets/rules/context_features.h"
#include "conformance/targets/rules/layout_features.h"
#include "core/ops/own_operator.h"

namespace opsweep {
namespace {

using Kind = Expression::Kind;

/// A group that uses another twice doubles the work at each level.
constexpr int most_groups = 256;

template <class Items, class Item>
bool contains(const Items& items, const Item& item) {
  return std::ranges::find(items, item) != items.end();
}

std::string type_name(DType dtype, bool quantised, const std::vector<DType>& quantised_types) {
  return fmt::format("{}{}", !quantised && contains(quantised_types, dtype) ? "plain_" : "",
                     name_of(dtype));
}

std::vector<CaseType> case_types(const Row& row, const Target& target) {
  const Operator& op = find_operator(row.op);
  const TypeSet allowed = op.types_at(std::ranges::max(row.opsets));
  std::vector<CaseType> types;
  if (allowed.contains(DType::float32) && op.effect != Effect::constant && !op.declared_only &&
      !op.structural && !op.random) {
    for (const DType dtype : target.quantised_types) {
      types.push_back({dtype, true, std::string(name_of(dtype))});
    }
  }
  for (const DType dtype : allowed.members()) {
    types.push_back({dtype, false, type_name(dtype, false, target.quantised_types)});
  }
  return types;
}

/// The tensor whose type is the node's: its first data operand, or failing that its output.
const TensorType& typed_tensor(const NodeView& node) {
  for (size_t i = 0; i < node.input_count(); ++i) {
    if (node.has_input(i) && node.op().operand(i).kind == OperandKind::data) {
      return node.input(i);
    }
  }
  return node.output();
}

/// The row with its features read from another operator. Those that it lacks are missing, so that
/// comparisons with them do not apply.
Row as_row_of(const std::string& op, Row row, const std::vector<bool>& by_layout,
              const Target& target) {
  row.op = op;
  row.equivalents.clear();
  const std::vector<Feature> available = features_of(row, target);
  for (size_t slot = 0; slot < row.features.size(); ++slot) {
    Feature& feature = row.features[slot];
    const auto found = std::ranges::find(available, feature.name, &Feature::name);
    if (found == available.end()) {
      feature.read = [](const NodeView&) { return FeatureValue(); };
    } else if (by_layout[slot]) {
      feature.read = following_layout(find_operator(op), *found).value_or(*found).read;
    } else {
      feature.read = found->read;
    }
  }
  return row;
}

/// Scales are float32, so `scale == 0.1` must mean the float32 that is nearest to 0.1.
void mark_comparisons_of_scales(Expression& condition, const Row& row, bool over_scales = false) {
  const auto names_scale = [&](const Expression& whole) {
    bool found = false;
    walk(whole, [&](const Expression& part) {
      found =
          found || (part.kind == Kind::feature &&
                    std::ranges::any_of(row.contents, [&](const NamedContent& content) {
                      return content.slot == part.slot && content.kind == NamedContent::Kind::scale;
                    }));
    });
    return found;
  };
  if (condition.is_quantifier()) {
    mark_comparisons_of_scales(condition.operands[0], row,
                               over_scales || names_scale(condition.operands[1]));
  } else if (condition.is_logical()) {
    for (Expression& operand : condition.operands) {
      mark_comparisons_of_scales(operand, row, over_scales);
    }
  } else {
    condition.in_float32 = over_scales || names_scale(condition);
  }
}

Expression both(Expression first, Expression second) {
  std::string text = fmt::format("({}) and ({})", first.text, second.text);
  first.text = fmt::format("({})", first.text);
  second.text = fmt::format("({})", second.text);
  return {Kind::conjunction, std::move(text), {std::move(first), std::move(second)}};
}

class RowReader {
 public:
  RowReader(const TomlNode& entry, const TomlNode& file, const FileFormats& formats, Target& target)
      : entry_(entry), file_(file), formats_(formats), target_(target) {}

  Row read() && {
    std::vector<std::string> keys = file_.at("columns").texts();
    keys.insert(keys.end(),
                {"row", "operator", "note", "opsets", "matches", "equivalents", "encodings"});
    std::ranges::copy(is_own_row(entry_)
                          ? own_row_keys()
                          : std::vector<std::string>{"builder", "function", "function_file"},
                      std::back_inserter(keys));
    entry_.allow_only(keys);
    row_.key = entry_.key();
    row_.name = entry_.text_or("row", row_.key);
    row_.op = entry_.text_or("operator", row_.key);
    row_.note = entry_.text_or("note", "");
    if (is_own_row(entry_)) {
      read_own_operator(entry_, target_, row_);
    }
    const Operator& op = entry_.within([&] { return std::cref(find_operator(row_.op)); });
    row_.builder = entry_.text_or("builder", op.family);
    row_.place = entry_.place();
    read_row_opsets(op);
    row_.types = case_types(row_, target_);
    if (row_.signature) {
      choose_own_types(entry_, row_);
    }
    row_.encodings = read_encodings(entry_, target_, &op);
    available_ = features_of(row_, target_);
    if (const TomlNode* matches = entry_.find("matches")) {
      row_.matches = {"matches", parse(*matches, matches->text(), format_of(*matches))};
    }
    row_.backend = read_column(target_.backend, "");
    row_.fallback = read_column(target_.fallback, target_.fallback + ".");
    if (const TomlNode* equivalents = entry_.find("equivalents")) {
      for (const TomlNode& item : equivalents->items()) {
        row_.equivalents.push_back(read_equivalent(item));
      }
    }
    return std::move(row_);
  }

 private:
  /// An operator's name, or a table that also says which of its nodes mean this row.
  Row read_equivalent(const TomlNode& item) const {
    const std::string& op = (item.is_table() ? item.at("operator") : item).text();
    RowReader other(entry_, file_, formats_, target_);
    other.row_ = item.within([&] { return as_row_of(op, row_, by_layout_, target_); });
    if (item.is_table()) {
      item.allow_only({"operator", "matches"});
      const TomlNode& matches = item.at("matches");
      other.by_layout_ = by_layout_;
      other.available_ = features_of(other.row_, target_);
      other.row_.matches = {"matches", other.parse(matches, matches.text(), format_of(matches))};
    }
    return std::move(other.row_);
  }

  void read_row_opsets(const Operator& op) {
    const TomlNode* own = entry_.find("opsets");
    row_.opsets = own != nullptr ? read_opsets(*own)
                  : op.function  ? std::vector{op.function->opset}
                                 : target_.opsets;
    std::erase_if(row_.opsets, [&](int opset) { return opset < op.versions.front(); });
    if (row_.opsets.empty()) {
      row_.opsets = {op.versions.front()};
    }
  }

  int format_of(const TomlNode& node) const { return formats_.at(node.file()); }

  void warn_of_layout(const TomlNode& where, const std::string& feature) {
    std::string warning = fmt::format(
        "{}: {} counts axes as if the channels came first, but {} has them last. With "
        "`format = 2` it follows the layout.",
        where.place(), feature, public_name(row_.op));
    if (!contains(target_.warnings, warning)) {
      target_.warnings.push_back(std::move(warning));
    }
  }

  /// A name has two slots in a row whose files mean different axes by it.
  size_t slot_of(const std::string& name, const TomlNode& where, int format) {
    const auto found = std::ranges::find(available_, name, &Feature::name);
    if (found == available_.end()) {
      std::vector<std::string> names;
      std::ranges::transform(available_, std::back_inserter(names), &Feature::name);
      throw InputError("{} has no feature '{}'{}", public_name(row_.op), name,
                       suggestion(name, names));
    }
    const Operator& op = find_operator(row_.op);
    const std::optional<Feature> laid_out = following_layout(op, *found);
    const bool by_layout = laid_out && format >= format_with_layouts;
    if (laid_out && !by_layout && op.channels_last) {
      warn_of_layout(where, name);
    }
    size_t slot = 0;
    for (; slot < row_.features.size(); ++slot) {
      if (row_.features[slot].name == name && by_layout_[slot] == by_layout) {
        return slot;
      }
    }
    row_.features.push_back(by_layout ? *laid_out : *found);
    by_layout_.push_back(by_layout);
    for (NamedContent& content : contents_behind(op, name)) {
      content.slot = slot;
      row_.contents.push_back(std::move(content));
    }
    return slot;
  }

  /// A misspelt word would make its comparison always false, and the rule silently wrong.
  void check_words(const Expression& atom) const {
    if (atom.kind < Kind::equal || atom.kind > Kind::member ||
        atom.operands[0].kind != Kind::feature) {
      return;
    }
    const Feature& feature = row_.features[atom.operands[0].slot];
    std::vector<std::string> known = feature.words;
    if (feature.is_type) {
      for (const DType dtype : (types::all | types::low_bit).members()) {
        known.emplace_back(name_of(dtype));
        known.push_back(type_name(dtype, false, target_.quantised_types));
      }
    }
    walk(atom.operands[1], [&](const Expression& part) {
      const auto* word =
          part.kind == Kind::literal ? std::get_if<std::string>(&part.value) : nullptr;
      if (word != nullptr && !known.empty() && !contains(known, *word)) {
        throw InputError("{} is never '{}'{}", feature.name, *word, suggestion(*word, known));
      }
    });
  }

  Expression parse(const TomlNode& where, const std::string& text, int format) {
    return where.within([&] {
      Expression parsed =
          parse_rule(text, [&](const std::string& name) { return slot_of(name, where, format); });
      mark_comparisons_of_scales(parsed, row_);
      walk(parsed, [&](const Expression& part) { check_words(part); });
      if (parsed.kind == Kind::literal || parsed.kind == Kind::list ||
          (Kind::add <= parsed.kind && parsed.kind < Kind::less)) {
        throw InputError("\"{}\" is a value, not a condition", text);
      }
      return parsed;
    });
  }

  Rule read_rule(const TomlNode& node, const std::string& prefix, const TomlNode* group_guard) {
    Rule rule{prefix + node.key()};
    const TomlNode* holds = &node;
    const TomlNode* own_guard = nullptr;
    const TomlNode* own_format = nullptr;
    if (node.is_table()) {
      node.allow_only({"holds", "when", "note", "implied_by", "always_met", "format"});
      holds = &node.at("holds");
      rule.note = node.text_or("note", "");
      rule.always_met = node.text_or("always_met", "");
      for (const std::string& name : node.texts_at("implied_by")) {
        rule.implied_by.push_back(prefix + name);
      }
      own_guard = node.find("when");
      own_format = node.find("format");
    }
    // A later file that replaces a condition does not inherit the format of the old one.
    const auto format_for = [&](const TomlNode& text) {
      return own_format != nullptr && own_format->file() == text.file()
                 ? static_cast<int>(own_format->integer(1, newest_target_format))
                 : format_of(text);
    };
    rule.format = format_for(*holds);
    // The CPU sees a quantised tensor as the floats that it stands for.
    rule.holds = parse(*holds,
                       node.key() != "types"
                           ? holds->text()
                           : fmt::format("{} in ['{}']", prefix.empty() ? "type" : "real_type",
                                         fmt::join(holds->texts(), "', '")),
                       rule.format);
    if (group_guard != nullptr) {
      rule.when = parse(*group_guard, group_guard->text(), format_of(*group_guard));
    }
    if (own_guard != nullptr) {
      Expression guard = parse(*own_guard, own_guard->text(), format_for(*own_guard));
      rule.when = rule.when ? both(std::move(*rule.when), std::move(guard)) : std::move(guard);
    }
    return rule;
  }

  /// A table's own rules replace those of the same name in the groups that it uses.
  void read_rules(const TomlNode& table, const std::string& prefix, Column& column, int depth) {
    if (depth > 8) {
      table.fail("rule groups use each other in a circle, or more than 8 deep");
    }
    if (++groups_read_ > most_groups) {
      table.fail(
          fmt::format("the row {} uses rule groups more than {} times", row_.key, most_groups));
    }
    for (const std::string& name : table.texts_at("use")) {
      read_rules(group(table.at("use"), name), prefix, column, depth + 1);
    }
    for (const std::string& name : table.texts_at("omit")) {
      if (std::erase_if(column.rules,
                        [&](const Rule& rule) { return rule.name == prefix + name; }) == 0) {
        table.at("omit").fail(fmt::format("there is no rule '{}' to omit", name));
      }
    }
    for (const TomlNode& node : table.entries()) {
      if (node.key() == "folded") {
        column.folded = node.boolean();
      } else if (node.key() != "use" && node.key() != "omit" && node.key() != "when") {
        Rule rule = read_rule(node, prefix, table.find("when"));
        std::erase_if(column.rules, [&](const Rule& old) { return old.name == rule.name; });
        column.rules.push_back(std::move(rule));
      }
    }
  }

  const TomlNode& group(const TomlNode& where, const std::string& name) const {
    std::vector<std::string> names;
    if (const TomlNode* groups = file_.find("rules")) {
      if (const TomlNode* found = groups->find(name)) {
        return *found;
      }
      std::ranges::transform(groups->entries(), std::back_inserter(names), &TomlNode::key);
    }
    where.fail(fmt::format("unknown rule group '{}'{}", name, suggestion(name, names)));
  }

  std::optional<Column> read_column(const std::string& name, const std::string& prefix) {
    const TomlNode* table = entry_.find(name);
    if (table == nullptr) {
      return std::nullopt;
    }
    Column column;
    read_rules(*table, prefix, column, 0);
    for (const Rule& rule : column.rules) {
      for (const std::string& other : rule.implied_by) {
        if (other == rule.name || std::ranges::count(column.rules, other, &Rule::name) == 0) {
          table->fail(fmt::format("'{}' is implied by '{}', which is not another rule here",
                                  rule.name, other));
        }
      }
    }
    return column;
  }

  const TomlNode& entry_;
  const TomlNode& file_;
  const FileFormats& formats_;
  Target& target_;
  Row row_;
  std::vector<Feature> available_;
  /// For each slot, whether its feature follows the layout.
  std::vector<bool> by_layout_;
  int groups_read_ = 0;
};

}  // namespace

std::vector<Feature> features_of(const Row& row, const Target& target) {
  std::vector<Feature> features = features_of(find_operator(row.op));
  Feature type{"type", "the type of the node's data, as the backend sees it",
               [quantised_types = target.quantised_types](const NodeView& node) {
                 const TensorType& data = typed_tensor(node);
                 return type_name(data.dtype, data.quantisation.has_value(), quantised_types);
               }};
  Feature real_type{
      "real_type", "the same as the CPU sees it: float32 if quantised",
      [](auto& node) { return std::string(name_of(typed_tensor(node).real_dtype())); }};
  for (const CaseType& each : row.types) {
    type.words.push_back(each.name);
    real_type.words.emplace_back(name_of(each.quantised ? DType::float32 : each.dtype));
  }
  type.is_type = real_type.is_type = true;
  features.push_back(std::move(type));
  features.push_back(std::move(real_type));
  std::ranges::move(context_features(), std::back_inserter(features));
  std::ranges::move(content_features(find_operator(row.op)), std::back_inserter(features));
  for (const std::string& option : target.options) {
    features.push_back({"option." + option, "whether the user turned this on for the node"});
  }
  if (row.signature) {
    add_dimension_features(row, features);
  }
  return features;
}

std::vector<int> read_opsets(const TomlNode& node) {
  std::vector<int> opsets;
  for (const TomlNode& item : node.items()) {
    opsets.push_back(static_cast<int>(item.integer(oldest_opset, newest_opset)));
  }
  if (opsets.empty()) {
    node.fail("'opsets' is empty");
  }
  return opsets;
}

DType read_dtype(const TomlNode& node) {
  const std::optional<DType> dtype = parse_dtype(node.text());
  if (!dtype) {
    node.fail(fmt::format("unknown type '{}'", node.text()));
  }
  return *dtype;
}

Row read_row(const TomlNode& entry, const TomlNode& file, const FileFormats& formats,
             Target& target) {
  return RowReader(entry, file, formats, target).read();
}

}  // namespace opsweep
