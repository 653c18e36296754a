#pragma once

// A pattern is a graph that compilers rewrite, written in ONNX's text syntax with `$knobs` in it.
// docs/patterns.md describes the language.

#include "conformance/targets/target.h"

namespace opsweep {

struct PatternKnob {
  struct Choice {
    /// As a case's id spells it.
    std::string label;
    /// What stands for `$name`. It may name other knobs.
    std::string text;
    /// For `${...}`: a number or a list of integers, or else missing.
    FeatureValue value;
  };

  std::string name;
  /// The first is the initial one.
  std::vector<Choice> choices;
  /// Its file and line.
  std::string place;

  /// Its choices are whole numbers from 1. It then takes any other such number too.
  bool is_size() const;
};

/// The labels of the knobs that differ from their initial choices, by the knobs' names.
using PatternSettings = std::map<std::string, std::string>;

struct GraphPattern {
  static constexpr size_t longest_text = 1 << 16;
  static constexpr size_t most_nodes = 200;
  static constexpr size_t most_choices = 256;

  std::string name;
  /// The file and line of its table.
  std::string place;
  std::string text;
  /// Where the text begins.
  std::string file;
  size_t first_line = 1;
  /// Its own, then the shared ones that it names.
  std::vector<PatternKnob> knobs;
  /// The values to draw for an input or a constant, by its name.
  std::map<std::string, Domain> ranges;
  /// The names of the types to sweep; if empty, the target's usual ones.
  std::vector<std::string> types;
};

struct PatternSet {
  std::vector<GraphPattern> patterns;
  /// The built-in patterns to leave out, each with the place that says so.
  std::map<std::string, std::string> removed;
};

struct PatternText {
  std::string text;
  /// The knobs that went into it.
  std::set<std::string> read;
};

/// The pattern's text with each knob's choice in its place, and its lines as they were. Throws
/// InputError with the file and line.
PatternText expand_knobs(const GraphPattern& pattern, const PatternSettings& settings);

}  // namespace opsweep
