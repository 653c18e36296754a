#include "conformance/cases/row_plan.h"

#include "conformance/cases/solver.h"

namespace opsweep {
namespace {

ProbePtr find_accepted(CaseSpace& space, const Column& column) {
  Goal goal;
  for (const Rule& rule : column.rules) {
    goal.met.push_back(&rule);
  }
  if (const std::optional<Rule>& matches = space.row().matches) {
    goal.met.push_back(&*matches);
  }
  return solve(space, space.initial(), goal, 4000);
}

ProbePtr find_base(CaseSpace& space) {
  const Row& row = space.row();
  const std::optional<Column> no_rules = Column();
  for (const std::optional<Column>* column : {&row.backend, &row.fallback, &no_rules}) {
    if (ProbePtr base = *column ? find_accepted(space, **column) : nullptr) {
      return base;
    }
  }
  throw InputError("no valid case of {} was found", row.key);
}

}  // namespace

std::vector<std::string> doubts_about(const Target& target) {
  std::vector<std::string> doubts;
  for (const Row& row : target.rows) {
    CaseSpace space(target, row);
    for (const auto& [column, name] :
         {std::pair(&row.backend, &target.backend), std::pair(&row.fallback, &target.fallback)}) {
      if (*column && find_accepted(space, **column) == nullptr) {
        doubts.push_back(
            fmt::format("no case was found that meets all the rules of op.{}.{}; they may "
                        "contradict each other",
                        row.key, *name));
      }
    }
  }
  return doubts;
}

RowPlan::RowPlan(const Target& target, const Row& row, const Selection& selection)
    : space_(target, row), selection_(selection), base_(find_base(space_)) {}

double RowPlan::budget() const { return budget_of(selection_.level); }

std::vector<DataSet> RowPlan::data_sets(const Probe& probe) const {
  if (probe.documented == Placement::refused || probe.cost > budget()) {
    return {DataSet::random};
  }
  return data_sets_for(find_operator(row().op), space_.type_of(probe.params));
}

CaseSpec RowPlan::spec_of(const Probe& probe, DataSet data, const std::string& rule) const {
  std::string id = fmt::format("{}/{}/{}/{}", row().key, space_.type_of(probe.params).name,
                               space_.spell(probe.params), name_of(data));
  return {&row(), probe.params,     data,       std::move(id),
          rule,   probe.documented, probe.cost, probe.cost > budget()};
}

std::string RowPlan::add(const Probe& probe, DataSet data, const std::string& rule) {
  return add(spec_of(probe, data, rule));
}

std::string RowPlan::add(CaseSpec spec) {
  std::string id = spec.id;
  if (places_.emplace(id, plan_.cases.size()).second) {
    plan_.cases.push_back(std::move(spec));
  }
  return id;
}

void RowPlan::add_everyday(const Probe& probe) {
  const std::string id = add(probe, DataSet::random);
  plan_.cases[places_.at(id)].everyday = true;
}

}  // namespace opsweep
