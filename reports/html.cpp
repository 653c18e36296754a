#include <map>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "conformance/runs/excerpt.h"
#include "conformance/runs/result_format.h"
#include "conformance/runs/run_format.h"
#include "reports/graphs/model_lines.h"
#include "reports/writers.h"

namespace opsweep {

std::map<std::string, std::string_view> report_page_files();

namespace {

// A broken device fails every case, and the page must open all the same.
constexpr int64_t most_detailed_in_a_cause = 200;
constexpr int64_t most_detailed = 5000;
constexpr int64_t most_changes_of_a_kind = 2000;

Json describe_findings(const Findings& findings, bool beside_run) {
  const Review& review = findings.review;
  Json changes = Json::array();
  std::map<Change::Kind, int64_t> listed;
  if (review.baseline) {
    for (const Change& change : review.baseline->changes) {
      if (listed[change.kind]++ < most_changes_of_a_kind) {
        changes.push_back({{"kind", Change::list_names.at(change.kind)},
                           {"id", change.id},
                           {"before", text_of_state(change.before)},
                           {"after", text_of_state(change.after)}});
      }
    }
  }
  Json nights = Json::array();
  for (const Night& night : findings.trend.nights) {
    nights.push_back({{"name", night.name()},
                      {"report", night.report.generic_string()},
                      {"started", night.started},
                      {"labels", night.labels},
                      {"counts", describe(night.counts)},
                      {"failed", night.failed},
                      {"new_failures", night.new_failures},
                      {"fixes", night.fixes}});
  }
  Json summary = describe(findings.summary);
  Json causes = std::move(summary["causes"]);
  summary.erase("target_files");
  summary.erase("causes");
  return {{"summary", std::move(summary)},
          {"headline", findings.summary.headline},
          // JavaScript's numbers would round it.
          {"seed", std::to_string(findings.summary.selection.seed)},
          {"failed", review.failed()},
          {"folder", std::filesystem::absolute(review.run.folder).lexically_normal().string()},
          {"beside_run", beside_run},
          {"replay", replay_opening(review.run)},
          {"causes", std::move(causes)},
          {"model_answer", findings.summary.model ? answer_of(findings.summary) : ""},
          {"caveats", caveats_of(review)},
          {"newly_skipped", review.count(Standing::newly_skipped)},
          {"changes", std::move(changes)},
          {"nights", std::move(nights)}};
}

/// Steps, ULPs, and the relative and absolute errors, in few digits, since most results have them.
Json brief(const Deviation& deviation) {
  Json figures = Json::array();
  for (const double figure : {deviation.steps.value_or(0), deviation.ulps.value_or(0),
                              deviation.relative, deviation.absolute}) {
    figures.push_back(Figure::write(std::strtod(fmt::format("{:.5g}", figure).c_str(), nullptr)));
  }
  return figures;
}

/// A result as the list that run.js reads. The last item holds what only some have.
class Rows {
 public:
  explicit Rows(const Findings& findings) : findings_(findings) {}

  Json operator()(Result result) {
    if (!result.failed()) {
      result.params.clear();  // They are most of a result, and only failures show them.
    }
    const Json fields = describe(result);
    Json row = Json::array();
    for (const char* field : {"id", "op", "dtype", "verdict", "reason", "rule", "documented",
                              "placed", "comparison", "cycles"}) {
      row.push_back(fields[field]);
    }
    Json& more = row.emplace_back(Json::object());
    if (!result.message.empty()) {
      more["message"] = shortened(result.message, 200);
    }
    if (result.deviation && !result.deviation->is_zero()) {
      more["deviation"] = brief(*result.deviation);
    }
    if (result.tolerated) {
      more["tolerated"] = true;
    }
    if (const auto& histories = findings_.trend.histories; histories.contains(result.id)) {
      for (const auto& [night, decision] : histories.at(result.id)) {
        more["history"].push_back({night, name_of(decision.verdict), name_of(decision.reason)});
      }
    }
    if (result.failed()) {
      add_failure(result, fields, more);
    }
    return row;
  }

 private:
  void add_failure(const Result& failure, const Json& fields, Json& more) {
    const size_t cause = findings_.causes.index_of(failure);
    more["cause"] = cause;
    if (const Waiver* waiver = findings_.review.waiver_of(failure)) {
      more["waiver"] = waiver - findings_.review.waivers.data();
    }
    if (!findings_.trend.nights.empty()) {
      more["since"] = findings_.trend.failing_since(failure.id);
    }
    if (failure.id == findings_.causes.list()[cause].example ||
        (detailed_in_[cause]++ < most_detailed_in_a_cause && detailed_++ < most_detailed)) {
      for (const char* field : {"message", "params", "mismatch", "error", "tensors"}) {
        more[field] = fields.value(field, Json());
      }
    }
  }

  const Findings& findings_;
  std::map<size_t, int64_t> detailed_in_;
  int64_t detailed_ = 0;
};

}  // namespace

void write_html(std::ostream& page, const Findings& findings, bool beside_run) {
  const auto files = report_page_files();
  std::string script;
  for (const char* name :
       {"elements.js", "address.js", "run.js", "case_view.js", "failures.js", "trend.js",
        "matrix.js", "errors.js", "graphs.js", "limits.js", "case_list.js", "report.js"}) {
    script += files.at(name);
  }
  const auto fill = [&](std::string_view part) {
    return fmt::format(fmt::runtime(part), fmt::arg("style", files.at("report.css")),
                       fmt::arg("script", script));
  };
  const std::string_view frame = files.at("report.html");
  const std::string_view slot = "{data}";
  page << fill(frame.substr(0, frame.find(slot))) << '['
       << script_safe(describe_findings(findings, beside_run));
  Rows row_of(findings);
  findings.review.run.for_each_result([&](const Result& result) {
    page << ",\n" << script_safe(row_of(result));
  });
  page << ']' << fill(frame.substr(frame.find(slot) + slot.size()));
}

}  // namespace opsweep
