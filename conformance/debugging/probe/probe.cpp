#include "conformance/debugging/probe/probe.h"

#include <cmath>

#include <nlohmann/json.hpp>

#include "conformance/runs/case_runner.h"

namespace opsweep {
namespace {

Json number(double value) {
  return value == std::floor(value) ? Json(static_cast<int64_t>(value)) : Json(value);
}

/// JSON's strings are TOML's too.
std::string quote(const std::string& text) { return to_text(Json(text)); }

}  // namespace

Json ProbeReport::describe(const Target& target) const {
  Json limits = Json::array();
  Json unreached = Json::array();
  Json not_running = Json::array();
  int confirmed = 0;
  for (const RowLimits& each : rows) {
    for (const FoundLimit& limit : each.limits) {
      limits.push_back({{"op", each.row->name},
                        {"rule", limit.rule},
                        {"subject", limit.subject},
                        {"bound", limit.is_upper ? "upper" : "lower"},
                        {"limit", number(limit.documented)},
                        {"found", limit.found ? number(*limit.found) : Json()},
                        {"exact", limit.exact},
                        {"failing_case", limit.exact ? Json(limit.failing_case) : Json()}});
    }
    for (const std::string& bound : each.unreached) {
      unreached.push_back({{"op", each.row->name}, {"bound", bound}});
    }
    if (!each.runs) {
      not_running.push_back(each.row->name);
    }
    confirmed += each.confirmed;
  }
  return {{"target", target.name},     {"device", device},       {"cases", cases},
          {"limits", limits},          {"confirmed", confirmed}, {"unreached", unreached},
          {"not_running", not_running}};
}

std::string ProbeReport::corrected_target(const Target& target, const std::string& base) const {
  std::string text =
      fmt::format("format = 1\nextends = {}\ntitle = {}\n", quote(base),
                  quote(fmt::format("{}, as probed on {}",
                                    target.title.empty() ? target.name : target.title, device)));
  for (const RowLimits& each : rows) {
    for (const Rule& rule : each.corrected) {
      std::vector<std::string> notes;
      for (const FoundLimit& limit : each.limits) {
        if (limit.rule == rule.name && limit.found) {
          notes.push_back(fmt::format("The list has {} for {}{}.", limit.documented, limit.subject,
                                      limit.exact ? "" : ", and the probe found no end"));
        }
      }
      text += fmt::format("\n[op.{}.{}.{}]\nholds = {}\n", quote(each.row->key),
                          quote(target.backend), quote(rule.name), quote(rule.holds.text));
      if (rule.when) {
        text += fmt::format("when = {}\n", quote(rule.when->text));
      }
      text += fmt::format("note = {}\n", quote(fmt::format("{}", fmt::join(notes, " "))));
    }
  }
  return text;
}

ProbeReport probe_limits(const Target& target, SweepOptions options) {
  options = with_defaults(target, options);
  options.jobs = 1;
  const std::vector<const Row*> rows = selected_rows(target, options.selection.ops);
  ProbeReport report{options.device.name};
  CaseRunner runner(target, options);
  const auto run = [&](const CaseSpec& spec) {
    ++report.cases;
    const Result result = runner.run(spec);
    if (result.is_unanswered()) {
      return Attempt::untried;
    }
    const bool works = result.verdict == Verdict::pass || result.verdict == Verdict::skipped;
    return works ? Attempt::works : Attempt::fails;
  };
  for (size_t i = 0; i < rows.size(); ++i) {
    if (rows[i]->backend) {
      report.rows.push_back(search_limits(target, *rows[i], options.selection, run));
    }
    if (options.on_progress) {
      options.on_progress({i + 1, rows.size()});
    }
  }
  return report;
}

}  // namespace opsweep
