#include "reports/rtl_coverage_text.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

namespace opsweep {
namespace {

FileCoverage total_coverage(const std::map<std::string, FileCoverage>& files) {
  FileCoverage total;
  for (const auto& [name, file] : files) {
    total.lines = {total.lines.hit + file.lines.hit, total.lines.points + file.lines.points};
    total.toggles = {total.toggles.hit + file.toggles.hit,
                     total.toggles.points + file.toggles.points};
  }
  return total;
}

std::string coverage_cell(const CoverageCount& count) {
  if (count.points == 0) {
    return "none";
  }
  // Rounded down, so that only all of them read 100%.
  const int64_t tenths = 1000 * count.hit / count.points;
  return fmt::format("{}/{} {:3}.{}%", count.hit, count.points, tenths / 10, tenths % 10);
}

/// By the line and the name of their signal, how many bits never changed.
std::map<std::pair<int, std::string>, int> still_signals(const FileCoverage& file) {
  std::map<std::pair<int, std::string>, int> signals;
  for (const CoverageHole& hole : file.missed_toggles) {
    ++signals[{hole.line, hole.what.substr(0, hole.what.find_first_of("[:"))}];
  }
  return signals;
}

Json describe_counts(const FileCoverage& file) {
  return {{"lines", {{"hit", file.lines.hit}, {"points", file.lines.points}}},
          {"toggles", {{"hit", file.toggles.hit}, {"points", file.toggles.points}}}};
}

}  // namespace

std::string rtl_coverage_text(const std::map<std::string, FileCoverage>& files) {
  size_t width = 4;
  for (const auto& [name, file] : files) {
    width = std::max(width, name.size());
  }
  std::string table = fmt::format("{:{}}  {:>18}  {:>20}\n", "file", width, "lines", "toggles");
  const auto add_row = [&](const std::string& name, const FileCoverage& file) {
    table += fmt::format("{:{}}  {:>18}  {:>20}\n", name, width, coverage_cell(file.lines),
                         coverage_cell(file.toggles));
  };
  std::string lines;
  std::string toggles;
  for (const auto& [name, file] : files) {
    add_row(name, file);
    for (const CoverageHole& hole : file.missed_lines) {
      lines += fmt::format("  {}:{}  {}\n", name, hole.line, hole.what);
    }
    for (const auto& [signal, bits] : still_signals(file)) {
      toggles += fmt::format("  {}:{}  {}, {} bit{}\n", name, signal.first, signal.second, bits,
                             bits == 1 ? "" : "s");
    }
  }
  add_row("all", total_coverage(files));
  return table + (lines.empty() ? "" : "\nNever run:\n" + lines) +
         (toggles.empty() ? "" : "\nNever toggled:\n" + toggles);
}

Json describe_rtl_coverage(const std::map<std::string, FileCoverage>& files) {
  const auto describe_holes = [](const std::vector<CoverageHole>& holes) {
    Json list = Json::array();
    for (const CoverageHole& hole : holes) {
      list.push_back({{"line", hole.line}, {"what", hole.what}});
    }
    return list;
  };
  Json json = describe_counts(total_coverage(files));
  for (const auto& [name, file] : files) {
    Json& entry = json["files"][name] = describe_counts(file);
    entry["lines"]["missed"] = describe_holes(file.missed_lines);
    entry["toggles"]["missed"] = describe_holes(file.missed_toggles);
  }
  return json;
}

}  // namespace opsweep
