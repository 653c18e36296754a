#include "conformance/runs/baseline.h"

#include "conformance/runs/stored_run.h"
#include "core/error.h"

namespace opsweep {
namespace {

std::vector<Baseline::Difference> differences_between(const Json& earlier, const Json& run) {
  std::vector<Baseline::Difference> differences;
  for (const auto& [subject, field] :
       {std::pair("seed", "seed"), std::pair("device", "device"),
        std::pair("device description", "device_description"), std::pair("--set", "settings"),
        std::pair("fault", "fault"), std::pair("reference", "reference")}) {
    const auto spelled = [name = field](const Json& summary) {
      const Json value = summary.value(name, Json());
      return value.empty() ? "none" : to_text(value);
    };
    if (spelled(earlier) != spelled(run)) {
      differences.push_back(
          {subject, fmt::format("its {} is {}, not {}", subject, spelled(earlier), spelled(run))});
    }
  }
  return differences;
}

}  // namespace

Baseline Baseline::compare(const StoredRun& earlier, const StoredRun& run, double cycle_threshold) {
  require_target(earlier, run.summary["target"]);
  return {.folder = earlier.folder,
          .started = earlier.summary["started"],
          .cycle_threshold = cycle_threshold,
          .cases = earlier.cases(),
          .differences = differences_between(earlier.summary, run.summary),
          .changes = changes_between(earlier, run, cycle_threshold)};
}

std::optional<Baseline> Baseline::of(const StoredRun& run) {
  if (!run.summary.contains("baseline")) {
    return std::nullopt;
  }
  const Json& stored = run.summary["baseline"];
  Baseline baseline{.folder = text_of(stored["folder"]),
                    .started = stored["started"],
                    .cycle_threshold = stored["cycle_threshold"],
                    .changes = load_changes(run.folder)};
  const Json counts = count_changes(baseline.changes);
  for (const auto& [kind, count] : stored["counts"].items()) {
    if (const int64_t listed = counts.value(kind, int64_t{0}); count != listed) {
      throw InputError("{} is damaged: it lists {} {}, and the run had {}",
                       (run.folder / "changes.jsonl").string(), listed, kind, count.dump());
    }
  }
  // The first release did not record its size, which is then at most this.
  baseline.cases = stored.value("cases", run.cases() + counts["vanished"].get<int64_t>());
  for (const Json& difference : stored.value("differences", Json::array())) {
    baseline.differences.push_back({difference["subject"], difference["text"]});
  }
  return baseline;
}

Json Baseline::describe() const {
  Json list = Json::array();
  for (const auto& [subject, text] : differences) {
    list.push_back({{"subject", subject}, {"text", text}});
  }
  return {{"folder", folder.string()},          {"started", started},
          {"cycle_threshold", cycle_threshold}, {"cases", cases},
          {"differences", std::move(list)},     {"counts", count_changes(changes)}};
}

void require_target(const StoredRun& run, const std::string& target) {
  if (run.summary["target"] != target) {
    throw InputError("{} is a run of the target '{}', and cannot be compared with one of '{}'",
                     run.folder.string(), text_of(run.summary["target"]), target);
  }
}

}  // namespace opsweep
