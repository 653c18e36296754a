#include "conformance/targets/patterns/graph_pattern.h"

#include <algorithm>
#include <cctype>
#include <cmath>

#include "core/text.h"

namespace opsweep {
namespace {

constexpr int deepest_knobs = 4;

bool is_name_letter(unsigned char letter) { return std::isalnum(letter) != 0 || letter == '_'; }

class KnobExpander {
 public:
  KnobExpander(const GraphPattern& pattern, const PatternSettings& settings)
      : pattern_(pattern), settings_(settings) {}

  PatternText expand() && {
    try {
      append(pattern_.text, 0);
    } catch (const InputError& error) {
      throw InputError("{}:{}: {}", pattern_.file,
                       pattern_.first_line + std::ranges::count(result_.text, '\n'), error.what());
    }
    return std::move(result_);
  }

 private:
  PatternKnob::Choice chosen(const std::string& name) {
    const auto knob = std::ranges::find(pattern_.knobs, name, &PatternKnob::name);
    if (knob == pattern_.knobs.end()) {
      std::vector<std::string> names;
      std::ranges::transform(pattern_.knobs, std::back_inserter(names), &PatternKnob::name);
      throw InputError("the pattern has no knob '{}'{}", name, suggestion(name, names));
    }
    result_.read.insert(name);
    if (!settings_.contains(name)) {
      return knob->choices.front();
    }
    const std::string& label = settings_.at(name);
    const auto listed = std::ranges::find(knob->choices, label, &PatternKnob::Choice::label);
    if (listed != knob->choices.end()) {
      return *listed;
    }
    const int64_t size = parse_number<int64_t>(label).value_or(0);
    if (!knob->is_size() || size < 1 || std::to_string(size) != label) {
      throw InputError("the knob '{}' has no choice '{}'", name, label);
    }
    return {label, label, size};
  }

  std::string calculated(std::string_view formula) {
    Facts facts;
    const Expression expression = parse_rule(formula, [&](const std::string& name) {
      facts.push_back(chosen(name).value);
      return facts.size() - 1;
    });
    const FeatureValue value = evaluate(expression, facts);
    if (value.number() == nullptr || !std::isfinite(*value.number())) {
      throw InputError("${{{}}} gives no number", formula);
    }
    // Whole numbers get neither a point nor an exponent.
    return fmt::format("{}", *value.number());
  }

  /// From after a '$'. Returns what is left of the text.
  std::string_view append_reference(std::string_view text, int depth) {
    if (text.starts_with('{')) {
      const size_t end = text.find_first_of("}\n");
      if (end == std::string_view::npos || text[end] != '}') {
        throw InputError("this '${{' is not closed on its line");
      }
      result_.text += calculated(text.substr(1, end - 1));
      return text.substr(end + 1);
    }
    const std::string name(text.begin(), std::ranges::find_if_not(text, is_name_letter));
    if (name.empty()) {
      throw InputError("expected a knob's name or '{{' after '$'");
    }
    if (depth == deepest_knobs) {
      throw InputError("knobs name each other in a circle, or more than {} deep", deepest_knobs);
    }
    append(chosen(name).text, depth + 1);
    return text.substr(name.size());
  }

  void append(std::string_view text, int depth) {
    while (!text.empty()) {
      if (text.front() == '$') {
        text = append_reference(text.substr(1), depth);
      } else {
        // A comment may hold a '$' of its own.
        const size_t end = text.front() == '#' ? text.find('\n') : text.find_first_of("$#");
        result_.text += text.substr(0, end);
        text.remove_prefix(std::min(end, text.size()));
      }
      if (++pieces_ + result_.text.size() > 2 * GraphPattern::longest_text) {
        throw InputError("the knobs make the graph's text longer than 128 KiB");
      }
    }
  }

  const GraphPattern& pattern_;
  const PatternSettings& settings_;
  PatternText result_;
  /// Counted so that knobs that expand to nothing end too.
  size_t pieces_ = 0;
};

}  // namespace

bool PatternKnob::is_size() const {
  return std::ranges::all_of(choices, [](const Choice& choice) {
    const double* number = choice.value.number();
    return number != nullptr && *number >= 1 && choice.label == choice.text &&
           choice.text.find_first_not_of("0123456789") == std::string::npos;
  });
}

PatternText expand_knobs(const GraphPattern& pattern, const PatternSettings& settings) {
  return KnobExpander(pattern, settings).expand();
}

}  // namespace opsweep
