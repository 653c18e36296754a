#include "conformance/debugging/probe/probe.h"

#include <algorithm>

#include <nlohmann/json.hpp>

#include "arguments.h"
#include "core/files.h"
#include "reports/progress_bar.h"
#include "reports/table.h"

namespace opsweep {
namespace {

namespace fs = std::filesystem;

std::string spell_found(const FoundLimit& limit) {
  if (!limit.found) {
    return "never runs";
  }
  return fmt::format("{}{}", *limit.found,
                     limit.exact      ? ""
                     : limit.is_upper ? " or more"
                                      : " or less");
}

void print_support(const Target& target, const ProbeReport& report) {
  Table table{{{"operator", "column", "lacks"}}};
  std::string notes;
  int lacking = 0;
  for (const RowSupport& each : report.support) {
    for (const auto& [column, gaps] :
         {std::pair(target.backend, each.backend), std::pair(target.fallback, each.fallback)}) {
      for (const Gap& gap : gaps) {
        table.rows.push_back({each.row->key, column, gap.text()});
      }
    }
    lacking += each.backend.empty() && each.fallback.empty() ? 0 : 1;
    if (each.failures > 0) {
      notes +=
          printable(fmt::format("{}: {} of its cases gave wrong outputs or crashed, which makes "
                                "no gap; one is {}",
                                each.row->key, each.failures, each.failing_case)) +
          "\n";
    }
  }
  fmt::print("{}{}The device lacks all or part of {} of {} rows.\n\n",
             lacking > 0 ? table.plain() + "\n" : "", notes, lacking, report.support.size());
}

void print_limits(const ProbeReport& report) {
  Table table{{{"operator", "rule", "bound", "documented", "found"}}};
  int confirmed = 0;
  std::string notes;
  for (const RowLimits& each : report.rows) {
    for (const FoundLimit& limit : each.limits) {
      table.rows.push_back({each.row->name, limit.rule,
                            fmt::format("{} {}", limit.subject, limit.is_upper ? "<=" : ">="),
                            fmt::format("{}", limit.documented), spell_found(limit)});
    }
    confirmed += each.confirmed;
    if (!each.runs) {
      notes += printable(each.row->name) + ": no case ran natively and correctly\n";
    }
    for (const std::string& bound : each.unreached) {
      notes += printable(fmt::format("{}, {}: not reached", each.row->name, bound)) + "\n";
    }
  }
  fmt::print("{}{}{} bounds differ and {} are as documented, after {} cases.\n",
             table.rows.size() > 1 ? table.plain() + "\n" : "", notes, table.rows.size() - 1,
             confirmed, report.cases);
}

ExitStatus probe_device(const Given& given) {
  const Target target = load_target(given.text("--target"));
  const fs::path file = fs::absolute(given.text("--write", "."));
  if (given.has("--write") && (fs::exists(file) || !fs::is_directory(file.parent_path()))) {
    throw InputError("--write '{}' is not a new file in an existing folder", given.text("--write"));
  }
  const ProbeReport report =
      probe_limits(target, {.selection = {.ops = given.all("--ops"),
                                          .level = parse_level(given.text("--level", "nightly"))},
                            .device = read_device(given),
                            .jobs = given.integer("--jobs", 1, 4096),
                            .timeout = given.positive_number("--timeout"),
                            .required = {.exact = given.has("--exact")},
                            .on_progress = ProgressBar()});
  if (given.has("--json")) {
    print_json(report.describe(target));
  } else {
    print_support(target, report);
    print_limits(report);
  }
  if (given.has("--write")) {
    const std::string base = target.files.empty()
                                 ? target.origin
                                 : fs::relative(target.origin, file.parent_path()).string();
    write_file(file, report.corrected_target(target, base));
  }
  return std::ranges::all_of(report.rows, &RowLimits::runs) ? nothing_failed : something_failed;
}

const bool registered = commands().add({
    {"probe",
     {"Find the operators, types and opsets that a device lacks, and its real limits",
      target_argument() +
          Arguments{{"--ops", "Only these operators, separated by commas", Argument::Takes::list},
                    {"--level", "How large a case may be and have values (default nightly)"},
                    {"--exact", "Results must match the target's arithmetic bit for bit",
                     Argument::Takes::nothing},
                    {"--jobs", "Worker processes (default: one for each core)"},
                    {"--write", "Write a target file with the gaps and limits that were found"}} +
          device_arguments() + json_argument(),
      probe_device}},
});

}  // namespace
}  // namespace opsweep
