#include "conformance/runs/case_source.h"

#include <algorithm>
#include <utility>

#include <fnmatch.h>

#include "conformance/cases/graphs/graph_source.h"
#include "conformance/cases/novelties.h"
#include "conformance/cases/row_plan.h"
#include "conformance/cases/usage/sized_case.h"
#include "conformance/runs/graphs/cut_cases.h"
#include "conformance/runs/planning.h"
#include "conformance/runs/stored_run.h"
#include "core/text.h"

namespace opsweep {
namespace {

using Take = std::function<void(Plan)>;
using Point = std::map<std::string, std::string>;

constexpr int64_t largest_grid = 10'000'000;
constexpr size_t cases_in_a_part = 1000;

int64_t value_of(const Knob& knob, const std::string& text, const Row& row) {
  const std::optional<int64_t> value = knob.parse(text);
  if (!value) {
    throw InputError("{} of {} is '{}', not {}", knob.name, row.key, text, knob.describe_values());
  }
  return *value;
}

size_t knob_named(const std::string& name, const CaseSpace& space) {
  std::vector<std::string> names;
  std::ranges::transform(space.knobs(), std::back_inserter(names), &Knob::name);
  const size_t index = std::ranges::find(names, name) - names.begin();
  if (index == names.size()) {
    throw InputError("{} has no parameter '{}' (it has {}, data){}", space.row().key, name,
                     fmt::join(names, ", "), suggestion(name, names));
  }
  return index;
}

/// Nothing if the data set means nothing for this type.
std::optional<DataSet> data_set_named(const std::string& name, const Row& row,
                                      const CaseType& type) {
  if (name == name_of(DataSet::contrast)) {
    return DataSet::contrast;
  }
  const Operator& op = find_operator(row.op);
  std::set<std::string> known{std::string(name_of(DataSet::contrast))};
  for (const CaseType& other : row.types) {
    for (const DataSet data : data_sets_for(op, other)) {
      if (&other == &type && name_of(data) == name) {
        return data;
      }
      known.emplace(name_of(data));
    }
  }
  if (!known.contains(name)) {
    throw InputError("data of {} is '{}', not one of {}", row.key, name, fmt::join(known, ", "));
  }
  return std::nullopt;
}

/// Adds the case with exactly these values, and the others from `params`. False if there is none.
bool add_point(RowPlan& plan, Params params, const Point& point, const std::string& rule,
               std::optional<int> inferences = {}) {
  CaseSpace& space = plan.space();
  std::vector<size_t> given;
  Usage usage;
  for (const auto& [name, text] : point) {
    if (const std::optional<Usage> sized = Usage::of_parameter(name, text)) {
      usage = *sized;
    } else if (name != "data") {
      const size_t index = given.emplace_back(knob_named(name, space));
      params[index] = value_of(space.knobs()[index], text, plan.row());
    }
  }
  const std::optional<DataSet> data =
      point.contains("data") ? data_set_named(point.at("data"), plan.row(), space.type_of(params))
                             : DataSet::random;
  const ProbePtr probe = space.probe(params);
  if (!data || probe == nullptr || !probe->matches ||
      std::ranges::any_of(given, [&](size_t i) { return probe->params[i] != params[i]; })) {
    return false;
  }
  usage.inferences = inferences.value_or(usage.inferences);
  const std::optional<CaseSpec> spec = with_usage(space, plan.spec_of(*probe, *data, rule), usage);
  if (spec) {
    plan.add(*spec);
  }
  return spec.has_value();
}

/// Spells out the ranges and drops repeated values. Returns the number of points.
int64_t expand(Grid& grid) {
  double points = 1;
  const auto check_size = [&](double values) {
    if (points * values > largest_grid) {
      throw InputError("the grid has more than {} points", largest_grid);
    }
  };
  for (auto& [name, values] : grid) {
    std::set<std::string> seen;
    const auto add = [&, &kept = values](const std::string& value) {
      if (seen.insert(value).second) {
        kept.push_back(value);
      }
    };
    for (const std::string& value : std::exchange(values, {})) {
      const size_t dots = std::min(value.find(".."), value.size());
      const auto first = parse_number<int64_t>(value.substr(0, dots));
      const auto last = dots < value.size() ? parse_number<int64_t>(value.substr(dots + 2)) : first;
      if (!first || !last) {
        add(value);
      } else if (*first <= *last) {
        check_size(static_cast<double>(*last) - static_cast<double>(*first));
        for (int64_t step = 0; step <= *last - *first; ++step) {
          add(std::to_string(*first + step));
        }
      }
    }
    if (values.empty()) {
      throw InputError("the grid has no value for '{}'", name);
    }
    check_size(static_cast<double>(values.size()));
    points *= static_cast<double>(values.size());
  }
  return static_cast<int64_t>(points);
}

Point point_of(const Grid& grid, int64_t number) {
  Point point;
  for (auto axis = grid.rbegin(); axis != grid.rend(); ++axis) {
    point[axis->first] = axis->second[number % std::ssize(axis->second)];
    number /= std::ssize(axis->second);
  }
  return point;
}

bool passes_filter(const Selection& selection, const std::string& id) {
  return selection.filter.empty() || fnmatch(selection.filter.c_str(), id.c_str(), 0) == 0;
}

int64_t plan_grid(const Target& target, const Selection& selection, Grid grid, const Take& take) {
  if (std::ranges::count(selection.ops, graphs_name) > 0) {
    throw InputError("a grid sweeps the parameters of operators, and --ops names {}", graphs_name);
  }
  const int64_t points = expand(grid);
  int64_t invalid = 0;
  for (const Row* row : selected_rows(target, selection.ops)) {
    for (int64_t number = 0; number < points;) {
      RowPlan plan(target, *row, selection);
      for (size_t tried = 0; tried < cases_in_a_part && number < points; ++tried) {
        invalid += add_point(plan, plan.base().params, point_of(grid, number++), "") ? 0 : 1;
      }
      Plan part = std::move(plan).finish();
      std::erase_if(part.cases, [&](auto& spec) { return !passes_filter(selection, spec.id); });
      take(std::move(part));
    }
  }
  return invalid;
}

/// The row whose key begins the id; the longest, should one key begin another.
const Row* row_of(const Target& target, const std::string& id) {
  const Row* found = nullptr;
  for (const Row& row : target.rows) {
    if (id.starts_with(row.key + "/") && (found == nullptr || row.key.size() > found->key.size())) {
      found = &row;
    }
  }
  return found;
}

void add_result(RowPlan& plan, const CaseLabel& result) {
  Point point;
  for (const auto& [name, value] : result.params) {
    point[name] = to_string(value);
  }
  if (!add_point(plan, plan.space().initial(), point, result.rule, result.inferences)) {
    throw InputError("this version of the target has no case {}", result.id);
  }
}

void plan_failures(const Target& target, const Selection& selection, const StoredRun& run,
                   const Take& take) {
  const std::vector<const Row*> rows = selected_rows(target, selection.ops);
  std::optional<RowPlan> plan;
  size_t added = 0;
  const auto hand_over = [&] {
    if (plan) {
      take(std::move(*plan).finish());
    }
  };
  Plan graphs;
  run.for_each_failure([&](const CaseLabel& result) {
    if (result.op == graphs_name) {
      if (passes_filter(selection, result.id) && selects_graphs(selection.ops)) {
        graphs.cases.push_back(case_of_result(target, selection, result));
      }
      return;
    }
    const Row* row = row_of(target, result.id);
    if (!passes_filter(selection, result.id) ||
        (!selection.ops.empty() && std::ranges::count(rows, row) == 0)) {
      return;
    }
    if (row == nullptr) {
      throw InputError("target {} has no case {}", target.name, result.id);
    }
    if (!plan || &plan->row() != row || ++added % cases_in_a_part == 0) {
      hand_over();
      plan.emplace(target, *row, selection);
    }
    add_result(*plan, result);
  });
  hand_over();
  take(std::move(graphs));
}

Plan plan_model_failures(const Target& target, const Selection& selection, const StoredRun& run) {
  std::set<std::string> failed;
  run.for_each_failure([&](const CaseLabel& result) { failed.insert(result.id); });
  Plan plan = plan_model(target, selection);
  std::erase_if(plan.cases, [&](const CaseSpec& spec) { return !failed.contains(spec.id); });
  return plan;
}

}  // namespace

int64_t CaseSource::plan_in_parts(const Target& target, const Selection& selection,
                                  const Take& take_selected) const {
  const Take take = [&](Plan part) {
    select_by_novelties(target, selection, part.cases);
    take_selected(std::move(part));
  };
  if (!grid.empty() && !failed_in.empty()) {
    throw InputError("cases come from a grid or from an earlier run's failures, not from both");
  }
  if (selection.model && !grid.empty()) {
    throw InputError("cases come from a grid or from a model, not from both");
  }
  if (selection.model) {
    take_selected(failed_in.empty() ? plan_model(target, selection)
                                    : plan_model_failures(target, selection, StoredRun(failed_in)));
    return 0;
  }
  if (!grid.empty()) {
    return plan_grid(target, selection, grid, take);
  }
  if (failed_in.empty()) {
    plan_rows(target, selection, take);
  } else {
    plan_failures(target, selection, StoredRun(failed_in), take);
  }
  return 0;
}

Plan CaseSource::plan(const Target& target, const Selection& selection) const {
  Plan whole;
  plan_in_parts(target, selection, [&](Plan part) {
    std::ranges::move(part.cases, std::back_inserter(whole.cases));
    std::ranges::move(part.rules, std::back_inserter(whole.rules));
  });
  return whole;
}

Selection CaseSource::default_selection() const {
  if (failed_in.empty()) {
    return {};
  }
  const Selection earlier = StoredRun(failed_in).summary.selection;
  return {.level = earlier.level, .seed = earlier.seed, .model = earlier.model};
}

std::optional<GraphSpec> graph_of_result(const Target& target, const CaseLabel& result) {
  if (result.op != graphs_name) {
    return std::nullopt;
  }
  std::vector<std::pair<std::string, std::string>> parameters;
  for (const auto& [name, value] : result.params) {
    parameters.emplace_back(name, to_string(value));
  }
  return GraphSpec::of(target, parameters);
}

CaseSpec case_of_result(const Target& target, const Selection& selection, const CaseLabel& result) {
  if (selection.model) {
    return case_of_model_result(target, selection, result);
  }
  if (const std::optional<GraphSpec> graph = graph_of_result(target, result)) {
    const Parameter* data = result.parameter("data");
    CaseSpec spec = spec_of_graph(
        target, selection, *graph,
        parse_data_set(data == nullptr ? "" : to_string(*data)).value_or(DataSet::random));
    spec.usage.inferences = result.inferences.value_or(1);
    return spec;
  }
  const Row* row = row_of(target, result.id);
  if (row == nullptr) {
    throw InputError("target {} has no case {}", target.name, result.id);
  }
  RowPlan plan(target, *row, selection);
  add_result(plan, result);
  return std::move(plan).finish().cases.at(0);
}

}  // namespace opsweep
