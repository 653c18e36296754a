#include "conformance/verdicts/result.h"

#include <cstdlib>

#include <fmt/format.h>

#include "conformance/cases/case_space.h"

namespace opsweep {
namespace {

Parameter number_or_word(const std::string& text) {
  const int64_t number = std::strtoll(text.c_str(), nullptr, 10);
  return std::to_string(number) == text ? Parameter(number) : Parameter(text);
}

}  // namespace

std::string to_string(const Parameter& parameter) {
  return std::visit([](const auto& value) { return fmt::to_string(value); }, parameter);
}

const Parameter* CaseLabel::parameter(std::string_view name) const {
  for (const auto& [key, value] : params) {
    if (key == name) {
      return &value;
    }
  }
  return nullptr;
}

CaseLabel label_of(const Target& target, const CaseSpec& spec) {
  CaseLabel label{.id = spec.id,
                  .op = spec.row->name,
                  .rule = spec.rule,
                  .dtype = spec.type().name,
                  .documented = spec.documented,
                  .everyday = spec.everyday};
  if (spec.usage.inferences > 1) {
    label.inferences = spec.usage.inferences;
  }
  const auto set = [&](const std::string& name, Parameter value) {
    const auto known = std::ranges::find(label.params, name, [](auto& one) { return one.first; });
    if (known == label.params.end()) {
      label.params.emplace_back(name, std::move(value));
    } else {
      known->second = std::move(value);
    }
  };
  if (spec.graph) {
    for (const auto& [name, text] : spec.graph->parameters()) {
      set(name, is_reserved_knob(name) ? Parameter(text) : number_or_word(text));
    }
    set("data", std::string(name_of(spec.data)));
    return label;
  }
  const CaseSpace space(target, *spec.row);
  const Draft draft = space.draft(spec.params);
  for (size_t i = 0; i < spec.params.size(); ++i) {
    const Knob& knob = space.knobs()[i];
    if (draft.read_knobs()[i]) {
      const int64_t value = spec.params[i];
      set(knob.name, knob.choices.empty() ? Parameter(value) : Parameter(knob.spell(value)));
    }
  }
  const NodeView subject = draft.subject_view();
  if (subject.has_input(0) && subject.has_output(0) && spec.usage.sizing == Sizing::fixed) {
    label.shapes = {subject.shape(0), subject.output().shape};
  }
  if (const auto sizing = spec.usage.parameter()) {
    set(sizing->first, sizing->second);
  }
  set("opset", draft.opset());
  set("data", std::string(name_of(spec.data)));
  return label;
}

std::string CaseState::text() const {
  std::string words(name_of(verdict));
  if (reason != Reason::none) {
    words += fmt::format(": {}", name_of(reason));
  }
  if (error) {
    words += fmt::format(", error {:.3g} in {:.3g}% of elements", error->size, 100 * error->share);
  }
  if (cycles && !failed()) {
    words += fmt::format(", {} cycles", *cycles);
  }
  return words;
}

void Result::record(const Mismatch& found) {
  message = found.message;
  pattern = found.pattern;
  error = found.error;
  if (found.elements > 0) {
    message += ". Pattern: " + found.pattern;
    mismatch = {.output = found.output,
                .elements = found.elements,
                .worst_element = {found.worst_index, found.expected, found.actual, found.bound},
                .shape = found.shape,
                .worst = found.worst,
                .map = map_errors(found.shape, found.wrong)};
  }
}

}  // namespace opsweep
