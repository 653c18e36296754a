#include "conformance/cases/graphs/patterns/library.h"

#include <algorithm>

#include "conformance/targets/patterns/pattern_reader.h"

namespace opsweep {

std::map<std::string, std::string_view> pattern_library_files();

namespace {

const std::vector<GraphPattern>& built_in_patterns() {
  static const std::vector<GraphPattern> patterns = [] {
    std::vector<GraphPattern> all;
    std::map<std::string, std::string> no_files;
    for (const auto& [name, text] : pattern_library_files()) {
      std::ranges::move(read_patterns(TomlNode::parse(text, name), no_files).patterns,
                        std::back_inserter(all));
    }
    return all;
  }();
  return patterns;
}

}  // namespace

bool is_own_pattern(const Target& target, const std::string& name) {
  return target.patterns &&
         std::ranges::count(target.patterns->patterns, name, &GraphPattern::name) > 0;
}

std::vector<const GraphPattern*> patterns_of(const Target& target) {
  static const PatternSet none;
  const PatternSet& own = target.patterns ? *target.patterns : none;
  std::vector<const GraphPattern*> patterns;
  for (const GraphPattern& pattern : own.patterns) {
    patterns.push_back(&pattern);
  }
  std::vector<std::string> names;
  for (const GraphPattern& pattern : built_in_patterns()) {
    names.push_back(pattern.name);
    if (!is_own_pattern(target, pattern.name) && !own.removed.contains(pattern.name)) {
      patterns.push_back(&pattern);
    }
  }
  for (const auto& [name, place] : own.removed) {
    if (std::ranges::count(names, name) == 0) {
      throw InputError("{}: there is no pattern '{}' to leave out{}", place, name,
                       suggestion(name, names));
    }
  }
  return patterns;
}

const GraphPattern& find_pattern(const Target& target, const std::string& name) {
  std::vector<std::string> names;
  for (const GraphPattern* pattern : patterns_of(target)) {
    if (pattern->name == name) {
      return *pattern;
    }
    names.push_back(pattern->name);
  }
  throw InputError("target {} has no pattern '{}'{}", target.name, name, suggestion(name, names));
}

}  // namespace opsweep
