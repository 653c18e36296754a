#include "conformance/targets/patterns/pattern_reader.h"

#include <algorithm>
#include <cctype>
#include <cmath>
#include <filesystem>

#include <fmt/ranges.h>

#include "conformance/targets/patterns/pattern_graph.h"

namespace opsweep {
namespace {

constexpr size_t most_patterns = 1000;
constexpr size_t longest_word = 64;
constexpr double widest_range = 1e9;

/// `signs` are allowed besides letters, digits and '_'.
bool is_word_with(const std::string& text, std::string_view signs) {
  return !text.empty() && text.size() <= longest_word &&
         std::ranges::all_of(text, [&](unsigned char letter) {
           return std::isalnum(letter) != 0 || letter == '_' ||
                  signs.find(static_cast<char>(letter)) != std::string_view::npos;
         });
}

const std::string& checked_name(const TomlNode& entry) {
  if (!is_word_with(entry.key(), "")) {
    entry.fail(fmt::format("the name '{}' must be at most {} letters, digits and underscores",
                           entry.key(), longest_word));
  }
  return entry.key();
}

/// A float keeps its point, since ONNX's text tells 2.0 from 2.
std::string number_text(const TomlNode& item) {
  if (item.is_integer()) {
    return std::to_string(item.integer(INT64_MIN, INT64_MAX));
  }
  if (!item.number()) {
    item.fail("a list among a knob's choices holds only numbers");
  }
  const std::string text = fmt::to_string(*item.number());
  return text.find_first_of(".en") == std::string::npos ? text + ".0" : text;
}

PatternKnob::Choice unnamed_choice(const TomlNode& item) {
  if (item.is_array()) {
    std::vector<std::string> numbers;
    std::vector<int64_t> integers;
    for (const TomlNode& number : item.items()) {
      numbers.push_back(number_text(number));
      if (number.is_integer()) {
        integers.push_back(number.integer(INT64_MIN, INT64_MAX));
      }
    }
    return {numbers.empty() ? "none" : fmt::to_string(fmt::join(numbers, ":")),
            fmt::to_string(fmt::join(numbers, ", ")),
            integers.size() == numbers.size() ? FeatureValue(integers) : FeatureValue()};
  }
  if (item.number()) {
    return {number_text(item), number_text(item), *item.number()};
  }
  if (item.text().find_first_of("\n#") != std::string::npos) {
    item.fail("a knob's choice has one line and no comment");
  }
  return {item.text(), item.text()};
}

PatternKnob::Choice read_choice(const TomlNode& item) {
  if (item.is_table() && item.entries().size() != 1) {
    item.fail("a named choice has one key, as in { relu6 = \"Clip <min = 0, max = 6>\" }");
  }
  PatternKnob::Choice choice = unnamed_choice(item.is_table() ? item.entries().front() : item);
  if (item.is_table()) {
    choice.label = item.entries().front().key();
  }
  if (!is_word_with(choice.label, ".:+-")) {
    item.fail(
        fmt::format("'{}' cannot stand in a case's id; give it a name, as in {{ name = ... }}",
                    choice.label.substr(0, longest_word)));
  }
  return choice;
}

std::vector<PatternKnob> read_knobs(const TomlNode* table) {
  // What a result's parameters call other things.
  static const std::set<std::string_view> taken{opset_knob, near_miss_knob, "source", "graph",
                                                "type",     "operators",    "data",   "cut"};
  std::vector<PatternKnob> knobs;
  if (table == nullptr) {
    return knobs;
  }
  if (table->entries().size() > GraphPattern::most_choices) {
    table->fail(fmt::format("there are more than {} knobs", GraphPattern::most_choices));
  }
  for (const TomlNode& entry : table->entries()) {
    PatternKnob knob{.name = checked_name(entry), .place = entry.place()};
    if (taken.contains(knob.name)) {
      entry.fail(fmt::format("'{}' already has a meaning, so it cannot name a knob", knob.name));
    }
    const std::vector<TomlNode> items = entry.items();
    if (items.empty() || items.size() > GraphPattern::most_choices) {
      entry.fail(fmt::format("a knob has from 1 to {} choices", GraphPattern::most_choices));
    }
    for (const TomlNode& item : items) {
      PatternKnob::Choice choice = read_choice(item);
      if (std::ranges::count(knob.choices, choice.label, &PatternKnob::Choice::label) > 0) {
        item.fail(fmt::format("the knob '{}' lists '{}' twice", knob.name, choice.label));
      }
      knob.choices.push_back(std::move(choice));
    }
    knobs.push_back(std::move(knob));
  }
  return knobs;
}

Domain read_drawn_range(const TomlNode& entry) {
  const std::vector<TomlNode> ends = entry.items();
  const auto is_end = [](auto& end) {
    return end.number() && std::abs(*end.number()) <= widest_range;
  };
  if (ends.size() != 2 || !std::ranges::all_of(ends, is_end) ||
      *ends[0].number() >= *ends[1].number()) {
    entry.fail("a range is two numbers within 1e9 of 0, the lower first");
  }
  return {.low = *ends[0].number(), .high = *ends[1].number(), .binding = true};
}

void read_pattern_text(const TomlNode& entry, std::map<std::string, std::string>& files,
                       GraphPattern& pattern) {
  const TomlNode* text = entry.find("graph");
  const TomlNode* file = entry.find("graph_file");
  if ((text == nullptr) == (file == nullptr)) {
    entry.fail("a pattern has one of 'graph' and 'graph_file'");
  }
  if (text != nullptr) {
    if (text->text().find('{') == std::string::npos) {
      text->fail("'graph' is the text of a graph; a path goes in 'graph_file'");
    }
    pattern.text = text->text();
    pattern.file = text->file();
    // TOML drops the line break after the opening quotes.
    pattern.first_line = text->line() + (pattern.text.find('\n') == std::string::npos ? 0 : 1);
  } else {
    pattern.file = std::filesystem::path(file->file()).parent_path() / file->text();
    if (!files.contains(pattern.file)) {
      files[pattern.file] = file->within([&] { return TomlNode::read_text(pattern.file); });
    }
    pattern.text = files.at(pattern.file);
  }
  if (pattern.text.size() > GraphPattern::longest_text) {
    entry.fail("the graph's text is longer than 64 KiB");
  }
}

/// The knobs that the text reads, as it stands or with one choice of one of them.
std::set<std::string> knobs_in_use(const GraphPattern& pattern) {
  std::set<std::string> used = expand_knobs(pattern, {}).read;
  for (const PatternKnob& knob : pattern.knobs) {
    for (const PatternKnob::Choice& choice : knob.choices) {
      if (used.contains(knob.name) && choice.text.find('$') != std::string::npos) {
        used.merge(expand_knobs(pattern, {{knob.name, choice.label}}).read);
      }
    }
  }
  return used;
}

void read_pattern_knobs(const TomlNode& entry, const std::vector<PatternKnob>& shared,
                        GraphPattern& pattern) {
  const std::vector<PatternKnob> own = read_knobs(entry.find("knobs"));
  pattern.knobs = own;
  std::ranges::copy_if(shared, std::back_inserter(pattern.knobs), [&](const PatternKnob& knob) {
    return std::ranges::count(own, knob.name, &PatternKnob::name) == 0;
  });
  const std::set<std::string> used = knobs_in_use(pattern);
  for (const PatternKnob& knob : own) {
    if (!used.contains(knob.name)) {
      throw InputError("{}: the graph never names ${}", knob.place, knob.name);
    }
  }
  std::erase_if(pattern.knobs, [&](auto& knob) { return !used.contains(knob.name); });
  size_t choices = 0;
  for (const PatternKnob& knob : pattern.knobs) {
    choices += knob.choices.size();
  }
  if (choices > GraphPattern::most_choices) {
    entry.fail(fmt::format("the knobs have {} choices in all, and at most {} are taken", choices,
                           GraphPattern::most_choices));
  }
}

GraphPattern read_pattern(const TomlNode& entry, const std::vector<PatternKnob>& shared,
                          std::map<std::string, std::string>& files) {
  entry.allow_only({"graph", "graph_file", "knobs", "ranges", "types"});
  GraphPattern pattern{
      .name = checked_name(entry), .place = entry.place(), .types = entry.texts_at("types")};
  read_pattern_text(entry, files, pattern);
  read_pattern_knobs(entry, shared, pattern);
  if (const TomlNode* ranges = entry.find("ranges")) {
    for (const TomlNode& range : ranges->entries()) {
      pattern.ranges[range.key()] = read_drawn_range(range);
    }
  }
  for (const std::string& type : pattern.types) {
    if (!parse_dtype(type)) {
      entry.at("types").fail(fmt::format("unknown type '{}'", type));
    }
  }
  return pattern;
}

/// Throws what is wrong at the likeliest opset, unless the graph is valid at some.
Graph valid_graph(const Target& target, const GraphPattern& pattern,
                  const PatternSettings& settings) {
  const GraphText written = written_graph(target, pattern, settings);
  const std::vector<int> opsets = opsets_to_sweep(target, written.graph);
  for (size_t i = 1; i < opsets.size(); ++i) {
    try {
      return pattern_graph(pattern, written, opsets[i]).graph;
    } catch (const InputError&) {
      continue;
    }
  }
  return pattern_graph(pattern, written, opsets.front()).graph;
}

void check_pattern(const Target& target, const GraphPattern& pattern, const TomlNode& entry) {
  std::set<std::string> drawn;
  const auto check = [&](const PatternSettings& settings) {
    const Graph graph = valid_graph(target, pattern, settings);
    for (const auto& [name, value] : graph.values) {
      if (!value.data && graph.producer(name) == nullptr) {
        drawn.insert(name);
      }
    }
  };
  check({});
  for (const PatternKnob& knob : pattern.knobs) {
    for (const PatternKnob::Choice& choice : knob.choices) {
      try {
        check({{knob.name, choice.label}});
      } catch (const InputError& error) {
        throw InputError("{} (with {}={})", error.what(), knob.name, choice.label);
      }
    }
  }
  for (const auto& [name, range] : pattern.ranges) {
    if (!drawn.contains(name)) {
      entry.at("ranges").at(name).fail(
          fmt::format("'{}' is no input, nor a constant without values{}", name,
                      suggestion(name, {drawn.begin(), drawn.end()})));
    }
  }
}

}  // namespace

PatternSet read_patterns(const TomlNode& file, std::map<std::string, std::string>& files) {
  const std::vector<PatternKnob> shared = read_knobs(file.find("shared_knobs"));
  PatternSet set;
  const TomlNode* tables = file.find("pattern");
  if (tables == nullptr) {
    return set;
  }
  if (tables->entries().size() > most_patterns) {
    tables->fail(fmt::format("there are more than {} patterns", most_patterns));
  }
  for (const TomlNode& entry : tables->entries()) {
    if (entry.is_table()) {
      set.patterns.push_back(read_pattern(entry, shared, files));
    } else if (entry.is_false()) {
      set.removed[entry.key()] = entry.place();
    } else {
      entry.fail("a pattern is a table, or false to leave a built-in one out");
    }
  }
  return set;
}

void read_own_patterns(const TomlNode& file, Target& target) {
  PatternSet set = read_patterns(file, target.files);
  for (const GraphPattern& pattern : set.patterns) {
    check_pattern(target, pattern, file.at("pattern").at(pattern.name));
  }
  if (!set.patterns.empty() || !set.removed.empty()) {
    target.patterns = std::make_shared<const PatternSet>(std::move(set));
  }
}

}  // namespace opsweep
