#pragma once

#include "conformance/cases/case.h"
#include "conformance/cases/cutting/model_source.h"

namespace opsweep {

enum class Level { smoke, nightly, full };

std::string_view name_of(Level level);
/// Throws InputError for another name.
Level parse_level(std::string_view name);

struct Selection {
  /// Rows, by the vendor's names, and "graphs"; all if it names none. See novelties.h for its other
  /// words.
  std::vector<std::string> ops;
  /// A glob over case ids; all if empty.
  std::string filter;
  Level level = Level::smoke;
  uint64_t seed = 0;
  /// If set, the cases are cut from it, and none come from the rows.
  std::optional<ModelSource> model;
};

/// What became of one side of a rule: a case, a reason why none can exist, or neither.
struct SidePlan {
  std::string limit;
  bool inside = true;
  bool required = true;
  std::string case_id;
  /// What the limited expression is in that case.
  FeatureValue actual;
  std::string impossible;
  /// The limited expression, as the rule writes it.
  std::string subject;
};

struct RulePlan {
  const Row* row;
  const Rule* rule;
  std::vector<SidePlan> sides;
  std::vector<std::string> implied_by;

  /// False for a rule that can never decide a case: one that is implied, or has no outside.
  bool counts() const;
};

struct Plan {
  std::vector<CaseSpec> cases;
  std::vector<RulePlan> rules;
  /// Set if the cases are cut from a model.
  std::optional<ModelNotes> model_notes;
};

/// The rows with these names or keys; all if there are none, unless "graphs" is the only word. The
/// names of novelties are passed over. Throws InputError for another name.
std::vector<const Row*> selected_rows(const Target& target, const std::vector<std::string>& words);

/// Whether the words are none, or "graphs" is among them.
bool selects_graphs(const std::vector<std::string>& words);

/// The cost above which a level checks a case for placement only.
double budget_of(Level level);

}  // namespace opsweep
