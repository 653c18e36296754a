#include "conformance/verdicts/leeway.h"

#include <algorithm>
#include <cmath>

#include "conformance/verdicts/deviation.h"

namespace opsweep {
namespace {

std::vector<const ToleranceTable*> tables_of(const ToleranceTables& tolerance,
                                             const std::vector<std::string>& ops,
                                             const std::string& type) {
  std::vector<const ToleranceTable*> tables;
  const auto add = [&](const std::string& op, const std::string& own_type) {
    for (const ToleranceTable& table : tolerance) {
      if (table.op == op && table.type == own_type) {
        tables.push_back(&table);
      }
    }
  };
  for (const std::string& op : ops) {
    add(op, type);
    add(op, "");
  }
  return tables;
}

const std::optional<double>& units_of(const ToleranceTable& table, const TensorType& output) {
  return is_float(output.dtype) ? table.ulps : table.steps;
}

bool allows(const ToleranceTable& table, const TensorType& output, const Distance& distance) {
  return std::isfinite(distance.units) &&
         (distance.units <= units_of(table, output).value_or(0) ||
          distance.absolute <=
              table.absolute.value_or(0) + table.relative.value_or(0) * distance.magnitude);
}

}  // namespace

Leeway Leeway::of(const Target& target, const CaseSpec& spec, const Case& test) {
  Leeway leeway;
  if (target.tolerance.empty()) {
    return leeway;
  }
  const std::string& type = spec.type().name;
  const auto add = [&](const Row* row) {
    leeway.of_operators_.push_back(
        row != nullptr ? tables_of(target.tolerance, {row->key, row->name, ""}, type)
                       : tables_of(target.tolerance, {""}, type));
  };
  if (!spec.graph) {
    add(spec.row);
    leeway.has_one_result_ = test.graph.outputs.size() == 1;
    return leeway;
  }
  leeway.of_graphs_ = tables_of(target.tolerance, {ToleranceTable::graphs}, type);
  std::set<const Row*> rows;
  for (const Node& node : test.graph.nodes) {
    if (const Row* row = target.row_for({test.graph, node}); rows.insert(row).second) {
      add(row);
    }
  }
  return leeway;
}

const ToleranceTable* Leeway::first_to_decide(const Tables& tables,
                                              const TensorType& output) const {
  // An index that is off by one is another answer, so a table must mean such an output.
  const bool is_measured = is_float(output.dtype) || is_counted_in_steps(output);
  for (const ToleranceTable* table : tables) {
    const bool is_meant = is_measured || table->type == name_of(output.dtype) ||
                          (has_one_result_ && !table->op.empty());
    if (is_meant && (units_of(*table, output) || table->absolute || table->relative)) {
      return table;
    }
  }
  return nullptr;
}

Leeway::Tables Leeway::tables_for(const TensorType& output) const {
  Tables chosen;
  if (const ToleranceTable* table = first_to_decide(of_graphs_, output)) {
    chosen.push_back(table);
  } else {
    for (const Tables& tables : of_operators_) {
      const ToleranceTable* own = first_to_decide(tables, output);
      if (own != nullptr && std::ranges::count(chosen, own) == 0) {
        chosen.push_back(own);
      }
    }
  }
  std::erase_if(chosen, [&](const ToleranceTable* table) {
    const bool widens = units_of(*table, output) > 0 || table->absolute > 0 || table->relative > 0;
    return !widens || output.dtype == DType::boolean;
  });
  return chosen;
}

Tensor Leeway::forgiven(const Tensor& expected, const Tensor& actual) const {
  const Tables tables = tables_for(expected.type());
  Tensor result = Tensor::of_bytes(actual.type(), actual.chars());
  for_each_distance(expected, actual, [&](int64_t index, const Distance& distance) {
    if (std::ranges::any_of(
            tables, [&](auto* table) { return allows(*table, expected.type(), distance); })) {
      result.copy_element(index, expected, index);
    }
  });
  return result;
}

std::string Leeway::amounts(const TensorType& output) const {
  std::vector<std::string> ways;
  for (const ToleranceTable* table : tables_for(output)) {
    ToleranceTable relevant = *table;
    if (is_float(output.dtype)) {
      relevant.steps.reset();
    } else {
      relevant.ulps.reset();
    }
    ways.push_back(relevant.amounts());
  }
  return fmt::format("{}", fmt::join(ways, " or "));
}

}  // namespace opsweep
