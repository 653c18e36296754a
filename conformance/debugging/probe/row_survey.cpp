// The plainest case is run in every type at every opset. A refusal may be of that case and not of
// its type, so the smallest case gets a second try, and then so do other values of each knob. The
// types that a knob chooses, such as that of a Cast's result, then go through the same steps.

#include "conformance/debugging/probe/row_survey.h"

#include <algorithm>
#include <array>
#include <set>

#include "conformance/targets/row_reader.h"

namespace opsweep {
namespace {

const std::string opset_feature = "opset";
const std::string type_feature = "type";
constexpr size_t most_variants_of_operator = 48;
constexpr size_t most_variants_of_type = 16;

bool chooses_a_type(const Knob& knob) {
  return std::ranges::any_of(knob.choices,
                             [](const std::string& word) { return parse_dtype(word).has_value(); });
}

}  // namespace

bool RowSurvey::Cell::falls_short() const {
  return answer == Answer::refused ||
         (answer == Answer::fell_back && documented != Placement::fallback);
}

RowSurvey::RowSurvey(const Target& target, const Row& row, const Selection& selection)
    : plan_(target, row, selection), features_(features_of(row, target)), found_{&row} {
  std::erase_if(features_, [](const Feature& feature) {
    return feature.name == "real_type" || (!feature.is_type && feature.name != opset_feature);
  });
}

std::vector<CaseSpec> RowSurvey::cases_of_round(int round) {
  constexpr std::array<void (RowSurvey::*)(), rounds> steps{&RowSurvey::ask_every_cell,
                                                            &RowSurvey::ask_smallest_cases,
                                                            &RowSurvey::ask_variants,
                                                            &RowSurvey::ask_with_working_variant,
                                                            &RowSurvey::ask_other_operand_types,
                                                            &RowSurvey::ask_smallest_cases,
                                                            &RowSurvey::ask_variants,
                                                            &RowSurvey::ask_with_working_variant};
  (this->*steps.at(round))();
  return std::exchange(round_, {});
}

void RowSurvey::record(const Result& result) {
  const auto& [key, params] = asked_.at(result.id);
  const Answer answer = result.is_unanswered()                 ? Answer::untried
                        : result.placed == Placement::refused  ? Answer::refused
                        : result.placed == Placement::fallback ? Answer::fell_back
                                                               : Answer::taken;
  if (Cell& cell = cells_.at(key); answer > cell.answer) {
    cell.answer = answer;
    cell.params = params;
  }
  const bool is_misplaced = result.reason == Reason::refused ||
                            result.reason == Reason::unexpected_fallback ||
                            result.reason == Reason::beyond_limits;
  if (result.failed() && !is_misplaced && found_.failures++ == 0) {
    found_.failing_case = result.id;
  }
}

RowSurvey::TypeFacts RowSurvey::type_facts(const Params& params) {
  const Draft draft = plan_.space().draft(params);
  TypeFacts facts;
  for (const Feature& feature : features_) {
    const FeatureValue value = feature.read(draft.subject_view());
    if (const auto* word = std::get_if<std::string>(&value)) {
      facts[feature.name] = feature.name == type_feature ? *word : "'" + *word + "'";
    } else if (value.number() != nullptr) {
      facts[feature.name] = to_string(value);
    }
  }
  return facts;
}

void RowSurvey::ask(const CellKey& key, const ProbePtr& probe) {
  if (!probe || !probe->matches || probe->documented == Placement::refused) {
    return;
  }
  const Cell& cell = cells_.try_emplace(key, Cell{probe->params, probe->documented}).first->second;
  CaseSpec spec = plan_.spec_of(*probe, DataSet::random);
  if (probe->documented == cell.documented &&
      asked_.try_emplace(spec.id, key, probe->params).second) {
    round_.push_back(std::move(spec));
  }
}

std::vector<ProbePtr> RowSurvey::single_changes(const Params& params, size_t most) {
  CaseSpace& space = plan_.space();
  std::vector<ProbePtr> probes;
  // Each knob's first value comes before any knob's second.
  for (size_t depth = 0; depth < 8; ++depth) {
    for (size_t knob = CaseSpace::opset_knob + 1; knob < params.size(); ++knob) {
      std::vector<int64_t> values = space.knobs()[knob].listed();
      std::erase(values, params[knob]);
      const ProbePtr probe =
          depth < values.size() ? space.probe(params, knob, values[depth]) : nullptr;
      if (probe && probe->matches && !probe->unusual && probe->params != params) {
        probes.push_back(probe);
      }
      if (probes.size() == most) {
        return probes;
      }
    }
  }
  return probes;
}

ProbePtr RowSurvey::valid_near(const Params& params) {
  if (ProbePtr probe = plan_.space().probe(params)) {
    return probe;
  }
  const std::vector<ProbePtr> near = single_changes(params, 1);
  return near.empty() ? nullptr : near.front();
}

ProbePtr RowSurvey::smallest(const Params& params) {
  CaseSpace& space = plan_.space();
  ProbePtr probe = space.probe(params);
  for (size_t knob = 0; knob < params.size(); ++knob) {
    const ProbePtr less =
        space.knobs()[knob].is_extent ? space.probe(probe->params, knob, 1) : nullptr;
    if (less && less->matches && !less->unusual && less->documented == probe->documented) {
      probe = less;
    }
  }
  return probe;
}

void RowSurvey::ask_every_cell() {
  const Row& row = plan_.row();
  const Operator& op = find_operator(row.op);
  Params params = plan_.base().params;
  for (int64_t opset = 0; opset < std::ssize(row.opsets); ++opset) {
    for (int64_t type = 0; type < std::ssize(row.types); ++type) {
      params[CaseSpace::opset_knob] = opset;
      params[CaseSpace::type_knob] = type;
      const CaseType& own = row.types[type];
      const bool exists = own.quantised || op.types_at(row.opsets[opset]).contains(own.dtype);
      if (const ProbePtr probe = exists ? valid_near(params) : nullptr) {
        const TypeFacts facts = type_facts(probe->params);
        ask({opset_feature, facts.at(type_feature), facts.at(opset_feature)}, probe);
      }
    }
  }
}

void RowSurvey::ask_smallest_cases() {
  for (const auto& [key, cell] : cells_) {
    if (cell.falls_short()) {
      ask(key, smallest(cell.params));
    }
  }
}

void RowSurvey::vary(const CellKey& key, size_t most) {
  Cell& cell = cells_.at(key);
  if (std::exchange(cell.is_varied, true)) {
    return;
  }
  for (const ProbePtr& probe : single_changes(cell.params, most)) {
    if (TypeFacts facts = type_facts(probe->params);
        facts[type_feature] == key.type && facts[key.feature] == key.value) {
      ask(key, probe);
    }
  }
}

void RowSurvey::ask_variants() {
  const auto is_had = [](const auto& entry) {
    return entry.second.answer != Answer::untried && !entry.second.falls_short() &&
           entry.second.documented != Placement::fallback;
  };
  const auto base = std::ranges::find(cells_, plan_.base().params,
                                      [](const auto& entry) { return entry.second.params; });
  if (base != cells_.end() && base->second.falls_short() && std::ranges::none_of(cells_, is_had)) {
    varied_for_all_ = base->first;
    vary(base->first, most_variants_of_operator);
    return;
  }
  // One opset stands for a type's others.
  std::set<std::string> varied_types;
  for (const auto& [key, cell] : cells_) {
    if (cell.falls_short() &&
        (key.feature != opset_feature || varied_types.insert(key.type).second)) {
      vary(key, most_variants_of_type);
    }
  }
}

const RowSurvey::Cell* RowSurvey::working_variant_for(const CellKey& key) const {
  const Cell* found = nullptr;
  for (const auto& [other, cell] : cells_) {
    if (cell.is_varied && cell.answer == Answer::taken && other.feature == opset_feature &&
        (other.type == key.type || (other == varied_for_all_ && found == nullptr))) {
      found = &cell;
    }
  }
  return found;
}

void RowSurvey::ask_with_working_variant() {
  for (auto& [key, cell] : cells_) {
    const Cell* working = working_variant_for(key);
    if (working == nullptr || key.feature != opset_feature || !cell.falls_short()) {
      continue;
    }
    Params params = working->params;
    for (const size_t knob : {CaseSpace::type_knob, CaseSpace::opset_knob}) {
      params[knob] = cell.params[knob];
    }
    // Where the variant does not exist, nothing shows that the type or opset is at fault.
    const ProbePtr probe = plan_.space().probe(params);
    if (!probe || probe->documented != cell.documented) {
      cell.answer = Answer::untried;
    } else {
      ask(key, probe);
    }
  }
}

void RowSurvey::ask_other_operand_types() {
  CaseSpace& space = plan_.space();
  std::vector<Cell> working;
  for (const auto& [key, cell] : cells_) {
    if (cell.answer == Answer::taken) {
      working.push_back(cell);
    }
  }
  // Each is asked for once in each type, at the most usual opset that has it.
  std::ranges::stable_sort(working, {},
                           [](const Cell& cell) { return cell.params[CaseSpace::opset_knob]; });
  for (const Cell& cell : working) {
    const TypeFacts own = type_facts(cell.params);
    for (const auto& [feature, value] : own) {
      if (feature != type_feature && feature != opset_feature) {
        cells_.try_emplace({feature, own.at(type_feature), value}, cell);
      }
    }
    for (size_t knob = CaseSpace::opset_knob + 1; knob < cell.params.size(); ++knob) {
      if (!chooses_a_type(space.knobs()[knob])) {
        continue;
      }
      for (const int64_t value : space.knobs()[knob].listed()) {
        const ProbePtr probe = space.probe(cell.params, knob, value);
        const TypeFacts facts = probe ? type_facts(probe->params) : own;
        const auto differs = [&](const auto& fact) {
          return own.contains(fact.first) && own.at(fact.first) != fact.second;
        };
        auto changed = facts.find("output.type");
        if (changed == facts.end() || !differs(*changed)) {
          changed = std::ranges::find_if(facts, differs);
        }
        if (changed == facts.end() || facts.at(type_feature) != own.at(type_feature)) {
          continue;
        }
        if (const CellKey key{changed->first, own.at(type_feature), changed->second};
            !cells_.contains(key)) {
          ask(key, probe);
        }
      }
    }
  }
}

std::vector<Gap> RowSurvey::gaps_of(
    const std::function<std::optional<bool>(const Cell&)>& has) const {
  std::map<std::string, SupportGrid> grids;
  bool lacks_all = true;
  for (const auto& [key, cell] : cells_) {
    if (cell.answer != Answer::untried) {
      const std::optional<bool> is_had = has(cell);
      lacks_all = lacks_all && is_had == false;
      if (is_had) {
        grids[key.feature][key.type][key.value] = *is_had;
      }
    }
  }
  if (lacks_all && !grids.empty()) {
    return {Gap()};
  }
  std::vector<Gap> gaps = gaps_in(grids[opset_feature], opset_feature, true);
  grids.erase(opset_feature);
  for (const auto& [feature, grid] : grids) {
    std::ranges::move(gaps_in(grid, feature, false), std::back_inserter(gaps));
  }
  return gaps;
}

RowSupport RowSurvey::conclude() const {
  RowSupport support = found_;
  if (plan_.row().backend) {
    support.backend = gaps_of([](const Cell& cell) {
      return cell.documented == Placement::fallback ? std::nullopt
                                                    : std::optional(cell.answer == Answer::taken);
    });
  }
  if (plan_.row().fallback) {
    support.fallback = gaps_of([](const Cell& cell) { return cell.answer != Answer::refused; });
  }
  return support;
}

}  // namespace opsweep
