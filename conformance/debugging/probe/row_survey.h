#pragma once

#include "conformance/cases/row_plan.h"
#include "conformance/debugging/probe/gaps.h"
#include "conformance/verdicts/result.h"

namespace opsweep {

/// What a device lacks of a row, by the column that promises it.
struct RowSupport {
  const Row* row;
  std::vector<Gap> backend;
  std::vector<Gap> fallback;
  /// Cases that it took and got wrong, or crashed on. They are bugs, so they make no gap.
  int64_t failures = 0;
  std::string failing_case;
};

/// Finds which types and opsets of one row a device takes. It asks in rounds, so that the cases of
/// all rows can run side by side.
class RowSurvey {
 public:
  RowSurvey(const Target& target, const Row& row, const Selection& selection);

  static constexpr int rounds = 8;
  /// Every case of the earlier rounds must have been recorded.
  std::vector<CaseSpec> cases_of_round(int round);
  void record(const Result& result);

  RowSupport conclude() const;

 private:
  /// The worst first.
  enum class Answer { untried, refused, fell_back, taken };

  /// One type at one opset, or with one type of another operand. It fares as its best case does.
  struct Cell {
    Params params;
    Placement documented = Placement::native;
    Answer answer = Answer::untried;
    /// Other settings of its knobs were tried.
    bool is_varied = false;

    bool falls_short() const;
  };
  struct CellKey {
    std::string feature;
    std::string type;
    std::string value;

    auto operator<=>(const CellKey&) const = default;
  };
  using TypeFacts = std::map<std::string, std::string>;

  void ask_every_cell();
  void ask_smallest_cases();
  void ask_variants();
  void ask_with_working_variant();
  void ask_other_operand_types();

  void ask(const CellKey& key, const ProbePtr& probe);
  void vary(const CellKey& key, size_t most);
  /// A cell that was taken only as a variant, and whose variant may suit this one too.
  const Cell* working_variant_for(const CellKey& key) const;
  ProbePtr valid_near(const Params& params);
  ProbePtr smallest(const Params& params);
  std::vector<ProbePtr> single_changes(const Params& params, size_t most);
  /// The features that are types, and the opset, as a rule writes their values.
  TypeFacts type_facts(const Params& params);
  std::vector<Gap> gaps_of(const std::function<std::optional<bool>(const Cell&)>& has) const;

  RowPlan plan_;
  std::vector<Feature> features_;
  std::map<CellKey, Cell> cells_;
  /// By their ids, the cases that were asked for, each with its cell and knobs.
  std::map<std::string, std::pair<CellKey, Params>> asked_;
  std::vector<CaseSpec> round_;
  /// No plain case was taken, so this one's variants speak for the whole operator.
  std::optional<CellKey> varied_for_all_;
  RowSupport found_;
};

}  // namespace opsweep
