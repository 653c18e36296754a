#include "conformance/cases/plan.h"

#include <algorithm>
#include <array>

#include "conformance/cases/novelties.h"
#include "core/enum_names.h"

namespace opsweep {
namespace {

constexpr std::array<std::string_view, 3> level_names{"smoke", "nightly", "full"};

}  // namespace

std::string_view name_of(Level level) { return level_names.at(static_cast<size_t>(level)); }

Level parse_level(std::string_view name) {
  const auto level = enumerator_named<Level>(level_names, name);
  if (!level) {
    throw InputError("level '{}' is not one of {}", name, fmt::join(level_names, ", "));
  }
  return *level;
}

bool RulePlan::counts() const {
  return std::ranges::any_of(sides,
                             [](auto& side) { return !side.inside && side.impossible.empty(); });
}

std::vector<const Row*> selected_rows(const Target& target, const std::vector<std::string>& words) {
  const auto is_named = [](const Row& row, const std::string& op) {
    return row.name == op || row.key == op;
  };
  if (!words.empty() && std::ranges::count(words, graphs_name) == std::ssize(words)) {
    return {};
  }
  std::vector<std::string> ops = words;
  std::erase_if(ops, names_novelties);
  for (const std::string& op : ops) {
    if (std::ranges::none_of(target.rows, [&](const Row& row) { return is_named(row, op); })) {
      std::vector<std::string> names{std::string(graphs_name)};
      std::ranges::transform(target.rows, std::back_inserter(names), &Row::name);
      throw InputError("target {} lists no operator '{}'{}", target.name, op,
                       suggestion(op, names));
    }
  }
  std::vector<const Row*> rows;
  for (const Row& row : target.rows) {
    if (ops.empty() || std::ranges::any_of(ops, [&](auto& op) { return is_named(row, op); })) {
      rows.push_back(&row);
    }
  }
  return rows;
}

bool selects_graphs(const std::vector<std::string>& words) {
  return words.empty() || std::ranges::count(words, graphs_name) > 0;
}

double budget_of(Level level) {
  constexpr std::array budgets{1.5e6, 3e7, 1e11};
  return budgets.at(static_cast<size_t>(level));
}

}  // namespace opsweep
