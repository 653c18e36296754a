#include "conformance/cases/graphs/graph_spec.h"

#include <algorithm>
#include <array>

#include <fmt/ranges.h>

#include "core/text.h"

namespace opsweep {
namespace {

int64_t whole_number(const std::string& name, const std::string& text) {
  const auto value = parse_number<int64_t>(text);
  if (!value) {
    throw InputError("{} of a graph is '{}', not an integer", name, text);
  }
  return *value;
}

}  // namespace

std::string GraphSpec::id(std::string_view data) const {
  std::vector<std::string> settings;
  for (const auto& [knob, value] : knobs) {
    settings.push_back(fmt::format("{}={}", knob, value));
  }
  if (settings.empty()) {
    settings.emplace_back("base");
  }
  return fmt::format("{}/{}/{}/{}/{}/{}", graphs_name, source, name, type.name,
                     fmt::join(settings, ","), data);
}

int64_t GraphSpec::number(const std::string& knob, int64_t initial) const {
  return knobs.contains(knob) ? whole_number(knob, knobs.at(knob)) : initial;
}

std::string GraphSpec::word(const std::string& knob, const std::string& initial) const {
  return knobs.contains(knob) ? knobs.at(knob) : initial;
}

std::vector<std::pair<std::string, std::string>> GraphSpec::parameters() const {
  std::vector<std::pair<std::string, std::string>> all{
      {"source", source}, {"graph", name}, {"type", type.name}};
  all.insert(all.end(), knobs.begin(), knobs.end());
  if (!cut.empty()) {
    all.emplace_back("cut", cut);
  }
  if (!operators.empty()) {
    all.emplace_back("operators", fmt::to_string(fmt::join(operators, ",")));
  }
  return all;
}

GraphSpec GraphSpec::of(const Target& target,
                        const std::vector<std::pair<std::string, std::string>>& parameters) {
  GraphKnobs all(parameters.begin(), parameters.end());
  GraphSpec spec{.source = all["source"],
                 .name = all["graph"],
                 .type = case_type_named(target, all["type"]),
                 .cut = all["cut"],
                 .operators = split_at(all["operators"], ',')};
  std::erase_if(all, [](const auto& entry) { return is_reserved_knob(entry.first); });
  spec.knobs = std::move(all);
  return spec;
}

bool is_reserved_knob(std::string_view name) {
  constexpr std::array<std::string_view, 6> reserved{"source", "graph",     "type",
                                                     "cut",    "operators", "data"};
  return std::ranges::count(reserved, name) > 0;
}

const Row& graphs_row() {
  static const Row row{.key = std::string(graphs_name), .name = std::string(graphs_name)};
  return row;
}

CaseType case_type_named(const Target& target, const std::string& name) {
  for (const Row& row : target.rows) {
    if (const auto type = std::ranges::find(row.types, name, &CaseType::name);
        type != row.types.end()) {
      return *type;
    }
  }
  if (const std::optional<DType> dtype = parse_dtype(name)) {
    return {*dtype, std::ranges::count(target.quantised_types, *dtype) > 0, name};
  }
  throw InputError("target {} has no type '{}'", target.name, name);
}

}  // namespace opsweep
