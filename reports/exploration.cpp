#include "reports/exploration.h"

#include <algorithm>

#include <nlohmann/json.hpp>

#include "reports/chart_page.h"
#include "reports/table.h"

namespace opsweep {
namespace {

std::vector<std::string> setting_names(const Exploration& exploration) {
  std::vector<std::string> names;
  std::ranges::transform(exploration.grid, std::back_inserter(names), &GridAxis::setting);
  return names;
}

std::vector<std::string> remarks_on(const Exploration& exploration) {
  const auto& points = exploration.points;
  std::vector<std::string> remarks{
      fmt::format("Best: {} of {} points. No other is faster without more {}.",
                  std::ranges::count(points, true, &ExploredPoint::is_best), points.size(),
                  exploration.has_energy() ? "energy" : "DRAM traffic")};
  const auto on_cpu = [](const ExploredPoint& point) { return point.cost.nodes_on_cpu; };
  if (const int64_t most = on_cpu(std::ranges::max(points, {}, on_cpu)); most > 0) {
    remarks.push_back(
        fmt::format("The times leave out up to {} node{} on the CPU.", most, most == 1 ? "" : "s"));
  }
  if (std::ranges::any_of(points, [](auto& point) { return point.cost.cycles == 0; })) {
    remarks.emplace_back("Warning: at some points nothing ran on the accelerator.");
  }
  if (exploration.failed()) {
    remarks.emplace_back("Warning: the target does not support this model. `check` says why.");
  }
  return remarks;
}

std::string csv_field(const std::string& text) {
  if (text.find_first_of(",\"\r\n") == std::string::npos) {
    return text;
  }
  std::string quoted = "\"";
  for (const char letter : text) {
    quoted.append(letter == '"' ? 2 : 1, letter);
  }
  return quoted + '"';
}

std::string csv_line(std::vector<std::string> fields) {
  std::ranges::transform(fields, fields.begin(), csv_field);
  return fmt::format("{}\n", fmt::join(fields, ","));
}

}  // namespace

std::string exploration_text(const Exploration& exploration) {
  Table table{{setting_names(exploration)}};
  table.rows[0].insert(table.rows[0].end(), {"cycles", "ms", "utilisation", "SRAM MB", "DRAM MB"});
  if (exploration.has_energy()) {
    table.rows[0].emplace_back("energy uJ");
  }
  table.rows[0].emplace_back("best");
  const auto megabytes = [](int64_t bytes) {
    return fmt::format("{:.2f}", static_cast<double>(bytes) / 1e6);
  };
  for (const auto& [values, cost, is_best] : exploration.points) {
    std::vector<std::string>& row = table.rows.emplace_back(values);
    row.insert(row.end(), {std::to_string(cost.cycles), fmt::format("{:.3f}", cost.milliseconds),
                           fmt::format("{:.0f}%", 100 * cost.utilisation),
                           megabytes(cost.effort.sram_bytes), megabytes(cost.effort.dram_bytes)});
    if (cost.microjoules) {
      row.push_back(fmt::format("{:.1f}", *cost.microjoules));
    }
    row.emplace_back(is_best ? "*" : "");
  }
  return fmt::format("{}\n{}\n", table.plain(), fmt::join(remarks_on(exploration), "\n"));
}

std::string exploration_csv(const Exploration& exploration) {
  const std::vector<std::string> keys{
      "cycles",     "accelerator_ms", "utilisation",  "macs",   "sram_bytes",
      "dram_bytes", "energy_uj",      "nodes_on_cpu", "failed", "best"};
  std::vector<std::string> header = setting_names(exploration);
  header.insert(header.end(), keys.begin(), keys.end());
  std::string text = csv_line(header);
  const Json json = describe_exploration(exploration);
  for (size_t i = 0; i < exploration.points.size(); ++i) {
    std::vector<std::string> row = exploration.points[i].values;
    for (const std::string& key : keys) {
      const Json& value = json["points"][i][key];
      row.push_back(value.is_null() ? "" : value.dump());
    }
    text += csv_line(row);
  }
  return text;
}

std::string exploration_page(const Exploration& exploration) {
  Json json = describe_exploration(exploration);
  json["remarks"] = remarks_on(exploration);
  return chart_page("exploration", json);
}

}  // namespace opsweep
