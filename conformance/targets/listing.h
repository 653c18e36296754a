#pragma once

// Targets as JSON, for the command line, Python and reports.

#include "conformance/targets/target.h"
#include "core/json.h"

namespace opsweep {

/// The backend's rules, then the fallback's.
std::vector<const Rule*> rules_of(const Row& row);

/// A whole number stays an integer.
Json describe_value(const FeatureValue& value);

/// Where a target's limits come from, and its caveats.
struct Provenance {
  std::string title;
  std::string source;
  std::string version;
  std::string digest;
  std::vector<std::string> caveats;
  /// By the rows' keys, in their order.
  std::vector<std::pair<std::string, std::string>> notes;
};

void list_fields(auto& field, Provenance& provenance) {
  field("title", provenance.title);
  field("source", provenance.source);
  field("version", provenance.version);
  field("digest", provenance.digest);
  field("caveats", provenance.caveats);
  field("notes", provenance.notes);
}

Provenance provenance_of(const Target& target);

/// Its provenance, and each row with the best that the list promises and its rules.
Json describe_target(const Target& target);

/// What a row's rules may name, each with its meaning.
Json describe_features(const Target& target, const Row& row);

}  // namespace opsweep
