// A cut as text. It is a part of a shrunk case's id, so it keeps the nodes' names readable.

#include <algorithm>
#include <utility>

#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include "conformance/cases/cutting/cut.h"
#include "core/json.h"
#include "core/text.h"

namespace opsweep {
namespace {

/// A longer run of neighbouring nodes is spelled by its ends.
constexpr size_t longest_listed_run = 16;
constexpr std::string_view cut_separators = ",+~";

int64_t number_in_cut(std::string_view text, int base = 10) {
  const auto number = parse_number<int64_t>(text, base);
  if (!number) {
    throw InputError("'{}' in the case's id is not a number", text);
  }
  return *number;
}

std::string unescaped_name(const std::string& text) {
  std::string name;
  for (size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '%') {
      name += static_cast<char>(number_in_cut(text.substr(i + 1, 2), 16));
      i += 2;
    } else {
      name += text[i];
    }
  }
  return name;
}

std::string spell_holder(const SizeHolder& holder) {
  const std::string name = escaped_name(holder.name, cut_separators);
  if (holder.kind == SizeHolder::Kind::attribute) {
    return fmt::format("@{}({})", holder.attribute, name);
  }
  return fmt::format("{}({})", holder.kind == SizeHolder::Kind::shape ? "shape" : "values", name);
}

/// "shape(x)=1x3"
std::pair<SizeHolder, std::vector<int64_t>> parse_sizes(const std::string& item) {
  const size_t open = item.find('(');
  const size_t close = item.rfind(")=");
  const std::string what = item.substr(0, open);
  if (close == std::string::npos || close < open ||
      (what != "shape" && what != "values" && !what.starts_with('@'))) {
    throw InputError("'{}' in the case's id is not of the form shape(NAME)=1x3x4x4", item);
  }
  SizeHolder holder{what == "shape" ? SizeHolder::Kind::shape : SizeHolder::Kind::values,
                    unescaped_name(item.substr(open + 1, close - open - 1))};
  if (what.starts_with('@')) {
    holder.kind = SizeHolder::Kind::attribute;
    holder.attribute = what.substr(1);
  }
  std::vector<int64_t> numbers;
  for (const std::string& number : split_at(item.substr(close + 2), 'x')) {
    numbers.push_back(number_in_cut(number));
  }
  return {holder, numbers};
}

/// The items, still escaped, of the list "key=a+b".
std::vector<std::string> list_in_cut(const std::string& cut, const std::string& key) {
  for (const std::string& item : split_at(cut, ',')) {
    if (item.starts_with(key + "=")) {
      return split_at(std::string_view(item).substr(key.size() + 1), '+');
    }
  }
  return {};
}

}  // namespace

std::string escaped_name(const std::string& name, std::string_view separators) {
  // Results are stored as JSON, which holds only UTF-8.
  const bool is_text = Json::parse(to_text(name)) == name;
  std::string text;
  for (const char letter : name) {
    const auto byte = static_cast<unsigned char>(letter);
    if (byte < ' ' || byte == '%' || byte == '|' || (byte > '~' && !is_text) ||
        separators.find(letter) != std::string_view::npos) {
      text += fmt::format("%{:02X}", byte);
    } else {
      text += letter;
    }
  }
  return text;
}

std::vector<std::string> nodes_named_in(const std::string& cut) {
  std::vector<std::string> names;
  for (const std::string& run : list_in_cut(cut, "nodes")) {
    std::ranges::transform(split_at(run, '~'), std::back_inserter(names), unescaped_name);
  }
  return names;
}

std::string TracedCase::spell(const Cut& cut) const {
  const auto name_at = [&](size_t i) {
    return escaped_name(whole_.graph.nodes.at(cut.nodes[i]).name, cut_separators);
  };
  std::vector<std::string> runs;
  for (size_t first = 0; first < cut.nodes.size(); ++first) {
    size_t last = first;
    while (last + 1 < cut.nodes.size() && cut.nodes[last + 1] == cut.nodes[last] + 1) {
      ++last;
    }
    runs.push_back(name_at(first));
    if (last - first >= longest_listed_run) {
      runs.back() += "~" + name_at(last);
      first = last;
    }
  }
  std::string text = fmt::format("nodes={}", fmt::join(runs, "+"));
  std::string_view lead = ",outputs=";
  for (const std::string& name : cut.exposed) {
    text += std::string(std::exchange(lead, "+")) + escaped_name(name, cut_separators);
  }
  for (const auto& [holder, numbers] : cut.sizes) {
    text += fmt::format(",{}={}", spell_holder(holder), fmt::join(numbers, "x"));
  }
  return text;
}

size_t TracedCase::place_of(const std::string& node) const {
  const auto found = places_.find(unescaped_name(node));
  if (found == places_.end()) {
    throw InputError("the case has no node '{}'", node);
  }
  return found->second;
}

Cut TracedCase::parse(const std::string& text) const {
  std::set<size_t> places;
  for (const std::string& run : list_in_cut(text, "nodes")) {
    const size_t tilde = run.find('~');
    const size_t last = place_of(tilde == std::string::npos ? run : run.substr(tilde + 1));
    for (size_t place = place_of(run.substr(0, tilde)); place <= last; ++place) {
      places.insert(place);
    }
  }
  if (places.empty()) {
    throw InputError("'{}' in the case's id names no nodes, as nodes=A+B does", text);
  }
  Cut cut{{places.begin(), places.end()}};
  for (const std::string& name : list_in_cut(text, "outputs")) {
    whole_.graph.value(unescaped_name(name));  // throws for one that the graph lacks
    cut.exposed.insert(unescaped_name(name));
  }
  for (const std::string& item : split_at(text, ',')) {
    if (!item.starts_with("nodes=") && !item.starts_with("outputs=")) {
      cut.sizes.insert(parse_sizes(item));
    }
  }
  return cut;
}

}  // namespace opsweep
