#include "conformance/listing.h"

#include <algorithm>
#include <cmath>

#include <nlohmann/json.hpp>

namespace opsweep {

Json describe_value(const FeatureValue& value) {
  if (const double* number = value.number()) {
    const bool whole = *number == std::floor(*number) && std::abs(*number) < 0x1p62;
    return whole ? Json(static_cast<int64_t>(*number)) : Json(*number);
  }
  if (const auto* list = std::get_if<std::vector<int64_t>>(&value)) {
    return *list;
  }
  return value.missing() ? Json() : Json(std::get<std::string>(value));
}

Json describe_rule(const Rule& rule) {
  return {{"rule", rule.name}, {"text", rule.text()}, {"note", rule.note}};
}

Json describe_provenance(const Target& target) {
  Json notes = Json::object();
  for (const Row& row : target.rows) {
    if (!row.note.empty()) {
      notes[row.key] = row.note;
    }
  }
  return {{"title", target.title},   {"source", target.source},   {"version", target.version},
          {"digest", target.digest}, {"caveats", target.caveats}, {"notes", notes}};
}

Json describe_target(const Target& target) {
  Json operators = Json::array();
  std::map<std::string, std::pair<size_t, Placement>> seen;
  for (const Row& row : target.rows) {
    const auto [entry, is_new] = seen.try_emplace(row.name, operators.size(), row.best());
    auto& [position, best] = entry->second;
    if (is_new) {
      operators.push_back({{"name", row.name}, {"documented", nullptr}, {"rules", Json::array()}});
    }
    best = std::min(best, row.best());
    operators[position]["documented"] = documented_name(best);
    for (const std::optional<Column>* column : {&row.backend, &row.fallback}) {
      const Column rules = column->value_or(Column());
      for (const Rule& rule : rules.rules) {
        operators[position]["rules"].push_back(describe_rule(rule));
      }
    }
  }
  return {{"name", target.name},
          {"device", target.default_device},
          {"provenance", describe_provenance(target)},
          {"operators", operators}};
}

}  // namespace opsweep
