#include "reports/error_table.h"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "conformance/runs/causes/symptom.h"

namespace opsweep {
namespace {

/// To two digits, and upwards, so that a tolerance of this size passes the error.
std::string rounded_up(double error) {
  if (error == 0 || !std::isfinite(error)) {
    return fmt::to_string(error);
  }
  const double unit = std::pow(10, std::floor(std::log10(error)) - 1);
  return fmt::format("{:.2g}", unit > 0 ? std::ceil(error / unit) * unit : error);
}

std::string units_text(const Deviation& deviation) {
  const bool in_ulps = deviation.ulps > deviation.steps;
  const double units = in_ulps ? *deviation.ulps : deviation.steps.value_or(deviation.absolute);
  return fmt::format("{} {}{}", units < 1e6 ? fmt::to_string(units) : rounded_up(units),
                     in_ulps ? "ULP" : "step", units == 1 ? "" : "s");
}

}  // namespace

std::string tolerance_line(const Summary& summary) {
  if (summary.tolerance.empty()) {
    return "";
  }
  const std::string amounts = spell(summary.tolerance);
  if (summary.tolerance_in_force().empty()) {
    return fmt::format("--require exact sets aside the target's tolerance ({}).", amounts);
  }
  return fmt::format(
      "The target widens the bounds with a tolerance ({}). Cases that needed it: {}.", amounts,
      summary.tolerated);
}

Table error_table(const Summary& summary, size_t most) {
  Table table{
      {{"operator", "type", "cases", "tolerated", "largest error", "relative", "absolute"}}};
  const auto is_slight = [](const CauseRecord& cause) {
    return cause.harm == name_of(Harm::slight_error);
  };
  if (summary.tolerated == 0 && std::ranges::none_of(summary.causes, is_slight)) {
    return table;
  }
  std::vector<ErrorRecord> records = summary.errors;
  std::erase_if(records, [](const ErrorRecord& record) { return !record.beyond_bounds; });
  std::ranges::stable_sort(records, std::greater(), [](const ErrorRecord& record) {
    return std::pair(record.tolerated, record.beyond_bounds->relative);
  });
  for (size_t i = 0; i < std::min(most, records.size()); ++i) {
    const ErrorRecord& record = records[i];
    const Deviation& largest = *record.beyond_bounds;
    table.rows.push_back({record.op, record.dtype, std::to_string(record.cases),
                          std::to_string(record.tolerated), units_text(largest),
                          rounded_up(largest.relative), rounded_up(largest.absolute)});
  }
  if (records.size() > most) {
    table.rows.push_back(
        {fmt::format("and {} more", records.size() - most), "", "", "", "", "", ""});
  }
  return table;
}

}  // namespace opsweep
