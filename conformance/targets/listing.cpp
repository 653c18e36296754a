#include "conformance/targets/listing.h"

#include <algorithm>
#include <cmath>

#include "conformance/targets/row_reader.h"
#include "conformance/targets/rules/layout_features.h"
#include "core/json_fields.h"

namespace opsweep {

std::vector<const Rule*> rules_of(const Row& row) {
  std::vector<const Rule*> rules;
  for (const std::optional<Column>* column : {&row.backend, &row.fallback}) {
    for (size_t i = 0; column->has_value() && i < (*column)->rules.size(); ++i) {
      rules.push_back(&(*column)->rules[i]);
    }
  }
  return rules;
}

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

Provenance provenance_of(const Target& target) {
  Provenance provenance{target.title, target.source, target.version, target.digest, target.caveats};
  for (const Row& row : target.rows) {
    if (!row.note.empty()) {
      provenance.notes.emplace_back(row.key, row.note);
    }
  }
  return provenance;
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
    for (const Rule* rule : rules_of(row)) {
      operators[position]["rules"].push_back(
          {{"rule", rule->name}, {"text", rule->text()}, {"note", rule->note}, {"entry", row.key}});
    }
  }
  return {{"name", target.name},
          {"device", target.default_device},
          {"provenance", write_record(provenance_of(target))},
          {"operators", operators}};
}

Json describe_features(const Target& target, const Row& row) {
  Json features = Json::array();
  const Operator& op = find_operator(row.op);
  for (Feature& feature : features_of(row, target)) {
    if (op.channels_last && following_layout(op, feature)) {
      feature.meaning += "; with format = 2, that axis in the node's own layout";
    }
    features.push_back({{"name", feature.name}, {"meaning", feature.meaning}});
  }
  return features;
}

}  // namespace opsweep
